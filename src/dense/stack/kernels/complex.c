/* The lanes for complex matrices. */
#define YOKE_COMPLEX_ENTRIES
#include "lanes.inc"

const yoke_lane_kernel YOKE_LANES_OF(YOKE_KERNEL, complex) = {LANES, scratch_bytes, solve_group};

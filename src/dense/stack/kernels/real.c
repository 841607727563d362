/* The lanes for real matrices. */
#include "lanes.inc"

const yoke_lane_kernel YOKE_LANES_OF(YOKE_KERNEL, real) = {LANES, scratch_bytes, solve_group};

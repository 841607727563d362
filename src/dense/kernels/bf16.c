/* Updates in bfloat16, on any vectors. */
#include "dense/kernels/bf16.h"

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return bf16_bits(value) << 16;
}

#include "half_emulated.inc"

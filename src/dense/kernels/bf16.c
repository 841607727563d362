/* Updates in bfloat16, the top half of an FP32 number. */
#include "dense/kernels/half.h"

#define UNIT 0x1p-9

/* To nearest, ties to even. */
INLINE u32v encode(vector value, bool left) {
    (void)left;
    u32v bits = (u32v)value;
    u32v rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return PER_WORD == 2 ? rounded : rounded << 16;
}

#include "narrow.inc"

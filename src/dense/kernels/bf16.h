/* The format bfloat16, the top half of an FP32 number. */
#ifndef YOKE_DENSE_BF16_H
#define YOKE_DENSE_BF16_H

#include "dense/kernels/half.h"

#define UNIT 0x1p-9

/* To nearest, ties to even, in the low half of a lane. */
INLINE u32v bf16_bits(vector value) {
    u32v bits = (u32v)value;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#endif

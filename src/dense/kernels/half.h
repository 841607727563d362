/* What the 16-bit floating-point formats share. Where the CPU cannot multiply them, a word holds
 * one rounded entry as FP32. Products are then exact and sums are FP32, as in hardware. */
#ifndef YOKE_DENSE_HALF_H
#define YOKE_DENSE_HALF_H

#include <math.h>

#include "base/numbers.h"
#include "dense/kernels/kernels.h"
#include "dense/kernels/vector.h"

typedef f32v accumulator;

enum {
    TILE_VECTORS = 3,
    TILE_COLUMNS = VECTOR_REGISTERS / 4,
    CHUNK_WORDS = 256,
    SUM_BITS = 32,
    LEFT_OFFSET = 0,
};

#if defined(YOKE_VECTOR_BF16)
#define SPEED 1.9
enum { PER_WORD = 2 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#else
#define SPEED 0.9
enum { PER_WORD = 1 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return multiply_add(a, b, sum);
}
#endif

INLINE vector finish(accumulator sum) {
    return sum;
}

/* The largest power of two that is at most |value|. */
INLINE vector binade(vector value) {
    return (vector)((u32v)value & 0x7f800000);
}

/* A power of two, which changes no digits, that brings the largest entry just under 2^15. FP16
 * needs it for its range. */
INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    (void)norm;
    (void)depth;
    (void)left;
    return 0x1p14F / binade(largest);
}

#endif

/* The format of 16-bit integers that are multiplied as bytes: see bytes.inc. The sums are of high
 * bytes and cannot overflow, so only the largest entry limits the scale. */
#ifndef YOKE_DENSE_ARM_INT16_BYTES_H
#define YOKE_DENSE_ARM_INT16_BYTES_H

#include "dense/kernels/integer.h"

#define IN_BYTES
#define UNIT 0x1p-13
enum { PER_WORD = 2, SUM_BITS = 32, LEFT_OFFSET = 0, CHUNK_WORDS = 128 };

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    (void)norm;
    (void)depth;
    (void)left;
    return INT8_MAX / largest;
}

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return round_to_integer(value * 256, 0);
}

#endif

/* The format of 16-bit integers with 32-bit sums. */
#ifndef YOKE_DENSE_INT16_H
#define YOKE_DENSE_INT16_H

#include "dense/kernels/integer.h"

#define UNIT 0x1p-13
enum { PER_WORD = 2, SUM_BITS = 32, LEFT_OFFSET = 0 };

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    (void)left;
    return integer_scale(largest, norm, depth, INT16_MAX, SUM_BITS);
}

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return round_to_integer(value, 0);
}

#endif

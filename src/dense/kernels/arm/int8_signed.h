/* The format of 8-bit integers, with both operands signed. */
#ifndef YOKE_DENSE_ARM_INT8_SIGNED_H
#define YOKE_DENSE_ARM_INT8_SIGNED_H

#include "dense/kernels/integer.h"

#define UNIT 0x1p-7
enum { SUM_BITS = 32, LEFT_OFFSET = 0, RIGHT_LIMIT = 127, CHUNK_WORDS = 128 };

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

#include "dense/kernels/int8.inc"

#endif

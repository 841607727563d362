/* Updates in 8-bit integers on a CPU without dot products: each is kept in 16 bits, for SMLAL. */
#include "dense/kernels/integer.h"

#define SPEED 0.5
#define UNIT 0x1p-7
#define FIRST_HALF "smlal %0.4s, %1.4h"
#define SECOND_HALF "smlal2 %0.4s, %1.8h"
enum { PER_WORD = 2, SUM_BITS = 32, LEFT_OFFSET = 0, CHUNK_WORDS = 256 };

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    (void)left;
    return integer_scale(largest, norm, depth, INT8_MAX, SUM_BITS);
}

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return round_to_integer(value, 0);
}

#include "dense/kernels/arm/widening.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

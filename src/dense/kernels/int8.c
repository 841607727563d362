/* Updates in 8-bit integers, in plain C. */
#include "dense/kernels/integer.h"

#define SPEED 0.3
#define UNIT 0x1p-7
enum { SUM_BITS = 32, LEFT_OFFSET = 128, RIGHT_LIMIT = 127 };
enum { TILE_VECTORS = 2, TILE_COLUMNS = 4, CHUNK_WORDS = 128 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    UNROLL
    for (int first = 0; first < 32; first += 8)
        sum += ((u32v)a >> first & 0xff) * signed_field((u32v)b, first, 8);
    return sum;
}

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

#include "dense/kernels/int8.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

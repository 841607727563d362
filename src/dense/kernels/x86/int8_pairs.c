/* Updates in 8-bit integers on AVX2 and AVX-512, which multiply pairs into 16 bits. */
#include "dense/kernels/integer.h"
#include "dense/kernels/x86/instructions.h"

#define SPEED 2.8
#define UNIT 0x1p-5
/* A pair of products, at most 2 x 255 x 64, must not saturate. */
enum { SUM_BITS = 16, LEFT_OFFSET = 128, RIGHT_LIMIT = 64 };
enum { TILE_VECTORS = 2, TILE_COLUMNS = VECTOR_REGISTERS / 4, CHUNK_WORDS = 128 };

/* Each half of a lane holds its own sum. */
INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return add_i16(sum, multiply_pairs_i8((u32v)a, (u32v)b));
}

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)multiply_pairs_i16(sum, (u32v){0} + 0x10001), f32v);
}

#include "dense/kernels/int8.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

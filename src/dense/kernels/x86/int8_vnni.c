/* Updates in 8-bit integers by VNNI. */
#include "dense/kernels/integer.h"
#include "dense/kernels/x86/instructions.h"

#define SPEED 3.6
#define UNIT 0x1p-7
enum { SUM_BITS = 32, LEFT_OFFSET = 128, RIGHT_LIMIT = 127 };
enum { TILE_VECTORS = 3, TILE_COLUMNS = VECTOR_REGISTERS / 4, CHUNK_WORDS = 128 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return dot_i8(sum, a, b);
}

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

#include "dense/kernels/int8.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

/* Updates in 16-bit integers on AVX2 and AVX-512, which multiply pairs and then add. */
#include "dense/kernels/int16.h"

#define SPEED 1.5
enum { TILE_VECTORS = 2, TILE_COLUMNS = VECTOR_REGISTERS / 4, CHUNK_WORDS = 64 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return sum + multiply_pairs_i16((u32v)a, (u32v)b);
}

#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

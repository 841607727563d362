/* Updates in 16-bit integers, in plain C. */
#include "dense/kernels/int16.h"

#define SPEED 0.3
enum { TILE_VECTORS = 2, TILE_COLUMNS = 4, CHUNK_WORDS = 64 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    UNROLL
    for (int first = 0; first < 32; first += 16)
        sum += signed_field((u32v)a, first, 16) * signed_field((u32v)b, first, 16);
    return sum;
}

#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

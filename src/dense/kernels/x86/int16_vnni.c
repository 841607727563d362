/* Updates in 16-bit integers by VNNI. */
#include "dense/kernels/int16.h"
#include "dense/kernels/x86/instructions.h"

#define SPEED 1.9
enum { TILE_VECTORS = 3, TILE_COLUMNS = VECTOR_REGISTERS / 4, CHUNK_WORDS = 32 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return dot_i16(sum, a, b);
}

#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

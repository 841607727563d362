/* Updates in 16-bit integers by VNNI. */
#include "dense/kernels/int16.h"

#define SPEED 1.9
enum { TILE_VECTORS = 3, TILE_COLUMNS = VECTOR_REGISTERS / 4, CHUNK_WORDS = 32 };

/* In assembly, because gcc copies the accumulators around the intrinsic. */
INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

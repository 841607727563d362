/* Updates in bfloat16 by AVX-512's dot product of pairs. */
#include "dense/kernels/bf16.h"

#define SPEED 1.9
enum { PER_WORD = 2, TILE_VECTORS = 3, TILE_COLUMNS = 8, CHUNK_WORDS = 256 };

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return bf16_bits(value);
}

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

/* Updates in bfloat16 by AVX-512's dot product of pairs. */
#include "dense/kernels/bf16.h"
#include "dense/kernels/x86/instructions.h"

#define SPEED 1.9
enum { PER_WORD = 2, TILE_VECTORS = 3, TILE_COLUMNS = 8, CHUNK_WORDS = 256 };

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return bf16_bits(value);
}

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return dot_bf16(sum, a, b);
}

#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

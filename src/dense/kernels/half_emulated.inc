/* Updates in a 16-bit floating-point format that the CPU cannot multiply. A word holds one entry,
 * which encode() has rounded, as FP32. */

#define SPEED 0.9
enum { PER_WORD = 1, TILE_VECTORS = 3, TILE_COLUMNS = VECTOR_REGISTERS / 4, CHUNK_WORDS = 256 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return multiply_add(a, b, sum);
}

#include "tile.inc"

#include "narrow.inc"

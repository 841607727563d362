/* Steps that multiply four 16-bit entries into 32-bit sums. The including file names the
 * instruction in FIRST_HALF, and in SECOND_HALF its twin for the upper half of a vector. */
#include "dense/kernels/arm/elements.h"

enum { TILE_VECTORS = 3, TILE_COLUMNS = 8 };
#define STEP_WORDS 1
#define arrange_right leave
#define untangle leave

/* The first entries of four rows, and then their second entries. */
INLINE void arrange_left(vector *a) {
    const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    *a = (vector)vqtbl1q_u8((uint8x16_t)*a, order);
}

INLINE void accumulate_step(accumulator *sums, const real *a, const real *b) {
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++)
        BY_HALF(FIRST_HALF ", %2.h[", sums[j], load(a), load(b + (j & -4)), j % 4 * 2);
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++)
        BY_HALF(SECOND_HALF ", %2.h[", sums[j], load(a), load(b + (j & -4)), j % 4 * 2 + 1);
}

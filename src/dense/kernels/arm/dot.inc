/* Steps of SDOT, which adds the products of four signed bytes to each lane. */
#include "dense/kernels/arm/elements.h"

enum { TILE_VECTORS = 3, TILE_COLUMNS = 8 };
#define STEP_WORDS 1
#define arrange_left leave
#define arrange_right leave
#define untangle leave

INLINE void accumulate_step(accumulator *sums, const real *a, const real *b) {
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++)
        BY_WORD("sdot %0.4s, %1.16b, %2.4b[", sums[j], load(a), load(b + (j & -4)), j % 4);
}

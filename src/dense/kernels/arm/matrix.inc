/* Steps of SMMLA or BFMMLA, which the including file names in INSTRUCTION. Each operand is two
 * words of each of two lines, and a vector of sums is a block of two rows by two columns. */
#include "dense/kernels/arm/elements.h"

enum { TILE_VECTORS = 3, TILE_COLUMNS = 8 };
#define STEP_WORDS 2

/* Lines 0 and 1, and then 2 and 3. */
INLINE void arrange_left(vector *a) {
    zip_32(&a[0], &a[1]);
}

/* Lines 0 and 1, 4 and 5, 2 and 3, and then 6 and 7. */
INLINE void arrange_right(vector *b) {
    zip_32(&b[0], &b[2]);
    zip_32(&b[1], &b[3]);
}

/* For an even j, columns j and j + 1 have their upper rows in sums[j] and the rest in the next. */
INLINE void accumulate_step(accumulator *sums, const real *a, const real *b) {
    UNROLL
    for (int64_t lower = 0; lower < 2; lower++) {
        UNROLL
        for (int64_t j = 0; j < TILE_COLUMNS; j += 2)
            __asm__(INSTRUCTION
                    : "+w"(sums[j + lower])
                    : "w"(load(b + (j % 4 + j / 4) * LANES)), "w"(load(a + lower * LANES)));
    }
}

INLINE void untangle(accumulator *sums) {
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j += 2) {
        vector upper = (vector)sums[j];
        vector lower = (vector)sums[j + 1];
        zip_64(&upper, &lower);
        sums[j] = (accumulator)upper;
        sums[j + 1] = (accumulator)lower;
    }
}

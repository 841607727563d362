/* Steps of FMLA, on words that hold one FP64 or FP32 entry. */

#define STEP_WORDS 1
#define arrange_left leave
#define arrange_right leave
#define untangle leave

INLINE void accumulate_step(accumulator *sums, const real *a, const real *b) {
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++) {
        vector right = load(b + (j - j % LANES));
#if LANES == 2
        BY_DOUBLE("fmla %0.2d, %1.2d, %2.d[", sums[j], load(a), right, j % LANES);
#else
        BY_WORD("fmla %0.4s, %1.4s, %2.s[", sums[j], load(a), right, j % LANES);
#endif
    }
}

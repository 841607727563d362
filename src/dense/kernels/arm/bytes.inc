/* Products of 16-bit entries by three products of bytes.
 *
 * An entry is h + l / 256, with both bytes signed. A product is taken as h h' + (h l' + l h') /
 * 256. What that leaves out is about as large as the rounding of the entries. Packed steps
 * alternate between high bytes and low bytes. */

/* Words a step apart give their four entries to a word of high bytes and a word of low bytes. */
INLINE void split_into_bytes(real *packed, int64_t words, const int width) {
    const int64_t step = (int64_t)STEP_WORDS * width * LANES;
    for (real *end = packed + words * width * LANES; packed < end; packed += 2 * step) {
        UNROLL
        for (int64_t i = 0; i < step; i += LANES) {
            uint16x8_t first = (uint16x8_t)load(packed + i);
            uint16x8_t second = (uint16x8_t)load(packed + i + step);
            store(packed + i,
                  (vector)vtrn2q_u8((uint8x16_t)(first + 128), (uint8x16_t)(second + 128)));
            store(packed + i + step, (vector)vtrn1q_u8((uint8x16_t)first, (uint8x16_t)second));
        }
    }
}

/* The small terms come first and are shifted down, so that one set of sums serves. */
INLINE void take_all_steps(const int vectors, const layout at, int64_t words, const real *a,
                           const real *b, tile_sums sums) {
    enum { STRIDE = 2 * STEP_WORDS, LOW_A = STEP_WORDS * LANES, LOW_B = STEP_WORDS * TILE_COLUMNS };
    take_steps(vectors, at, words / STRIDE, STRIDE, a, b + LOW_B, sums);
    take_steps(vectors, at, words / STRIDE, STRIDE, a + LOW_A, b, sums);
    UNROLL
    for (int i = 0; i < vectors; i++) {
        UNROLL
        for (int j = 0; j < TILE_COLUMNS; j++)
            sums[i][j] = (accumulator)vrshrq_n_s32((int32x4_t)sums[i][j], 8);
    }
    take_steps(vectors, at, words / STRIDE, STRIDE, a, b, sums);
}

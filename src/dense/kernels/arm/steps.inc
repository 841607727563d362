/* The inner loop of tile.inc on Arm, which multiplies by elements and so needs no splats.
 *
 * Packed B is woven: the first word of each of a tile's columns, then the second, and so on. A step
 * takes a few words of the depth, which packing arranges as its instruction wants them. A way to
 * multiply supplies these, or else gets the fused multiply-add:
 *
 *   STEP_WORDS
 *   accumulate_step(sums, a, b)     add a step's products to the sums of one vector of rows
 *   arrange_left(a), arrange_right(b)   put the vectors of a step in order, in place
 *   untangle(sums)                  leave column j in sums[j]
 *   IN_BYTES                        optional: 16-bit entries go to it as bytes. See below. */
#include "dense/kernels/arm/elements.h"

#define WOVEN
enum { RIGHT_DOWN = TILE_COLUMNS, RIGHT_VECTORS = TILE_COLUMNS / LANES };

#if !defined(STEP_WORDS)
#include "dense/kernels/arm/fused.inc"
#endif

/* Take `count` steps that start `stride` words apart. */
INLINE void take_steps(const int vectors, const layout at, int64_t count, const int stride,
                       const real *a, const real *b, tile_sums sums) {
#pragma GCC unroll 2
    for (int64_t k = 0; k < count * stride; k += stride) {
        UNROLL
        for (int i = 0; i < vectors; i++)
            accumulate_step(sums[i], a + i * at.a_down + k * LANES, b + k * TILE_COLUMNS);
    }
}

#if defined(IN_BYTES)
#include "dense/kernels/arm/bytes.inc"
#else
INLINE void take_all_steps(const int vectors, const layout at, int64_t words, const real *a,
                           const real *b, tile_sums sums) {
    take_steps(vectors, at, words / STEP_WORDS, STEP_WORDS, a, b, sums);
}
#endif

/* Only FP64 and FP32 are ever multiplied without packing. */
INLINE void add_unpacked(const int vectors, const layout at, int64_t words, const real *a,
                         const real *b, tile_sums sums) {
#pragma GCC unroll 2
    for (int64_t k = 0; k < (words & -4); k++, a += at.a_across, b += at.b_down) {
        UNROLL
        for (int j = 0; j < TILE_COLUMNS; j++) {
            UNROLL
            for (int i = 0; i < vectors; i++)
                sums[i][j] = (accumulator)add_scalar_product(
                    (vector)sums[i][j], load(a + i * at.a_down), b[j * at.b_across]);
        }
    }
}

INLINE void add_products(const int vectors, const bool packed, const layout at, int64_t words,
                         const real *a, const real *b, tile_sums sums) {
    if (!packed) {
        add_unpacked(vectors, at, words, a, b, sums);
        return;
    }
    take_all_steps(vectors, at, words & -4, a, b, sums);
    UNROLL
    for (int i = 0; i < vectors; i++)
        untangle(sums[i]);
}

/* Arrange packed words in place. Each is `width` vectors: 1 in A, and RIGHT_VECTORS in B. */
INLINE void arrange(real *packed, int64_t words, const int width) {
#if defined(IN_BYTES)
    split_into_bytes(packed, words, width);
#endif
    for (int64_t k = 0; k < words; k += STEP_WORDS) {
        vector step[STEP_WORDS * RIGHT_VECTORS];
        UNROLL
        for (int i = 0; i < STEP_WORDS * width; i++)
            step[i] = load(packed + (k * width + i) * LANES);
        if (width == 1)
            arrange_left(step);
        if (width > 1)
            arrange_right(step);
        UNROLL
        for (int i = 0; i < STEP_WORDS * width; i++)
            store(packed + (k * width + i) * LANES, step[i]);
    }
}

/* Weave and arrange the words of a tile's columns, which are `leading` apart. */
INLINE void weave(const real *columns, int64_t leading, int64_t words, real *packed) {
    for (int64_t k = 0; k < words; k += LANES) {
        UNROLL
        for (int64_t j = 0; j < TILE_COLUMNS; j += LANES) {
            vector square[4];
            UNROLL
            for (int i = 0; i < LANES; i++)
                square[i] = load(columns + k + (j + i) * leading);
            if (LANES == 2) {
                zip_64(&square[0], &square[1]);
            } else {
                zip_32(&square[0], &square[2]);
                zip_32(&square[1], &square[3]);
                zip_32(&square[0], &square[1]);
                zip_32(&square[2], &square[3]);
            }
            UNROLL
            for (int i = 0; i < LANES; i++)
                store(packed + j + (k + i) * TILE_COLUMNS, square[i]);
        }
    }
    arrange(packed, words, RIGHT_VECTORS);
}

/* Updates in IEEE half precision by FMLA on eight lanes, at twice the FP32 rate.
 *
 * Its sums are FP16 too, so they are kept short: each takes 64 terms before it moves to FP32. That
 * leaves up to four times the error of FP32 sums on terms of mixed sign, or half that of bfloat16.
 *
 * A vector is one entry of each of B's eight columns, and the elements are A's. So a row has two
 * sums: one for the first entries of words, and one for the second. */
#include <math.h>

#include "base/numbers.h"
#include "dense/kernels/arm/elements.h"
#include "dense/kernels/kernels.h"

#define SPEED 1.7
#define UNIT 0x1p-10
enum { PER_WORD = 2, SUM_BITS = 32, LEFT_OFFSET = 0 };
enum { TILE_VECTORS = 3, TILE_COLUMNS = 8, CHUNK_WORDS = 64 };
#define STEP_WORDS 1
#define arrange_left leave

typedef f32v accumulator;

/* A power of two that brings the norm to between 64 and 128. By Cauchy-Schwarz no sum then passes
 * 2^14, or a quarter of FP16's range. */
INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    (void)largest;
    (void)depth;
    (void)left;
    return 64 / (vector)((u32v)norm & 0x7f800000);
}

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return fp16_bits(value);
}

INLINE void arrange_right(vector *b) {
    vector first = (vector)vuzp1q_u16((uint16x8_t)b[0], (uint16x8_t)b[1]);
    b[1] = (vector)vuzp2q_u16((uint16x8_t)b[0], (uint16x8_t)b[1]);
    b[0] = first;
}

INLINE void accumulate_step(accumulator *sums, const real *a, const real *b) {
    UNROLL
    for (int64_t entry = 0; entry < 8; entry++)
        BY_HALF("fmla %0.8h, %1.8h, %2.h[", sums[entry], load(b + entry % 2 * LANES), load(a),
                entry);
}

INLINE void untangle(accumulator *sums) {
    vector rows[4];
    UNROLL
    for (int64_t i = 0; i < 4; i++)
        rows[i] = (vector)vaddq_f16((float16x8_t)sums[2 * i], (float16x8_t)sums[2 * i + 1]);
    /* After these each vector is two columns. */
    zip_16(&rows[0], &rows[2]);
    zip_16(&rows[1], &rows[3]);
    zip_16(&rows[0], &rows[1]);
    zip_16(&rows[2], &rows[3]);
    UNROLL
    for (int64_t i = 0; i < 4; i++) {
        sums[2 * i] = vcvt_f32_f16(vget_low_f16((float16x8_t)rows[i]));
        sums[2 * i + 1] = vcvt_high_f32_f16((float16x8_t)rows[i]);
    }
}

INLINE vector finish(accumulator sum) {
    return sum;
}

#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

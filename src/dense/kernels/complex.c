/* Complex entries in FP64 and FP32. Their large products need no kernel of their own. With
 *
 *     A' = [a1, i a1, a2, i a2, ...]
 *
 * C -= A B is the real product C -= A' B of the same memory, with twice the rows and the depth. */
#define YOKE_COMPLEX_ENTRIES
#include "entries.inc"

enum { TILE_VECTORS = VECTOR_REGISTERS == 32 && LANES < 16 ? 2 : 1, TILE_COLUMNS = 4 };
_Static_assert(GRANULE % (TILE_VECTORS * ENTRIES) == 0, "a granule is whole tiles");

static void expand(const void *a, int64_t leading, int64_t depth, void *expanded) {
    real *target = expanded;
    for (int64_t k = 0; k < depth; k++, target += 2 * PARTS * GRANULE) {
        const real *column = (const real *)a + PARTS * k * leading;
        UNROLL
        for (int i = 0; i < PARTS * GRANULE; i += LANES) {
            const vector entries = load(column + i);
            __builtin_prefetch(column + i + 2 * PARTS * GRANULE, 0, 2);
            store(target + i, entries);
            store(target + PARTS * GRANULE + i, times_i(entries));
        }
    }
}

/* The real and the imaginary parts of B each have sums of their own. */
INLINE void multiply_tile(const yoke_product *job, const real *a, int64_t a_leading, const real *b,
                          int64_t b_down, int64_t b_across, bool conjugated, real *c) {
    vector sums[TILE_COLUMNS][TILE_VECTORS][PARTS] = {0};
    for (int64_t k = 0; k < job->depth; k++, a += PARTS * a_leading, b += PARTS * b_down) {
        UNROLL
        for (int j = 0; j < TILE_COLUMNS; j++) {
            const multiplier x = splat_entry(b + PARTS * j * b_across);
            UNROLL
            for (int64_t i = 0; i < TILE_VECTORS; i++) {
                sums[j][i][0] = multiply_add(load(a + i * LANES), x.real_part, sums[j][i][0]);
                sums[j][i][1] = multiply_add(load(a + i * LANES), x.imaginary_part, sums[j][i][1]);
            }
        }
    }
    const vector sign = splat(conjugated ? -1 : 1);
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL
        for (int64_t i = 0; i < TILE_VECTORS; i++) {
            real *target = c + PARTS * j * job->c_leading + i * LANES;
            store(target, load(target) - multiply_add(times_i(sums[j][i][1]), sign, sums[j][i][0]));
        }
    }
}

static void multiply_in_place(const yoke_product *job, int64_t a_leading, int64_t b_down,
                              int64_t b_across) {
    for (int64_t j = 0; j < job->columns; j += TILE_COLUMNS)
        for (int64_t i = 0; i < job->rows; i += (int64_t)TILE_VECTORS * ENTRIES)
            multiply_tile(job, (const real *)job->a + PARTS * i, a_leading,
                          (const real *)job->b + PARTS * j * b_across, b_down, b_across,
                          b_down != 1, (real *)job->c + PARTS * (i + j * job->c_leading));
}

const yoke_arithmetic COMPLEX_OF(YOKE_KERNEL) = {
    SHARED_KERNELS,
    .multiply = multiply_in_place,
    .expand = expand,
};

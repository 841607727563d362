/* FP64 and FP32: the update kernel, and the table of everything else done with real entries. */
#include <float.h>

#include "entries.inc"

enum {
    TILE_VECTORS = 3,
    TILE_COLUMNS = VECTOR_REGISTERS / 4,
    CHUNK_WORDS = 0,
};

typedef vector accumulator;

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return multiply_add(a, b, sum);
}

INLINE vector finish(accumulator sum) {
    return sum;
}

#include "tile.inc"

#if defined(YOKE_REAL_FP64)
#include "small_inverse.inc"
#endif

/* The extra granule keeps lines of a round length out of one cache set. */
INLINE int64_t line_words(int64_t depth) {
    return depth + GRANULE;
}

static int64_t line_bytes(const yoke_update_kernel *self, int64_t depth) {
    (void)self;
    return line_words(depth) * (int64_t)sizeof(real);
}

/* A few columns at a time, so that reading runs down them. */
static void pack_left(const yoke_update_kernel *self, const void *a, int64_t leading, int64_t rows,
                      int64_t depth, void *packed) {
    (void)self;
    for (int64_t k = 0; k < depth; k += YOKE_COLUMN_GROUP) {
        for (int64_t i = 0; i < rows; i += LANES) {
            const real *source = (const real *)a + i + k * leading;
            real *target = (real *)packed + i * line_words(depth) + k * LANES;
            UNROLL
            for (int64_t column = 0; column < YOKE_COLUMN_GROUP; column++)
                store(target + column * LANES, load(source + column * leading));
        }
    }
}

static void pack_right(const yoke_update_kernel *self, const void *b, int64_t leading,
                       int64_t depth, int64_t columns, void *packed) {
    (void)self;
#if defined(WOVEN)
    for (int64_t j = 0; j < columns; j += TILE_COLUMNS)
        weave((const real *)b + j * leading, leading, depth,
              (real *)packed + j * line_words(depth));
#else
    for (int64_t j = 0; j < columns; j++)
        for (int64_t k = 0; k < depth; k += LANES)
            store((real *)packed + j * line_words(depth) + k,
                  load((const real *)b + j * leading + k));
#endif
}

static void multiply_packed(const yoke_update_kernel *self, const yoke_product *job) {
    (void)self;
    multiply_lines(job, job->depth, line_words(job->depth));
}

DEFINE_TILES(strided_tiles, false);

static void multiply_in_place(const yoke_product *job, int64_t a_leading, int64_t b_down,
                              int64_t b_across) {
    layout at = {.a_down = LANES,
                 .a_across = a_leading,
                 .b_down = b_down,
                 .b_across = b_across,
                 .c_across = job->c_leading};
    multiply_tiles(job, &at, job->depth, strided_tiles);
}

/* The top 52 bits of a state become the fraction of a number in [1, 2). */
static void random_values(const uint64_t *states, uint64_t factor, uint64_t increment,
                          double *target, int64_t count) {
    for (int64_t i = 0; i < count; i += F64_LANES) {
        u64v state = (u64v)load_f64(states + i) * factor + increment;
        store_f64(target + i, (f64v)(state >> 12 | (u64v)splat_f64(1)) - 1.5);
    }
}

static const yoke_arithmetic real_arithmetic = {
    SHARED_KERNELS,
    .for_complex = &COMPLEX_OF(YOKE_KERNEL),
    .multiply = multiply_in_place,
    .random = random_values,
#if defined(YOKE_REAL_FP64)
    .invert = invert,
    .small_residual = small_residual,
    .invert_pays_to = LANES == 8   ? 48
                      : LANES == 4 ? 40
                                   : 16,
#endif
};

#if defined(YOKE_REAL_FP64)
#include "dense/stack/lanes.h"
extern const yoke_lane_kernel YOKE_LANES_OF(YOKE_KERNEL, real), YOKE_LANES_OF(YOKE_KERNEL, complex);
#endif

const yoke_update_kernel YOKE_KERNEL = {
    .arithmetic = &real_arithmetic,
    .speed = (double)sizeof(float) / sizeof(real),
    .unit = sizeof(real) == sizeof(float) ? FLT_EPSILON / 2 : DBL_EPSILON / 2,
    .line_bytes = line_bytes,
    .pack_left = pack_left,
    .pack_right = pack_right,
    .multiply = multiply_packed,
#if defined(YOKE_REAL_FP64)
    .lanes = {&YOKE_LANES_OF(YOKE_KERNEL, real), &YOKE_LANES_OF(YOKE_KERNEL, complex)},
#endif
};

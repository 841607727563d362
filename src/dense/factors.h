/* LU and Cholesky factors in any precision.
 *
 * The matrix is padded with the identity to whole granules. LU's row exchanges reach across their
 * own panel and everything to its right, but not the panels before, so a solve applies them panel
 * by panel. Cholesky uses the lower triangle. */
#ifndef YOKE_DENSE_FACTORS_H
#define YOKE_DENSE_FACTORS_H

#include "base/workspace.h"
#include "dense/device/offload.h"
#include "dense/operator.h"
#include "dense/ownership.h"

#define YOKE_WIDEST_PANEL 4096

/* The most columns in one solve with the factors. */
#define YOKE_MOST_COLUMNS 512

/* Packed panels in flight. It bounds the look-ahead. */
#define YOKE_PANEL_BUFFERS 3

typedef struct {
    int64_t n;
    yoke_field field;
    yoke_precision precision;
    yoke_method method;
    int64_t panel_width; /* 0: tuned */
    int64_t interval;    /* 0: tuned */
    bool transposed;     /* factor the operator's transpose, so as to pivot along its rows */
    bool lighten;        /* Cholesky may take a step in int8 where its updates are small */
    bool watch;          /* give up once the pivots show that the precision is hopeless */
    const yoke_mix *mix; /* NULL: the CPU alone */
    const yoke_operator
        *stored; /* the matrix, for planning where it goes; NULL if it is generated */
    double
        likely_norm; /* if not 0, the matrix probably needs no scaling, and has about this norm */
} yoke_factor_options;

/* What tasks declare their accesses to. When the CPU works alone there are only the first two, and
 * they only order the tasks. */
typedef struct {
    yoke_array *values;  /* an element is a column */
    yoke_array *buffers; /* the host's packed panels, and one more element for the watch */
    yoke_array *pivots, *diagonal, *messages;
} yoke_factor_arrays;

typedef struct yoke_factors {
    yoke_context *context;
    yoke_factor_options options; /* with the defaults filled in */
    int64_t padded;
    int64_t length; /* numbers in a vector of `padded` entries */
    int64_t blocks;
    bool in_tasks; /* otherwise on the caller's thread */
    bool on_devices;
    bool computed;      /* since the last load */
    yoke_engine engine; /* the host's */
    double unit;        /* of rounding, in the coarsest owner's updates */
    const yoke_arithmetic *fp64;
    yoke_ownership ownership;
    yoke_view values;   /* the host's copy */
    yoke_view diagonal; /* as one row; the host has it as soon as a panel is watched */
    int32_t *pivots;
    yoke_factor_arrays arrays;
    char *panel_buffers;
    size_t panel_buffer_bytes;
    yoke_engine light; /* with options.lighten, the engine of those steps */
    const yoke_engine *buffer_engines[YOKE_PANEL_BUFFERS]; /* the one that packed each buffer */
    double light_share;                                    /* of the factorisation's operations */
    yoke_workspace memory;
    /* After a failure: the column whose pivot was unusable, or -1 if the watch gave up. */
    int64_t broken_column;
    double forecast_condition; /* what the watch last expected */
    yoke_offload offload;      /* without devices, only its mix is set */
} yoke_factors;

/* Columns begin to end - 1 of the factors, in the host's memory or in a device's. */
typedef struct {
    int64_t begin, end;
    yoke_view values; /* from row 0 of column begin */
    int32_t *pivots;  /* of column begin onwards */
} yoke_columns;

typedef struct {
    double host_bytes;
    double device_share; /* of the fullest accelerator's memory; above 1, data comes and goes */
} yoke_need;

/* Refuse a precision, panel width or interval that is out of range. */
yoke_status yoke_factor_options_check(yoke_context *context, const yoke_factor_options *options);

/* The memory that yoke_factors_create() would take. */
yoke_status yoke_factors_need(yoke_context *context, const yoke_factor_options *options,
                              yoke_need *need);

/* Allocate factors. Whatever the status, yoke_factors_destroy() accepts them. */
yoke_status yoke_factors_create(yoke_context *context, const yoke_factor_options *options,
                                yoke_factors *factors);
void yoke_factors_destroy(yoke_factors *factors);

/* The name of the host's update kernel, or the kind of the first accelerator. */
const char *yoke_factors_kernel(const yoke_factors *factors);

/* Copy the operator in, and sum the magnitudes in its rows and columns into vectors of
 * factors->length numbers. */
yoke_status yoke_factors_load(yoke_factors *factors, yoke_operator *a, double *row_sums,
                              double *column_sums);

/* The same for a first look at a matrix with no scales. If it has a link to cross and probably
 * needs no scaling, it is factored as it arrives, and yoke_factors_compute() has nothing left to do
 * unless it is loaded again. */
yoke_status yoke_factors_stream(yoke_factors *factors, yoke_operator *a, double *row_sums,
                                double *column_sums);

/* Have the owners fault in their block columns now, rather than while loading. */
yoke_status yoke_factors_touch(yoke_factors *factors);

/* Factor in place. YOKE_ERR_SINGULAR means a breakdown in this precision, no more. */
yoke_status yoke_factors_compute(yoke_factors *factors);

/* x = base + M^-1 b, or M^-T b, where M is the product of the factors. */
typedef struct {
    bool transposed;
    int count;
    int64_t leading; /* of all the vectors, in numbers */
    const double *b;
    const double *base; /* may be NULL; b, base and x may coincide */
    double *x;
    double *scratch; /* yoke_solve_scratch_vectors(count) vectors */
} yoke_factor_solve;

yoke_status yoke_factors_solve(const yoke_factors *factors, const yoke_factor_solve *job);

static inline int yoke_solve_scratch_vectors(int count) {
    return count < YOKE_COLUMN_GROUP ? count : (count + YOKE_COLUMN_GROUP - 1) & -YOKE_COLUMN_GROUP;
}

/* Replace v, of factors->padded entries, by M v, for real LU factors. scratch holds three such
 * vectors. */
yoke_status yoke_factors_multiply(const yoke_factors *factors, double *v, double *scratch);

/* The real operations in one multiplication and addition of entries. */
static inline double yoke_flops_per_term(const yoke_factors *factors) {
    return factors->values.is_complex ? 8 : 2;
}

/* The first column of a block column, or the padded size for any past the last. */
static inline int64_t yoke_block_start(const yoke_factors *factors, int64_t block) {
    return block < factors->blocks ? block * factors->options.panel_width : factors->padded;
}

/* NULL if the CPU owns the block column. */
static inline yoke_device *yoke_block_accelerator(const yoke_factors *factors, int64_t block) {
    return factors->on_devices ? factors->offload.mix.devices[yoke_owner(factors->ownership, block)]
                               : NULL;
}

static inline yoke_columns yoke_columns_part(const yoke_columns *whole, int64_t begin,
                                             int64_t end) {
    return (yoke_columns){begin, end, yoke_view_at(whole->values, 0, begin - whole->begin),
                          whole->pivots + (begin - whole->begin)};
}

/* Block columns begin to end - 1 in the host's memory. */
static inline yoke_columns yoke_host_columns(const yoke_factors *factors, int64_t begin,
                                             int64_t end) {
    const yoke_columns all = {0, factors->padded, factors->values, factors->pivots};
    return yoke_columns_part(&all, yoke_block_start(factors, begin),
                             yoke_block_start(factors, end));
}

/* How many block columns a run has, and one of them. */
static inline int64_t yoke_panels_in(const yoke_factors *factors, const yoke_columns *run) {
    const int64_t width = factors->options.panel_width;
    return run->end - run->begin <= width ? 1 : (run->end - run->begin + width - 1) / width;
}

static inline yoke_columns yoke_panel_in(const yoke_factors *factors, const yoke_columns *run,
                                         int64_t index) {
    const int64_t begin = run->begin + index * factors->options.panel_width;
    const int64_t end = begin + factors->options.panel_width;
    return yoke_columns_part(run, begin, end < run->end ? end : run->end);
}

#endif

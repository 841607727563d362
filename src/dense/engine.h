/* What the algorithms run on: a precision's kernels, and scratch memory for each worker.
 *
 * The algorithms never look at an entry's type. They move views around and leave the arithmetic
 * to the engine's kernels, so one copy of each serves every precision, real or complex. For complex
 * entries, "transpose" and ^T mean the conjugate transpose throughout. */
#ifndef YOKE_DENSE_ENGINE_H
#define YOKE_DENSE_ENGINE_H

#include <math.h>
#include <yoke/task.h>

#include "dense/kernels/kernels.h"

typedef struct yoke_steps yoke_steps;

typedef struct {
    const yoke_steps *steps;
    const yoke_arithmetic *arithmetic;
    const yoke_update_kernel *exact;  /* in the stored type */
    const yoke_update_kernel *narrow; /* in the precision asked for; may be the same */
    int64_t narrow_depth;             /* a shallower product is not worth packing narrow */
    int threads;
    /* The largest right operand that the scratch holds. */
    int64_t most_depth, most_columns;
    int64_t most_narrow_columns; /* if it is packed narrow */
    char *scratch;
    size_t right_bytes, left_bytes, worker_bytes;
} yoke_engine;

/* Choose the kernels. Until it has scratch, an engine can only run thin products. */
yoke_status yoke_engine_init(yoke_context *context, yoke_precision precision, yoke_field field,
                             yoke_engine *engine);

/* Lay out scratch for products of at most this depth, on a matrix of this many rows. Returns the
 * bytes, a whole number of cache lines, that engine->scratch must then point to. */
size_t yoke_engine_plan_scratch(yoke_engine *engine, int64_t rows, int64_t depth);

static inline const yoke_update_kernel *yoke_engine_kernel(const yoke_engine *engine,
                                                           int64_t depth) {
    return depth * engine->arithmetic->parts >= engine->narrow_depth ? engine->narrow
                                                                     : engine->exact;
}

/* The same engine with no rounding beyond the stored type. */
static inline yoke_engine yoke_engine_exact(const yoke_engine *engine) {
    yoke_engine exact = *engine;
    exact.narrow = exact.exact;
    return exact;
}

/* How many packed rows of a left operand stay in the second-level cache. */
int64_t yoke_engine_cached_rows(const yoke_engine *engine, int64_t line_bytes);

/* A worker and its engine. Idle workers join it in loops. On an accelerator there is no worker. */
typedef struct yoke_team {
    yoke_worker *worker;
    const yoke_engine *engine;
} yoke_team;

typedef yoke_status (*yoke_team_function)(yoke_team team, int64_t begin, int64_t end,
                                          void *argument);

/* Call body in the engine's floating-point mode: FP32 engines flush denormals. */
yoke_status yoke_team_call(yoke_team team, yoke_team_function body, int64_t begin, int64_t end,
                           void *argument);

/* yoke_parallel_for() with each piece run by yoke_team_call(). */
yoke_status yoke_team_spread(yoke_team team, const char *name, int64_t count, int64_t grain,
                             yoke_team_function body, void *argument);

/* The same from inside a piece or a task, where a loop of one piece is a plain call. So is any
 * loop on an accelerator. */
static inline yoke_status yoke_team_for(yoke_team team, const char *name, int64_t count,
                                        int64_t grain, yoke_team_function body, void *argument) {
    if (count <= grain || !team.worker)
        return body(team, 0, count, argument);
    return yoke_team_spread(team, name, count, grain, body, argument);
}

/* A column-major matrix in the engine's type, or the transpose of one. */
typedef struct {
    char *data;
    int64_t leading;
    int size;
    bool transposed;
    bool is_complex;
} yoke_view;

static inline yoke_view yoke_view_of(const yoke_arithmetic *arithmetic, const void *data,
                                     int64_t leading) {
    return (yoke_view){(char *)data, leading, arithmetic->size, false, arithmetic->parts == 2};
}

/* The part of a view from (row, column) on. */
static inline yoke_view yoke_view_at(yoke_view view, int64_t row, int64_t column) {
    view.data +=
        (view.transposed ? column + row * view.leading : row + column * view.leading) * view.size;
    return view;
}

static inline yoke_view yoke_view_transposed(yoke_view view) {
    view.transposed = !view.transposed;
    return view;
}

static inline bool yoke_view_is_fp64(yoke_view view) {
    return view.size == (int)sizeof(double) << view.is_complex;
}

/* For the few entries that are looked at one by one. Part 0 is the real part. */
static inline double yoke_view_part(yoke_view view, int64_t row, int64_t column, int part) {
    const void *entry = yoke_view_at(view, row, column).data;
    if (part > view.is_complex)
        return 0;
    const double value =
        yoke_view_is_fp64(view) ? ((const double *)entry)[part] : ((const float *)entry)[part];
    return part && view.transposed ? -value : value;
}

static inline double yoke_view_get(yoke_view view, int64_t row, int64_t column) {
    return yoke_view_part(view, row, column, 0);
}

/* |Re| + |Im| */
static inline double yoke_view_magnitude(yoke_view view, int64_t row, int64_t column) {
    return fabs(yoke_view_part(view, row, column, 0)) + fabs(yoke_view_part(view, row, column, 1));
}

/* Sets the real part. */
static inline void yoke_view_set(yoke_view view, int64_t row, int64_t column, double value) {
    void *entry = yoke_view_at(view, row, column).data;
    if (yoke_view_is_fp64(view))
        *(double *)entry = value;
    else
        *(float *)entry = (float)value;
}

/* An odd number of cache lines, so that the columns of a matrix fall in different cache sets. */
static inline int64_t yoke_leading_for(int64_t rows, int granule) {
    return ((rows + granule - 1) & -(int64_t)granule) | granule;
}

#endif

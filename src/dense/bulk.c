/* Residuals of many columns by matrix products, a panel of S at a time.
 *
 * |S| |x| only sets the scale against which a residual is judged, so it is formed in the fastest
 * precision, which keeps two digits of the larger terms. Terms too small for that are lost, which
 * can only make an error look worse than it is. */
#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/multiply.h"
#include "dense/refine.h"

#define COPY_GRAIN 256

typedef struct {
    const yoke_operator *a;
    yoke_view panel;
    int64_t column, columns; /* of S, without padding */
    int64_t rows;            /* with padding */
    bool absolute;
    yoke_view x, y;
    int64_t count;
} panel_product;

static yoke_status copy_rows(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const panel_product *job = argument;
    yoke_conversion conversion = {.rows = end - begin,
                                  .columns = job->columns,
                                  .absolute = job->absolute,
                                  .target = yoke_view_at(job->panel, begin, 0).data,
                                  .target_leading = job->panel.leading};
    yoke_operator_copy(job->a, team.engine->arithmetic, begin, job->column, &conversion);
    return YOKE_OK;
}

/* Y -= S X, or |S| X. */
static yoke_status subtract_panels(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)begin;
    (void)end;
    panel_product *job = argument;
    const int64_t n = job->a->n;
    for (job->column = 0; job->column < n; job->column += team.engine->most_depth) {
        job->columns = yoke_min(team.engine->most_depth, n - job->column);
        int64_t depth = yoke_round_up(job->columns, team.engine->arithmetic->granule);
        memset(yoke_view_at(job->panel, 0, job->columns).data, 0,
               (size_t)((depth - job->columns) * job->panel.leading * job->panel.size));
        YOKE_TRY(yoke_team_for(team, "convert", n, COPY_GRAIN, copy_rows, job));
        yoke_update update = {.rows = job->rows,
                              .columns = job->count,
                              .depth = depth,
                              .a = job->panel,
                              .b = yoke_view_at(job->x, job->column, 0),
                              .c = job->y};
        YOKE_TRY(yoke_multiply(team, &update));
    }
    return YOKE_OK;
}

static yoke_status run(const yoke_batch *batch, const yoke_engine *engine, panel_product job) {
    const yoke_arithmetic *arithmetic = engine->arithmetic;
    job.rows = yoke_round_up(job.a->n, arithmetic->granule);
    job.panel =
        yoke_view_of(arithmetic, job.panel.data, yoke_leading_for(job.rows, arithmetic->granule));
    job.count = yoke_solve_scratch_vectors(batch->count);
    yoke_team team = {yoke_context_worker(batch->system.factors->context), engine};
    return yoke_team_spread(team, "residuals", 1, 1, subtract_panels, &job);
}

/* FP32 columns take the place of FP64 ones, which leaves room for their longer padding. */
static yoke_view view_in(const yoke_batch *batch, const yoke_arithmetic *arithmetic,
                         double *vectors) {
    return yoke_view_of(arithmetic, vectors,
                        batch->leading * (int64_t)sizeof(double) / arithmetic->size);
}

/* r = b, best = |x| in FP32, and scratch = 0, where columns past the batch's count are zero. */
static void prepare_column(yoke_batch *batch, int j, const void *argument) {
    const yoke_arithmetic *fp32 = argument;
    const size_t bytes = (size_t)batch->leading * sizeof(double);
    double *x = yoke_batch_vector(batch, batch->x, j);
    if (j >= batch->count) {
        memset(x, 0, bytes);
        memset(yoke_batch_vector(batch, batch->b, j), 0, bytes);
    }
    memcpy(yoke_batch_vector(batch, batch->r, j), yoke_batch_vector(batch, batch->b, j), bytes);
    memset(yoke_batch_vector(batch, batch->scratch, j), 0,
           (size_t)yoke_round_up(batch->system.factors->padded, fp32->granule) *
               (size_t)fp32->size);
    fp32->convert(&(yoke_conversion){.source = x,
                                     .rows = batch->system.a->n,
                                     .columns = 1,
                                     .absolute = true,
                                     .target = yoke_batch_vector(batch, batch->best, j)});
}

static void finish_column(yoke_batch *batch, int j, const void *argument) {
    const yoke_arithmetic *fp32 = argument;
    const yoke_factors *factors = batch->system.factors;
    double *terms = yoke_batch_vector(batch, batch->scratch, j);
    double *magnitudes = yoke_batch_vector(batch, batch->magnitudes, j);
    const int64_t length = fp32->parts * yoke_round_up(factors->padded, fp32->granule);
    factors->fp64->magnitudes(yoke_batch_vector(batch, batch->b, j), magnitudes, factors->length);
    fp32->magnitudes(terms, terms, length);
    if (isfinite(fp32->largest(terms, length)))
        fp32->to_fp64(terms, 1, magnitudes, magnitudes, factors->length);
}

static yoke_status find_both(yoke_batch *batch, const yoke_engine *coarse, panel_product job) {
    YOKE_TRY(yoke_batch_for_each(batch, yoke_solve_scratch_vectors(batch->count), prepare_column,
                                 coarse->arithmetic));
    job.x = view_in(batch, batch->system.factors->fp64, batch->x);
    job.y = view_in(batch, batch->system.factors->fp64, batch->r);
    YOKE_TRY(run(batch, &batch->system.factors->engine, job));
    job.x = view_in(batch, coarse->arithmetic, batch->best);
    job.y = view_in(batch, coarse->arithmetic, batch->scratch);
    job.absolute = true;
    YOKE_TRY(run(batch, coarse, job));
    return yoke_batch_for_each(batch, batch->count, finish_column, coarse->arithmetic);
}

yoke_status yoke_bulk_residuals(yoke_batch *batch) {
    const yoke_system *system = &batch->system;
    const yoke_factors *factors = system->factors;
    yoke_operator a = system->transposed ? yoke_operator_transposed(system->a) : *system->a;
    const int64_t rows = yoke_round_up(a.n, 16);
    const int64_t depth = yoke_round_up(factors->engine.most_depth, 16);

    yoke_engine coarse;
    YOKE_TRY(
        yoke_engine_init(factors->context, YOKE_PRECISION_INT8, factors->options.field, &coarse));
    if (coarse.narrow->speed <= 1)
        coarse = yoke_engine_exact(&coarse);
    size_t scratch_bytes = yoke_engine_plan_scratch(&coarse, rows, depth);
    double panel_bytes = (double)(rows + 16) * (double)depth * factors->fp64->size;
    yoke_workspace memory;
    YOKE_TRY(yoke_workspace_take(factors->context, (double)scratch_bytes + panel_bytes,
                                 "the residuals", &memory));
    coarse.scratch = memory.data;
    panel_product job = {.a = &a, .panel.data = coarse.scratch + scratch_bytes};
    yoke_status status = find_both(batch, &coarse, job);
    yoke_workspace_return(factors->context, &memory);
    return status;
}

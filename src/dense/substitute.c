/* Solving with the factors. With P_k the row exchanges of panel k and L_k its columns of L,
 *
 *     M = P_1^T L_1 P_2^T L_2 ... U     or     M = L L^T.
 *
 * The work is in the factors' stored type. */
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/charge.h"
#include "dense/elimination.h"
#include "dense/jobs.h"
#include "dense/power.h"
#include "dense/steps.h"

typedef struct {
    const yoke_factors *factors;
    const yoke_factor_solve *job;
} substitution;

/* With R the part of these columns that lies off their diagonal block, in the sweep's triangle:
 * X(off) -= R X(columns), or X(columns) -= R^T X(off). */
static yoke_status subtract_rest(yoke_team team, const yoke_factors *factors,
                                 const yoke_sweep *sweep, const yoke_columns *columns, yoke_view x,
                                 int64_t count) {
    const bool transposed = sweep->transposed;
    const int64_t top = sweep->upper ? 0 : columns->end;
    const int64_t height = sweep->upper ? columns->begin : factors->padded - columns->end;
    const int64_t width = columns->end - columns->begin;
    if (height == 0)
        return YOKE_OK;
    yoke_update update = {.rows = transposed ? width : height,
                          .columns = count,
                          .depth = transposed ? height : width,
                          .a = yoke_view_at(columns->values, top, 0),
                          .b = yoke_view_at(x, transposed ? top : columns->begin, 0),
                          .c = yoke_view_at(x, transposed ? columns->begin : top, 0)};
    update.a.transposed = transposed;
    return yoke_steps_of(team)->multiply(team, &update);
}

/* These columns' part of a solve with one triangle. */
static yoke_status solve_with_columns(yoke_team team, const yoke_factors *factors,
                                      const yoke_sweep *sweep, const yoke_columns *columns,
                                      yoke_view x, int64_t count) {
    yoke_triangle t = {.entries = yoke_view_at(columns->values, columns->begin, 0).data,
                       .leading = columns->values.leading,
                       .order = columns->end - columns->begin,
                       .transposed = sweep->transposed,
                       .upper = sweep->upper != sweep->transposed,
                       .unit = !sweep->upper && factors->options.method == YOKE_METHOD_LU};
    if (sweep->transposed)
        YOKE_TRY(subtract_rest(team, factors, sweep, columns, x, count));
    YOKE_TRY(
        yoke_solve_triangle(team, &t, yoke_view_at(x, columns->begin, 0).data, x.leading, count));
    return sweep->transposed ? YOKE_OK : subtract_rest(team, factors, sweep, columns, x, count);
}

/* The same for LU's lower triangle, which has row exchanges between its panels. */
static yoke_status solve_with_panels(yoke_team team, const yoke_factors *factors,
                                     const yoke_sweep *sweep, const yoke_columns *run, yoke_view x,
                                     int64_t count) {
    const int64_t panels = yoke_panels_in(factors, run);
    for (int64_t i = 0; i < panels; i++) {
        const yoke_columns columns =
            yoke_panel_in(factors, run, sweep->backward ? panels - 1 - i : i);
        const yoke_panel panel = yoke_panel_of(&columns);
        if (!sweep->transposed)
            YOKE_TRY(yoke_exchange_rows(team, factors, &panel, x, count, false));
        YOKE_TRY(solve_with_columns(team, factors, sweep, &columns, x, count));
        if (sweep->transposed)
            YOKE_TRY(yoke_exchange_rows(team, factors, &panel, x, count, true));
    }
    return YOKE_OK;
}

static const yoke_sweep *sweeps_for(const yoke_factors *factors, bool transposed) {
    static const yoke_sweep cholesky[] = {
        {.visit = solve_with_columns},
        {solve_with_columns, .transposed = true, .backward = true},
    };
    static const yoke_sweep lu[] = {
        {.visit = solve_with_panels},
        {solve_with_columns, .upper = true, .backward = true},
    };
    static const yoke_sweep lu_transposed[] = {
        {solve_with_columns, .upper = true, .transposed = true},
        {solve_with_panels, .transposed = true, .backward = true},
    };
    if (factors->options.method == YOKE_METHOD_CHOLESKY)
        return cholesky;
    return transposed != factors->options.transposed ? lu_transposed : lu;
}

static yoke_status solve_columns(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const yoke_factors *factors = ((const substitution *)argument)->factors;
    const yoke_factor_solve *job = ((const substitution *)argument)->job;
    const yoke_arithmetic *arithmetic = factors->engine.arithmetic;
    const int64_t rows = factors->length;
    const int64_t leading = job->leading >> factors->values.is_complex;
    const int64_t column_bytes = leading * arithmetic->size;
    const int64_t last = yoke_min(end, job->count);
    char *x = (char *)job->scratch;
    /* Each column is brought near 1, so that it is in FP32's range however small it has become. */
    int exponents[YOKE_MOST_COLUMNS];
    for (int64_t j = begin; j < last; j++) {
        const double *b = job->b + j * job->leading;
        exponents[j] =
            arithmetic == factors->fp64 ? 0 : yoke_exponent(factors->fp64->largest(b, rows));
        arithmetic->from_fp64(b, yoke_power_of_two(-exponents[j]), x + j * column_bytes, rows);
    }
    for (int64_t j = last; j < end; j++)
        memset(x + j * column_bytes, 0, (size_t)(factors->padded * arithmetic->size));

    const yoke_view vectors = yoke_view_of(arithmetic, x + begin * column_bytes, leading);
    YOKE_TRY(yoke_factors_sweep(team, factors, sweeps_for(factors, job->transposed), 2, vectors,
                                end - begin));
    for (int64_t j = begin; j < last; j++)
        arithmetic->to_fp64(x + j * column_bytes, yoke_power_of_two(exponents[j]),
                            job->base ? job->base + j * job->leading : NULL,
                            job->x + j * job->leading, rows);
    return YOKE_OK;
}

yoke_status yoke_factors_solve(const yoke_factors *factors, const yoke_factor_solve *job) {
    const int64_t columns = yoke_solve_scratch_vectors(job->count);
    substitution work = {factors, job};
    yoke_team team = {yoke_context_worker(factors->context), &factors->engine};
    if (factors->on_devices)
        return solve_columns(team, 0, columns, &work);
    if (yoke_only_keeps_time(factors->context)) {
        const double entries = (double)factors->padded * (double)factors->padded;
        return yoke_charge_loop(factors->context, "substitute", 2 * entries * job->count,
                                entries * factors->values.size);
    }
    if (!factors->in_tasks && columns < YOKE_COLUMN_GROUP)
        return yoke_team_call(team, solve_columns, 0, columns, &work);
    const yoke_engine exact = yoke_engine_exact(&factors->engine);
    team.engine = &exact;
    /* Two halves go their own ways. Each reads all the factors, which a large matrix and few
     * columns would not repay; further workers share the rows of either. */
    bool halve = columns >= 16 && factors->padded <= 32 * columns &&
                 factors->padded * factors->padded * columns >= 1 << 20;
    int64_t grain = halve ? yoke_round_up(columns / 2, YOKE_COLUMN_GROUP) : columns;
    return yoke_team_spread(team, "substitute", columns, grain, solve_columns, &work);
}

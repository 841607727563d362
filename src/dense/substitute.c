/* Solving with the factors, and multiplying by them. With P_k the row exchanges of panel k and L_k
 * its columns of L,
 *
 *     M = P_1^T L_1 P_2^T L_2 ... U     or     M = L L^T.
 *
 * Both work in the factors' stored type. */
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/factors.h"
#include "dense/multiply.h"
#include "dense/power.h"

typedef struct {
    const yoke_factors *factors;
    bool transposed;
    yoke_view x;
} substitution;

/* Panel k, and the part of X beside and below its diagonal block. */
typedef struct {
    int64_t begin, end;
    yoke_triangle diagonal;
    yoke_update below;
} panel_step;

static panel_step step_for(const yoke_factors *factors, int64_t block, yoke_view x,
                           int64_t columns) {
    int64_t begin = yoke_block_start(factors, block);
    int64_t end = yoke_block_start(factors, block + 1);
    return (panel_step){begin,
                        end,
                        {.entries = yoke_view_at(factors->values, begin, begin),
                         .order = end - begin,
                         .unit = true},
                        {.rows = factors->padded - end,
                         .columns = columns,
                         .depth = end - begin,
                         .a = yoke_view_at(factors->values, end, begin),
                         .b = yoke_view_at(x, begin, 0),
                         .c = yoke_view_at(x, end, 0)}};
}

static void exchange(const yoke_factors *factors, const panel_step *step, yoke_view x,
                     bool reverse) {
    factors->engine.real->exchange_rows(x.data, x.leading, step->below.columns, factors->pivots,
                                        step->begin, step->end, reverse);
}

static yoke_triangle transposed(yoke_triangle t) {
    t.entries = yoke_view_transposed(t.entries);
    t.upper = !t.upper;
    return t;
}

static yoke_status solve_lower(yoke_team team, const yoke_factors *factors, yoke_view x,
                               int64_t columns) {
    for (int64_t block = 0; block < factors->blocks; block++) {
        panel_step step = step_for(factors, block, x, columns);
        exchange(factors, &step, x, false);
        YOKE_TRY(yoke_solve_triangle(team, step.diagonal, step.below.b, columns));
        YOKE_TRY(yoke_multiply(team, &step.below));
    }
    return YOKE_OK;
}

static yoke_status solve_lower_transposed(yoke_team team, const yoke_factors *factors, yoke_view x,
                                          int64_t columns) {
    for (int64_t block = factors->blocks - 1; block >= 0; block--) {
        panel_step step = step_for(factors, block, x, columns);
        yoke_update above = {.rows = step.below.depth,
                             .columns = columns,
                             .depth = step.below.rows,
                             .a = yoke_view_transposed(step.below.a),
                             .b = step.below.c,
                             .c = step.below.b};
        YOKE_TRY(yoke_multiply(team, &above));
        YOKE_TRY(yoke_solve_triangle(team, transposed(step.diagonal), above.c, columns));
        exchange(factors, &step, x, true);
    }
    return YOKE_OK;
}

static yoke_status solve_columns(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const substitution *job = argument;
    const yoke_factors *factors = job->factors;
    const yoke_view x = yoke_view_at(job->x, 0, begin);
    const int64_t columns = end - begin;
    yoke_triangle t = {.entries = factors->values, .order = factors->padded};
    if (factors->options.method == YOKE_METHOD_CHOLESKY) {
        YOKE_TRY(yoke_solve_triangle(team, t, x, columns));
        return yoke_solve_triangle(team, transposed(t), x, columns);
    }
    t.upper = true;
    if (job->transposed) {
        YOKE_TRY(yoke_solve_triangle(team, transposed(t), x, columns));
        return solve_lower_transposed(team, factors, x, columns);
    }
    YOKE_TRY(solve_lower(team, factors, x, columns));
    return yoke_solve_triangle(team, t, x, columns);
}

/* Many columns are solved in independent groups. */
static int64_t column_grain(const yoke_factors *factors, int64_t columns) {
    if (columns < 64 || factors->padded * factors->padded * columns < 1 << 20)
        return columns;
    return yoke_round_up(yoke_divide_up(columns, 2), YOKE_COLUMN_GROUP);
}

yoke_status yoke_factors_solve(const yoke_factors *factors, const yoke_factor_solve *job) {
    const yoke_engine engine = yoke_engine_exact(&factors->engine);
    const yoke_real_kernels *real = engine.real;
    const int64_t rows = factors->padded;
    const int columns = yoke_solve_scratch_vectors(job->count);
    /* Each column is brought near 1, so that it is in FP32's range however small it has become. */
    int exponents[YOKE_MOST_COLUMNS];
    substitution work = {factors,
                         job->transposed != factors->options.transposed,
                         {(char *)job->scratch, job->leading, real->size, false}};
    for (int j = 0; j < job->count; j++) {
        const double *b = job->b + j * job->leading;
        exponents[j] =
            real->size == sizeof(double) ? 0 : yoke_exponent(factors->fp64->largest(b, rows));
        real->from_fp64(b, yoke_power_of_two(-exponents[j]), yoke_view_at(work.x, 0, j).data, rows);
    }
    for (int j = job->count; j < columns; j++)
        memset(yoke_view_at(work.x, 0, j).data, 0, (size_t)(rows * real->size));

    yoke_team team = {yoke_context_worker(factors->context), &engine};
    YOKE_TRY(yoke_team_spread(team, "substitute", columns, column_grain(factors, columns),
                              solve_columns, &work));
    for (int j = 0; j < job->count; j++)
        real->to_fp64(yoke_view_at(work.x, 0, j).data, yoke_power_of_two(exponents[j]),
                      job->base ? job->base + j * job->leading : NULL, job->x + j * job->leading,
                      rows);
    return YOKE_OK;
}

/* y -= T x for the upper or the unit lower triangle of a diagonal block. */
static void subtract_triangle(yoke_triangle t, yoke_view x, yoke_view y) {
    for (int64_t i = 0; i < t.order; i++) {
        double sum = t.unit ? yoke_view_get(x, i, 0) : 0;
        for (int64_t j = t.upper ? i : 0; j < (t.upper ? t.order : i); j++)
            sum += yoke_view_get(t.entries, i, j) * yoke_view_get(x, j, 0);
        yoke_view_set(y, i, 0, yoke_view_get(y, i, 0) - sum);
    }
}

/* The kernels subtract, so y = -U x and then x = -L y. */
static yoke_status multiply_factors(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)begin;
    (void)end;
    const substitution *job = argument;
    const yoke_factors *factors = job->factors;
    const yoke_view x = job->x;
    const yoke_view y = yoke_view_at(x, 0, 1);
    for (int64_t block = 0; block < factors->blocks; block++) {
        panel_step step = step_for(factors, block, x, 1);
        yoke_update above = {.rows = step.begin,
                             .columns = 1,
                             .depth = step.diagonal.order,
                             .a = yoke_view_at(factors->values, 0, step.begin),
                             .b = step.below.b,
                             .c = y};
        YOKE_TRY(yoke_multiply(team, &above));
        subtract_triangle((yoke_triangle){step.diagonal.entries, step.diagonal.order, true, false},
                          step.below.b, yoke_view_at(y, step.begin, 0));
    }
    memset(x.data, 0, (size_t)(factors->padded * x.size));
    for (int64_t block = factors->blocks - 1; block >= 0; block--) {
        panel_step step = step_for(factors, block, x, 1);
        step.below.b = yoke_view_at(y, step.begin, 0);
        YOKE_TRY(yoke_multiply(team, &step.below));
        subtract_triangle(step.diagonal, step.below.b, yoke_view_at(x, step.begin, 0));
        exchange(factors, &step, x, true);
    }
    return YOKE_OK;
}

yoke_status yoke_factors_multiply(const yoke_factors *factors, double *v, double *scratch) {
    const yoke_real_kernels *real = factors->engine.real;
    substitution work = {factors, false, {(char *)scratch, factors->padded, real->size, false}};
    memset(scratch, 0, (size_t)(2 * factors->padded * real->size));
    real->from_fp64(v, 1, scratch, factors->padded);
    yoke_team team = {yoke_context_worker(factors->context), &factors->engine};
    YOKE_TRY(yoke_team_spread(team, "multiply factors", 1, 1, multiply_factors, &work));
    real->to_fp64(scratch, 1, NULL, v, factors->padded);
    return YOKE_OK;
}

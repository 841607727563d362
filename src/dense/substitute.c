/* Solving with the factors. With P_k the row exchanges of panel k and L_k
 * its columns of L,
 *
 *     M = P_1^T L_1 P_2^T L_2 ... U     or     M = L L^T.
 *
 * The work is in the factors' stored type. */
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/factors.h"
#include "dense/multiply.h"
#include "dense/power.h"

typedef struct {
    const yoke_factors *factors;
    const yoke_factor_solve *job;
} substitution;

/* Some columns of X, and the rows of one panel. */
typedef struct {
    const yoke_factors *factors;
    char *x;
    int64_t leading, columns;
    int64_t begin, end;
} panel_step;

static void move_to(panel_step *step, int64_t block) {
    step->begin = yoke_block_start(step->factors, block);
    step->end = yoke_block_start(step->factors, block + 1);
}

static yoke_view rows_from(const panel_step *step, int64_t row) {
    const int size = step->factors->values.size;
    return (yoke_view){step->x + row * size, step->leading, size, false};
}

static void exchange(const panel_step *step, bool reverse) {
    const yoke_factors *factors = step->factors;
    factors->engine.real->exchange_rows(step->x, step->leading, step->columns, factors->pivots,
                                        step->begin, yoke_min(step->end, factors->options.n),
                                        reverse);
}

/* With the stored upper or lower triangle of the step's diagonal block, or its transpose. */
static yoke_status solve_diagonal(yoke_team team, const panel_step *step, bool upper,
                                  bool transposed) {
    const yoke_factors *factors = step->factors;
    yoke_triangle t = {.entries = yoke_view_at(factors->values, step->begin, step->begin).data,
                       .leading = factors->values.leading,
                       .order = step->end - step->begin,
                       .transposed = transposed,
                       .upper = upper != transposed,
                       .unit = !upper && factors->options.method == YOKE_METHOD_LU};
    return yoke_solve_triangle(team, &t, rows_from(step, step->begin).data, step->leading,
                               step->columns);
}

/* X(below) -= L(below, panel) X(panel), or X(panel) -= L(below, panel)^T X(below). */
static yoke_status subtract_below(yoke_team team, const panel_step *step, bool transposed) {
    const int64_t below = step->factors->padded - step->end;
    const int64_t width = step->end - step->begin;
    if (below == 0)
        return YOKE_OK;
    yoke_update update = {.rows = transposed ? width : below,
                          .columns = step->columns,
                          .depth = transposed ? below : width,
                          .a = yoke_view_at(step->factors->values, step->end, step->begin),
                          .b = rows_from(step, transposed ? step->end : step->begin),
                          .c = rows_from(step, transposed ? step->begin : step->end)};
    update.a.transposed = transposed;
    return yoke_multiply(team, &update);
}

static yoke_status solve_lower(yoke_team team, panel_step *step) {
    for (int64_t block = 0; block < step->factors->blocks; block++) {
        move_to(step, block);
        exchange(step, false);
        YOKE_TRY(solve_diagonal(team, step, false, false));
        YOKE_TRY(subtract_below(team, step, false));
    }
    return YOKE_OK;
}

static yoke_status solve_lower_transposed(yoke_team team, panel_step *step) {
    for (int64_t block = step->factors->blocks - 1; block >= 0; block--) {
        move_to(step, block);
        YOKE_TRY(subtract_below(team, step, true));
        YOKE_TRY(solve_diagonal(team, step, false, true));
        exchange(step, true);
    }
    return YOKE_OK;
}

static yoke_status solve_in_place(yoke_team team, panel_step *step, bool transposed) {
    if (step->factors->options.method == YOKE_METHOD_CHOLESKY) {
        YOKE_TRY(solve_diagonal(team, step, false, false));
        return solve_diagonal(team, step, false, true);
    }
    if (transposed) {
        YOKE_TRY(solve_diagonal(team, step, true, true));
        return solve_lower_transposed(team, step);
    }
    YOKE_TRY(solve_lower(team, step));
    step->begin = 0;
    return solve_diagonal(team, step, true, false);
}

static yoke_status solve_columns(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const yoke_factors *factors = ((const substitution *)argument)->factors;
    const yoke_factor_solve *job = ((const substitution *)argument)->job;
    const yoke_real_kernels *real = factors->engine.real;
    const int64_t rows = factors->padded;
    const int64_t column_bytes = job->leading * real->size;
    const int64_t last = yoke_min(end, job->count);
    char *x = (char *)job->scratch;
    /* Each column is brought near 1, so that it is in FP32's range however small it has become. */
    int exponents[YOKE_MOST_COLUMNS];
    for (int64_t j = begin; j < last; j++) {
        const double *b = job->b + j * job->leading;
        exponents[j] = real == factors->fp64 ? 0 : yoke_exponent(factors->fp64->largest(b, rows));
        real->from_fp64(b, yoke_power_of_two(-exponents[j]), x + j * column_bytes, rows);
    }
    for (int64_t j = last; j < end; j++)
        memset(x + j * column_bytes, 0, (size_t)(rows * real->size));

    panel_step step = {factors, x + begin * column_bytes, job->leading, end - begin, 0, rows};
    YOKE_TRY(solve_in_place(team, &step, job->transposed != factors->options.transposed));
    for (int64_t j = begin; j < last; j++)
        real->to_fp64(x + j * column_bytes, yoke_power_of_two(exponents[j]),
                      job->base ? job->base + j * job->leading : NULL, job->x + j * job->leading,
                      rows);
    return YOKE_OK;
}

yoke_status yoke_factors_solve(const yoke_factors *factors, const yoke_factor_solve *job) {
    const int64_t columns = yoke_solve_scratch_vectors(job->count);
    substitution work = {factors, job};
    yoke_team team = {yoke_context_worker(factors->context), &factors->engine};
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

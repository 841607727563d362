/* Multiplying a vector by LU factors, M = P_1^T L_1 P_2^T L_2 ... U, to compare M with the matrix.
 * The kernels subtract, so it forms y = -U x and then z = -L y. */
#include <string.h>

#include "base/context.h"
#include "dense/elimination.h"
#include "dense/jobs.h"
#include "dense/steps.h"

enum { X, Y, Z, VECTORS };

/* y -= F x, where F is one block column of U or of L. */
static yoke_status subtract_block(yoke_team team, const yoke_factors *factors,
                                  const yoke_columns *block, bool upper, yoke_view x, yoke_view y) {
    const int64_t top = upper ? 0 : block->end;
    yoke_update rectangle = {.rows = upper ? block->begin : factors->padded - block->end,
                             .columns = 1,
                             .depth = block->end - block->begin,
                             .a = yoke_view_at(block->values, top, 0),
                             .b = yoke_view_at(x, block->begin, 0),
                             .c = yoke_view_at(y, top, 0)};
    YOKE_TRY(yoke_steps_of(team)->subtract_triangle(
        team, yoke_view_at(block->values, block->begin, 0), rectangle.depth, upper, rectangle.b,
        yoke_view_at(y, block->begin, 0)));
    return yoke_steps_of(team)->multiply(team, &rectangle);
}

static yoke_status multiply_run(yoke_team team, const yoke_factors *factors,
                                const yoke_sweep *sweep, const yoke_columns *run, yoke_view vectors,
                                int64_t count) {
    (void)count;
    const yoke_view x = yoke_view_at(vectors, 0, sweep->upper ? X : Y);
    const yoke_view y = yoke_view_at(x, 0, 1);
    for (int64_t i = yoke_panels_in(factors, run) - 1; i >= 0; i--) {
        const yoke_columns block = yoke_panel_in(factors, run, i);
        const yoke_panel panel = yoke_panel_of(&block);
        YOKE_TRY(subtract_block(team, factors, &block, sweep->upper, x, y));
        if (!sweep->upper)
            YOKE_TRY(yoke_exchange_rows(team, factors, &panel, y, 1, true));
    }
    return YOKE_OK;
}

yoke_status yoke_factors_multiply(const yoke_factors *factors, double *v, double *scratch) {
    static const yoke_sweep sweeps[] = {
        {multiply_run, .upper = true, .backward = true},
        {multiply_run, .backward = true},
    };
    const yoke_arithmetic *arithmetic = factors->engine.arithmetic;
    const yoke_team team = {yoke_context_worker(factors->context), &factors->engine};
    const yoke_view vectors = yoke_view_of(arithmetic, scratch, factors->padded);
    memset(scratch, 0, (size_t)(VECTORS * factors->padded * arithmetic->size));
    arithmetic->from_fp64(v, 1, scratch, factors->padded);
    YOKE_TRY(yoke_factors_sweep(team, factors, sweeps, 2, vectors, VECTORS));
    arithmetic->to_fp64(yoke_view_at(vectors, 0, Z).data, 1, NULL, v, factors->padded);
    return YOKE_OK;
}

/* With the panel factored as [L11; L21], an update is
 *
 *     LU:        exchange rows,   U12 = L11^-1 A12,   A22 -= L21 U12
 *     Cholesky:  A22 -= L21 L21^T
 *
 * A panel is factored by the same update between its two halves, down to one granule. */
#include "dense/elimination.h"

#include "base/context.h"
#include "base/numbers.h"
#include "dense/multiply.h"

/* Columns whose rows one worker exchanges and solves for. */
#define ROW_BLOCK_GRAIN 128

typedef struct {
    const yoke_factors *factors;
    yoke_columns panel;
    int64_t first_column;
} row_block;

static void exchange_rows(const yoke_factors *factors, yoke_columns pivots, yoke_columns target) {
    factors->engine.real->exchange_rows(yoke_view_at(factors->values, 0, target.begin).data,
                                        factors->values.leading, target.end - target.begin,
                                        factors->pivots, pivots.begin, pivots.end, false);
}

static yoke_status solve_row_block(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const row_block *job = argument;
    const yoke_view values = job->factors->values;
    const yoke_columns panel = job->panel;
    int64_t first = job->first_column + begin;
    exchange_rows(job->factors, panel, (yoke_columns){first, job->first_column + end});
    yoke_triangle lower = {.entries = yoke_view_at(values, panel.begin, panel.begin).data,
                           .leading = values.leading,
                           .order = panel.end - panel.begin,
                           .unit = true};
    return yoke_solve_triangle(team, &lower, yoke_view_at(values, panel.begin, first).data,
                               values.leading, end - begin);
}

yoke_status yoke_apply_panel(yoke_team team, const yoke_factors *factors, yoke_columns panel,
                             const char *packed, yoke_columns target) {
    const yoke_view values = factors->values;
    const bool cholesky = factors->options.method == YOKE_METHOD_CHOLESKY;
    const int64_t top = cholesky ? target.begin : panel.end;
    yoke_update update = {.rows = factors->padded - top,
                          .columns = target.end - target.begin,
                          .depth = panel.end - panel.begin,
                          .a = yoke_view_at(values, top, panel.begin),
                          .b = yoke_view_at(cholesky ? yoke_view_transposed(values) : values,
                                            panel.begin, target.begin),
                          .c = yoke_view_at(values, top, target.begin),
                          .lower = cholesky};
    if (packed)
        update.packed_a =
            packed + (top - panel.end) * yoke_packed_line_bytes(team.engine, update.depth);
    if (!cholesky)
        YOKE_TRY(yoke_team_for(team, "solve rows", update.columns,
                               factors->in_tasks ? ROW_BLOCK_GRAIN : update.columns,
                               solve_row_block, &(row_block){factors, panel, target.begin}));
    return yoke_multiply(team, &update);
}

static yoke_status factor_leaf(yoke_team team, yoke_factors *factors, yoke_columns panel) {
    bool pivoting = factors->options.method == YOKE_METHOD_LU;
    yoke_leaf leaf = {.a = yoke_view_at(factors->values, panel.begin, panel.begin).data,
                      .leading = factors->values.leading,
                      .rows = factors->padded - panel.begin,
                      .columns = (int)(yoke_min(panel.end, factors->options.n) - panel.begin),
                      .pivots = pivoting ? factors->pivots + panel.begin : NULL};
    YOKE_TRY(team.engine->real->factor_leaf(team, &leaf));
    if (leaf.factored < leaf.columns) {
        factors->broken_column = panel.begin + leaf.factored;
        return YOKE_ERR_SINGULAR;
    }
    for (int j = 0; pivoting && j < leaf.columns; j++)
        leaf.pivots[j] += (int32_t)panel.begin;
    return YOKE_OK;
}

yoke_status yoke_factor_panel(yoke_team team, yoke_factors *factors, yoke_columns panel) {
    const int granule = team.engine->real->granule;
    if (panel.end - panel.begin == granule)
        return factor_leaf(team, factors, panel);
    int64_t middle = panel.begin + yoke_split(panel.end - panel.begin, granule);
    yoke_columns left = {panel.begin, middle};
    yoke_columns right = {middle, panel.end};
    YOKE_TRY(yoke_factor_panel(team, factors, left));
    YOKE_TRY(yoke_apply_panel(team, factors, left, NULL, right));
    YOKE_TRY(yoke_factor_panel(team, factors, right));
    if (factors->options.method == YOKE_METHOD_LU)
        exchange_rows(factors, right, left);
    return YOKE_OK;
}

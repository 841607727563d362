/* With the panel factored as [L11; L21], an update is
 *
 *     LU:        exchange rows,   U12 = L11^-1 A12,   A22 -= L21 U12
 *     Cholesky:  A22 -= L21 L21^T
 *
 * A panel is factored by the same update between its two halves, down to a leaf. */
#include "dense/elimination.h"

#include "base/context.h"
#include "base/numbers.h"
#include "dense/steps.h"

/* Columns whose rows one worker exchanges and solves for. */
#define ROW_BLOCK_GRAIN 128

typedef struct {
    const yoke_factors *factors;
    const yoke_panel *panel;
    yoke_view target;
} row_block;

/* The padding has no pivots. */
yoke_status yoke_exchange_rows(yoke_team team, const yoke_factors *factors, const yoke_panel *panel,
                               yoke_view rows, int64_t columns, bool reverse) {
    yoke_exchange exchange = {.rows = rows,
                              .columns = columns,
                              .pivots = panel->pivots,
                              .begin = panel->begin,
                              .end = yoke_min(panel->end, factors->options.n),
                              .reverse = reverse};
    if (exchange.begin >= exchange.end)
        return YOKE_OK;
    return yoke_steps_of(team)->exchange_rows(team, &exchange);
}

static yoke_status solve_row_block(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const row_block *job = argument;
    const yoke_panel *panel = job->panel;
    const yoke_view part = yoke_view_at(job->target, 0, begin);
    YOKE_TRY(yoke_exchange_rows(team, job->factors, panel, part, end - begin, false));
    yoke_triangle lower = {.entries = panel->diagonal.data,
                           .leading = panel->diagonal.leading,
                           .order = panel->end - panel->begin,
                           .unit = true};
    return yoke_solve_triangle(team, &lower, yoke_view_at(part, panel->begin, 0).data, part.leading,
                               end - begin);
}

yoke_status yoke_apply_panel(yoke_team team, const yoke_factors *factors, const yoke_panel *panel,
                             const yoke_columns *target) {
    const bool cholesky = factors->options.method == YOKE_METHOD_CHOLESKY;
    const int64_t top = cholesky ? target->begin : panel->end;
    const yoke_view left = yoke_view_at(panel->diagonal, top - panel->begin, 0);
    yoke_update update = {.rows = factors->padded - top,
                          .columns = target->end - target->begin,
                          .depth = panel->end - panel->begin,
                          .a = left,
                          .b = cholesky ? yoke_view_transposed(left)
                                        : yoke_view_at(target->values, panel->begin, 0),
                          .c = yoke_view_at(target->values, top, 0),
                          .lower = cholesky};
    if (panel->packed)
        update.packed_a =
            panel->packed + (top - panel->end) * yoke_packed_line_bytes(team.engine, update.depth);
    if (!cholesky)
        YOKE_TRY(yoke_team_for(team, "solve rows", update.columns,
                               factors->in_tasks ? ROW_BLOCK_GRAIN : update.columns,
                               solve_row_block, &(row_block){factors, panel, target->values}));
    return yoke_steps_of(team)->multiply(team, &update);
}

static yoke_status factor_leaf(yoke_team team, yoke_factors *factors, const yoke_columns *panel) {
    const int columns = (int)(yoke_min(panel->end, factors->options.n) - panel->begin);
    yoke_leaf leaf = {.a = yoke_view_at(panel->values, panel->begin, 0).data,
                      .leading = panel->values.leading,
                      .rows = factors->padded - panel->begin,
                      .columns = columns,
                      .pivots = factors->options.method == YOKE_METHOD_LU ? panel->pivots : NULL,
                      .factored = columns};
    if (columns > 0)
        YOKE_TRY(yoke_steps_of(team)->factor_leaf(team, &leaf, panel->begin));
    if (leaf.factored == columns)
        return YOKE_OK;
    factors->broken_column = panel->begin + leaf.factored;
    return YOKE_ERR_SINGULAR;
}

yoke_status yoke_factor_panel(yoke_team team, yoke_factors *factors, const yoke_columns *panel) {
    const bool pivoting = factors->options.method == YOKE_METHOD_LU;
    const int64_t width = panel->end - panel->begin;
    if (width <= yoke_steps_of(team)->leaf_width(team, pivoting))
        return factor_leaf(team, factors, panel);
    const int64_t middle = panel->begin + yoke_split(width, team.engine->arithmetic->granule);
    const yoke_columns left = yoke_columns_part(panel, panel->begin, middle);
    const yoke_columns right = yoke_columns_part(panel, middle, panel->end);
    YOKE_TRY(yoke_factor_panel(team, factors, &left));
    yoke_panel factored = yoke_panel_of(&left);
    YOKE_TRY(yoke_apply_panel(team, factors, &factored, &right));
    YOKE_TRY(yoke_factor_panel(team, factors, &right));
    if (!pivoting)
        return YOKE_OK;
    factored = yoke_panel_of(&right);
    return yoke_exchange_rows(team, factors, &factored, left.values, middle - panel->begin, false);
}

/* The host's steps, on its engine's vector kernels. */
#include "dense/steps.h"

#include "base/context.h"

static yoke_status exchange_rows(yoke_team team, const yoke_exchange *exchange) {
    team.engine->arithmetic->exchange_rows(exchange->rows.data, exchange->rows.leading,
                                           exchange->columns, exchange->pivots - exchange->begin,
                                           exchange->begin, exchange->end, exchange->reverse);
    return YOKE_OK;
}

static int64_t leaf_width(yoke_team team, bool pivoting) {
    (void)pivoting;
    return team.engine->arithmetic->granule;
}

static yoke_status factor_leaf(yoke_team team, yoke_leaf *leaf, int64_t first_row) {
    YOKE_TRY(team.engine->arithmetic->factor_leaf(team, leaf));
    for (int j = 0; leaf->pivots && j < leaf->factored; j++)
        leaf->pivots[j] += (int32_t)first_row;
    return YOKE_OK;
}

/* With many columns the products' tiles are the faster from a few granules on. */
static int64_t leaf_order(yoke_team team, int64_t columns) {
    return columns < YOKE_COLUMN_GROUP ? YOKE_LARGEST_LEAF_TRIANGLE
                                       : 2 * team.engine->arithmetic->granule;
}

static yoke_status solve_leaf(yoke_team team, const yoke_triangle *t, void *b, int64_t leading,
                              int64_t columns) {
    team.engine->arithmetic->solve_leaf(t, b, leading, columns);
    return YOKE_OK;
}

static yoke_status subtract_triangle(yoke_team team, yoke_view t, int64_t order, bool upper,
                                     yoke_view x, yoke_view y) {
    (void)team;
    for (int64_t j = 0; j < order; j++) {
        const double weight = yoke_view_get(x, j, 0);
        for (int64_t i = upper ? 0 : j; i < (upper ? j + 1 : order); i++) {
            double entry = i == j && !upper ? 1 : yoke_view_get(t, i, j);
            yoke_view_set(y, i, 0, yoke_view_get(y, i, 0) - entry * weight);
        }
    }
    return YOKE_OK;
}

const yoke_steps yoke_host_steps = {
    .multiply = yoke_multiply,
    .pack_left = yoke_pack_left,
    .exchange_rows = exchange_rows,
    .leaf_width = leaf_width,
    .factor_leaf = factor_leaf,
    .leaf_order = leaf_order,
    .solve_leaf = solve_leaf,
    .subtract_triangle = subtract_triangle,
};

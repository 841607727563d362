/* Recursive substitution. For a lower triangle,
 *
 *     X1 = T11^-1 B1,   B2 -= T21 X1,   X2 = T22^-1 B2,
 *
 * and an upper one goes from the bottom. Nearly all the work is in the products. */
#include "base/context.h"
#include "dense/multiply.h"


static yoke_triangle diagonal_block(yoke_triangle t, int64_t start, int64_t order) {
    t.entries = yoke_view_at(t.entries, start, start);
    t.order = order;
    return t;
}

yoke_status yoke_solve_triangle(yoke_team team, yoke_triangle t, yoke_view b, int64_t columns) {
    const int64_t granule = team.engine->real->granule;
    /* With many columns the products' tiles are the faster from a few granules on. */
    if (t.order <=
        (columns < YOKE_COLUMN_GROUP ? YOKE_LARGEST_LEAF_TRIANGLE : 2 * granule)) {
        yoke_leaf_triangle leaf = {t.entries.data,       t.entries.leading, t.order,
                                   t.entries.transposed, t.upper,           t.unit};
        team.engine->real->solve_leaf(&leaf, b.data, b.leading, columns);
        return YOKE_OK;
    }
    int64_t top = yoke_split(t.order, granule);
    int64_t first = t.upper ? top : 0;
    int64_t second = t.upper ? 0 : top;
    int64_t first_order = t.upper ? t.order - top : top;
    yoke_update update = {.rows = t.order - first_order,
                          .columns = columns,
                          .depth = first_order,
                          .a = yoke_view_at(t.entries, second, first),
                          .b = yoke_view_at(b, first, 0),
                          .c = yoke_view_at(b, second, 0)};
    YOKE_TRY(yoke_solve_triangle(team, diagonal_block(t, first, first_order), update.b, columns));
    YOKE_TRY(yoke_multiply(team, &update));
    return yoke_solve_triangle(team, diagonal_block(t, second, update.rows), update.c, columns);
}

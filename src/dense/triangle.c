/* Recursive substitution. For a lower triangle,
 *
 *     X1 = T11^-1 B1,   B2 -= T21 X1,   X2 = T22^-1 B2,
 *
 * and an upper one goes from the bottom. Nearly all the work is in the products. */
#include "base/context.h"
#include "dense/steps.h"

static yoke_status solve_diagonal_block(yoke_team team, yoke_triangle t, int64_t start,
                                        int64_t order, yoke_view b, int64_t columns) {
    t.entries = (const char *)t.entries + start * (t.leading + 1) * b.size;
    t.order = order;
    return yoke_solve_triangle(team, &t, yoke_view_at(b, start, 0).data, b.leading, columns);
}

static yoke_status solve_halves(yoke_team team, const yoke_triangle *t, yoke_view b,
                                int64_t columns) {
    yoke_view entries = yoke_view_of(team.engine->arithmetic, t->entries, t->leading);
    entries.transposed = t->transposed;
    int64_t top = yoke_split(t->order, team.engine->arithmetic->granule);
    int64_t first = t->upper ? top : 0;
    int64_t second = t->upper ? 0 : top;
    int64_t first_order = t->upper ? t->order - top : top;
    yoke_update update = {.rows = t->order - first_order,
                          .columns = columns,
                          .depth = first_order,
                          .a = yoke_view_at(entries, second, first),
                          .b = yoke_view_at(b, first, 0),
                          .c = yoke_view_at(b, second, 0)};
    YOKE_TRY(solve_diagonal_block(team, *t, first, first_order, b, columns));
    YOKE_TRY(yoke_steps_of(team)->multiply(team, &update));
    return solve_diagonal_block(team, *t, second, update.rows, b, columns);
}

yoke_status yoke_solve_triangle(yoke_team team, const yoke_triangle *t, void *b, int64_t leading,
                                int64_t columns) {
    const yoke_steps *steps = yoke_steps_of(team);
    if (t->order <= steps->leaf_order(team, columns))
        return steps->solve_leaf(team, t, b, leading, columns);
    return solve_halves(team, t, yoke_view_of(team.engine->arithmetic, b, leading), columns);
}

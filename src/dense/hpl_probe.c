/* Multiplying a vector by LU factors, M = P_1^T L_1 P_2^T L_2 ... U, to compare M with the matrix.
 * The kernels subtract, so it forms y = -U x and then x = -L y. */
#include <string.h>

#include "base/context.h"
#include "dense/factors.h"
#include "dense/multiply.h"

/* y -= T x for the upper or the unit lower triangle of a diagonal block. */
static void subtract_triangle(yoke_view t, int64_t order, bool upper, yoke_view x, yoke_view y) {
    for (int64_t j = 0; j < order; j++) {
        const double weight = yoke_view_get(x, j, 0);
        for (int64_t i = upper ? 0 : j; i < (upper ? j + 1 : order); i++) {
            double entry = i == j && !upper ? 1 : yoke_view_get(t, i, j);
            yoke_view_set(y, i, 0, yoke_view_get(y, i, 0) - entry * weight);
        }
    }
}

/* y -= F x, where F is one block column of U or of L. */
static yoke_status subtract_block(yoke_team team, const yoke_factors *factors, int64_t block,
                                  bool upper, yoke_view x, yoke_view y) {
    const int64_t begin = yoke_block_start(factors, block);
    const int64_t end = yoke_block_start(factors, block + 1);
    const int64_t top = upper ? 0 : end;
    yoke_update rectangle = {.rows = upper ? begin : factors->padded - end,
                             .columns = 1,
                             .depth = end - begin,
                             .a = yoke_view_at(factors->values, top, begin),
                             .b = yoke_view_at(x, begin, 0),
                             .c = yoke_view_at(y, top, 0)};
    subtract_triangle(yoke_view_at(factors->values, begin, begin), end - begin, upper, rectangle.b,
                      yoke_view_at(y, begin, 0));
    return yoke_multiply(team, &rectangle);
}

yoke_status yoke_factors_multiply(const yoke_factors *factors, double *v, double *scratch) {
    const yoke_real_kernels *real = factors->engine.real;
    const yoke_team team = {yoke_context_worker(factors->context), &factors->engine};
    const yoke_view x = {(char *)scratch, factors->padded, real->size, false};
    const yoke_view y = yoke_view_at(x, 0, 1);
    const size_t bytes = (size_t)(factors->padded * real->size);
    real->from_fp64(v, 1, scratch, factors->padded);
    memset(y.data, 0, bytes);
    for (int64_t block = 0; block < factors->blocks; block++)
        YOKE_TRY(subtract_block(team, factors, block, true, x, y));
    memset(x.data, 0, bytes);
    for (int64_t block = factors->blocks - 1; block >= 0; block--) {
        YOKE_TRY(subtract_block(team, factors, block, false, y, x));
        real->exchange_rows(x.data, x.leading, 1, factors->pivots, yoke_block_start(factors, block),
                            yoke_block_start(factors, block + 1), true);
    }
    real->to_fp64(scratch, 1, NULL, v, factors->padded);
    return YOKE_OK;
}

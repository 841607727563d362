/* Substitution with factors in the caller's memory. Every system is a lower triangle and then an
 * upper one:
 *
 *     A = P^T L U      A^T = U^T L^T P      A = L L^H
 *
 * A window transposes and conjugates as it loads, so there is only one kind of sweep. */
#include <inttypes.h>

#include "base/context.h"
#include "base/matrix.h"
#include "base/numbers.h"
#include "dense/direct/direct.h"
#include "dense/elimination.h"

/* For a few right-hand sides, a window this narrow is still in the cache when it is used. */
#define THIN_WIDTH 16

typedef struct {
    yoke_operand operand;
    bool unit;
} triangle;

static triangle triangle_of(yoke_operand factors, yoke_stored part, bool unit) {
    factors.part = part;
    return (triangle){factors, unit};
}

/* The lower triangle of the system, and the upper. */
static void find_triangles(yoke_direct factors, yoke_operation operation, triangle pair[2]) {
    yoke_operand a = yoke_operand_of(factors);
    if (factors.stored != YOKE_STORED_FULL) {
        a.conjugate ^= operation == YOKE_OPERATION_TRANSPOSE;
        pair[0] = (triangle){a, false};
        a.conjugate ^= true;
        pair[1] = (triangle){yoke_operand_transposed(a), false};
        return;
    }
    const bool plain = operation == YOKE_OPERATION_PLAIN;
    a.conjugate = operation == YOKE_OPERATION_ADJOINT;
    a = plain ? a : yoke_operand_transposed(a);
    pair[0] = triangle_of(a, YOKE_STORED_LOWER, plain);
    pair[1] = triangle_of(a, YOKE_STORED_UPPER, !plain);
}

/* Find the unknowns of a block column's rows, and take them from the rows that are left. */
static yoke_status solve_block(const yoke_windows *windows, const triangle *t,
                               const yoke_columns *block, int64_t count) {
    const yoke_team team = yoke_windows_team(windows);
    const bool upper = t->operand.part == YOKE_STORED_UPPER;
    const yoke_window window = {&t->operand, block, upper ? 0 : block->begin,
                                upper ? block->end : windows->shape.padded};
    YOKE_TRY(yoke_window_load(team, window));
    const yoke_triangle diagonal = {.entries = yoke_view_at(block->values, block->begin, 0).data,
                                    .leading = block->values.leading,
                                    .order = block->end - block->begin,
                                    .upper = upper,
                                    .unit = t->unit};
    const yoke_view found = yoke_view_at(windows->target, block->begin, 0);
    YOKE_TRY(yoke_solve_triangle(team, &diagonal, found.data, found.leading, count));
    const int64_t top = upper ? 0 : block->end;
    return yoke_multiply(team, &(yoke_update){.rows = window.bottom - window.top - diagonal.order,
                                              .columns = count,
                                              .depth = diagonal.order,
                                              .a = yoke_view_at(block->values, top, 0),
                                              .b = found,
                                              .c = yoke_view_at(windows->target, top, 0)});
}

static yoke_status sweep(const yoke_windows *windows, const triangle *t, int64_t count) {
    const int64_t padded = windows->shape.padded;
    const int64_t width =
        count < YOKE_COLUMN_GROUP ? THIN_WIDTH : windows->shape.options.panel_width;
    const int64_t blocks = yoke_divide_up(padded, width);
    for (int64_t step = 0; step < blocks; step++) {
        const int64_t begin =
            (t->operand.part == YOKE_STORED_UPPER ? blocks - 1 - step : step) * width;
        const yoke_columns block = {begin, yoke_min(begin + width, padded), windows->source, NULL};
        YOKE_TRY(solve_block(windows, t, &block, count));
    }
    return YOKE_OK;
}

/* Replace the columns of the target window by their solutions. */
static yoke_status solve_window(const yoke_windows *windows, yoke_direct factors,
                                yoke_operation operation, int64_t count) {
    const yoke_team team = yoke_windows_team(windows);
    const bool pivoted = factors.stored == YOKE_STORED_FULL;
    const yoke_panel all = {.end = factors.a.rows, .pivots = factors.pivots};
    triangle pair[2];
    find_triangles(factors, operation, pair);
    if (pivoted && operation == YOKE_OPERATION_PLAIN)
        YOKE_TRY(yoke_exchange_rows(team, &windows->shape, &all, windows->target, count, false));
    YOKE_TRY(sweep(windows, &pair[0], count));
    YOKE_TRY(sweep(windows, &pair[1], count));
    if (pivoted && operation != YOKE_OPERATION_PLAIN)
        YOKE_TRY(yoke_exchange_rows(team, &windows->shape, &all, windows->target, count, true));
    return YOKE_OK;
}

yoke_status yoke_direct_substitute(const yoke_windows *windows, yoke_direct factors,
                                   yoke_operation operation, yoke_matrix b, yoke_matrix x) {
    const yoke_team team = yoke_windows_team(windows);
    const int64_t width = windows->run_length * windows->shape.options.panel_width;
    const int64_t padded = windows->shape.padded;
    const yoke_operand sides = {.entries = b};
    const yoke_operand answers = {.entries = x};
    for (int64_t first = 0; first < b.columns; first += width) {
        const int64_t count = yoke_solve_scratch_vectors((int)yoke_min(width, b.columns - first));
        const yoke_columns columns = {first, first + count, windows->target, NULL};
        YOKE_TRY(yoke_check_cancelled(windows->shape.context));
        YOKE_TRY(yoke_window_load(team, (yoke_window){&sides, &columns, 0, padded}));
        YOKE_TRY(solve_window(windows, factors, operation, count));
        YOKE_TRY(yoke_window_store(team, (yoke_window){&answers, &columns, 0, padded}));
    }
    return YOKE_OK;
}

yoke_status yoke_direct_validate_sides(yoke_context *context, yoke_matrix a, yoke_matrix *b,
                                       yoke_matrix *x) {
    YOKE_TRY(yoke_matrix_validate(context, "b", b));
    YOKE_TRY(yoke_matrix_validate(context, "x", x));
    if (b->rows != a.rows || x->rows != a.rows || x->columns != b->columns)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "mismatched sizes: the matrix has %" PRId64 " rows, b is %" PRId64
                         " x %" PRId64 " and x is %" PRId64 " x %" PRId64,
                         a.rows, b->rows, b->columns, x->rows, x->columns);
    if (b->field != a.field || x->field != a.field)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "b and x must be %s, as the matrix is",
                         a.field == YOKE_COMPLEX ? "complex" : "real");
    return YOKE_OK;
}

static yoke_status validate_pivots(yoke_context *context, yoke_direct factors) {
    for (int64_t i = 0; factors.stored == YOKE_STORED_FULL && i < factors.a.rows; i++)
        if (factors.pivots[i] < 0 || factors.pivots[i] >= factors.a.rows)
            return yoke_fail(context, YOKE_ERR_ARGUMENT,
                             "pivots[%" PRId64 "] is %" PRId32 " but must be from 0 to %" PRId64, i,
                             factors.pivots[i], factors.a.rows - 1);
    return YOKE_OK;
}

yoke_status yoke_direct_solve(yoke_context *context, yoke_direct factors, yoke_operation operation,
                              yoke_matrix b, yoke_matrix x) {
    YOKE_TRY(yoke_direct_validate(context, &factors));
    YOKE_TRY(validate_pivots(context, factors));
    YOKE_TRY(yoke_direct_validate_sides(context, factors.a, &b, &x));
    if ((unsigned)operation > YOKE_OPERATION_ADJOINT)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "unknown operation %d", (int)operation);
    if (b.rows == 0 || b.columns == 0)
        return YOKE_OK;
    yoke_windows windows;
    YOKE_TRY(yoke_windows_create(context, factors, &windows));
    const yoke_status status = yoke_direct_substitute(&windows, factors, operation, b, x);
    yoke_windows_destroy(&windows);
    return status;
}

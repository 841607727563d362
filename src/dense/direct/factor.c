/* The solver's own two steps, on the caller's matrix.
 *
 * In place they go from the left: a run of block columns is loaded, updated by each panel before
 * it, factored and stored. That shares only the loops inside a step among the workers. So when
 * there are many, and memory allows, a copy of the whole matrix goes through the graph of tasks
 * instead.
 *
 * Either way the row exchanges are carried back into the earlier panels at the end. */
#include <inttypes.h>
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/direct/direct.h"
#include "dense/elimination.h"

#define MOST_THREADS_IN_PLACE 4

static bool is_lu(const yoke_factors *shape) {
    return shape->options.method == YOKE_METHOD_LU;
}

/* Block columns first to first + count - 1, in a window. */
static yoke_columns blocks_in(const yoke_windows *windows, yoke_view copy, yoke_direct factors,
                              int64_t first, int64_t count) {
    const int64_t begin = yoke_block_start(&windows->shape, first);
    return (yoke_columns){begin, yoke_block_start(&windows->shape, first + count), copy,
                          (is_lu(&windows->shape) ? factors.pivots : windows->no_pivots) + begin};
}

/* Cholesky has no use for the rows above a block column's diagonal. */
static yoke_window whole_height(const yoke_factors *shape, const yoke_operand *a,
                                const yoke_columns *columns) {
    return (yoke_window){a, columns, is_lu(shape) ? 0 : columns->begin, shape->padded};
}

/* Factor a run of block columns that has had every update from its left. */
static yoke_status factor_within(yoke_windows *windows, const yoke_columns *run) {
    yoke_factors *shape = &windows->shape;
    const yoke_team team = yoke_windows_team(windows);
    for (int64_t i = 0; i < yoke_panels_in(shape, run); i++) {
        const yoke_columns columns = yoke_panel_in(shape, run, i);
        YOKE_TRY(yoke_factor_panel(team, shape, &columns));
        if (columns.end == run->end)
            break;
        const yoke_panel panel = yoke_panel_of(&columns);
        const yoke_columns rest = yoke_columns_part(run, columns.end, run->end);
        YOKE_TRY(yoke_apply_panel(team, shape, &panel, &rest));
    }
    return YOKE_OK;
}

static yoke_status factor_run(yoke_windows *windows, yoke_direct factors, int64_t first) {
    const yoke_factors *shape = &windows->shape;
    const yoke_team team = yoke_windows_team(windows);
    const yoke_operand a = yoke_operand_of(factors);
    const yoke_columns run =
        blocks_in(windows, windows->target, factors, first, windows->run_length);
    YOKE_TRY(yoke_window_load(team, whole_height(shape, &a, &run)));
    for (int64_t earlier = 0; earlier < first; earlier++) {
        const yoke_columns source = blocks_in(windows, windows->source, factors, earlier, 1);
        const yoke_panel panel = yoke_panel_of(&source);
        const int64_t top = is_lu(shape) ? source.begin : run.begin;
        YOKE_TRY(yoke_window_load(team, (yoke_window){&a, &source, top, shape->padded}));
        YOKE_TRY(yoke_apply_panel(team, shape, &panel, &run));
    }
    const yoke_status status = factor_within(windows, &run);
    YOKE_TRY(yoke_window_store(team, whole_height(shape, &a, &run)));
    return status;
}

typedef struct {
    const yoke_factors *shape;
    const yoke_columns *columns;
    const int32_t *pivots;
} carrying;

static yoke_status carry_back_piece(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const carrying *job = argument;
    const yoke_panel later = {.begin = job->columns->end,
                              .end = job->shape->padded,
                              .pivots = job->pivots + job->columns->end};
    return yoke_exchange_rows(team, job->shape, &later,
                              yoke_view_at(job->columns->values, 0, begin), end - begin, false);
}

/* Apply the exchanges of all later panels to a block column. */
static yoke_status carry_back(const yoke_windows *windows, const yoke_columns *columns,
                              const int32_t *pivots) {
    const yoke_factors *shape = &windows->shape;
    const int64_t width = columns->end - columns->begin;
    if (!is_lu(shape) || columns->end >= shape->options.n)
        return YOKE_OK;
    return yoke_team_for(yoke_windows_team(windows), "exchange rows", width,
                         shape->in_tasks ? YOKE_COLUMN_GROUP : width, carry_back_piece,
                         &(carrying){shape, columns, pivots});
}

static yoke_status carry_back_in_place(const yoke_windows *windows, yoke_direct factors,
                                       int64_t block) {
    const yoke_team team = yoke_windows_team(windows);
    const yoke_operand a = yoke_operand_of(factors);
    const yoke_columns columns = blocks_in(windows, windows->target, factors, block, 1);
    const yoke_window below = {&a, &columns, columns.end, windows->shape.padded};
    YOKE_TRY(yoke_window_load(team, below));
    YOKE_TRY(carry_back(windows, &columns, factors.pivots));
    return yoke_window_store(team, below);
}

static yoke_status factor_in_place(yoke_windows *windows, yoke_direct factors) {
    const yoke_factors *shape = &windows->shape;
    for (int64_t block = 0; block < shape->blocks; block += windows->run_length) {
        const double done = (double)block / (double)shape->blocks;
        YOKE_TRY(yoke_check_cancelled(shape->context));
        yoke_progress(shape->context, "factoring", done * done * (3 - done) / 2);
        YOKE_TRY(factor_run(windows, factors, block));
    }
    for (int64_t block = 0; is_lu(shape) && block + 1 < shape->blocks; block++)
        YOKE_TRY(carry_back_in_place(windows, factors, block));
    return YOKE_OK;
}

yoke_status yoke_direct_adopt(yoke_windows *windows, const yoke_factors *held, bool conjugated,
                              yoke_direct factors) {
    yoke_operand a = yoke_operand_of(factors);
    a.conjugate ^= conjugated;
    if (is_lu(held))
        memcpy(factors.pivots, held->pivots, (size_t)held->options.n * sizeof *factors.pivots);
    for (int64_t block = 0; block < held->blocks; block++) {
        const yoke_columns columns = yoke_host_columns(held, block, block + 1);
        YOKE_TRY(carry_back(windows, &columns, held->pivots));
        YOKE_TRY(yoke_window_store(yoke_windows_team(windows), whole_height(held, &a, &columns)));
    }
    windows->shape.broken_column = held->broken_column;
    return held->broken_column < 0 ? YOKE_OK : YOKE_ERR_SINGULAR;
}

static yoke_status factor_copy(const yoke_windows *windows, yoke_direct factors,
                               yoke_factors *copy) {
    const yoke_factor_options options = yoke_direct_options(factors);
    YOKE_TRY(yoke_factors_create(windows->shape.context, &options, copy));
    YOKE_TRY(yoke_factors_touch(copy));
    copy->engine.steps = &windows->steps;
    const yoke_operand a = yoke_operand_of(factors);
    const yoke_columns all = yoke_host_columns(copy, 0, copy->blocks);
    YOKE_TRY(yoke_window_load(yoke_windows_team(windows), whole_height(copy, &a, &all)));
    return yoke_factors_compute(copy);
}

yoke_status yoke_direct_compute(yoke_windows *windows, yoke_direct factors) {
    const yoke_factors *shape = &windows->shape;
    if (!shape->in_tasks || shape->engine.threads <= MOST_THREADS_IN_PLACE)
        return factor_in_place(windows, factors);
    yoke_factors copy;
    yoke_status status = factor_copy(windows, factors, &copy);
    if (status == YOKE_OK || status == YOKE_ERR_SINGULAR)
        status = yoke_direct_adopt(windows, &copy, false, factors);
    yoke_factors_destroy(&copy);
    return status == YOKE_ERR_MEMORY ? factor_in_place(windows, factors) : status;
}

static int64_t first_zero_pivot(yoke_matrix a) {
    for (int64_t j = 0; j < a.rows; j++) {
        const double *pivot = yoke_matrix_at(a, j, j);
        if (pivot[0] == 0 && pivot[yoke_parts(a.field) - 1] == 0)
            return j;
    }
    return -1;
}

yoke_status yoke_direct_judge(const yoke_windows *windows, yoke_direct factors, yoke_status status,
                              int64_t *broken_column) {
    const yoke_factors *shape = &windows->shape;
    if (status != YOKE_OK && status != YOKE_ERR_SINGULAR)
        return status;
    *broken_column = is_lu(shape) ? first_zero_pivot(factors.a) : shape->broken_column;
    if (*broken_column < 0)
        return YOKE_OK;
    return yoke_fail(shape->context, YOKE_ERR_SINGULAR,
                     "the matrix is %s: pivot %" PRId64 " (counting from 1) is %s",
                     is_lu(shape) ? "singular" : "not positive definite", *broken_column + 1,
                     is_lu(shape) ? "zero" : "not positive");
}

yoke_status yoke_direct_factor(yoke_context *context, yoke_direct factors, int64_t *broken_column) {
    int64_t unwanted;
    broken_column = broken_column ? broken_column : &unwanted;
    *broken_column = -1;
    YOKE_TRY(yoke_direct_validate(context, &factors));
    if (factors.a.rows == 0)
        return YOKE_OK;
    yoke_windows windows;
    YOKE_TRY(yoke_windows_create(context, factors, &windows));
    yoke_status status = yoke_direct_compute(&windows, factors);
    status = yoke_direct_judge(&windows, factors, status, broken_column);
    yoke_windows_destroy(&windows);
    return status;
}

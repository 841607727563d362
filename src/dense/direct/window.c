#include "dense/direct/window.h"

#include <inttypes.h>
#include <string.h>

#include "base/context.h"
#include "base/matrix.h"
#include "base/numbers.h"
#include "dense/charge.h"
#include "dense/direct/direct.h"

enum {
    NARROWEST = 16,
    LARGEST_ALONE = 256,     /* up to this order a second core gains nothing */
    LONGEST_RUN = 3,         /* of block columns that share one copy of each earlier panel */
    STRIP_ROWS = 16,         /* of a matrix that is stored by rows: they stay in the first cache */
    ROW_RUN = 128,           /* entries of such a row that are read together, for the prefetcher */
    PIECE_ENTRIES = 1 << 15, /* worth handing to another worker */
};

yoke_operand yoke_operand_transposed(yoke_operand operand) {
    operand.entries = yoke_matrix_transposed(operand.entries);
    if (operand.part != YOKE_STORED_FULL)
        operand.part = operand.part == YOKE_STORED_LOWER ? YOKE_STORED_UPPER : YOKE_STORED_LOWER;
    return operand;
}

yoke_operand yoke_operand_of(yoke_direct factors) {
    const bool upper = factors.stored == YOKE_STORED_UPPER;
    const yoke_operand operand = {factors.a, factors.stored, upper,
                                  factors.stored != YOKE_STORED_FULL};
    return upper ? yoke_operand_transposed(operand) : operand;
}

typedef struct {
    int64_t begin, end;
} span;

/* Which of these rows of a column the operand has. */
static span present_rows(const yoke_operand *operand, int64_t column, span rows) {
    const int64_t first = operand->part == YOKE_STORED_LOWER ? column : 0;
    const int64_t last = operand->part == YOKE_STORED_UPPER ? column + 1 : operand->entries.rows;
    const int64_t begin = yoke_min(yoke_max(rows.begin, first), rows.end);
    const int64_t end = column < operand->entries.columns ? yoke_min(rows.end, last) : 0;
    return (span){begin, yoke_max(begin, end)};
}

static double *copy_at(const yoke_window *window, int64_t row, int64_t column) {
    return (double *)yoke_view_at(window->columns->values, row, column - window->columns->begin)
        .data;
}

typedef struct {
    double *first;
    int64_t step; /* in doubles */
} line;

static void copy_line(const yoke_operand *operand, line from, line to, int64_t count) {
    const int parts = yoke_parts(operand->entries.field);
    const double sign = operand->conjugate ? -1 : 1;
    if (from.step == parts && to.step == parts && (parts == 1 || !operand->conjugate)) {
        memcpy(to.first, from.first, (size_t)(count * parts) * sizeof(double));
    } else if (parts == 1) {
        for (int64_t i = 0; i < count; i++)
            to.first[i * to.step] = from.first[i * from.step];
    } else {
        for (int64_t i = 0; i < count; i++) {
            to.first[i * to.step] = from.first[i * from.step];
            to.first[i * to.step + 1] = sign * from.first[i * from.step + 1];
        }
    }
}

static void move_rows(const yoke_window *window, bool storing, int64_t column, span rows) {
    const yoke_operand *operand = window->operand;
    const yoke_matrix entries = operand->entries;
    const int parts = yoke_parts(entries.field);
    rows = present_rows(operand, column, rows);
    if (rows.begin == rows.end)
        return;
    const line original = {yoke_matrix_at(entries, rows.begin, column),
                           parts * (entries.order == YOKE_ROW_MAJOR ? entries.leading : 1)};
    const line copy = {copy_at(window, rows.begin, column), parts};
    const line to = storing ? original : copy;
    copy_line(operand, storing ? copy : original, to, rows.end - rows.begin);
    if (operand->real_diagonal && parts == 2 && rows.begin <= column && column < rows.end)
        to.first[(column - rows.begin) * to.step + 1] = 0;
}

static void move_block(const yoke_window *window, bool storing, span rows, span columns) {
    for (int64_t j = columns.begin; j < columns.end; j++)
        move_rows(window, storing, j, rows);
}

/* The whole granules of these columns in which the operand has all these rows, and no diagonal. */
static span inner_columns(const yoke_operand *operand, span rows, span columns) {
    const int64_t first = operand->part == YOKE_STORED_UPPER ? rows.end : 0;
    const int64_t last = operand->part == YOKE_STORED_LOWER ? rows.begin : operand->entries.columns;
    const int64_t begin = yoke_min(yoke_max(columns.begin, first), columns.end);
    const int64_t count =
        rows.end <= operand->entries.rows ? yoke_min(columns.end, last) - begin : 0;
    return (span){begin, begin + (yoke_max(count, 0) & -YOKE_COLUMN_GROUP)};
}

/* A few rows of a matrix that is stored by rows. The kernel conjugates as it transposes. */
static void move_strip(const yoke_arithmetic *arithmetic, const yoke_window *window, bool storing,
                       span rows, span columns) {
    const yoke_operand *operand = window->operand;
    const bool suits_kernel = arithmetic->parts == 1 || operand->conjugate;
    const span inner =
        inner_columns(operand, rows, suits_kernel ? columns : (span){columns.end, columns.end});
    move_block(window, storing, rows, (span){columns.begin, inner.begin});
    move_block(window, storing, rows, (span){inner.end, columns.end});
    if (inner.begin == inner.end)
        return;
    double *original = yoke_matrix_at(operand->entries, rows.begin, inner.begin);
    double *copy = copy_at(window, rows.begin, inner.begin);
    const int64_t leading = window->columns->values.leading;
    const int64_t height = rows.end - rows.begin;
    const int64_t width = inner.end - inner.begin;
    if (storing)
        arithmetic->transpose(copy, leading, height, width, original, operand->entries.leading);
    else
        arithmetic->transpose(original, operand->entries.leading, width, height, copy, leading);
}

static void move_columns(yoke_team team, const yoke_window *window, bool storing, int64_t begin,
                         int64_t end) {
    const span columns = {window->columns->begin + begin, window->columns->begin + end};
    if (window->operand->entries.order == YOKE_COLUMN_MAJOR) {
        move_block(window, storing, (span){window->top, window->bottom}, columns);
        return;
    }
    for (int64_t top = window->top; top < window->bottom; top += STRIP_ROWS)
        move_strip(team.engine->arithmetic, window, storing,
                   (span){top, yoke_min(top + STRIP_ROWS, window->bottom)}, columns);
}

static void pad_column(const yoke_window *window, int64_t column) {
    const size_t size = (size_t)window->columns->values.size;
    const span rows = present_rows(window->operand, column, (span){window->top, window->bottom});
    memset(copy_at(window, window->top, column), 0, (size_t)(rows.begin - window->top) * size);
    memset(copy_at(window, rows.end, column), 0, (size_t)(window->bottom - rows.end) * size);
    if (column >= yoke_max(window->operand->entries.columns, window->top) &&
        column < window->bottom)
        *copy_at(window, column, column) = 1;
}

static yoke_status load_columns(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const yoke_window *window = argument;
    move_columns(team, window, false, begin, end);
    for (int64_t j = begin; j < end; j++)
        pad_column(window, window->columns->begin + j);
    return YOKE_OK;
}

static yoke_status store_columns(yoke_team team, int64_t begin, int64_t end, void *argument) {
    move_columns(team, argument, true, begin, end);
    return YOKE_OK;
}

static yoke_status for_columns(yoke_team team, const char *name, yoke_team_function body,
                               yoke_window *window) {
    const int64_t count = window->columns->end - window->columns->begin;
    const int64_t height = window->bottom - window->top;
    if (height <= LARGEST_ALONE)
        return body(team, 0, count, window);
    const bool by_rows = window->operand->entries.order == YOKE_ROW_MAJOR;
    const int64_t grain = yoke_round_up(1 + PIECE_ENTRIES / height, by_rows ? ROW_RUN : NARROWEST);
    return yoke_team_for(team, name, count, grain, body, window);
}

yoke_status yoke_window_load(yoke_team team, yoke_window window) {
    return for_columns(team, "load", load_columns, &window);
}

yoke_status yoke_window_store(yoke_team team, yoke_window window) {
    return for_columns(team, "store", store_columns, &window);
}

yoke_status yoke_direct_validate(yoke_context *context, yoke_direct *factors) {
    YOKE_TRY(yoke_matrix_validate(context, "the matrix", &factors->a));
    const int64_t n = factors->a.rows;
    if (n != factors->a.columns)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the matrix is %" PRId64 " x %" PRId64 " but must be square", n,
                         factors->a.columns);
    if ((unsigned)factors->stored > YOKE_STORED_UPPER)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "unknown stored part %d",
                         (int)factors->stored);
    if (factors->stored == YOKE_STORED_FULL && !factors->pivots && n > 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "the pivots are NULL, but LU needs them");
    if (yoke_only_keeps_time(context))
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the simulated machine only keeps time, so it cannot solve a system");
    return yoke_factor_options_check(context, &(yoke_factor_options){.n = n});
}

static int64_t best_width(int64_t n) {
    return n <= LARGEST_ALONE ? yoke_round_up(n, NARROWEST) : n < 1200 ? 64 : n < 3000 ? 128 : 256;
}

static yoke_status allocate(yoke_windows *windows, int64_t width) {
    yoke_factors *shape = &windows->shape;
    const int64_t leading = yoke_leading_for(shape->padded, shape->engine.arithmetic->granule);
    shape->options.panel_width = width;
    shape->blocks = yoke_divide_up(shape->padded, width);
    windows->run_length = yoke_min(shape->blocks, LONGEST_RUN);
    const int64_t bytes =
        leading * width * (1 + windows->run_length) * shape->engine.arithmetic->size;
    const size_t scratch_bytes = yoke_engine_plan_scratch(&shape->engine, shape->padded, width);
    YOKE_TRY(yoke_workspace_take(shape->context, (double)bytes + (double)scratch_bytes,
                                 "a few block columns", &windows->memory));
    char *memory = windows->memory.data;
    windows->source = yoke_view_of(shape->engine.arithmetic, memory, leading);
    windows->no_pivots = windows->memory.data;
    windows->target = yoke_view_at(windows->source, 0, width);
    shape->engine.scratch = memory + bytes;
    return YOKE_OK;
}

yoke_status yoke_windows_create(yoke_context *context, yoke_direct factors, yoke_windows *windows) {
    const int64_t n = factors.a.rows;
    yoke_factors *shape = &windows->shape;
    *shape = (yoke_factors){.context = context,
                            .options = yoke_direct_options(factors),
                            .in_tasks = n > LARGEST_ALONE,
                            .broken_column = -1};
    YOKE_TRY(yoke_engine_init(context, YOKE_PRECISION_FP64, factors.a.field, &shape->engine));
    shape->engine.steps = yoke_careful_steps(&windows->steps);
    shape->padded = yoke_round_up(n, shape->engine.arithmetic->granule);
    if (shape->in_tasks)
        YOKE_TRY(yoke_context_start(context));
    for (int64_t width = best_width(n);; width = yoke_round_up(width / 2, NARROWEST)) {
        const yoke_status status = allocate(windows, width);
        if (status != YOKE_ERR_MEMORY || width == NARROWEST)
            return status;
    }
}

void yoke_windows_destroy(yoke_windows *windows) {
    yoke_workspace_return(windows->shape.context, &windows->memory);
}

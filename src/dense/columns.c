/* Right-hand sides in and answers out. A column of the batch is diag(row_scale) b / 2^exponent,
 * with its largest entry near 1, so nothing overflows on the way to an answer that does not. */
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/matrix.h"
#include "dense/power.h"
#include "dense/solver.h"

/* Scaled right-hand sides stay within 2^-HEADROOM and 2^HEADROOM. */
#define HEADROOM 880

/* The same memory as a real, column-major matrix. */
static yoke_matrix as_numbers(yoke_matrix matrix) {
    const int parts = yoke_parts(matrix.field);
    matrix = matrix.order == YOKE_ROW_MAJOR ? yoke_matrix_transposed(matrix) : matrix;
    return (yoke_matrix){matrix.data, parts * matrix.rows, matrix.columns,
                         .leading = parts * matrix.leading};
}

yoke_status yoke_check_finite(yoke_context *context, const char *name, yoke_matrix matrix,
                              yoke_stored stored) {
    const bool by_rows = matrix.order == YOKE_ROW_MAJOR;
    const int parts = yoke_parts(matrix.field);
    const yoke_matrix lines = as_numbers(matrix);
    const bool ends_at_diagonal = stored == (by_rows ? YOKE_STORED_LOWER : YOKE_STORED_UPPER);
    const bool starts_at_diagonal = stored != YOKE_STORED_FULL && !ends_at_diagonal;
    for (int64_t j = 0; j < lines.columns; j++) {
        const int64_t end = ends_at_diagonal ? parts * j + 1 : lines.rows;
        for (int64_t i = starts_at_diagonal ? parts * j : 0; i < end; i++) {
            const double value = lines.data[i + j * lines.leading];
            if (isfinite(value) || (starts_at_diagonal && parts == 2 && i == 2 * j + 1))
                continue;
            return yoke_fail(context, YOKE_ERR_ARGUMENT,
                             "%s has %s in row %" PRId64 ", column %" PRId64 " (counting from 1)",
                             name, isnan(value) ? "NaN" : "infinity", (by_rows ? j : i / parts) + 1,
                             (by_rows ? i / parts : j) + 1);
        }
    }
    return YOKE_OK;
}

/* Whether a line (a column, or a row if stored by rows) of one overlaps a line of the other.
 * Their spans alone do not tell: blocks of one array interleave. */
static bool overlap(yoke_matrix one, yoke_matrix other) {
    one = as_numbers(one);
    other = as_numbers(other);
    int64_t offset = ((intptr_t)one.data - (intptr_t)other.data) / (intptr_t)sizeof(double);
    int64_t other_span = (other.columns - 1) * other.leading + other.rows;
    for (int64_t j = 0; j < one.columns && offset < other_span; j++, offset += one.leading) {
        int64_t last = offset + one.rows - 1;
        if (last < 0)
            continue;
        int64_t line =
            last / other.leading < other.columns ? last / other.leading : other.columns - 1;
        if (offset < line * other.leading + other.rows)
            return true;
    }
    return false;
}

yoke_status yoke_request_check(const yoke_lu *solver, yoke_request *request) {
    yoke_matrix *b = &request->b;
    yoke_matrix *x = &request->x;
    yoke_context *context = solver->context;
    const int64_t n = solver->a.n;
    YOKE_TRY(yoke_matrix_validate(context, "b", b));
    YOKE_TRY(yoke_matrix_validate(context, "x", x));
    if (b->rows != n)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "mismatched sizes: the matrix is %" PRId64 " x %" PRId64
                         " but b has %" PRId64 " rows",
                         n, n, b->rows);
    if (x->rows != n || x->columns != b->columns)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "mismatched sizes: b is %" PRId64 " x %" PRId64 " but x is %" PRId64
                         " x %" PRId64,
                         n, b->columns, x->rows, x->columns);
    const bool any_complex = solver->given.field == YOKE_COMPLEX || b->field == YOKE_COMPLEX;
    if ((x->field == YOKE_COMPLEX) != any_complex)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "x must be %s",
                         any_complex ? "complex, since the matrix or b is"
                                     : "real, since the matrix and b are");
    request->count = b->columns << (x->field != solver->given.field);
    if (n == 0 || b->columns == 0)
        return YOKE_OK;
    const yoke_matrix a = solver->given;
    bool in_place = x->data == b->data && x->field == b->field &&
                    yoke_row_step(*x) == yoke_row_step(*b) &&
                    (b->columns == 1 || (x->order == b->order && x->leading == b->leading));
    if (overlap(*x, a) || (!in_place && overlap(*x, *b)))
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "x overlaps %s",
                         overlap(*x, a) ? "the matrix" : "b without being b itself");
    return solver->a.home.device ? YOKE_OK : yoke_check_finite(context, "b", *b, YOKE_STORED_FULL);
}

double *yoke_request_column(const yoke_request *request, yoke_matrix matrix, int64_t column) {
    return yoke_matrix_at(matrix, 0, column >> yoke_in_parts(request)) +
           (column & yoke_in_parts(request));
}

/* value scale 2^exponent, without overflow or underflow on the way. */
static double rescale(double value, double scale, int exponent) {
    exponent += yoke_exponent(scale);
    return abs(exponent) <= YOKE_LARGEST_EXPONENT ? value * yoke_power_of_two(exponent)
                                                  : scalbn(value, exponent);
}

/* The exponent that brings the largest scaled entry near 1, or higher if the smallest needs the
 * room. *fits says whether both have it. */
static int choose_exponent(const double *b, const double *scales, int64_t n, int parts,
                           bool *fits) {
    int highest = INT_MIN / 2;
    int lowest = INT_MAX / 2;
    for (int64_t i = 0; i < parts * n; i += parts) {
        const double size = yoke_magnitude(b + i, parts);
        int exponent = yoke_exponent(size) + (scales ? yoke_exponent(scales[i]) : 0);
        highest = size != 0 && exponent > highest ? exponent : highest;
        lowest = size != 0 && exponent < lowest ? exponent : lowest;
    }
    *fits = highest - lowest <= 2 * HEADROOM;
    if (highest < lowest)
        return 0;
    return highest - lowest <= HEADROOM ? highest : lowest + HEADROOM;
}

static void scale_vector(const yoke_batch *batch, double *vector, const double *scales,
                         int exponent) {
    const yoke_factors *factors = batch->system.factors;
    if (!scales && abs(exponent) <= YOKE_LARGEST_EXPONENT) {
        factors->fp64->from_fp64(vector, yoke_power_of_two(exponent), vector, factors->length);
        return;
    }
    for (int64_t i = 0; i < yoke_operator_numbers(batch->system.a); i++)
        vector[i] = rescale(vector[i], scales ? scales[i] : 1, exponent);
}

static void load_column(yoke_batch *batch, int column, const void *argument) {
    const yoke_request *request = argument;
    const int64_t source = request->done + column;
    const yoke_system *system = &batch->system;
    const double *scales = system->transposed ? system->a->column_scale : system->a->row_scale;
    const double *entries = yoke_request_column(request, request->b, source);
    const int64_t step = yoke_row_step(request->b);
    const int parts = system->factors->fp64->parts;
    double *target = yoke_batch_vector(batch, batch->b, column);
    memset(target, 0, (size_t)system->factors->length * sizeof *target);
    for (int64_t i = 0; i < system->a->n; i++)
        target[parts * i] = entries[i * step];
    for (int64_t i = 0; parts == 2 && request->b.field == YOKE_COMPLEX && i < system->a->n; i++)
        target[2 * i + 1] = request->conjugated ? -entries[i * step + 1] : entries[i * step + 1];
    yoke_column *state = &batch->columns[column];
    *state = (yoke_column){.goal = YOKE_GOAL_COMPONENTWISE, .source = source};
    state->exponent = choose_exponent(target, scales, system->a->n, parts, &state->fits);
    scale_vector(batch, target, scales, -state->exponent);
}

static yoke_status refuse_misfit(const yoke_batch *batch, int count, const yoke_request *request,
                                 const char *fault) {
    for (int j = 0; j < count; j++)
        if (batch->columns[j].goal != YOKE_GOAL_PROBE && !batch->columns[j].fits)
            return yoke_fail(batch->system.factors->context, YOKE_ERR_NOT_CONVERGED,
                             "right-hand side %" PRId64 " %s; rescale the system",
                             (batch->columns[j].source >> yoke_in_parts(request)) + 1, fault);
    return YOKE_OK;
}

yoke_status yoke_columns_load(yoke_batch *batch, int count, const yoke_request *request) {
    YOKE_TRY(yoke_batch_for_each(batch, count, load_column, request));
    return refuse_misfit(batch, count, request,
                         "spans over 500 orders of magnitude, with its rows' scales");
}

static double answer_size(const yoke_batch *batch, int column) {
    const yoke_factors *factors = batch->system.factors;
    return factors->fp64->largest(yoke_batch_vector(batch, batch->x, column), factors->length);
}

/* Scale an answer back, in place. Underflow moves an entry by at most 2^-1075. Unless the matrix is
 * huge, what that does to the residual underflows too, so an answer may decay to zero. */
static void unscale(yoke_batch *batch, int column, const void *argument) {
    const bool may_underflow = *(const double *)argument < 0x1p53;
    const yoke_system *system = &batch->system;
    const double *scales = system->transposed ? system->a->row_scale : system->a->column_scale;
    const int exponent = batch->columns[column].exponent;
    scale_vector(batch, yoke_batch_vector(batch, batch->x, column), scales, exponent);
    const double largest = answer_size(batch, column);
    batch->columns[column].fits = largest <= DBL_MAX && (largest >= DBL_MIN || may_underflow ||
                                                         batch->columns[column].b_size == 0);
}

/* One part of a complex answer may underflow if the other does not. */
static void excuse_tiny_parts(yoke_batch *batch) {
    for (int j = 0; j < batch->count; j++) {
        yoke_column *column = &batch->columns[j];
        for (int k = 0; !column->fits && k < batch->count; k++)
            if (batch->columns[k].source == (column->source ^ 1))
                column->fits = answer_size(batch, j) < DBL_MIN && answer_size(batch, k) >= DBL_MIN;
    }
}

static void store_column(yoke_batch *batch, int column, const void *argument) {
    const yoke_request *request = argument;
    if (batch->columns[column].goal == YOKE_GOAL_PROBE)
        return;
    const double *answer = yoke_batch_vector(batch, batch->x, column);
    double *target = yoke_request_column(request, request->x, batch->columns[column].source);
    const int64_t step = yoke_row_step(request->x);
    const int parts = batch->system.factors->fp64->parts;
    for (int64_t i = 0; i < request->x.rows; i++)
        target[i * step] = answer[parts * i];
    /* 0 - y, since -y would turn a real answer's zeros negative. */
    for (int64_t i = 0; parts == 2 && i < request->x.rows; i++)
        target[i * step + 1] = request->conjugated ? 0 - answer[2 * i + 1] : answer[2 * i + 1];
}

yoke_status yoke_columns_store(yoke_batch *batch, const yoke_request *request, double norm) {
    YOKE_TRY(yoke_batch_for_each(batch, batch->count, unscale, &norm));
    if (yoke_in_parts(request))
        excuse_tiny_parts(batch);
    YOKE_TRY(refuse_misfit(batch, batch->count, request,
                           "has an answer that overflows or underflows FP64"));
    return yoke_batch_for_each(batch, batch->count, store_column, request);
}

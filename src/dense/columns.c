/* Right-hand sides in and answers out. A column of the batch is diag(row_scale) b / 2^exponent,
 * with its largest entry near 1, so nothing overflows on the way to an answer that does not. */
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/context.h"
#include "base/matrix.h"
#include "dense/power.h"
#include "dense/solver.h"

/* Scaled right-hand sides stay within 2^-HEADROOM and 2^HEADROOM. */
#define HEADROOM 880

static int64_t row_step(yoke_matrix matrix) {
    return matrix.order == YOKE_ROW_MAJOR ? matrix.leading : 1;
}

yoke_status yoke_check_finite(yoke_context *context, const char *name, yoke_matrix matrix) {
    const bool by_rows = matrix.order == YOKE_ROW_MAJOR;
    const yoke_matrix stored = by_rows ? yoke_matrix_transposed(matrix) : matrix;
    for (int64_t j = 0; j < stored.columns; j++) {
        for (int64_t i = 0; i < stored.rows; i++) {
            double value = stored.data[i + j * stored.leading];
            if (!isfinite(value))
                return yoke_fail(context, YOKE_ERR_ARGUMENT,
                                 "%s has %s in row %" PRId64 ", column %" PRId64
                                 " (counting from 1)",
                                 name, isnan(value) ? "NaN" : "infinity", (by_rows ? j : i) + 1,
                                 (by_rows ? i : j) + 1);
        }
    }
    return YOKE_OK;
}

/* Whether a line (a column, or a row if stored by rows) of one overlaps a line of the other.
 * Their spans alone do not tell: blocks of one array interleave. */
static bool overlap(yoke_matrix one, yoke_matrix other) {
    one = one.order == YOKE_ROW_MAJOR ? yoke_matrix_transposed(one) : one;
    other = other.order == YOKE_ROW_MAJOR ? yoke_matrix_transposed(other) : other;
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

yoke_status yoke_columns_check(const yoke_lu *solver, yoke_matrix *b, yoke_matrix *x) {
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
    if (n == 0 || b->columns == 0)
        return YOKE_OK;
    const yoke_home *home = &solver->a.home;
    yoke_matrix a = {home->device ? home->address : (void *)solver->a.stored.data, n, n,
                     solver->a.stored.leading, .order = YOKE_COLUMN_MAJOR};
    bool in_place = x->data == b->data && row_step(*x) == row_step(*b) &&
                    (b->columns == 1 || (x->order == b->order && x->leading == b->leading));
    if (overlap(*x, a) || (!in_place && overlap(*x, *b)))
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "x overlaps %s",
                         overlap(*x, a) ? "the matrix" : "b without being b itself");
    return home->device ? YOKE_OK : yoke_check_finite(context, "b", *b);
}

/* value scale 2^exponent, without overflow or underflow on the way. */
static double rescale(double value, double scale, int exponent) {
    exponent += yoke_exponent(scale);
    return abs(exponent) <= YOKE_LARGEST_EXPONENT ? value * yoke_power_of_two(exponent)
                                                  : scalbn(value, exponent);
}

typedef struct {
    yoke_matrix b;
    int64_t first;
} sources;

/* The exponent that brings the largest scaled entry near 1, or higher if the smallest needs the
 * room. *fits says whether both have it. */
static int choose_exponent(const double *b, const double *scales, int64_t n, bool *fits) {
    int highest = INT_MIN / 2;
    int lowest = INT_MAX / 2;
    for (int64_t i = 0; i < n; i++) {
        int exponent = yoke_exponent(b[i]) + (scales ? yoke_exponent(scales[i]) : 0);
        highest = b[i] != 0 && exponent > highest ? exponent : highest;
        lowest = b[i] != 0 && exponent < lowest ? exponent : lowest;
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
        factors->fp64->from_fp64(vector, yoke_power_of_two(exponent), vector, factors->padded);
        return;
    }
    for (int64_t i = 0; i < batch->system.a->n; i++)
        vector[i] = rescale(vector[i], scales ? scales[i] : 1, exponent);
}

static void load_column(yoke_batch *batch, int column, const void *argument) {
    const yoke_matrix b = ((const sources *)argument)->b;
    const int64_t source = ((const sources *)argument)->first + column;
    const yoke_system *system = &batch->system;
    const double *scales = system->transposed ? system->a->column_scale : system->a->row_scale;
    const double *entries = yoke_matrix_at(b, 0, source);
    const int64_t step = row_step(b);
    double *target = yoke_batch_vector(batch, batch->b, column);
    for (int64_t i = 0; i < system->factors->padded; i++)
        target[i] = i < b.rows ? entries[i * step] : 0;
    yoke_column *state = &batch->columns[column];
    *state = (yoke_column){.goal = YOKE_GOAL_COMPONENTWISE, .source = source};
    state->exponent = choose_exponent(target, scales, b.rows, &state->fits);
    scale_vector(batch, target, scales, -state->exponent);
}

static yoke_status refuse_misfit(const yoke_batch *batch, int count, const char *fault) {
    for (int j = 0; j < count; j++)
        if (batch->columns[j].goal != YOKE_GOAL_PROBE && !batch->columns[j].fits)
            return yoke_fail(batch->system.factors->context, YOKE_ERR_NOT_CONVERGED,
                             "right-hand side %" PRId64 " %s; rescale the system",
                             batch->columns[j].source + 1, fault);
    return YOKE_OK;
}

yoke_status yoke_columns_load(yoke_batch *batch, int count, yoke_matrix b, int64_t first) {
    YOKE_TRY(yoke_batch_for_each(batch, count, load_column, &(sources){b, first}));
    return refuse_misfit(batch, count, "spans over 500 orders of magnitude, with its rows' scales");
}

/* Scale an answer back, in place. */
static void unscale(yoke_batch *batch, int column, const void *unused) {
    (void)unused;
    const yoke_system *system = &batch->system;
    const yoke_factors *factors = system->factors;
    const double *scales = system->transposed ? system->a->row_scale : system->a->column_scale;
    const int exponent = batch->columns[column].exponent;
    double *x = yoke_batch_vector(batch, batch->x, column);
    scale_vector(batch, x, scales, exponent);
    double largest = factors->fp64->largest(x, factors->padded);
    batch->columns[column].fits =
        largest <= DBL_MAX && (largest >= DBL_MIN || batch->columns[column].b_size == 0);
}

static void store_column(yoke_batch *batch, int column, const void *argument) {
    const yoke_matrix x = *(const yoke_matrix *)argument;
    if (batch->columns[column].goal == YOKE_GOAL_PROBE)
        return;
    const double *answer = yoke_batch_vector(batch, batch->x, column);
    double *target = yoke_matrix_at(x, 0, batch->columns[column].source);
    const int64_t step = row_step(x);
    for (int64_t i = 0; i < x.rows; i++)
        target[i * step] = answer[i];
}

yoke_status yoke_columns_store(yoke_batch *batch, yoke_matrix x) {
    YOKE_TRY(yoke_batch_for_each(batch, batch->count, unscale, NULL));
    YOKE_TRY(refuse_misfit(batch, batch->count, "has an answer that overflows or underflows FP64"));
    return yoke_batch_for_each(batch, batch->count, store_column, &x);
}

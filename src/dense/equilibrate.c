/* Scaling by powers of two, so that every row and column has a sum of magnitudes near 1.
 *
 * Loading the factors yields those sums, so a matrix that needs no scaling is read once. For
 * Cholesky the scaling is symmetric and comes from the diagonal. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/context.h"
#include "base/matrix.h"
#include "dense/power.h"
#include "dense/solver.h"

/* Row scales decide the pivots. Column scales matter only for range and for norms. */
#define ROW_SPREAD 0x1p4
#define COLUMN_SPREAD 0x1p10
#define RANGE 0x1p24
#define MOST_ROUNDS 6

typedef struct {
    double smallest, largest; /* largest is NaN if any is */
} extent;

static extent extent_of(const yoke_lu *solver, const double *sums) {
    extent range = {sums[0], solver->factors.fp64->largest(sums, solver->factors.padded)};
    for (int64_t i = 1; i < solver->a.n; i++)
        range.smallest = sums[i] < range.smallest ? sums[i] : range.smallest;
    return range;
}

static bool balanced(extent range, double spread) {
    return range.largest <= spread * range.smallest && range.largest < RANGE &&
           range.smallest > 1 / RANGE;
}

static yoke_status load(yoke_lu *solver) {
    return yoke_factors_load(&solver->factors, &solver->a, solver->row_sums, solver->column_sums);
}

static void start_scaling(yoke_lu *solver) {
    if (solver->a.row_scale)
        return;
    for (int64_t i = 0; i < solver->length; i++)
        solver->row_scale[i] = solver->column_scale[i] = i < solver->a.n;
    solver->a.row_scale = solver->row_scale;
    solver->a.column_scale = solver->column_scale;
}

static void divide_scales(yoke_lu *solver, double *scales, const double *sums) {
    start_scaling(solver);
    for (int64_t i = 0; i < solver->a.n; i++)
        if (sums[i] != 0)
            scales[i] = yoke_power_of_two(yoke_exponent(scales[i]) - yoke_exponent(sums[i]));
}

static yoke_status refuse_empty_line(const yoke_lu *solver, const double *sums, bool rows) {
    for (int64_t i = 0; i < solver->a.n; i++)
        if (sums[i] == 0)
            return yoke_fail(solver->context, YOKE_ERR_SINGULAR,
                             "the matrix is singular: %s %" PRId64
                             " (counting from 1) is all zeros",
                             rows != solver->options.transpose ? "row" : "column", i + 1);
    return YOKE_OK;
}

static yoke_status refuse_not_finite(const yoke_lu *solver) {
    const yoke_view stored = solver->a.stored;
    yoke_matrix a = {(double *)stored.data, solver->a.n, solver->a.n, stored.leading,
                     stored.transposed ? YOKE_ROW_MAJOR : YOKE_COLUMN_MAJOR};
    return yoke_check_finite(solver->context, "the matrix",
                             solver->options.transpose ? yoke_matrix_transposed(a) : a);
}

/* The first look, at the matrix as given. */
static yoke_status inspect(yoke_lu *solver, extent *rows) {
    solver->a.row_scale = solver->a.column_scale = NULL;
    YOKE_TRY(load(solver));
    *rows = extent_of(solver, solver->row_sums);
    /* A sum may also overflow when every entry is finite. */
    if (!isfinite(rows->largest))
        YOKE_TRY(refuse_not_finite(solver));
    solver->norm = rows->largest < DBL_MAX ? rows->largest : DBL_MAX;
    if (rows->smallest == 0)
        return refuse_empty_line(solver, solver->row_sums, true);
    return refuse_empty_line(solver, solver->column_sums, false);
}

static yoke_status scale_symmetrically(yoke_lu *solver) {
    double *diagonal = solver->work[0];
    for (int64_t i = 0; i < solver->length; i++)
        diagonal[i] = i < solver->a.n ? yoke_view_get(solver->a.stored, i, i) : 0;
    if (balanced(extent_of(solver, diagonal), ROW_SPREAD))
        return YOKE_OK;
    start_scaling(solver);
    for (int64_t i = 0; i < solver->a.n; i++)
        solver->row_scale[i] = solver->column_scale[i] =
            yoke_power_of_two(-yoke_exponent(sqrt(diagonal[i])));
    return load(solver);
}

static yoke_status scale_in_turn(yoke_lu *solver, extent rows) {
    /* Start with whichever is the worse scaled. */
    extent columns = extent_of(solver, solver->column_sums);
    if (!balanced(columns, COLUMN_SPREAD) &&
        columns.largest / columns.smallest > COLUMN_SPREAD * (rows.largest / rows.smallest)) {
        divide_scales(solver, solver->column_scale, solver->column_sums);
        YOKE_TRY(load(solver));
        rows = extent_of(solver, solver->row_sums);
    }
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!balanced(rows, ROW_SPREAD))
            divide_scales(solver, solver->row_scale, solver->row_sums);
        else if (round < MOST_ROUNDS - 1 &&
                 !balanced(extent_of(solver, solver->column_sums), COLUMN_SPREAD))
            divide_scales(solver, solver->column_scale, solver->column_sums);
        else
            break;
        YOKE_TRY(load(solver));
        rows = extent_of(solver, solver->row_sums);
    }
    return YOKE_OK;
}

/* Scale the columns so that the probe's solution becomes all ones, then the rows. It is a step of
 * the power method toward Bauer's optimal scaling. */
static yoke_status scale_by_solution(yoke_lu *solver) {
    start_scaling(solver);
    int middle =
        yoke_exponent(solver->factors.fp64->largest(solver->probe_x, solver->factors.padded));
    for (int64_t i = 0; i < solver->a.n; i++)
        if (solver->probe_x[i] != 0)
            solver->column_scale[i] = yoke_power_of_two(yoke_exponent(solver->column_scale[i]) +
                                                        yoke_exponent(solver->probe_x[i]) - middle);
    YOKE_TRY(load(solver));
    divide_scales(solver, solver->row_scale, solver->row_sums);
    return load(solver);
}

yoke_status yoke_load_equilibrated(yoke_lu *solver) {
    extent rows;
    if (solver->plan.rescalings > 0 && solver->has_probe_x) {
        YOKE_TRY(scale_by_solution(solver));
    } else {
        YOKE_TRY(inspect(solver, &rows));
        if (solver->plan.method == YOKE_METHOD_CHOLESKY)
            YOKE_TRY(scale_symmetrically(solver));
        else
            YOKE_TRY(scale_in_turn(solver, rows));
    }
    solver->scaled_norm = solver->factors.fp64->largest(solver->row_sums, solver->factors.padded);
    return YOKE_OK;
}

/* Scaling by powers of two, so that every row and column has a sum of magnitudes near 1.
 *
 * Loading the factors yields those sums, so a matrix that needs no scaling is read once. For
 * Cholesky the scaling is symmetric and comes from the diagonal. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/context.h"
#include "dense/device/home.h"
#include "dense/power.h"
#include "dense/scaling.h"
#include "dense/solver.h"

/* Column scales matter only for range and for norms. */
#define COLUMN_SPREAD 0x1p10
#define MOST_ROUNDS 6

static yoke_extent extent_of(const yoke_lu *solver, const double *sums) {
    return yoke_extent_of(&solver->a, sums);
}

/* An accelerator rounds all of a matrix to one range of FP16, and may pivot along the rows. */
static double column_spread(const yoke_lu *solver) {
    return solver->factors.on_devices && solver->plan.precision != YOKE_PRECISION_FP64
               ? YOKE_ROW_SPREAD
               : COLUMN_SPREAD;
}

/* The last resort is scaled as it needs, so that the option can cost only time. */
static yoke_scaling scaling(const yoke_lu *solver) {
    const yoke_scaling asked = solver->options.scaling;
    return asked == YOKE_SCALING_OFF && solver->plan.precision == YOKE_PRECISION_FP64
               ? YOKE_SCALING_AUTO
               : asked;
}

static yoke_status load(yoke_lu *solver) {
    return yoke_factors_load(&solver->factors, &solver->a, solver->row_sums, solver->column_sums);
}

static void start_scaling(yoke_lu *solver) {
    yoke_scaling_start(&solver->a, solver->row_scale, solver->column_scale, solver->length);
}

static void divide_scales(yoke_lu *solver, double *scales, const double *sums) {
    start_scaling(solver);
    yoke_scales_divide(&solver->a, scales, sums);
}

static yoke_status refuse_empty_line(const yoke_lu *solver, const double *sums, bool rows) {
    for (int64_t i = 0; i < solver->a.n; i++)
        if (sums[i * solver->a.fp64.arithmetic->parts] == 0)
            return yoke_fail(solver->context, YOKE_ERR_SINGULAR,
                             "the matrix is singular: %s %" PRId64
                             " (counting from 1) is all zeros",
                             rows != solver->options.transpose ? "row" : "column", i + 1);
    return YOKE_OK;
}

static yoke_status refuse_not_finite(yoke_lu *solver) {
    YOKE_TRY(yoke_home_reveal(&solver->a));
    yoke_matrix a = solver->given;
    a.data = (double *)solver->a.stored.data;
    return yoke_check_finite(solver->context, "the matrix", a, solver->options.stored);
}

/* The first look, at the matrix as given. */
static yoke_status inspect(yoke_lu *solver, yoke_extent *rows) {
    solver->a.row_scale = solver->a.column_scale = NULL;
    YOKE_TRY(
        yoke_factors_stream(&solver->factors, &solver->a, solver->row_sums, solver->column_sums));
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
    for (int64_t i = 0; i < solver->length; i++) {
        const int64_t row = i >> solver->a.stored.is_complex;
        diagonal[i] = row < solver->a.n ? yoke_view_get(solver->a.stored, row, row) : 0;
    }
    if (scaling(solver) == YOKE_SCALING_AUTO &&
        yoke_extent_is_safe(extent_of(solver, diagonal), YOKE_ROW_SPREAD))
        return YOKE_OK;
    start_scaling(solver);
    for (int64_t i = 0; i < yoke_operator_numbers(&solver->a); i++)
        solver->row_scale[i] = solver->column_scale[i] =
            yoke_power_of_two(-yoke_exponent(sqrt(diagonal[i])));
    return load(solver);
}

static yoke_status scale_in_turn(yoke_lu *solver, yoke_extent rows) {
    /* Start with whichever is the worse scaled. */
    yoke_extent columns = extent_of(solver, solver->column_sums);
    if (!yoke_extent_is_safe(columns, column_spread(solver)) &&
        columns.largest / columns.smallest >
            column_spread(solver) * (rows.largest / rows.smallest)) {
        divide_scales(solver, solver->column_scale, solver->column_sums);
        YOKE_TRY(load(solver));
        rows = extent_of(solver, solver->row_sums);
    }
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!yoke_extent_is_safe(rows, YOKE_ROW_SPREAD))
            divide_scales(solver, solver->row_scale, solver->row_sums);
        else if (round < MOST_ROUNDS - 1 &&
                 !yoke_extent_is_safe(extent_of(solver, solver->column_sums),
                                      column_spread(solver)))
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
        yoke_exponent(solver->factors.fp64->largest(solver->probe_x, solver->factors.length));
    const int parts = solver->a.fp64.arithmetic->parts;
    for (int64_t i = 0; i < yoke_operator_numbers(&solver->a); i++) {
        const double size = yoke_magnitude(solver->probe_x + (i & -parts), parts);
        if (size != 0)
            solver->column_scale[i] = yoke_power_of_two(yoke_exponent(solver->column_scale[i]) +
                                                        yoke_exponent(size) - middle);
    }
    YOKE_TRY(load(solver));
    divide_scales(solver, solver->row_scale, solver->row_sums);
    return load(solver);
}

static yoke_status scale(yoke_lu *solver, yoke_extent rows) {
    if (scaling(solver) == YOKE_SCALING_OFF)
        return YOKE_OK;
    if (solver->plan.method == YOKE_METHOD_CHOLESKY)
        return scale_symmetrically(solver);
    if (scaling(solver) == YOKE_SCALING_ON) {
        start_scaling(solver);
        YOKE_TRY(yoke_scale_on_host(solver->context, &solver->a, solver->work[0], solver->length));
        YOKE_TRY(load(solver));
        rows = extent_of(solver, solver->row_sums);
    }
    return scale_in_turn(solver, rows);
}

yoke_status yoke_load_equilibrated(yoke_lu *solver) {
    yoke_extent rows;
    if (solver->plan.rescalings > 0 && solver->has_probe_x) {
        YOKE_TRY(scale_by_solution(solver));
    } else {
        YOKE_TRY(inspect(solver, &rows));
        YOKE_TRY(scale(solver, rows));
    }
    solver->scaled_norm = solver->factors.fp64->largest(solver->row_sums, solver->factors.length);
    return YOKE_OK;
}

/* A short cut for a small, real, well-conditioned system, which takes less time to solve than the
 * full solver takes to prepare.
 *
 * An explicit inverse stands in for the factors. It gives the condition number outright, so no
 * probe is needed, and refinement verifies the answer as usual. Anything out of the ordinary is
 * left to the full solver. */
#include <math.h>
#include <stdalign.h>
#include <string.h>

#include "base/numbers.h"
#include "dense/solver.h"
#include "device/device.h"

enum { MOST = YOKE_LARGEST_SMALL, MOST_COLUMNS = 4, MOST_STEPS = 2 };

#define WORST_CONDITION 0x1p22
#define RANGE 0x1p200

typedef struct {
    /* Entry (i, j) of the inverse is in row pivots[i], and in the column whose pivot is j. */
    alignas(YOKE_GRANULE_BYTES) double inverse[MOST * MOST];
    double a[MOST * MOST];
    double x[MOST_COLUMNS][MOST];
    int32_t pivots[MOST];
    const yoke_lu *solver;
    const yoke_arithmetic *arithmetic;
    int64_t n, padded;
} small_system;

static bool in_range(double value) {
    return value > 1 / RANGE && value < RANGE;
}

/* Copy the matrix into system->a, and return its infinity norm. */
static double copy_with_norm(small_system *system) {
    alignas(YOKE_GRANULE_BYTES) double sums[2][MOST];
    memset(sums, 0, sizeof sums);
    yoke_conversion job = {.rows = system->n,
                           .columns = system->n,
                           .target = system->a,
                           .target_leading = MOST,
                           .row_sums = sums[0],
                           .column_sums = sums[1]};
    yoke_operator_copy(&system->solver->a, system->arithmetic, 0, 0, &job);
    return system->arithmetic->largest(sums[0], system->padded);
}

/* x += A^-1 r */
static void correct(const small_system *system, const double *r, double *x) {
    alignas(YOKE_GRANULE_BYTES) double gathered[MOST];
    alignas(YOKE_GRANULE_BYTES) double step[MOST];
    for (int64_t j = 0; j < system->padded; j++)
        gathered[j] = j < system->n ? r[system->pivots[j]] : 0;
    memset(step, 0, sizeof step);
    system->arithmetic->multiply_thin(&(yoke_thin_product){.a = system->inverse,
                                                           .leading = MOST,
                                                           .rows = system->padded,
                                                           .columns = system->n,
                                                           .count = 1,
                                                           .x = gathered,
                                                           .y = step});
    for (int64_t i = 0; i < system->n; i++)
        x[i] -= step[system->pivots[i]];
}

static bool solve_column(const small_system *system, const yoke_request *request, int64_t column,
                         double *x, yoke_solve_report *report) {
    alignas(YOKE_GRANULE_BYTES) double b[MOST];
    alignas(YOKE_GRANULE_BYTES) double r[MOST];
    memset(b, 0, sizeof b);
    memset(x, 0, sizeof b);
    const double *given = yoke_request_column(request, request->b, column);
    for (int64_t i = 0; i < system->n; i++)
        b[i] = given[i * yoke_row_step(request->b)];
    correct(system, b, x);
    for (int steps = 0; steps <= MOST_STEPS; steps++) {
        double error = system->arithmetic->small_residual(system->a, system->n, b, x, r);
        /* One step from so precise a residual makes x right to its last digits. */
        if (error <= (steps == 0 ? 0 : 1.5 * YOKE_EPSILON)) {
            report->iterations = (int)yoke_max(report->iterations, steps);
            report->backward_error =
                error > report->backward_error ? error : report->backward_error;
            return in_range(system->arithmetic->largest(b, system->padded));
        }
        correct(system, r, x);
    }
    return false;
}

/* The exchanges that would have brought each pivot's row to the diagonal. */
static void write_exchanges(const small_system *system, int32_t *exchanges) {
    for (int64_t j = 0; j < system->n; j++) {
        int32_t row = system->pivots[j];
        while (row < j)
            row = exchanges[row];
        exchanges[j] = row;
    }
}

bool yoke_solve_small(yoke_lu *solver, const yoke_request *request) {
    const yoke_solve_options *options = &solver->options;
    const int64_t n = solver->a.n;
    if (n < 4 || n > solver->a.fp64.arithmetic->invert_pays_to || request->count > MOST_COLUMNS ||
        options->panel_width != 0 || options->precision != YOKE_PRECISION_AUTO ||
        options->scaling == YOKE_SCALING_ON || solver->a.home.device ||
        yoke_devices_worth_a_look(solver->context, 0) ||
        yoke_tries_cholesky(solver, YOKE_PRECISION_FP64))
        return false;
    small_system system;
    system.solver = solver;
    system.arithmetic = solver->a.fp64.arithmetic;
    system.n = n;
    system.padded = yoke_round_up(n, YOKE_COLUMN_GROUP);
    const double norm = copy_with_norm(&system);
    if (!in_range(norm))
        return false;

    memcpy(system.inverse, system.a, (size_t)n * MOST * sizeof(double));
    yoke_solve_report report = solver->report;
    report.kernel = solver->a.fp64.exact->name;
    report.factorizations = 1;
    report.condition_estimate = norm * system.arithmetic->invert(system.inverse, n, system.pivots);
    if (!(report.condition_estimate < WORST_CONDITION))
        return false;
    for (int64_t j = 0; j < request->count; j++)
        if (!solve_column(&system, request, j, system.x[j], &report))
            return false;
    for (int64_t j = 0; j < request->count; j++) {
        double *x = yoke_request_column(request, request->x, j);
        for (int64_t i = 0; i < n; i++)
            x[i * yoke_row_step(request->x)] = system.x[j][i];
    }
    if (solver->short_cut_pivots)
        write_exchanges(&system, solver->short_cut_pivots);
    solver->report = report;
    return true;
}

/* The solver, confined to what low precision can do, with plain FP64 factors for the rest.
 *
 * For a small system or many right-hand sides the solver starts in FP64, because that is faster.
 * The probe then tells whether low precision would have failed. If so, the factors that it has
 * are handed over. */
#include <string.h>

#include "base/context.h"
#include "dense/direct/direct.h"
#include "dense/solver.h"

/* From this order a symmetric matrix may get Cholesky factors although pivots were asked for. */
#define SMALLEST_WITHOUT_PIVOTING 256

static yoke_status choose_options(yoke_context *context, yoke_direct system,
                                  yoke_solve_options *options) {
    if (options->method || options->stored || options->transpose || options->conjugate ||
        options->device)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "yoke_solve_or_factor() takes no method, stored, transpose, conjugate "
                         "or device in its options");
    options->stored = system.stored;
    if (system.stored == YOKE_STORED_FULL && system.a.rows < SMALLEST_WITHOUT_PIVOTING)
        options->method = YOKE_METHOD_LU;
    return YOKE_OK;
}

/* The short cut has written its own. */
static yoke_status report_pivots(const yoke_lu *solver, yoke_direct system) {
    const yoke_factors *factors = &solver->factors;
    const int64_t n = system.a.rows;
    if (system.stored != YOKE_STORED_FULL || !solver->factored)
        return YOKE_OK;
    if (factors->options.method == YOKE_METHOD_CHOLESKY) {
        for (int32_t i = 0; i < n; i++)
            system.pivots[i] = i;
        return YOKE_OK;
    }
    if (factors->on_devices)
        YOKE_TRY(yoke_array_acquire((yoke_access){factors->arrays.pivots, YOKE_READ, 0, n}));
    memcpy(system.pivots, factors->pivots, (size_t)n * sizeof *system.pivots);
    return YOKE_OK;
}

static yoke_fall_back cause_of(const yoke_lu *solver, yoke_status status) {
    if (status == YOKE_ERR_MEMORY)
        return YOKE_FALL_BACK_MEMORY;
    if (status != YOKE_ERR_SINGULAR && status != YOKE_ERR_NOT_CONVERGED)
        return YOKE_FALL_BACK_NONE;
    const bool abandoned = solver->report.factorizations > 0 && solver->factors.broken_column < 0;
    return solver->factored || abandoned ? YOKE_FALL_BACK_ILL_CONDITIONED
                                         : YOKE_FALL_BACK_BREAKDOWN;
}

static bool holds_plain_factors(const yoke_lu *solver, yoke_direct system) {
    const yoke_factors *factors = &solver->factors;
    return solver->factored && factors->options.precision == YOKE_PRECISION_FP64 &&
           factors->options.method == yoke_direct_options(system).method &&
           !factors->options.transposed && !factors->on_devices && !solver->a.row_scale;
}

/* holder is NULL, or the solver whose factors are to be handed over. */
static yoke_status fall_back(yoke_context *context, yoke_direct system, const yoke_lu *holder,
                             yoke_matrix b, yoke_matrix x, yoke_direct_report *report) {
    yoke_windows windows;
    YOKE_TRY(yoke_windows_create(context, system, &windows));
    yoke_status status =
        holder ? yoke_direct_adopt(&windows, &holder->factors, holder->conjugated, system)
               : yoke_direct_compute(&windows, system);
    status = yoke_direct_judge(&windows, system, status, &report->broken_column);
    if (status == YOKE_OK)
        status = yoke_direct_substitute(&windows, system, YOKE_OPERATION_PLAIN, b, x);
    yoke_windows_destroy(&windows);
    return status;
}

static yoke_status solve_or_factor(yoke_context *context, yoke_direct system, yoke_matrix b,
                                   yoke_matrix x, const yoke_solve_options *options,
                                   yoke_direct_report *report) {
    yoke_lu solver;
    yoke_status status =
        yoke_solve_confined(&solver, context, system.a, b, x, options, system.pivots);
    if (status == YOKE_OK)
        status = report_pivots(&solver, system);
    report->fall_back = cause_of(&solver, status);
    if (!report->fall_back) {
        report->precision = solver.report.precision;
        report->iterations = solver.report.iterations;
        yoke_solver_release(&solver);
        return status;
    }
    /* The solver may have stopped before it read the whole matrix. */
    const bool unread = solver.report.factorizations == 0;
    const bool adopting = holds_plain_factors(&solver, system);
    if (adopting)
        status = fall_back(context, system, &solver, b, x, report);
    yoke_solver_release(&solver);
    if (adopting && status != YOKE_ERR_MEMORY)
        return status;
    if (unread) {
        YOKE_TRY(yoke_check_finite(context, "the matrix", system.a, system.stored));
        YOKE_TRY(yoke_check_finite(context, "b", b, YOKE_STORED_FULL));
    }
    return fall_back(context, system, NULL, b, x, report);
}

yoke_status yoke_solve_or_factor(yoke_context *context, yoke_direct system, yoke_matrix b,
                                 yoke_matrix x, const yoke_solve_options *options,
                                 yoke_direct_report *report) {
    yoke_direct_report unwanted;
    report = report ? report : &unwanted;
    *report = (yoke_direct_report){.precision = YOKE_PRECISION_FP64, .broken_column = -1};
    yoke_solve_options chosen = options ? *options : (yoke_solve_options){0};
    YOKE_TRY(yoke_direct_validate(context, &system));
    YOKE_TRY(yoke_direct_validate_sides(context, system.a, &b, &x));
    YOKE_TRY(choose_options(context, system, &chosen));
    if (x.data == b.data && b.rows > 0 && b.columns > 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "x is b, which a fall-back must read again");
    return solve_or_factor(context, system, b, x, &chosen, report);
}

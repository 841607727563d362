/* Many right-hand sides of one tiny matrix, as a stack of systems that share it. */
#include "base/context.h"
#include "dense/stack/stack.h"

enum { LARGEST_ORDER = 12, LEAST_COLUMNS = 64 };

/* Far below where the lanes would leave every column to a single solve. */
#define MOST_GROWTH 0x1p18

bool yoke_columns_suit_lanes(const yoke_lu *solver, const yoke_request *request) {
    return solver->a.n > 0 && solver->a.n <= LARGEST_ORDER && request->b.columns >= LEAST_COLUMNS &&
           solver->mix.count == 0 && !solver->confined && !solver->options.device &&
           !solver->context->simulation && yoke_options_suit_lanes(&solver->options);
}

bool yoke_factors_suit_lanes(const yoke_lu *solver) {
    return solver->plan.method == YOKE_METHOD_LU && !solver->a.row_scale &&
           yoke_probe_growth(solver) < MOST_GROWTH;
}

static yoke_stack columns_of(yoke_matrix matrix) {
    matrix.columns = 1;
    return (yoke_stack){matrix, matrix.order == YOKE_ROW_MAJOR ? 1 : matrix.leading};
}

yoke_status yoke_columns_solve_in_lanes(yoke_lu *solver, yoke_request *request) {
    yoke_stack_report report;
    const yoke_status status = yoke_stack_run(
        solver->context, "solving", request->b.columns, (yoke_stack){solver->given, 0},
        columns_of(request->b), columns_of(request->x), &solver->options, &report);
    solver->report.iterations = report.iterations;
    solver->report.backward_error = report.backward_error;
    if (report.failed >= 0) {
        const int64_t parts = request->count / request->b.columns;
        request->b.columns = request->x.columns = report.failed + 1;
        request->done = parts * report.failed;
        request->count = request->done + parts;
    }
    return status;
}

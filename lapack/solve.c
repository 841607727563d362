/* From LAPACK's arguments to Yoke's, and from Yoke's outcome to INFO and ITER. */
#include <fenv.h>

#include <yoke/task.h>

#include "call.h"
#include "contexts.h"

/* LAPACK's values of ITER. */
enum { MOST_ITERATIONS = 30, OWN_REASONS = -1, TOO_LARGE = -2, BREAKDOWN = -3, TOO_SLOW = -31 };

typedef struct {
    int64_t info, iter;
} outcome;

static yoke_matrix matrix_of(const lapack_call *call, double *data, int64_t columns,
                             int64_t leading) {
    const yoke_order order = call->layout == LAPACK_BY_ROWS ? YOKE_ROW_MAJOR : YOKE_COLUMN_MAJOR;
    return (yoke_matrix){data, call->n, columns, leading, order, call->routine->field};
}

static lapack_problem problem_of(const lapack_call *call) {
    const yoke_stored triangle =
        call->uplo == 'U' || call->uplo == 'u' ? YOKE_STORED_UPPER : YOKE_STORED_LOWER;
    return (lapack_problem){
        .system = {.a = matrix_of(call, call->a, call->n, call->lda),
                   .stored = call->routine->definite ? triangle : YOKE_STORED_FULL,
                   .pivots = call->ipiv},
        .b = matrix_of(call, call->b, call->nrhs, call->ldb),
        .x = matrix_of(call, call->x, call->nrhs, call->ldx)};
}

static int64_t iter_of(const yoke_direct_report *report) {
    static const int codes[] = {[YOKE_FALL_BACK_BREAKDOWN] = BREAKDOWN,
                                [YOKE_FALL_BACK_ILL_CONDITIONED] = TOO_SLOW,
                                [YOKE_FALL_BACK_MEMORY] = OWN_REASONS};
    if (report->fall_back)
        return codes[report->fall_back];
    return report->iterations < MOST_ITERATIONS ? report->iterations : MOST_ITERATIONS;
}

static yoke_status fall_back(yoke_context *context, lapack_problem job, int64_t iter,
                             outcome *result) {
    int64_t broken_column = -1;
    const yoke_status status = yoke_direct_factor(context, job.system, &broken_column);
    *result = (outcome){.info = broken_column + 1, .iter = iter};
    if (result->info && iter == OWN_REASONS)
        result->iter = BREAKDOWN;
    /* The matrix is gone, so there can be no second attempt. */
    if (status == YOKE_OK &&
        yoke_direct_solve(context, job.system, YOKE_OPERATION_PLAIN, job.b, job.x) != YOKE_OK)
        result->info = LAPACK_NO_MEMORY;
    return status;
}

/* The solver has refused NaN or infinity. LAPACKE refuses NaN too, and LAPACK neither. */
static yoke_status solve_regardless(yoke_context *context, const lapack_call *call,
                                    lapack_problem job, outcome *result) {
    *result = (outcome){.info = lapack_check_nan(call, job.system, job.b)};
    if (result->info)
        return YOKE_OK;
    return fall_back(context, job, lapack_overflows(job.system, job.b) ? TOO_LARGE : OWN_REASONS,
                     result);
}

/* Any status but YOKE_OK leaves the system as it was. */
static yoke_status attempt(yoke_context *context, const lapack_call *call, lapack_problem job,
                           outcome *result) {
    if (!context)
        return YOKE_ERR_MEMORY;
    yoke_direct_report report;
    yoke_status status = yoke_solve_or_factor(context, job.system, job.b, job.x, NULL, &report);
    *result = (outcome){.info = report.broken_column + 1, .iter = iter_of(&report)};
    if (status == YOKE_ERR_ARGUMENT)
        status = solve_regardless(context, call, job, result);
    else if (status == YOKE_OK && !report.fall_back && !lapack_settle_tiny(job))
        status = fall_back(context, job, TOO_SLOW, result);
    return status == YOKE_ERR_SINGULAR ? YOKE_OK : status;
}

static yoke_status do_nothing(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    (void)begin;
    (void)end;
    (void)argument;
    return YOKE_OK;
}

/* A piece of a loop from 0 to n, under the routine's name. */
static void mark_in_trace(yoke_context *context, const lapack_call *call) {
    yoke_parallel_for(yoke_context_worker(context), call->routine->name, call->n, call->n,
                      do_nothing, NULL);
}

static outcome solve_on_some_context(const lapack_call *call, lapack_problem job) {
    lapack_lease lease = lapack_lease_take(call->n, call->nrhs);
    outcome result;
    yoke_status status = attempt(lease.context, call, job, &result);
    while (status != YOKE_OK && lapack_lease_simplify(&lease, status))
        status = attempt(lease.context, call, job, &result);
    if (status == YOKE_OK && lease.traced)
        mark_in_trace(lease.context, call);
    lapack_lease_return(lease);
    return status == YOKE_OK ? result : (outcome){LAPACK_NO_MEMORY, OWN_REASONS};
}

int64_t lapack_solve(const lapack_call *call) {
    const lapack_problem job = problem_of(call);
    int64_t info = lapack_check(call);
    info = info ? info : lapack_check_diagonal(call, job.system);
    if (info || call->n == 0)
        return info;
    /* The kernels divide 0 by 0 in idle lanes. A program that traps such things must not see it. */
    fenv_t environment;
    feholdexcept(&environment);
    const outcome result = solve_on_some_context(call, job);
    fesetenv(&environment);
    lapack_set_integer(call->iter, call->wide, result.iter);
    if (result.info >= 0 && !call->routine->definite)
        lapack_finish_pivots(call->ipiv, call->wide, call->n);
    return result.info == LAPACK_NO_MEMORY ? lapack_refuse_memory(call) : result.info;
}

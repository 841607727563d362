/* A stack of systems, in pieces. A piece goes through the lanes if the plan has a kernel, and what
 * is left goes to the ordinary solver. Inside a loop that runs on a context of the worker's own.
 *
 * Pieces run in any order. So a failure stops only the systems after it, and the one that is
 * reported does not depend on the threads. */
#include "dense/stack/stack.h"

#include <inttypes.h>
#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/context.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "dense/stack/plan.h"
#include "runtime/solo.h"

/* What one worker has done. */
typedef struct {
    alignas(YOKE_CACHE_LINE) yoke_lane_state lanes; /* its figures cover single solves too */
    int64_t solved_singly;
    yoke_lu *lu; /* of a matrix that is repeated */
    int64_t failed;
    yoke_status status;
    char message[YOKE_MESSAGE_SIZE];
} tally;

/* The workers' own contexts. Each is made when it is first needed, and kept with the parent. */
typedef struct {
    int count;
    yoke_context *contexts[];
} solos;

typedef struct {
    yoke_stack_plan plan;
    const char *stage;
    bool reporting;
    solos *solos; /* if the plan is spread */
    tally *tallies;
    _Atomic int64_t first_failed; /* or the count */
    alignas(YOKE_CACHE_LINE) _Atomic int64_t done;
} run;

static void destroy_solos(void *state) {
    solos *all = state;
    for (int i = 0; i < all->count; i++)
        yoke_context_destroy(all->contexts[i]);
    free(all);
}

static yoke_status find_solos(yoke_context *context, solos **out) {
    yoke_part *part = &context->parts[YOKE_PART_STACK];
    if (!part->state)
        *part = (yoke_part){
            calloc(1, sizeof(solos) + (size_t)context->threads * sizeof(yoke_context *)),
            destroy_solos};
    *out = part->state;
    if (!*out)
        return yoke_fail(context, YOKE_ERR_MEMORY, "not enough memory for the workers' solvers");
    (*out)->count = context->threads;
    return YOKE_OK;
}

/* NULL if there is no memory. */
static yoke_context *context_for(const run *job, int worker) {
    if (!job->solos)
        return job->plan.context;
    yoke_context **solo = &job->solos->contexts[worker];
    if (!*solo)
        *solo = yoke_solo_create(job->plan.context);
    return *solo;
}

/* Factors that one right-hand side has had replaced are dropped, so that no answer depends on the
 * systems before it. */
static yoke_status solve_repeated(const yoke_stack_plan *plan, yoke_context *context, int64_t index,
                                  yoke_lu **lu, yoke_solve_report *report) {
    if (!*lu) {
        yoke_solve_options options = plan->options;
        if (options.right_hand_sides == 0)
            options.right_hand_sides = (int64_t)fmin(
                (double)plan->count * (double)plan->b.first.columns, (double)INT32_MAX);
        YOKE_TRY(yoke_lu_create(context, plan->a.first, &options, lu));
    }
    const int factorizations = yoke_lu_report(*lu).factorizations;
    const yoke_status status =
        yoke_lu_solve(*lu, plan->options.transpose, yoke_stack_at(plan->b, index),
                      yoke_stack_at(plan->x, index), report);
    if (status != YOKE_OK || yoke_lu_report(*lu).factorizations != factorizations) {
        yoke_lu_destroy(*lu);
        *lu = NULL;
    }
    return status;
}

static void record_failure(run *job, tally *own, int64_t index, yoke_status status,
                           const char *message) {
    own->failed = index;
    own->status = status;
    memcpy(own->message, message, strlen(message) + 1);
    int64_t known = atomic_load(&job->first_failed);
    while (index < known && !atomic_compare_exchange_weak(&job->first_failed, &known, index))
        continue;
}

static bool is_wanted(const run *job, int64_t index) {
    return index < atomic_load_explicit(&job->first_failed, memory_order_relaxed);
}

static void solve_singly(run *job, int worker, int64_t index) {
    const yoke_stack_plan *plan = &job->plan;
    tally *own = &job->tallies[worker];
    yoke_context *context = context_for(job, worker);
    yoke_solve_report one = {0};
    yoke_solve_report *report = job->reporting ? &one : NULL;
    yoke_status status = YOKE_ERR_MEMORY;
    if (context && plan->a.stride == 0 && plan->count > 1)
        status = solve_repeated(plan, context, index, &own->lu, report);
    else if (context)
        status = yoke_solve(context, yoke_stack_at(plan->a, index), yoke_stack_at(plan->b, index),
                            yoke_stack_at(plan->x, index), &plan->options, report);
    own->solved_singly++;
    if (status != YOKE_OK) {
        record_failure(job, own, index, status, yoke_context_error(context));
        return;
    }
    own->lanes.iterations = (int)yoke_max(own->lanes.iterations, one.iterations);
    own->lanes.backward_error = fmax(own->lanes.backward_error, one.backward_error);
}

static void solve_piece(run *job, int worker, int64_t begin, int64_t end) {
    const yoke_stack_plan *plan = &job->plan;
    const int lanes = plan->kernel ? plan->kernel->lanes : 1;
    for (int64_t first = begin; first < end && is_wanted(job, first); first += lanes) {
        unsigned left = 1;
        if (plan->kernel)
            left = plan->kernel->solve(&plan->job, first, (int)yoke_min(lanes, end - first),
                                       &job->tallies[worker].lanes);
        for (int64_t index = first; left; left >>= 1, index++)
            if ((left & 1) && is_wanted(job, index))
                solve_singly(job, worker, index);
    }
    if (!plan->context->progress || plan->count <= plan->grain || !is_wanted(job, plan->count - 1))
        return;
    const int64_t done = end - begin + atomic_fetch_add(&job->done, end - begin);
    if (worker == 0)
        yoke_progress(plan->context, job->stage, (double)done / (double)plan->count);
}

static yoke_status loop_body(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    solve_piece(argument, yoke_worker_index(worker), begin, end);
    return YOKE_OK;
}

static yoke_status solve_pieces(run *job) {
    const yoke_stack_plan *plan = &job->plan;
    if (plan->spread) {
        YOKE_TRY(find_solos(plan->context, &job->solos));
        return yoke_parallel_for(yoke_context_worker(plan->context), "stack", plan->count,
                                 plan->grain, loop_body, job);
    }
    /* Empty systems are all alike. */
    const yoke_matrix a = plan->a.first;
    const int64_t count = a.rows == 0 ? 1 : plan->count;
    for (int64_t begin = 0; begin < count && is_wanted(job, begin); begin += plan->grain) {
        YOKE_TRY(yoke_check_cancelled(plan->context));
        solve_piece(job, 0, begin, yoke_min(begin + plan->grain, count));
    }
    return YOKE_OK;
}

/* Add a worker's tally to the report, and return its status if its failure was the first. */
static yoke_status close_tally(const run *job, const tally *own, yoke_stack_report *report) {
    yoke_lu_destroy(own->lu);
    report->solved_singly += own->solved_singly;
    report->iterations = (int)yoke_max(report->iterations, own->lanes.iterations);
    report->backward_error = fmax(report->backward_error, own->lanes.backward_error);
    if (own->failed != atomic_load(&job->first_failed))
        return YOKE_OK;
    if (own->status == YOKE_ERR_CANCELLED)
        return yoke_fail(job->plan.context, own->status, "%s", own->message);
    report->failed = own->failed;
    return yoke_fail(job->plan.context, own->status, "system %" PRId64 " (counting from 1): %s",
                     own->failed + 1, own->message);
}

static yoke_status solve_all(run *job, yoke_stack_report *report) {
    const yoke_stack_plan *plan = &job->plan;
    YOKE_TRY(yoke_stack_plan_make(&job->plan));
    report->kernel = plan->kernel_name;
    const int workers = plan->spread ? plan->context->threads : 1;
    const size_t scratch = plan->kernel ? plan->kernel->scratch_bytes(&plan->job) : 0;
    yoke_workspace memory;
    YOKE_TRY(yoke_workspace_take(plan->context, (double)(sizeof(tally) + scratch) * workers,
                                 "the stack's solver", &memory));
    job->tallies = memory.data;
    for (int i = 0; i < workers; i++) {
        tally *own = &job->tallies[i];
        memset(own, 0, offsetof(tally, message));
        own->lanes.scratch = (char *)(job->tallies + workers) + (size_t)i * scratch;
        own->failed = -1;
    }
    const yoke_status stopped = solve_pieces(job);
    /* After a stop, the failure that was met need not be the first. */
    if (stopped != YOKE_OK)
        atomic_store(&job->first_failed, plan->count);
    yoke_status status = stopped;
    for (int i = 0; i < workers; i++) {
        const yoke_status own = close_tally(job, &job->tallies[i], report);
        status = own != YOKE_OK ? own : status;
    }
    yoke_workspace_return(plan->context, &memory);
    return status;
}

yoke_status yoke_stack_run(yoke_context *context, const char *stage, int64_t count, yoke_stack a,
                           yoke_stack b, yoke_stack x, const yoke_solve_options *options,
                           yoke_stack_report *report) {
    const int64_t began = report ? yoke_clock_ns() : 0;
    yoke_stack_report total = {.failed = -1, .kernel = "none"};
    run job = {.plan = {.context = context,
                        .count = count,
                        .a = a,
                        .b = b,
                        .x = x,
                        .options = options ? *options : (yoke_solve_options){0}},
               .stage = stage,
               .reporting = report != NULL,
               .first_failed = count};
    yoke_status status = YOKE_OK;
    if (count < 0)
        status = yoke_fail(context, YOKE_ERR_ARGUMENT, "count is negative: %" PRId64, count);
    else if (count > 0)
        status = solve_all(&job, &total);
    if (report) {
        *report = total;
        report->seconds = yoke_seconds_since(began);
    }
    return status;
}

yoke_status yoke_solve_stack(yoke_context *context, int64_t count, yoke_stack a, yoke_stack b,
                             yoke_stack x, const yoke_solve_options *options,
                             yoke_stack_report *report) {
    return yoke_stack_run(context, "solving the stack", count, a, b, x, options, report);
}

/* Small systems go through the lanes, middling ones go one to a worker, and large ones take the
 * whole context in turn. Only the last two depend on the threads, and those give the same bits. */
#include "dense/stack/plan.h"

#include <inttypes.h>
#include <math.h>

#include "base/context.h"
#include "base/matrix.h"
#include "base/numbers.h"
#include "dense/kernels/select.h"
#include "dense/random.h"
#include "dense/stack/overlap.h"
#include "dense/stack/stack.h"
#include "device/device.h"

/* The numbers in one system's answers, which wait in scratch until all have passed. */
#define MOST_ANSWERS 4096

/* In the nanoseconds of the estimates below: a piece of work, the longest system that one worker
 * takes alone, and the shortest that keeps several busy. */
#define PIECE 3e4
#define LONGEST_ALONE 1e7
#define SHORTEST_SHARED 4e5

static yoke_status validate(const yoke_stack_plan *plan, const char *name, yoke_stack *stack) {
    YOKE_TRY(yoke_matrix_validate(plan->context, name, &stack->first));
    const yoke_matrix m = stack->first;
    const int64_t lines = m.order == YOKE_ROW_MAJOR ? m.rows : m.columns;
    const double span =
        fabs((double)stack->stride) * (double)(plan->count - 1) + (double)m.leading * (double)lines;
    if (span < 0x1p55)
        return YOKE_OK;
    return yoke_fail(plan->context, YOKE_ERR_ARGUMENT,
                     "%s, %" PRId64 " times with a stride of %" PRId64 ", is too large for memory",
                     name, plan->count, stack->stride);
}

static bool shapes_agree(const yoke_stack_plan *plan) {
    const yoke_matrix a = plan->a.first;
    const yoke_matrix b = plan->b.first;
    const yoke_matrix x = plan->x.first;
    return a.rows == a.columns && b.rows == a.rows && x.rows == a.rows && x.columns == b.columns &&
           x.field == (a.field == YOKE_COMPLEX ? a.field : b.field);
}

static yoke_status refuse_overlap(const yoke_stack_plan *plan) {
    const char *other = NULL;
    if (yoke_stack_overlaps_itself(plan->count, plan->x))
        other = "itself: its stride is too small";
    else if (yoke_stacks_overlap(plan->count, plan->x, plan->a))
        other = "the matrices";
    else if (!yoke_stacks_coincide(plan->count, plan->x, plan->b) &&
             yoke_stacks_overlap(plan->count, plan->x, plan->b))
        other = "b without being b itself";
    return other ? yoke_fail(plan->context, YOKE_ERR_ARGUMENT, "x overlaps %s", other) : YOKE_OK;
}

/* The lanes factor by LU in FP64, and scale only the rows. */
bool yoke_options_suit_lanes(const yoke_solve_options *options) {
    return (options->precision == YOKE_PRECISION_AUTO ||
            options->precision == YOKE_PRECISION_FP64) &&
           (options->method == YOKE_METHOD_AUTO || options->method == YOKE_METHOD_LU) &&
           (options->scaling == YOKE_SCALING_AUTO || options->scaling == YOKE_SCALING_OFF) &&
           (unsigned)options->stored <= YOKE_STORED_UPPER && options->right_hand_sides >= 0 &&
           options->panel_width == 0 && options->interval == 0;
}

/* The time of one system, from those of its factors and of a column. These estimates are fitted to
 * one core with AVX-512. They are constants, so that a call takes the same path in every run. */
static double time_for_each(const yoke_stack_plan *plan, double factoring, double column) {
    const double parts = yoke_parts(plan->x.first.field);
    const double sharers = plan->a.stride == 0 ? (double)plan->count : 1;
    if (plan->a.first.field == YOKE_COMPLEX)
        factoring *= 2.5;
    return factoring / sharers + parts * (double)plan->x.first.columns * column;
}

static double time_in_a_lane(const yoke_stack_plan *plan) {
    const double n = (double)plan->a.first.rows;
    return time_for_each(plan, 6 + n * n * (1 + n / 75), 4 + n * (3 + n / 2));
}

static double time_singly(const yoke_stack_plan *plan) {
    const double n = (double)plan->a.first.rows;
    return 450 + time_for_each(plan, n * n * (2 + n / 150), 60 + n * (10 + n / 10)) + n * n;
}

/* Empty lanes cost as much as full ones. */
static bool lanes_pay(const yoke_stack_plan *plan, int lanes) {
    const yoke_matrix x = plan->x.first;
    if (x.rows > YOKE_LARGEST_IN_LANES || x.rows * x.columns * yoke_parts(x.field) > MOST_ANSWERS)
        return false;
    const double count = (double)plan->count;
    return ceil(count / lanes) * lanes * time_in_a_lane(plan) < count * time_singly(plan);
}

/* A lone matrix is not repeated, whatever its stride. */
static yoke_stack_view view_of(yoke_stack stack, int64_t count) {
    const yoke_matrix m = stack.first;
    const int64_t parts = yoke_parts(m.field);
    const bool by_rows = m.order == YOKE_ROW_MAJOR;
    return (yoke_stack_view){.data = m.data,
                             .next = count > 1 ? parts * stack.stride : 1,
                             .down = parts * (by_rows ? m.leading : 1),
                             .across = parts * (by_rows ? 1 : m.leading)};
}

static yoke_status choose_lanes(yoke_stack_plan *plan) {
    const yoke_update_kernel *fp64 = NULL;
    YOKE_TRY(yoke_kernel_select(plan->context, YOKE_PRECISION_FP64, &fp64));
    const yoke_solve_options *options = &plan->options;
    yoke_stack a = plan->a;
    if (!yoke_options_suit_lanes(options) || !lanes_pay(plan, fp64->lanes[a.first.field]->lanes))
        return YOKE_OK;
    plan->kernel = fp64->lanes[a.first.field];
    plan->kernel_name = fp64->name;
    /* A Hermitian matrix's transpose is its conjugate. */
    const bool hermitian = options->stored != YOKE_STORED_FULL;
    if (options->transpose && !hermitian)
        a.first = yoke_matrix_transposed(a.first);
    plan->job =
        (yoke_lane_job){.fp64 = fp64->arithmetic,
                        .count = plan->count,
                        .n = a.first.rows,
                        .columns = plan->b.first.columns,
                        .a = view_of(a, plan->count),
                        .b = view_of(plan->b, plan->count),
                        .x = view_of(plan->x, plan->count),
                        .conjugate = options->conjugate != (options->transpose && hermitian),
                        .stored = options->stored,
                        .b_field = plan->b.first.field,
                        .probe = plan->probe};
    uint64_t state = options->seed;
    yoke_random_vector(&state, plan->probe, a.first.rows * yoke_parts(a.first.field), 0);
    return YOKE_OK;
}

yoke_status yoke_stack_plan_make(yoke_stack_plan *plan) {
    plan->kernel = NULL;
    plan->kernel_name = "none";
    plan->grain = 1;
    plan->spread = false;
    YOKE_TRY(validate(plan, "the matrix", &plan->a));
    YOKE_TRY(validate(plan, "b", &plan->b));
    YOKE_TRY(validate(plan, "x", &plan->x));
    if (!shapes_agree(plan) || plan->x.first.rows == 0 || plan->x.first.columns == 0)
        return YOKE_OK;
    YOKE_TRY(refuse_overlap(plan));
    yoke_selection named = {0};
    if (yoke_devices_worth_a_look(plan->context, 0))
        YOKE_TRY(yoke_devices_select(plan->context, &named));
    if (plan->options.device || plan->context->simulation || named.count > 0)
        return YOKE_OK;
    YOKE_TRY(choose_lanes(plan));
    const double each = plan->kernel ? time_in_a_lane(plan) : time_singly(plan);
    plan->grain =
        yoke_round_up((int64_t)(PIECE / each) + 1, plan->kernel ? plan->kernel->lanes : 1);
    /* Every worker would factor a matrix that is repeated. */
    const double longest = each * (plan->a.stride == 0 ? (double)plan->a.first.rows / 20 + 1 : 1);
    plan->spread = plan->count >= 2 * plan->grain && longest <= LONGEST_ALONE &&
                   (longest < SHORTEST_SHARED || plan->count >= plan->context->threads);
    return YOKE_OK;
}

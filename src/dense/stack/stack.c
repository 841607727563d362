/* A stack of systems, solved one by one. */
#include <inttypes.h>
#include <math.h>

#include <yoke/stack.h>

#include "base/clock.h"
#include "base/context.h"
#include "base/numbers.h"

yoke_status yoke_solve_stack(yoke_context *context, int64_t count, yoke_stack a, yoke_stack b,
                             yoke_stack x, const yoke_solve_options *options,
                             yoke_stack_report *report) {
    const int64_t began = yoke_clock_ns();
    yoke_stack_report total = {.failed = -1, .kernel = "none"};
    yoke_status status = YOKE_OK;
    if (count < 0)
        status = yoke_fail(context, YOKE_ERR_ARGUMENT, "count is negative: %" PRId64, count);
    for (int64_t k = 0; k < count && status == YOKE_OK; k++) {
        yoke_solve_report one;
        status = yoke_solve(context, yoke_stack_at(a, k), yoke_stack_at(b, k), yoke_stack_at(x, k),
                            options, &one);
        total.solved_singly++;
        total.iterations = (int)yoke_max(total.iterations, one.iterations);
        total.backward_error = fmax(total.backward_error, one.backward_error);
        if (status != YOKE_OK && status != YOKE_ERR_CANCELLED) {
            total.failed = k;
            yoke_fail(context, status, "system %" PRId64 " (counting from 1): %s", k + 1,
                      context->error);
        }
    }
    total.seconds = yoke_seconds_since(began);
    if (report)
        *report = total;
    return status;
}

/* Small tasks and loop bodies that several of the runtime's tests use. */
#ifndef YOKE_TESTS_RUNTIME_COMMON_H
#define YOKE_TESTS_RUNTIME_COMMON_H

#include <stdatomic.h>

#include "base/numbers.h"
#include "support/support.h"

/* Define a task or a loop's body, which need not use all of its parameters. */
#define MAY_IGNORE __attribute__((unused))
#define TASK(name)                                                                                 \
    yoke_status name(MAY_IGNORE yoke_worker *worker, MAY_IGNORE void *const *data,                 \
                     MAY_IGNORE const void *argument)
#define BODY(name)                                                                                 \
    yoke_status name(MAY_IGNORE yoke_worker *worker, MAY_IGNORE int64_t begin,                     \
                     MAY_IGNORE int64_t end, MAY_IGNORE void *argument)

/* Run the block that follows with a variable, context, that has 1, 2, 3 and then 16 threads. */
#define FOR_EACH_CONTEXT                                                                           \
    for (yoke_context *context = next_context(NULL); context; context = next_context(context))
yoke_context *next_context(yoke_context *previous);

/* Wait for another thread to raise a counter. YOKE_ERR_TASK if none does in half a minute. */
yoke_status await(atomic_int *counter, int least);

/* Wait until all workers but the caller sleep, and fail the test if they do not. */
void await_sleep(yoke_context *context);

/* Add 1, or the piece's length, to the atomic_int at argument. */
TASK(count_task);
BODY(count_elements);

BODY(empty_body);

/* Add 1 to the int64_t at data[0]. */
TASK(increment);

/* Every task or piece that comes to a meeting waits there for all the others. */
typedef struct {
    int size;
    atomic_int arrived;
} meeting;
TASK(meet_task);
BODY(meet_body);

/* Submit a task with one access, or with none if its array is NULL. */
yoke_status submit(yoke_context *context, yoke_task_function run, const void *argument,
                   yoke_access access);

/* An array that only orders tasks, and one of int64_t that may be summed into. */
yoke_array *order_array(yoke_context *context, int64_t count);
yoke_array *integer_array(yoke_context *context, int64_t *values, int64_t count);
extern const yoke_reduction integer_sum;

#endif

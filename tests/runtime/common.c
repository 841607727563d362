#include "common.h"

#include <sched.h>
#include <string.h>

#include "base/clock.h"
#include "runtime/runtime.h"

#define PATIENCE_SECONDS 30

yoke_context *next_context(yoke_context *previous) {
    int threads = previous ? yoke_context_threads(previous) : 0;
    yoke_context_destroy(previous);
    if (threads > 3)
        return NULL;
    return test_context(threads < 3 ? threads + 1 : 16);
}

yoke_status await(atomic_int *counter, int least) {
    for (int64_t start_ns = yoke_clock_ns(); atomic_load(counter) < least; sched_yield())
        if (yoke_seconds_since(start_ns) > PATIENCE_SECONDS)
            return YOKE_ERR_TASK;
    return YOKE_OK;
}

void await_sleep(yoke_context *context) {
    int64_t start_ns = yoke_clock_ns();
    for (int index = 1; index < context->threads; index++)
        for (; !atomic_load(&context->runtime->workers[index].asleep); sched_yield())
            assert_true(yoke_seconds_since(start_ns) < PATIENCE_SECONDS);
}

TASK(count_task) {
    atomic_fetch_add((atomic_int *)argument, 1);
    return YOKE_OK;
}

BODY(count_elements) {
    atomic_fetch_add((atomic_int *)argument, (int)(end - begin));
    return YOKE_OK;
}

BODY(empty_body) {
    return YOKE_OK;
}

TASK(increment) {
    ++*(int64_t *)data[0];
    return YOKE_OK;
}

TASK(meet_task) {
    meeting *place = (meeting *)argument;
    atomic_fetch_add(&place->arrived, 1);
    return await(&place->arrived, place->size);
}

BODY(meet_body) {
    return meet_task(worker, NULL, argument);
}

yoke_status submit(yoke_context *context, yoke_task_function run, const void *argument,
                   yoke_access access) {
    return yoke_task_submit(context, &(yoke_task){.name = "test",
                                                  .run = run,
                                                  .argument = argument,
                                                  .accesses = &access,
                                                  .access_count = access.array != NULL});
}

static void clear_integers(void *elements, int64_t count) {
    memset(elements, 0, (size_t)count * sizeof(int64_t));
}

static void add_integers(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)into)[i] += ((const int64_t *)from)[i];
}

const yoke_reduction integer_sum = {clear_integers, add_integers};

yoke_array *order_array(yoke_context *context, int64_t count) {
    yoke_array *array = NULL;
    assert_ok(context, yoke_array_create(context, NULL, count, 0, NULL, &array));
    return array;
}

yoke_array *integer_array(yoke_context *context, int64_t *values, int64_t count) {
    yoke_array *array = NULL;
    assert_ok(context,
              yoke_array_create(context, values, count, sizeof *values, &integer_sum, &array));
    return array;
}

/* A task graph with a reduction: the sum of the squares of 1 to n, block by block.
 *
 * The tasks only say what they read and write. The runtime works out that a block's sum must wait
 * for that block's filling, and for nothing else. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <yoke/yoke.h>

enum { BLOCK = 1000, COUNT = 64 * BLOCK };

static yoke_status fill(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    int64_t *values = data[0];
    int64_t begin = *(const int64_t *)argument;
    for (int i = 0; i < BLOCK; i++)
        values[i] = begin + i + 1;
    return YOKE_OK;
}

static yoke_status add_squares(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    (void)argument;
    const int64_t *values = data[0];
    int64_t *sum = data[1]; /* this task's own copy, so it needs no lock */
    for (int i = 0; i < BLOCK; i++)
        *sum += values[i] * values[i];
    return YOKE_OK;
}

static void clear(void *elements, int64_t count) {
    memset(elements, 0, (size_t)count * sizeof(int64_t));
}

static void add(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)into)[i] += ((const int64_t *)from)[i];
}

static yoke_status run_graph(yoke_context *context, yoke_array *values, yoke_array *sum) {
    for (int64_t begin = 0; begin < COUNT; begin += BLOCK) {
        yoke_access writes[] = {{values, YOKE_WRITE, begin, begin + BLOCK}};
        yoke_access reads[] = {{values, YOKE_READ, begin, begin + BLOCK}, {sum, YOKE_REDUCE, 0, 1}};
        /* The wait reports a failure to submit, too. */
        yoke_task_submit(context, &(yoke_task){.name = "fill",
                                               .run = fill,
                                               .argument = &begin,
                                               .argument_size = sizeof begin,
                                               .accesses = writes,
                                               .access_count = 1});
        yoke_task_submit(context, &(yoke_task){.name = "add squares",
                                               .run = add_squares,
                                               .accesses = reads,
                                               .access_count = 2});
    }
    return yoke_task_wait(context);
}

int main(void) {
    static int64_t values[COUNT];
    static const yoke_reduction addition = {clear, add};
    int64_t sum = 0;

    yoke_context *context;
    yoke_array *value_array = NULL;
    yoke_array *sum_array = NULL;
    if (yoke_context_create(NULL, &context) != YOKE_OK ||
        yoke_array_create(context, values, COUNT, sizeof *values, NULL, &value_array) != YOKE_OK ||
        yoke_array_create(context, &sum, 1, sizeof sum, &addition, &sum_array) != YOKE_OK ||
        run_graph(context, value_array, sum_array) != YOKE_OK)
        fprintf(stderr, "%s\n", yoke_context_error(context));
    yoke_array_destroy(sum_array);
    yoke_array_destroy(value_array);
    yoke_context_destroy(context);

    int64_t n = COUNT;
    printf("the squares of 1 to %" PRId64 " add up to %" PRId64 "\n", n, sum);
    return sum == n * (n + 1) * (2 * n + 1) / 6 ? 0 : 1;
}

/* Random task graphs give the result of running their tasks one by one. Tasks use plain loads and
 * stores, so ThreadSanitizer also reports any missing order that happened to do no harm. */
#include <string.h>

#include "common.h"

enum { ARRAYS = 3, MOST_ELEMENTS = 2048, MOST_ACCESSES = 20 };

typedef struct {
    int64_t elements; /* of each array */
    int64_t longest;  /* range */
    int most_accesses;
    int read_percent;
    int tasks;
} graph_shape;

typedef struct {
    uint64_t seed;
    int count;
    struct {
        int array;
        yoke_access_mode mode;
        int64_t begin;
        int64_t length;
    } accesses[MOST_ACCESSES];
} step;

static uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t state = a * 3 + b;
    return test_random(&state);
}

static void clear(void *elements, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((uint64_t *)elements)[i] = 7;
}

/* Neither commutative nor associative, so only one order of combining gives the right result. */
static void combine(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((uint64_t *)into)[i] = mix(((uint64_t *)into)[i], ((const uint64_t *)from)[i]);
}

/* Write values that depend on all that was read, and keep their digest in data[count]. */
static TASK(run_step) {
    const step *plan = argument;
    uint64_t digest = plan->seed;
    for (int access = 0; access < plan->count; access++) {
        uint64_t *values = data[access];
        yoke_access_mode mode = plan->accesses[access].mode;
        for (int64_t i = 0; i < plan->accesses[access].length; i++) {
            digest = mix(digest, mode == YOKE_WRITE ? 0 : values[i]);
            if (mode != YOKE_READ)
                values[i] = digest;
        }
    }
    *(uint64_t *)data[plan->count] = digest;
    return YOKE_OK;
}

static int64_t below(uint64_t *seed, int64_t limit) {
    return (int64_t)(test_random(seed) % (uint64_t)limit);
}

static step random_step(const graph_shape *shape, uint64_t *seed) {
    step plan = {.seed = test_random(seed), .count = (int)below(seed, shape->most_accesses + 1)};
    for (int access = 0; access < plan.count; access++) {
        bool reads = below(seed, 100) < shape->read_percent;
        int64_t length = below(seed, 1 + (below(seed, 4) == 0 ? shape->longest : 3));
        plan.accesses[access].array = (int)below(seed, ARRAYS);
        plan.accesses[access].mode = reads ? YOKE_READ : YOKE_WRITE + (int)below(seed, 3);
        plan.accesses[access].begin = below(seed, shape->elements - length + 1);
        plan.accesses[access].length = length;
    }
    return plan;
}

static void run_serially(const step *plan, uint64_t values[][MOST_ELEMENTS], uint64_t *digest) {
    static uint64_t copies[MOST_ACCESSES][MOST_ELEMENTS];
    void *data[MOST_ACCESSES + 1];
    void *shared[MOST_ACCESSES];
    for (int i = 0; i < plan->count; i++) {
        shared[i] = values[plan->accesses[i].array] + plan->accesses[i].begin;
        data[i] = plan->accesses[i].mode == YOKE_REDUCE ? copies[i] : shared[i];
        clear(copies[i], plan->accesses[i].length);
    }
    data[plan->count] = digest;
    run_step(NULL, data, plan);
    for (int i = 0; i < plan->count; i++)
        if (plan->accesses[i].mode == YOKE_REDUCE)
            combine(shared[i], copies[i], plan->accesses[i].length);
}

static void submit_step(yoke_context *context, yoke_array **arrays, const step *plan, int index) {
    yoke_access accesses[MOST_ACCESSES + 1];
    for (int i = 0; i < plan->count; i++)
        accesses[i] = (yoke_access){arrays[plan->accesses[i].array], plan->accesses[i].mode,
                                    plan->accesses[i].begin,
                                    plan->accesses[i].begin + plan->accesses[i].length};
    accesses[plan->count] = (yoke_access){arrays[ARRAYS], YOKE_WRITE, index, index + 1};
    yoke_task task = {
        .run = run_step,
        .argument = plan,
        .argument_size = offsetof(step, accesses) + (size_t)plan->count * sizeof *plan->accesses,
        .accesses = accesses,
        .access_count = plan->count + 1,
        /* Mostly the latest first, which is the order most likely to expose a missing edge. */
        .priority = plan->seed % 3 ? index : (int)(plan->seed >> 32),
    };
    assert_ok(context, yoke_task_submit(context, &task));
}

static void check_graph(yoke_context *context, const graph_shape *shape, uint64_t seed) {
    static uint64_t values[2][ARRAYS][MOST_ELEMENTS];
    memset(values, 0, sizeof values);
    size_t digest_bytes = (size_t)shape->tasks * sizeof(uint64_t);
    uint64_t *digests[2] = {test_calloc(1, digest_bytes), test_calloc(1, digest_bytes)};
    yoke_array *arrays[ARRAYS + 1];
    for (int i = 0; i <= ARRAYS; i++)
        assert_ok(context, yoke_array_create(context, i < ARRAYS ? values[0][i] : digests[0],
                                             i < ARRAYS ? shape->elements : shape->tasks, 8,
                                             &(yoke_reduction){clear, combine}, &arrays[i]));
    uint64_t replay = seed;
    for (int index = 0; index < shape->tasks; index++) {
        step plan = random_step(shape, &seed);
        submit_step(context, arrays, &plan, index);
        if (shape->tasks < 1000 && plan.seed % 200 == 0)
            assert_ok(context, yoke_task_wait(context));
    }
    assert_ok(context, yoke_task_wait(context));
    for (int index = 0; index < shape->tasks; index++) {
        step plan = random_step(shape, &replay);
        run_serially(&plan, values[1], &digests[1][index]);
    }
    assert_true(memcmp(digests[0], digests[1], digest_bytes) == 0);
    assert_true(memcmp(values[0], values[1], sizeof values[0]) == 0);
    for (int i = 0; i <= ARRAYS; i++)
        yoke_array_destroy(arrays[i]);
    test_free(digests[0]);
    test_free(digests[1]);
}

static void check_shape(graph_shape shape, int graphs) {
    uint64_t seed = 1;
    FOR_EACH_CONTEXT {
        for (int graph = 0; graph < graphs; graph++)
            check_graph(context, &shape, test_random(&seed));
    }
}

static void crowded_arrays(MAY_IGNORE void **state) {
    check_shape((graph_shape){8, 8, 4, 50, 300}, 30);
}

static void many_readers(MAY_IGNORE void **state) {
    check_shape((graph_shape){16, 16, 3, 97, 600}, 20);
}

static void wide_ranges_over_narrow_ones(MAY_IGNORE void **state) {
    check_shape((graph_shape){MOST_ELEMENTS, 200, 3, 60, 3000}, 3);
}

static void many_overlapping_accesses_in_a_task(MAY_IGNORE void **state) {
    check_shape((graph_shape){40, 20, MOST_ACCESSES, 85, 200}, 15);
}

static void more_tasks_than_the_window(MAY_IGNORE void **state) {
    check_shape((graph_shape){500, 10, 3, 70, 50000}, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crowded_arrays),
        cmocka_unit_test(many_readers),
        cmocka_unit_test(wide_ranges_over_narrow_ones),
        cmocka_unit_test(many_overlapping_accesses_in_a_task),
        cmocka_unit_test(more_tasks_than_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

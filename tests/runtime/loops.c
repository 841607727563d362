/* Parallel loops: coverage, nesting, who runs what, and failure. */
#include <string.h>

#include "common.h"
#include "runtime/runtime.h"

enum { MOST_ELEMENTS = 1000, MOST_THREADS = 16 };

static yoke_status top_loop(yoke_context *context, int64_t count, int64_t grain,
                            yoke_loop_function body, void *argument) {
    return yoke_parallel_for(yoke_context_worker(context), "top", count, grain, body, argument);
}

typedef struct {
    int64_t count;
    int64_t grain;
    int visits[MOST_ELEMENTS];
} coverage;

static BODY(cover) {
    coverage *loop = argument;
    for (int64_t i = begin; i < end; i++)
        loop->visits[i]++;
    int64_t grain = loop->grain;
    bool as_asked =
        !grain || (begin % grain == 0 && end - begin == yoke_min(grain, loop->count - begin));
    return begin < end && as_asked ? YOKE_OK : YOKE_ERR_TASK;
}

static void pieces_cover_the_range_once(MAY_IGNORE void **state) {
    const int64_t counts[] = {0, 1, 2, 3, 15, 16, 17, 999, MOST_ELEMENTS};
    const int64_t grains[] = {0, 1, 2, 7, 16, 1000, INT64_MAX};
    FOR_EACH_CONTEXT {
        for (size_t i = 0; i < YOKE_COUNT(counts) * YOKE_COUNT(grains); i++) {
            coverage loop = {counts[i / YOKE_COUNT(grains)], grains[i % YOKE_COUNT(grains)], {0}};
            assert_ok(context, top_loop(context, loop.count, loop.grain, cover, &loop));
            for (int element = 0; element < MOST_ELEMENTS; element++)
                assert_int_equal(loop.visits[element], element < loop.count);
        }
    }
}

static BODY(add_length) {
    atomic_fetch_add((_Atomic int64_t *)argument, end - begin);
    return YOKE_OK;
}

static void the_largest_count_does_not_overflow(MAY_IGNORE void **state) {
    const int64_t grains[] = {0, INT64_MAX / 3, INT64_MAX - 1};
    FOR_EACH_CONTEXT {
        for (size_t i = 0; i < YOKE_COUNT(grains); i++) {
            _Atomic int64_t total = 0;
            assert_ok(context, top_loop(context, INT64_MAX, grains[i], add_length, &total));
            assert_int_equal(total, INT64_MAX);
        }
    }
}

static void one_piece_starts_no_thread(MAY_IGNORE void **state) {
    yoke_context *context = test_context(4);
    atomic_int total = 0;
    assert_ok(context, top_loop(context, 100, 100, count_elements, &total));
    assert_ok(context, context->parallel_for(context, "top", 1, 0, count_elements, &total));
    assert_int_equal(total, 101);
    assert_int_equal(yoke_worker_index(yoke_context_worker(context)), 0);
    assert_int_equal(context->runtime->pool.started, 0);
    yoke_context_destroy(context);
}

static BODY(hold_meeting) {
    return yoke_parallel_for(worker, "inner", ((meeting *)argument)->size, 1, meet_body, argument);
}

static TASK(hold_meeting_in_task) {
    return hold_meeting(worker, 0, 1, (void *)argument);
}

static void every_worker_joins_even_from_sleep(MAY_IGNORE void **state) {
    FOR_EACH_CONTEXT {
        int threads = yoke_context_threads(context);
        assert_ok(context, top_loop(context, 1, 1, hold_meeting, &(meeting){threads, 0}));
        for (int round = 0; round < 10; round++) {
            await_sleep(context);
            assert_ok(context, top_loop(context, threads, 1, meet_body, &(meeting){threads, 0}));
            await_sleep(context);
            meeting in_task = {threads, 0};
            assert_ok(context, submit(context, hold_meeting_in_task, &in_task, (yoke_access){0}));
            assert_ok(context, yoke_task_wait(context));
        }
    }
}

typedef struct {
    meeting start;
    int64_t first_piece[MOST_THREADS];
} starts;

static BODY(note_first_piece) {
    starts *loop = argument;
    int64_t *first = &loop->first_piece[yoke_worker_index(worker)];
    if (*first >= 0)
        return YOKE_OK;
    *first = begin;
    return meet_body(worker, begin, end, &loop->start);
}

static void each_worker_starts_on_its_own_share(MAY_IGNORE void **state) {
    FOR_EACH_CONTEXT {
        int threads = yoke_context_threads(context);
        starts loop = {.start.size = threads};
        memset(loop.first_piece, -1, sizeof loop.first_piece);
        assert_ok(context, top_loop(context, 10 * threads, 1, note_first_piece, &loop));
        for (int index = 0; index < threads; index++)
            assert_int_equal(loop.first_piece[index], 10 * index);
    }
}

typedef struct {
    int depth;
    atomic_int *leaves;
    const void **running; /* for each worker, the loop that it owns at the top of its stack */
} tree;

/* Fails if the worker is waiting for a loop other than this one. */
static BODY(branch) {
    const tree *parent = argument;
    const void **running = &parent->running[yoke_worker_index(worker)];
    const void *before = *running;
    if (before && before != parent)
        return yoke_task_fail(worker, YOKE_ERR_TASK, "a waiting worker ran another loop");
    if (parent->depth == 0)
        return count_elements(worker, begin, end, parent->leaves);
    tree child = {parent->depth - 1, parent->leaves, parent->running};
    *running = &child;
    yoke_status status = yoke_parallel_for(worker, "branch", 2, 1, branch, &child);
    *running = before;
    return status;
}

static TASK(grow_tree) {
    return branch(worker, 0, 1, (void *)argument);
}

static void nested_loops_run_nothing_else_while_they_wait(MAY_IGNORE void **state) {
    enum { DEPTH = YOKE_LOOP_DEPTH + 3, TREES = 20 };
    FOR_EACH_CONTEXT {
        atomic_int leaves = 0;
        const void *running[MOST_THREADS] = {0};
        tree root = {DEPTH, &leaves, running};
        for (int i = 0; i < TREES; i++)
            assert_ok(context, submit(context, grow_tree, &root, (yoke_access){0}));
        assert_ok(context, top_loop(context, TREES, 1, branch, &root));
        assert_ok(context, yoke_task_wait(context));
        assert_int_equal(leaves, 2 * TREES << DEPTH);
    }
}

static void many_short_loops(MAY_IGNORE void **state) {
    FOR_EACH_CONTEXT {
        coverage loop = {8, 1, {0}};
        for (int round = 1; round <= 20000; round++) {
            assert_ok(context, top_loop(context, loop.count, 1, cover, &loop));
            assert_int_equal(loop.visits[round % 8], round);
        }
    }
}

static BODY(fail_at_five) {
    return begin == 5 ? yoke_task_fail(worker, YOKE_ERR_SINGULAR, "pivot %d", 5) : YOKE_OK;
}

static BODY(fail_silently) {
    atomic_fetch_add((atomic_int *)argument, 1);
    return YOKE_ERR_FILE;
}

static BODY(fail_within) {
    return yoke_parallel_for(worker, "inner", 100, 1, fail_at_five, NULL);
}

static TASK(fail_two_deep) {
    return yoke_parallel_for(worker, "outer", 10, 1, fail_within, NULL);
}

static TASK(recover_within) {
    return fail_within(worker, 0, 1, NULL) == YOKE_ERR_SINGULAR ? YOKE_OK : YOKE_ERR_TASK;
}

static void a_failure_reaches_whoever_waits(MAY_IGNORE void **state) {
    FOR_EACH_CONTEXT {
        assert_fails(context, top_loop(context, 100, 1, fail_at_five, NULL), YOKE_ERR_SINGULAR,
                     "pivot 5");
        atomic_int calls = 0;
        assert_fails(context, top_loop(context, 1000, 1, fail_silently, &calls), YOKE_ERR_FILE,
                     "loop 'top' failed: file error");
        assert_in_range(calls, 1, yoke_context_threads(context));
        assert_ok(context, submit(context, fail_two_deep, NULL, (yoke_access){0}));
        assert_fails(context, yoke_task_wait(context), YOKE_ERR_SINGULAR, "pivot 5");
        assert_ok(context, submit(context, recover_within, NULL, (yoke_access){0}));
        assert_ok(context, yoke_task_wait(context));
    }
}

static BODY(cancel_context) {
    yoke_context_cancel(argument);
    return YOKE_OK;
}

static void cancelling_stops_a_loop(MAY_IGNORE void **state) {
    FOR_EACH_CONTEXT {
        assert_fails(context, top_loop(context, INT64_MAX, 1, cancel_context, context),
                     YOKE_ERR_CANCELLED, "cancelled");
        atomic_int total = 0;
        assert_int_equal(top_loop(context, 1, 1, count_elements, &total), YOKE_ERR_CANCELLED);
        yoke_context_resume(context);
        assert_ok(context, top_loop(context, 50, 1, count_elements, &total));
        assert_int_equal(total, 50);
    }
}

static void bad_arguments_are_refused(MAY_IGNORE void **state) {
    yoke_context *context = test_context(2);
    assert_fails(context, top_loop(context, -1, 0, cover, NULL), YOKE_ERR_ARGUMENT, "count -1");
    assert_fails(context, top_loop(context, 1, -2, cover, NULL), YOKE_ERR_ARGUMENT, "grain -2");
    assert_fails(context, top_loop(context, 1, 0, NULL, NULL), YOKE_ERR_ARGUMENT, "no body");
    yoke_context_destroy(context);
}

static BODY(check_worker) {
    return worker == yoke_pool_current_worker(worker->runtime) ? YOKE_OK : YOKE_ERR_TASK;
}

static BODY(loop_on_context_worker) {
    YOKE_TRY(meet_body(worker, begin, end, argument));
    return top_loop(worker->runtime->context, 100, 1, check_worker, NULL);
}

static void a_body_may_pass_the_contexts_worker(MAY_IGNORE void **state) {
    yoke_context *context = test_context(4);
    assert_ok(context, top_loop(context, 4, 1, loop_on_context_worker, &(meeting){4, 0}));
    yoke_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_cover_the_range_once),
        cmocka_unit_test(the_largest_count_does_not_overflow),
        cmocka_unit_test(one_piece_starts_no_thread),
        cmocka_unit_test(every_worker_joins_even_from_sleep),
        cmocka_unit_test(each_worker_starts_on_its_own_share),
        cmocka_unit_test(nested_loops_run_nothing_else_while_they_wait),
        cmocka_unit_test(many_short_loops),
        cmocka_unit_test(a_failure_reaches_whoever_waits),
        cmocka_unit_test(cancelling_stops_a_loop),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(a_body_may_pass_the_contexts_worker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

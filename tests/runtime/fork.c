/* A context in a forked child works, or fails cleanly if tasks were pending. */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "runtime/runtime.h"

static void check_in_child(bool (*job)(yoke_context *context), yoke_context *context) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(60);
        bool worked = job(context);
        yoke_context_destroy(context);
        _exit(!worked);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool do_nothing(MAY_IGNORE yoke_context *context) {
    return true;
}

static bool use_every_worker(yoke_context *context) {
    meeting in_loop = {context->threads, 0};
    meeting in_tasks = {context->threads, 0};
    if (context->parallel_for(context, "top", in_loop.size, 1, meet_body, &in_loop) != YOKE_OK)
        return false;
    for (int i = 0; i < in_tasks.size; i++)
        submit(context, meet_task, &in_tasks, (yoke_access){0});
    return yoke_task_wait(context) == YOKE_OK;
}

static void a_child_starts_threads_of_its_own(MAY_IGNORE void **state) {
    FOR_EACH_CONTEXT {
        check_in_child(use_every_worker, context);
        for (int round = 0; round < 4; round++) {
            if (round == 2)
                assert_true(yoke_context_places(context) >= 1);
            assert_true(use_every_worker(context));
            check_in_child(round % 2 ? use_every_worker : do_nothing, context);
        }
    }
}

static void so_it_does_where_the_kernel_wipes_no_page(MAY_IGNORE void **state) {
    yoke_context *context = test_context(3);
    assert_true(use_every_worker(context));
    if (context->runtime->pool.fork_page)
        munmap(context->runtime->pool.fork_page, 1);
    context->runtime->pool.fork_page = NULL;
    check_in_child(use_every_worker, context);
    yoke_context_destroy(context);
}

static bool fail_then_work(yoke_context *context) {
    return yoke_task_wait(context) == YOKE_ERR_SYSTEM &&
           strstr(yoke_context_error(context), "forked") && use_every_worker(context);
}

static void pending_tasks_fail_in_the_child_alone(MAY_IGNORE void **state) {
    yoke_context *context = test_context(3);
    int64_t value = 0;
    yoke_access access = {integer_array(context, &value, 1), YOKE_READ_WRITE, 0, 1};
    meeting gate = {2, 0};
    assert_ok(context, submit(context, meet_task, &gate, access));
    assert_ok(context, submit(context, increment, NULL, access));
    check_in_child(fail_then_work, context);
    check_in_child(do_nothing, context);
    gate.arrived++;
    assert_ok(context, yoke_task_wait(context));
    assert_int_equal(value, 1);
    yoke_array_destroy(access.array);
    yoke_context_destroy(context);
}

static void a_child_leaves_its_parents_trace_alone(MAY_IGNORE void **state) {
    yoke_context *context = NULL;
    yoke_context_options options = {.threads = 2, .trace_path = test_path("trace.json")};
    assert_ok(context, yoke_context_create(&options, &context));
    check_in_child(use_every_worker, context);
    assert_int_not_equal(access(options.trace_path, F_OK), 0);
    yoke_context_destroy(context);
    assert_int_equal(access(options.trace_path, F_OK), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_starts_threads_of_its_own),
        cmocka_unit_test(so_it_does_where_the_kernel_wipes_no_page),
        cmocka_unit_test(pending_tasks_fail_in_the_child_alone),
        cmocka_unit_test(a_child_leaves_its_parents_trace_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

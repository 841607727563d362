/* The cache of scratch memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "support/support.h"

static yoke_workspace take(yoke_context *context, double bytes) {
    yoke_workspace workspace;
    assert_ok(context, yoke_workspace_take(context, bytes, "scratch", &workspace));
    assert_true((double)workspace.bytes >= bytes);
    return workspace;
}

static void take_and_return(yoke_context *context, const double *sizes, int count) {
    yoke_workspace taken[YOKE_WORKSPACE_SLOTS + 1];
    for (int i = 0; i < count; i++)
        taken[i] = take(context, sizes[i]);
    for (int i = 0; i < count; i++) {
        yoke_workspace_return(context, &taken[i]);
        assert_null(taken[i].data);
    }
}

static size_t cached_bytes(const yoke_context *context) {
    size_t bytes = 0;
    for (int slot = 0; slot < YOKE_WORKSPACE_SLOTS; slot++)
        bytes += context->workspaces.slots[slot].bytes;
    return bytes;
}

/* Sanitized builds cache nothing. */
static void require_cache(void) {
#ifdef YOKE_SANITIZED
    skip();
#endif
}

static void the_best_fit_is_reused_and_a_miss_empties_the_cache(void **state) {
    (void)state;
    require_cache();
    yoke_context *context = &(yoke_context){0};
    take_and_return(context, (double[]){3000, 1000, 2000}, 3);
    yoke_workspace workspace = take(context, 1500);
    assert_int_equal(workspace.bytes, 2000);
    assert_int_equal(cached_bytes(context), 4000);
    yoke_workspace_return(context, &workspace);
    take_and_return(context, (double[]){3001}, 1);
    assert_int_equal(cached_bytes(context), 3001);
    yoke_context_release(context);
    assert_int_equal(cached_bytes(context), 0);
}

static void the_cache_is_limited_in_blocks(void **state) {
    (void)state;
    require_cache();
    yoke_context *context = &(yoke_context){0};
    double sizes[YOKE_WORKSPACE_SLOTS + 1];
    for (int i = 0; i <= YOKE_WORKSPACE_SLOTS; i++)
        sizes[i] = 10;
    take_and_return(context, sizes, YOKE_WORKSPACE_SLOTS + 1);
    assert_int_equal(cached_bytes(context), 10 * YOKE_WORKSPACE_SLOTS);
    yoke_context_release(context);
}

static long reclaimable_kilobytes(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    assert_non_null(file);
    long kilobytes = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, "LazyFree:", 9) == 0)
            kilobytes = strtol(line + 9, NULL, 10);
    fclose(file);
    return kilobytes;
}

static void the_kernel_may_reclaim_a_large_cached_block(void **state) {
    (void)state;
    require_cache();
    yoke_context *context = &(yoke_context){0};
    yoke_workspace workspace = take(context, 48 << 20);
    memset(workspace.data, 1, workspace.bytes);
    yoke_workspace_return(context, &workspace);
    assert_int_equal(cached_bytes(context), 48 << 20);
    assert_true(reclaimable_kilobytes() > 40 << 10);
    yoke_context_release(context);
}

static yoke_status grow(void *context) {
    yoke_status status = YOKE_OK;
    for (size_t bytes = 100; bytes < 1e7 && status == YOKE_OK; bytes *= 200) {
        yoke_workspace workspace;
        status = yoke_workspace_take(context, (double)bytes, "scratch", &workspace);
        assert_true((workspace.data != NULL) == (status == YOKE_OK));
        if (workspace.data)
            memset(workspace.data, 1, bytes);
        yoke_workspace_return(context, &workspace);
    }
    yoke_context_release(context);
    return status;
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    test_each_allocation_failing(grow, &(yoke_context){0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_fit_is_reused_and_a_miss_empties_the_cache),
        cmocka_unit_test(the_cache_is_limited_in_blocks),
        cmocka_unit_test(the_kernel_may_reclaim_a_large_cached_block),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

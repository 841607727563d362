/* Large, aligned allocations. */
#include "base/memory.h"

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "support/support.h"

static yoke_status use_blocks(void *context) {
    const size_t sizes[] = {0, 1, 64, 1000, (2 << 20) - 1, 2 << 20, (5 << 20) + 3};
    for (size_t i = 0; i < 2 * YOKE_COUNT(sizes); i++) {
        /* Each size comes twice, so the second block is likely to be the first, made dirty. */
        size_t size = sizes[i / 2];
        void *block = context;
        yoke_status status = yoke_allocate_zeroed(context, (double)size, "a block", &block);
        if (status != YOKE_OK) {
            assert_null(block);
            assert_contains(yoke_context_error(context), "not enough memory for a block");
            return status;
        }
        assert_int_equal((uintptr_t)block % YOKE_CACHE_LINE, 0);
        const char *bytes = block;
        assert_true(size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0));
        memset(block, 0xff, size);
        yoke_free(block);
    }
    return YOKE_OK;
}

static void blocks_are_aligned_and_zero_or_fail_cleanly(void **state) {
    (void)state;
    test_each_allocation_failing(use_blocks, &(yoke_context){0});
    yoke_free(NULL);
}

static void more_than_is_available_is_refused(void **state) {
    (void)state;
    yoke_context *context = &(yoke_context){0};
    assert_ok(context, yoke_memory_check(context, 1e6, "a vector"));
    assert_fails(context, yoke_memory_check(context, 1e18, "the factors"), YOKE_ERR_MEMORY,
                 "the factors: 1e+09 GB needed");
    const double sizes[] = {1e18, 1e30, INFINITY, NAN};
    for (size_t i = 0; i < YOKE_COUNT(sizes); i++) {
        void *block = context;
        assert_fails(context, yoke_allocate(context, sizes[i], "it", &block), YOKE_ERR_MEMORY,
                     "GB available");
        assert_null(block);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_aligned_and_zero_or_fail_cleanly),
        cmocka_unit_test(more_than_is_available_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

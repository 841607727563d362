/* cmocka, and what most tests need beside it. */
#ifndef YOKE_TESTS_SUPPORT_H
#define YOKE_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <yoke/yoke.h>

/* Fail the test, showing the context's message, unless call returns YOKE_OK. */
#define assert_ok(context, call)                                                                   \
    do {                                                                                           \
        if ((call) != YOKE_OK)                                                                     \
            fail_msg("%s: %s", #call, yoke_context_error(context));                                \
    } while (0)

/* Fail the test unless call returns status with a message that contains text. */
#define assert_fails(context, call, status, text)                                                  \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(yoke_context_error(context), text);                                        \
    } while (0)

void assert_contains(const char *whole, const char *part);

/* A context with that many threads; 0 for the default. */
yoke_context *test_context(int threads);

/* A seeded stream (splitmix64), and a value from it in [-0.5, 0.5). */
uint64_t test_random(uint64_t *state);
double test_uniform(uint64_t *state);

/* The path of name in a folder that is removed at exit. Valid for the next seven calls. */
const char *test_path(const char *name);

/* Write size bytes to test_path(name), making its folders, and return that path. */
const char *test_write(const char *name, const void *bytes, size_t size);

/* The path of name under YOKE_TEST_DATA. Skips the test if there is no such file. */
const char *test_data_path(const char *name);

/* Run job with its first allocation failing, then its second, and so on until it makes no more.
 * A run that met a failure must return YOKE_ERR_MEMORY, the last must succeed, and none may leave
 * memory mapped. LeakSanitizer watches the heap. */
void test_each_allocation_failing(yoke_status (*job)(void *argument), void *argument);

/* The same for a job that may do without. Returns how many runs succeeded despite a failure. */
long test_each_allocation_survived(yoke_status (*job)(void *argument), void *argument);

#endif

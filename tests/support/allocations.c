/* Make the Nth allocation fail. The linker's --wrap sends Yoke's allocations here. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "support/support.h"

/* Allocations left before the failure; negative once it has happened, or when none is planned. */
static atomic_long countdown = -1;
static atomic_long mapped_bytes;

static bool fails_now(void) {
    if (atomic_load(&countdown) < 0 || atomic_fetch_sub(&countdown, 1) != 0)
        return false;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names. */
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails_now() ? (failure) : __real_##name arguments;                                  \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *block, size_t size), (block, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size),
     ENOMEM)

void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t size);
int __wrap_munmap(void *address, size_t size);

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    if (fails_now())
        return MAP_FAILED;
    void *block = __real_mmap(address, size, protection, flags, file, offset);
    if (block != MAP_FAILED)
        mapped_bytes += (long)size;
    return block;
}

int __wrap_munmap(void *address, size_t size) {
    mapped_bytes -= (long)size;
    return __real_munmap(address, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static long fail_each(yoke_status (*job)(void *argument), void *argument, bool may_survive) {
    long survived = 0;
    for (long allocation = 0;; allocation++) {
        long mapped_before = mapped_bytes;
        countdown = allocation;
        yoke_status status = job(argument);
        bool failed = atomic_exchange(&countdown, -1) < 0;
        assert_int_equal(mapped_bytes, mapped_before);
        if (failed && may_survive && status == YOKE_OK)
            survived++;
        else if (status != (failed ? YOKE_ERR_MEMORY : YOKE_OK))
            fail_msg("with allocation %ld failing, the status was \"%s\"", allocation,
                     yoke_status_text(status));
        if (!failed) {
            assert_true(allocation > 0);
            return survived;
        }
    }
}

void test_each_allocation_failing(yoke_status (*job)(void *argument), void *argument) {
    fail_each(job, argument, false);
}

long test_each_allocation_survived(yoke_status (*job)(void *argument), void *argument) {
    return fail_each(job, argument, true);
}

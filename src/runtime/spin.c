/* Spin, then offer the CPU to other threads between spins, then advise sleep. */
#include "runtime/spin.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define TURNS_BETWEEN_CLOCKS 64
#define YIELD_AFTER_NS 20000

/* Waking a thread takes some 50 us, and a solver's loops often come closer together than this. */
#define SLEEP_AFTER_NS 150000

static void pause_briefly(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

bool yoke_spin_again(yoke_spin *spin) {
    pause_briefly();
    if (++spin->turns % TURNS_BETWEEN_CLOCKS != 0)
        return true;
    int64_t now_ns = yoke_clock_ns();
    if (spin->start_ns == 0)
        spin->start_ns = now_ns;
    int64_t waited_ns = now_ns - spin->start_ns;
    /* The thread that is waited for may be in line for this very CPU. */
    if (spin->crowded || waited_ns > YIELD_AFTER_NS)
        sched_yield();
    return waited_ns < (spin->crowded ? YIELD_AFTER_NS : SLEEP_AFTER_NS);
}

void yoke_futex_wait(atomic_uint *word, unsigned value) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void yoke_futex_wake(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

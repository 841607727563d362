/* No wake-up is lost, because one side publishes work and then reads the counts, while the other
 * changes the counts and then looks for work, all in sequentially consistent order. A worker that
 * is being woken counts as a spinner, and a spinner that leaves passes on the duty to wake. */
#include "runtime/idle.h"

#include "base/numbers.h"
#include "runtime/runtime.h"

#define SPINNER ((uint64_t)1)
#define SLEEPER ((uint64_t)1 << 32)

/* Each wake-up is a system call, so those woken share the job of waking the rest. */
#define MOST_WOKEN_AT_ONCE 3

/* Looking at the queues slows the threads that write to them, and a short delay lets the caller
 * get ahead, so that tasks do not cross between caches one at a time. */
#define TURNS_BETWEEN_LOOKS 64

static bool claim_sleeper(yoke_worker *worker) {
    if (!atomic_load(&worker->asleep) || !atomic_exchange(&worker->asleep, 0))
        return false;
    atomic_fetch_add(&worker->runtime->idle.counts, SPINNER - SLEEPER);
    return true;
}

bool yoke_idle_wake(yoke_worker *worker) {
    if (!claim_sleeper(worker))
        return false;
    yoke_futex_wake(&worker->asleep);
    return true;
}

void yoke_idle_recruit(yoke_worker *first, int64_t wanted) {
    yoke_runtime *runtime = first->runtime;
    uint64_t counts = atomic_load(&runtime->idle.counts);
    if (counts < SLEEPER)
        return;
    /* Negative for a moment, if a worker leaves before the one that woke it has counted it. */
    int32_t spinners = (int32_t)(counts % SLEEPER);
    wanted = yoke_min(wanted - spinners, MOST_WOKEN_AT_ONCE);
    for (int step = 0; step < runtime->threads && wanted > 0; step++)
        wanted -= yoke_idle_wake(&runtime->workers[(first->index + step) % runtime->threads]);
}

bool yoke_idle_has_sleepers(const yoke_idle *idle) {
    return atomic_load(&idle->counts) >= SLEEPER;
}

void yoke_idle_announce_loop(yoke_idle *idle) {
    if (atomic_load(&idle->counts) != 0)
        atomic_fetch_add(&idle->loop_signal, 1);
}

void yoke_idle_check_goal(yoke_runtime *runtime) {
    uint64_t goal = atomic_load(&runtime->idle.caller_goal);
    if (goal != 0 && yoke_graph_finished(runtime) >= goal)
        yoke_idle_wake(runtime->workers);
}

static bool at_end(const yoke_worker *worker, uint64_t goal) {
    if (worker->index == 0)
        return yoke_graph_finished(worker->runtime) >= goal;
    return atomic_load(&worker->runtime->idle.stopping);
}

static int count_work(const yoke_worker *worker) {
    return yoke_queue_count(worker->runtime) + (yoke_loop_find(worker) != NULL);
}

/* False if nothing turned up in time. */
static bool spin_for_work(const yoke_worker *worker, uint64_t goal, yoke_idle_result *result) {
    const yoke_runtime *runtime = worker->runtime;
    yoke_spin spin = {.crowded = runtime->placement.crowded};
    unsigned seen = atomic_load(&runtime->idle.loop_signal) - 1;
    *result = YOKE_FOUND_WORK;
    do {
        unsigned signal = atomic_load(&runtime->idle.loop_signal);
        if (signal != seen && yoke_loop_find(worker))
            return true;
        seen = signal;
        if (spin.turns % TURNS_BETWEEN_LOOKS != TURNS_BETWEEN_LOOKS - 1)
            continue;
        if (at_end(worker, goal)) {
            *result = YOKE_FOUND_END;
            return true;
        }
        if (yoke_queue_has_work(worker, false))
            return true;
    } while (yoke_spin_again(&spin));
    *result = YOKE_FOUND_DISTANT_WORK;
    return yoke_queue_has_work(worker, true);
}

static void sleep_until_woken(yoke_worker *worker, uint64_t goal) {
    yoke_idle *idle = &worker->runtime->idle;
    atomic_fetch_add(&idle->counts, SLEEPER - SPINNER);
    atomic_store(&worker->asleep, 1);
    if (worker->index == 0)
        atomic_store(&idle->caller_goal, goal);
    if (at_end(worker, goal) || count_work(worker) > 0)
        claim_sleeper(worker);
    while (atomic_load(&worker->asleep))
        yoke_futex_wait(&worker->asleep, 1);
    if (worker->index == 0)
        atomic_store(&idle->caller_goal, 0);
}

yoke_idle_result yoke_idle_wait(yoke_worker *worker, uint64_t goal) {
    yoke_idle *idle = &worker->runtime->idle;
    atomic_fetch_add(&idle->counts, SPINNER);
    yoke_idle_result result = YOKE_FOUND_WORK;
    while (!spin_for_work(worker, goal, &result))
        sleep_until_woken(worker, goal);
    /* Others may have counted on this worker for more than the one thing that it will take. */
    if (atomic_fetch_sub(&idle->counts, SPINNER) >= SLEEPER)
        yoke_idle_recruit(worker, count_work(worker) - (result != YOKE_FOUND_END));
    return result;
}

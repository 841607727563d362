/* Workers with nothing to do: they spin, then sleep, and are woken as work appears. */
#ifndef YOKE_RUNTIME_IDLE_H
#define YOKE_RUNTIME_IDLE_H

#include "runtime/graph.h"

typedef struct {
    YOKE_OWN_LINE _Atomic uint64_t counts; /* sleepers in the high half, spinners in the low */
    YOKE_OWN_LINE atomic_uint loop_signal; /* changes when a loop opens beside idle workers */
    /* While the caller sleeps, the count of finished nodes that it waits for. Otherwise 0. */
    YOKE_OWN_LINE _Atomic uint64_t caller_goal;
    atomic_bool stopping;
} yoke_idle;

typedef enum {
    YOKE_FOUND_WORK,
    YOKE_FOUND_DISTANT_WORK, /* a task that the workers of its own place have left waiting */
    YOKE_FOUND_END,
} yoke_idle_result;

/* Wait for work. The end is the pool's stopping, or for the caller that goal nodes have ended. */
yoke_idle_result yoke_idle_wait(yoke_worker *worker, uint64_t goal);

/* Wake that worker. False if it was not asleep. */
bool yoke_idle_wake(yoke_worker *worker);

/* There is work for wanted more workers: if fewer are spinning, wake some, from first onwards.
 * Publish the work before this call. */
void yoke_idle_recruit(yoke_worker *first, int64_t wanted);

bool yoke_idle_has_sleepers(const yoke_idle *idle);

/* Tell spinning workers that a loop has opened. */
void yoke_idle_announce_loop(yoke_idle *idle);

/* Wake the caller if it sleeps and its goal is reached. Call it after finishing a node. */
void yoke_idle_check_goal(yoke_runtime *runtime);

#endif

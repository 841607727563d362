/* Parallel loops. A worker opens a loop in a slot of its own, where idle workers find it. */
#ifndef YOKE_RUNTIME_LOOP_H
#define YOKE_RUNTIME_LOOP_H

#include "runtime/failure.h"
#include "runtime/spin.h"

/* Loops that are nested deeper than this on one worker run on that worker alone. */
#define YOKE_LOOP_DEPTH 8

/* Pieces that have not been taken. */
typedef struct {
    YOKE_OWN_LINE _Atomic uint64_t next;
    uint64_t end;
} yoke_share;

/* What a worker needs to run a piece. */
typedef struct {
    const char *name;
    yoke_loop_function body;
    void *argument;
    int64_t count;
    int64_t grain;
    yoke_failure *failure;
} yoke_loop_job;

typedef struct {
    YOKE_OWN_LINE atomic_uint state; /* flags, and the number of guests */
    int share_count;
    yoke_share *shares;
    yoke_loop_job job;
    yoke_share only_share; /* for a nested loop */
} yoke_loop;

/* A loop that may have pieces left, or NULL. */
yoke_loop *yoke_loop_find(const yoke_worker *worker);

/* Run pieces of another worker's loop until none is left. False if no loop was open. */
bool yoke_loop_join(yoke_worker *worker);

#endif

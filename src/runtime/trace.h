/* A record of every task and piece of a loop, written as Chrome trace JSON. */
#ifndef YOKE_RUNTIME_TRACE_H
#define YOKE_RUNTIME_TRACE_H

#include <sys/types.h>

#include "base/clock.h"
#include "runtime/graph.h"

/* Events beyond these are counted but not kept. */
#define YOKE_TRACE_BLOCKS 16384
#define YOKE_TRACE_BLOCK_EVENTS 256

/* A worker's events. */
typedef struct {
    struct yoke_trace_block *first;
    struct yoke_trace_block *last;
    int64_t seen; /* including those that were not kept */
} yoke_trace_lane;

typedef struct {
    char *path;                      /* NULL if there is no trace */
    struct yoke_trace_block *blocks; /* reserved at once; pages are touched as lanes take them */
    atomic_int blocks_taken;
    int64_t origin_ns;
    int64_t seen_when_written; /* -1 before the first write */
    pid_t process;
} yoke_trace;

/* Start recording for path, after checking that it can be written. */
yoke_status yoke_trace_create(yoke_runtime *runtime, const char *path);

/* The time to pass to one of the next two, or 0 if there is no trace. */
static inline int64_t yoke_trace_begin(const yoke_trace *trace) {
    return trace->path ? yoke_clock_ns() : 0;
}

void yoke_trace_task(yoke_worker *worker, const yoke_node *node, int64_t start_ns);
void yoke_trace_piece(yoke_worker *worker, const char *name, int64_t begin, int64_t end,
                      int64_t start_ns);

/* Write the trace if it has changed since it was last written, and free it. */
void yoke_trace_finish(yoke_runtime *runtime);

#endif

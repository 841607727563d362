/* How a failure's message gets from the worker that met it to the thread that waits. */
#ifndef YOKE_RUNTIME_FAILURE_H
#define YOKE_RUNTIME_FAILURE_H

#include "base/context.h"

/* A worker's last yoke_task_fail(). */
typedef struct {
    unsigned serial; /* counts the calls */
    yoke_status status;
    char message[YOKE_MESSAGE_SIZE];
} yoke_note;

/* The first failure among some tasks or pieces. Read the message only when all have ended. */
typedef struct {
    _Atomic yoke_status status;
    char message[YOKE_MESSAGE_SIZE];
} yoke_failure;

static inline bool yoke_failure_happened(const yoke_failure *failure) {
    return atomic_load_explicit(&failure->status, memory_order_relaxed) != YOKE_OK;
}

/* Does nothing if there is a failure already. */
void yoke_failure_record(yoke_failure *failure, yoke_status status, const char *message);

/* Record that the kind ("task" or "loop") of work called name returned status on worker.
 * serial is that of the worker's note before the work began. */
void yoke_failure_record_return(yoke_failure *failure, yoke_worker *worker, unsigned serial,
                                yoke_status status, const char *kind, const char *name);

#endif

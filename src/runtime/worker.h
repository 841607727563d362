/* What a worker does: run ready tasks, else join a loop, else wait. */
#ifndef YOKE_RUNTIME_WORKER_H
#define YOKE_RUNTIME_WORKER_H

#include "runtime/graph.h"

/* Work until the pool stops. For every worker but the caller. */
void yoke_worker_serve(yoke_worker *worker);

/* Make the caller work until at most that many nodes are pending. */
void yoke_worker_help(yoke_runtime *runtime, uint64_t most_pending);

#endif

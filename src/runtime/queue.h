/* Ready tasks. Each worker has a queue, and takes the best task at the head of any of them. */
#ifndef YOKE_RUNTIME_QUEUE_H
#define YOKE_RUNTIME_QUEUE_H

#include "runtime/graph.h"

typedef struct {
    YOKE_OWN_LINE atomic_bool lock;
    atomic_int length;
    yoke_node *first; /* a list of the tasks that arrived in order, as most do */
    yoke_node *last;
    yoke_node *heap; /* the others */
} yoke_queue;

/* Queue a task that worker made ready: with that worker, unless it belongs in another place. */
void yoke_queue_push(yoke_worker *worker, yoke_node *node);

/* Queue a task that was ready when submitted. The workers get these in turn. */
void yoke_queue_deal(yoke_runtime *runtime, yoke_node *node);

/* The task to run next, or NULL. offer, if not NULL, is a ready task in no queue: it is either
 * returned or queued. A task that belongs in another place is taken only if anywhere is set. */
yoke_node *yoke_queue_take(yoke_worker *worker, yoke_node *offer, bool anywhere);

/* Whether yoke_queue_take() is likely to find a task. */
bool yoke_queue_has_work(const yoke_worker *worker, bool anywhere);

/* About how many tasks are queued. It is not 0 if one was there throughout the call. */
int yoke_queue_count(const yoke_runtime *runtime);

#endif

/* Tasks and parallel loops.
 *
 * A task names the ranges of arrays that it reads, writes or reduces into. Tasks run in any order
 * that gives the result of running them one by one as they were submitted. */
#ifndef YOKE_TASK_H
#define YOKE_TASK_H

#include <yoke/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The thread on which a task or a piece of a loop is running. */
typedef struct yoke_worker yoke_worker;

/* Memory of the caller's whose use by tasks the runtime tracks. */
typedef struct yoke_array yoke_array;

typedef struct {
    void (*clear)(void *elements, int64_t count); /* fill with the identity */
    void (*combine)(void *into, const void *from, int64_t count);
} yoke_reduction;

/* Track count elements at data, which is borrowed until yoke_array_destroy(). data may be NULL
 * when the array serves only to order tasks. reduction may be NULL unless tasks use YOKE_REDUCE. */
YOKE_API yoke_status yoke_array_create(yoke_context *context, void *data, int64_t count,
                                       size_t element_size, const yoke_reduction *reduction,
                                       yoke_array **out);

/* Wait for submitted tasks and stop tracking, before the context is destroyed. Accepts NULL. */
YOKE_API void yoke_array_destroy(yoke_array *array);

typedef enum {
    YOKE_READ = 1,
    YOKE_WRITE = 2,
    YOKE_READ_WRITE = 3,
    /* The task gets a private, cleared copy. Copies are combined in submission order. */
    YOKE_REDUCE = 4,
} yoke_access_mode;

/* Elements begin to end - 1 of an array. */
typedef struct {
    yoke_array *array;
    yoke_access_mode mode;
    int64_t begin;
    int64_t end;
} yoke_access;

/* data[i] points at the first element of the task's i-th access. */
typedef yoke_status (*yoke_task_function)(yoke_worker *worker, void *const *data,
                                          const void *argument);

typedef struct {
    const char *name; /* for traces and errors; borrowed until the context is destroyed */
    yoke_task_function run;
    const void *argument;
    size_t argument_size; /* this many bytes are copied; with 0 the pointer is passed as it is */
    const yoke_access *accesses;
    int access_count;
    int priority; /* among ready tasks, higher runs first */
    int place;    /* 0: anywhere; p + 1: preferably on a worker of place p */
} yoke_task;

/* Queue a task. Call it from the context's thread, not from a task. When many tasks are pending
 * it runs some before it returns. A failure here also fails the next yoke_task_wait(). */
YOKE_API yoke_status yoke_task_submit(yoke_context *context, const yoke_task *task);

/* Help to run the submitted tasks until all have ended. Once a task fails, those that have not
 * started are dropped; its status and message are returned here, and the context is usable again.
 */
YOKE_API yoke_status yoke_task_wait(yoke_context *context);

/* Record why a task failed. Returns status, for the task to return in turn. */
YOKE_API yoke_status yoke_task_fail(yoke_worker *worker, yoke_status status, const char *format,
                                    ...) YOKE_PRINTF(3, 4);

typedef yoke_status (*yoke_loop_function)(yoke_worker *worker, int64_t begin, int64_t end,
                                          void *argument);

/* Call body on each of [0, grain), [grain, 2 grain), ... up to count, and return when all have
 * ended. With grain 0 the runtime chooses it.
 *
 * worker is the one passed to the running task or loop body, or yoke_context_worker() outside
 * them. It runs pieces of this loop, and nothing else, until the loop ends; idle workers join in.
 * The first failure stops the loop and is returned. name is borrowed as a task's is. */
YOKE_API yoke_status yoke_parallel_for(yoke_worker *worker, const char *name, int64_t count,
                                       int64_t grain, yoke_loop_function body, void *argument);

/* The worker that stands for the thread using the context. Its index is 0. */
YOKE_API yoke_worker *yoke_context_worker(yoke_context *context);

/* From 0 to yoke_context_threads() - 1, for indexing per-thread storage. */
YOKE_API int yoke_worker_index(const yoke_worker *worker);

/* How many places, that is memory nodes, have workers. Starts the workers. At least 1. */
YOKE_API int yoke_context_places(yoke_context *context);

#ifdef __cplusplus
}
#endif
#endif

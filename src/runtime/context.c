/* A context that runs every task and loop on the caller's thread, in order. */
#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/numbers.h"

#define MOST_ACCESSES 64

struct yoke_worker {
    yoke_context *context;
};

struct yoke_runtime {
    yoke_worker worker;
    yoke_status failure;
};

struct yoke_array {
    char *data;
    size_t element_size;
};

static yoke_status top_level_loop(yoke_context *context, const char *name, int64_t count,
                                  int64_t grain, yoke_loop_function body, void *argument) {
    return yoke_parallel_for(yoke_context_worker(context), name, count, grain, body, argument);
}

yoke_status yoke_context_create(const yoke_context_options *options, yoke_context **out) {
    yoke_context_options given = options ? *options : (yoke_context_options){0};
    yoke_context *context = *out = calloc(1, sizeof *context);
    if (!context)
        return YOKE_ERR_MEMORY;
    context->runtime = calloc(1, sizeof *context->runtime);
    if (!context->runtime)
        return yoke_fail(context, YOKE_ERR_MEMORY, "not enough memory for a context");
    context->runtime->worker.context = context;
    context->threads = given.threads > 0 ? given.threads : 1;
    context->parallel_for = top_level_loop;
    context->progress = given.progress;
    context->warning = given.warning;
    context->user = given.user;
    return yoke_cpu_select(context);
}

void yoke_context_destroy(yoke_context *context) {
    if (!context)
        return;
    yoke_context_release(context);
    free(context->runtime);
    free(context);
}

yoke_status yoke_context_start(yoke_context *context) {
    (void)context;
    return YOKE_OK;
}

yoke_status yoke_context_write_trace(yoke_context *context) {
    (void)context;
    return YOKE_OK;
}

yoke_status yoke_array_create(yoke_context *context, void *data, int64_t count, size_t element_size,
                              const yoke_reduction *reduction, yoke_array **out) {
    (void)count;
    (void)reduction;
    *out = malloc(sizeof **out);
    if (!*out)
        return yoke_fail(context, YOKE_ERR_MEMORY, "not enough memory for an array");
    **out = (yoke_array){data, element_size};
    return YOKE_OK;
}

void yoke_array_destroy(yoke_array *array) {
    free(array);
}

yoke_status yoke_task_submit(yoke_context *context, const yoke_task *task) {
    struct yoke_runtime *runtime = context->runtime;
    if (task->access_count > MOST_ACCESSES)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "a task has too many accesses");
    void *data[MOST_ACCESSES];
    for (int i = 0; i < task->access_count; i++) {
        const yoke_array *array = task->accesses[i].array;
        size_t offset = (size_t)task->accesses[i].begin * array->element_size;
        data[i] = array->data ? array->data + offset : NULL;
    }
    if (runtime->failure == YOKE_OK)
        runtime->failure = yoke_check_cancelled(context);
    if (runtime->failure == YOKE_OK)
        runtime->failure = task->run(&runtime->worker, data, task->argument);
    return YOKE_OK;
}

yoke_status yoke_task_wait(yoke_context *context) {
    yoke_status status = context->runtime->failure;
    context->runtime->failure = YOKE_OK;
    return status;
}

yoke_status yoke_task_fail(yoke_worker *worker, yoke_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(worker->context->error, YOKE_MESSAGE_SIZE, format, values);
    va_end(values);
    return status;
}

yoke_status yoke_parallel_for(yoke_worker *worker, const char *name, int64_t count, int64_t grain,
                              yoke_loop_function body, void *argument) {
    (void)name;
    if (grain == 0)
        grain = count;
    for (int64_t begin = 0; begin < count; begin += grain) {
        YOKE_TRY(yoke_check_cancelled(worker->context));
        YOKE_TRY(body(worker, begin, yoke_min(begin + grain, count), argument));
    }
    return YOKE_OK;
}

yoke_worker *yoke_context_worker(yoke_context *context) {
    return &context->runtime->worker;
}

int yoke_worker_index(const yoke_worker *worker) {
    (void)worker;
    return 0;
}

int yoke_context_places(yoke_context *context) {
    (void)context;
    return 1;
}

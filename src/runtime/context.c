/* Making and destroying a context. Making one starts no thread and loads nothing. */
#include "base/context.h"

#include <stdlib.h>
#include <string.h>

#include "base/cpu.h"
#include "base/numbers.h"
#include "base/variable.h"
#include "device/device.h"
#include "device/simulated/simulation.h"
#include "runtime/cores.h"
#include "runtime/runtime.h"
#include "runtime/solo.h"
#include "runtime/task.h"

#define MOST_THREADS 4096

static yoke_status choose_threads(yoke_context *context, int asked) {
    if (asked < 0 || asked > MOST_THREADS)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the number of threads is %d; use 1 to %d, or 0 for the default", asked,
                         MOST_THREADS);
    const char *text = asked == 0 ? yoke_setting(context, "YOKE_THREADS") : NULL;
    long threads = asked;
    if (text) {
        char *end = NULL;
        threads = strtol(text, &end, 10);
        if (*end || threads < 0 || threads > MOST_THREADS)
            return yoke_fail(context, YOKE_ERR_ARGUMENT,
                             "YOKE_THREADS is '%s'; use 1 to %d, or 0 for the default", text,
                             MOST_THREADS);
    }
    context->threads = (int)(threads ? threads : yoke_min(yoke_default_threads(), MOST_THREADS));
    return YOKE_OK;
}

static yoke_status choose_policy(yoke_context *context, const char *asked) {
    bool given = asked && *asked;
    const char *name = given ? asked : yoke_setting(context, "YOKE_POLICY");
    context->runtime->dispatch.policy = yoke_policy_find(name, context->reproducible);
    if (context->runtime->dispatch.policy)
        return YOKE_OK;
    return yoke_fail(context, YOKE_ERR_ARGUMENT,
                     "%sthere is no policy '%.200s'; use model, stealing or fixed",
                     given ? "" : "YOKE_POLICY: ", name);
}

/* The runtime and its arrays are one block, each part on cache lines of its own. */
static yoke_status create_runtime(yoke_context *context) {
    size_t threads = (size_t)context->threads;
    size_t heads_bytes =
        (size_t)yoke_round_up(context->threads * (int64_t)sizeof(uint64_t), YOKE_CACHE_LINE);
    size_t bytes = sizeof(yoke_runtime) + threads * (sizeof(yoke_worker) + sizeof(yoke_share)) +
                   heads_bytes + (threads + 1) * sizeof(int);
    void *block = NULL;
    YOKE_TRY(yoke_allocate_zeroed(context, (double)bytes, "the workers", &block));
    yoke_runtime *runtime = context->runtime = block;
    runtime->context = context;
    runtime->threads = context->threads;
    runtime->origin_ns = yoke_clock_ns();
    runtime->workers = (yoke_worker *)(runtime + 1);
    runtime->shares = (yoke_share *)(runtime->workers + threads);
    runtime->queue_heads = (_Atomic uint64_t *)(runtime->shares + threads);
    runtime->placement.place_starts = (int *)((char *)runtime->queue_heads + heads_bytes);
    runtime->placement.place_starts[1] = runtime->threads;
    runtime->placement.places = 1;
    for (int index = 0; index < runtime->threads; index++) {
        runtime->workers[index].runtime = runtime;
        runtime->workers[index].index = index;
    }
    return YOKE_OK;
}

static yoke_status top_level_loop(yoke_context *context, const char *name, int64_t count,
                                  int64_t grain, yoke_loop_function body, void *argument) {
    return yoke_parallel_for(yoke_context_worker(context), name, count, grain, body, argument);
}

static yoke_context *allocate_context(void) {
    yoke_context *context = calloc(1, sizeof *context);
    if (context) {
        context->parallel_for = top_level_loop;
        context->release_device_memory = yoke_dispatch_release_memory;
    }
    return context;
}

yoke_context *yoke_solo_create(const yoke_context *parent) {
    yoke_context *context = allocate_context();
    if (!context)
        return NULL;
    context->threads = 1;
    context->cpu_features = parent->cpu_features;
    context->ignores_environment = true;
    if (yoke_devices_create(context, &(yoke_context_options){.devices = "cpu"}) != YOKE_OK ||
        create_runtime(context) != YOKE_OK) {
        yoke_context_destroy(context);
        return NULL;
    }
    context->runtime->dispatch.policy = parent->runtime->dispatch.policy;
    return context;
}

yoke_status yoke_context_create(const yoke_context_options *options, yoke_context **out) {
    yoke_context_options given = options ? *options : (yoke_context_options){0};
    yoke_context *context = *out = allocate_context();
    if (!context)
        return YOKE_ERR_MEMORY;
    context->progress = given.progress;
    context->warning = given.warning;
    context->user = given.user;
    context->reproducible = given.reproducible;
    context->ignores_environment = given.ignore_environment;
    YOKE_TRY(yoke_cpu_select(context));
    YOKE_TRY(choose_threads(context, given.threads));
    YOKE_TRY(yoke_devices_create(context, &given));
    YOKE_TRY(create_runtime(context));
    YOKE_TRY(choose_policy(context, given.policy));
    const char *trace_path =
        given.trace_path ? given.trace_path : yoke_setting(context, "YOKE_TRACE");
    return trace_path ? yoke_trace_create(context->runtime, trace_path) : YOKE_OK;
}

yoke_status yoke_context_start(yoke_context *context) {
    YOKE_TRY(yoke_pool_require_caller(context->runtime, "yoke_context_start"));
    return yoke_pool_prepare(context->runtime);
}

double yoke_context_seconds(yoke_context *context) {
    if (!context->simulation)
        return yoke_seconds_since(context->runtime->origin_ns);
    return (double)(yoke_simulation_now_ns(context->simulation) - YOKE_SIMULATION_START_NS) * 1e-9;
}

void yoke_context_destroy(yoke_context *context) {
    if (!context)
        return;
    yoke_runtime *runtime = context->runtime;
    if (runtime && yoke_tasks_drain(runtime, "yoke_context_destroy") != YOKE_OK) {
        yoke_tasks_fail_as_noted(runtime);
        return;
    }
    if (runtime) {
        yoke_dispatch_destroy(runtime);
        yoke_trace_finish(runtime);
    }
    yoke_context_release(context);
    if (runtime) {
        yoke_pool_stop(runtime);
        yoke_placement_destroy(&runtime->placement);
        yoke_graph_destroy(&runtime->graph);
        yoke_free(runtime);
    }
    yoke_devices_destroy(context);
    free(context);
}

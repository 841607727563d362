/* The library is linked so that it is never unloaded. So its workers, and the functions that it
 * leaves to run when a thread or the process ends, outlive any dlclose(). */
#include "contexts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Within both limits a solve would not use the workers. */
#define LARGEST_SMALL_ORDER 128
#define MOST_SMALL_OPERATIONS (1 << 20)

/* From about this many entries for each worker, solves in turn are as fast as side by side. */
#define ENTRIES_FOR_A_WORKER 250000

static struct {
    pthread_once_t once;
    pthread_key_t own_context;
    bool has_key;
    bool traced;
    bool forked;
    int threads;
    atomic_bool takes_every_call; /* for the trace's sake, or that of devices that were named */
    atomic_int running;           /* calls that are not small */
    pthread_mutex_t lock;
    yoke_context *context; /* under the lock */
} shared = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static const char *setting(const char *name) {
    const char *value = secure_getenv(name);
    return value ? value : "";
}

static void warn(void *user, const char *message) {
    (void)user;
    fprintf(stderr, "yoke: %s\n", message);
}

static void tell_of_failure(const yoke_context *context) {
    fprintf(stderr, "yoke: %s; going on without it\n", yoke_context_error(context));
}

/* NULL on failure. */
static yoke_context *try_context(yoke_context_options options, bool tell) {
    yoke_context *context = NULL;
    if (yoke_context_create(&options, &context) == YOKE_OK)
        return context;
    if (context && tell)
        tell_of_failure(context);
    yoke_context_destroy(context);
    return NULL;
}

/* As many of the user's settings as work. Only one context may write the trace. */
static yoke_context *cpu_context(int threads, bool may_trace) {
    yoke_context_options options = {.threads = threads, .devices = "cpu"};
    options.warning = may_trace ? warn : NULL;
    yoke_context *context = may_trace || !shared.traced ? try_context(options, false) : NULL;
    options.ignore_environment = true;
    context = context ? context : try_context(options, false);
    options.threads = 0;
    return context || threads == 1 ? context : try_context(options, false);
}

static void destroy_own(void *context) {
    yoke_context_destroy(context);
}

static yoke_context *own_context(void) {
    if (!shared.has_key)
        return NULL;
    yoke_context *context = pthread_getspecific(shared.own_context);
    if (context)
        return context;
    context = cpu_context(1, false);
    if (pthread_setspecific(shared.own_context, context) == 0)
        return context;
    yoke_context_destroy(context);
    return NULL;
}

/* A context that another thread was using is in no known state, so the child leaves it be. */
static void after_fork_in_child(void) {
    if (pthread_mutex_trylock(&shared.lock) == 0) {
        pthread_mutex_unlock(&shared.lock);
    } else {
        shared.context = NULL;
        shared.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    }
    shared.forked = true;
    atomic_store(&shared.running, 0);
}

static void start(void) {
    const char *devices = setting("YOKE_DEVICES");
    const bool named = *devices && strcmp(devices, "auto") != 0 && strcmp(devices, "cpu") != 0;
    shared.has_key = pthread_key_create(&shared.own_context, destroy_own) == 0;
    shared.traced = *setting("YOKE_TRACE");
    pthread_atfork(NULL, NULL, after_fork_in_child);
    yoke_context *context = try_context((yoke_context_options){.warning = warn}, true);
    atomic_store(&shared.takes_every_call, shared.traced || (named && context));
    if (!context)
        context = cpu_context((int)strtol(setting("YOKE_THREADS"), NULL, 10), true);
    shared.threads = context ? yoke_context_threads(context) : 1;
    pthread_mutex_lock(&shared.lock);
    shared.context = context;
    pthread_mutex_unlock(&shared.lock);
}

/* Drivers may have been shut down by now, so the context is not destroyed. */
__attribute__((destructor)) static void write_trace(void) {
    if (pthread_mutex_trylock(&shared.lock) != 0)
        return;
    if (shared.context && !shared.forked && yoke_context_write_trace(shared.context) != YOKE_OK)
        warn(NULL, yoke_context_error(shared.context));
    pthread_mutex_unlock(&shared.lock);
}

/* Alone, a call takes the workers. Among others it waits for them only if it can keep them busy. */
static bool lock_for(lapack_lease *lease, int64_t n, int64_t right_hand_sides) {
    if (atomic_load(&shared.takes_every_call) || !shared.has_key)
        return pthread_mutex_lock(&shared.lock) == 0;
    if (n <= LARGEST_SMALL_ORDER && right_hand_sides < MOST_SMALL_OPERATIONS / (n * n))
        return false;
    lease->counted = true;
    if (atomic_fetch_add(&shared.running, 1) == 0 && pthread_mutex_trylock(&shared.lock) == 0)
        return true;
    const bool fills_workers =
        (double)n * (double)n >= (double)ENTRIES_FOR_A_WORKER * shared.threads;
    return shared.threads > 1 && fills_workers && pthread_mutex_lock(&shared.lock) == 0;
}

lapack_lease lapack_lease_take(int64_t n, int64_t right_hand_sides) {
    pthread_once(&shared.once, start);
    lapack_lease lease = {0};
    lease.shared = lock_for(&lease, n, right_hand_sides);
    if (lease.shared && !shared.context)
        shared.context = cpu_context(shared.threads, !shared.forked);
    lease.context = lease.shared ? shared.context : own_context();
    lease.traced = lease.shared && shared.traced;
    return lease;
}

void lapack_lease_return(lapack_lease lease) {
    if (lease.shared)
        pthread_mutex_unlock(&shared.lock);
    if (lease.counted)
        atomic_fetch_sub(&shared.running, 1);
}

bool lapack_lease_simplify(lapack_lease *lease, yoke_status failure) {
    if (!lease->shared)
        return false;
    if (failure == YOKE_ERR_DEVICE) {
        tell_of_failure(shared.context);
        yoke_context_destroy(shared.context);
        lease->context = shared.context = cpu_context(shared.threads, !shared.forked);
        atomic_store(&shared.takes_every_call, shared.traced);
    } else {
        pthread_mutex_unlock(&shared.lock);
        *lease = (lapack_lease){.context = own_context(), .counted = lease->counted};
    }
    return true;
}

/* The owner of a loop takes pieces as its guests do, closes the loop when none is left, and waits
 * for the guests to leave. Without guests it touches no cache line that another thread writes.
 *
 * A top-level loop is cut into one contiguous share for each worker, who starts there and then
 * helps the others. So repeated loops find their data in the same cache and memory node. */
#include "runtime/loop.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "runtime/runtime.h"

enum {
    GUESTS = (1 << 28) - 1,
    IN_USE = 1 << 28, /* so the owner's next slot may be too */
    OPEN = 1 << 29,
    OWNER_ASLEEP = 1 << 30,
};

/* With the default grain, enough to even out the workers' speeds. */
#define PIECES_FOR_A_THREAD 8

static uint64_t count_pieces(const yoke_loop_job *job) {
    return (uint64_t)(job->count - 1) / (uint64_t)job->grain + 1;
}

/* False if the loop is to stop. */
static bool run_piece(yoke_worker *worker, const yoke_loop_job *job, uint64_t piece) {
    yoke_runtime *runtime = worker->runtime;
    if (yoke_runtime_cancelled(runtime))
        yoke_failure_record(job->failure, YOKE_ERR_CANCELLED, "cancelled");
    if (yoke_failure_happened(job->failure))
        return false;
    int64_t begin = (int64_t)piece * job->grain;
    int64_t end = begin + yoke_min(job->grain, job->count - begin);
    unsigned serial = worker->note.serial;
    int64_t start_ns = yoke_trace_begin(&runtime->trace);
    worker->depth++;
    yoke_status status = job->body(worker, begin, end, job->argument);
    if (status != YOKE_OK)
        yoke_failure_record_return(job->failure, worker, serial, status, "loop", job->name);
    worker->depth--;
    if (start_ns)
        yoke_trace_piece(worker, job->name, begin, end, start_ns);
    return status == YOKE_OK;
}

static bool take_piece(yoke_share *share, uint64_t *piece) {
    if (atomic_load_explicit(&share->next, memory_order_relaxed) >= share->end)
        return false;
    *piece = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
    return *piece < share->end;
}

static void run_pieces(yoke_worker *worker, const yoke_loop *loop) {
    /* A copy, because guests write to the slot's cache line as they come and go. */
    yoke_loop_job job = loop->job;
    yoke_share *shares = loop->shares;
    int share_count = loop->share_count;
    int share = worker->index * share_count / worker->runtime->threads;
    for (int visited = 0; visited < share_count; visited++) {
        for (uint64_t piece = 0; take_piece(&shares[share], &piece);)
            if (!run_piece(worker, &job, piece))
                return;
        share = share + 1 == share_count ? 0 : share + 1;
    }
}

/* Wake workers for the pieces that the owner and the guests cannot start at once. */
static void recruit(yoke_worker *worker, const yoke_loop *loop, unsigned guests) {
    if (yoke_idle_has_sleepers(&worker->runtime->idle))
        yoke_idle_recruit(worker, (int64_t)count_pieces(&loop->job) - 1 - guests);
}

yoke_loop *yoke_loop_find(const yoke_worker *worker) {
    const yoke_runtime *runtime = worker->runtime;
    /* Start from the caller, whose loops are the commonest, and then from this worker's place. */
    for (int step = 0; step < runtime->threads; step++) {
        int index = step == 0 ? 0 : (worker->index + step - 1) % (runtime->threads - 1) + 1;
        yoke_loop *loops = runtime->workers[index].loops;
        for (yoke_loop *loop = loops; loop < loops + YOKE_LOOP_DEPTH; loop++) {
            unsigned state = atomic_load(&loop->state);
            if (state & OPEN)
                return loop;
            if (!(state & IN_USE))
                break;
        }
    }
    return NULL;
}

bool yoke_loop_join(yoke_worker *worker) {
    yoke_loop *loop = yoke_loop_find(worker);
    if (!loop)
        return false;
    unsigned state = atomic_fetch_add(&loop->state, 1);
    if (state & OPEN) {
        recruit(worker, loop, (state & GUESTS) + 1);
        run_pieces(worker, loop);
        atomic_fetch_and(&loop->state, ~(unsigned)OPEN);
    }
    state = atomic_fetch_sub(&loop->state, 1);
    if ((state & OWNER_ASLEEP) && (state & GUESTS) == 1)
        yoke_futex_wake(&loop->state);
    return true;
}

static void divide(yoke_worker *worker, yoke_loop *loop, uint64_t pieces) {
    yoke_runtime *runtime = worker->runtime;
    bool outermost = worker->index == 0 && worker->loop_depth == 0 && !worker->in_task;
    loop->shares = outermost ? runtime->shares : &loop->only_share;
    loop->share_count = outermost ? (int)yoke_min((int64_t)pieces, runtime->threads) : 1;
    uint64_t size = pieces / (uint64_t)loop->share_count;
    uint64_t longer = pieces % (uint64_t)loop->share_count;
    uint64_t end = 0;
    for (int share = 0; share < loop->share_count; share++) {
        atomic_store_explicit(&loop->shares[share].next, end, memory_order_relaxed);
        end += size + ((uint64_t)share < longer);
        loop->shares[share].end = end;
    }
}

static void close_and_wait(const yoke_runtime *runtime, yoke_loop *loop) {
    unsigned state = IN_USE | OPEN;
    if (atomic_compare_exchange_strong(&loop->state, &state, 0))
        return;
    if (state & OPEN)
        atomic_fetch_and(&loop->state, ~(unsigned)OPEN);
    yoke_spin spin = {.crowded = runtime->placement.crowded};
    while ((atomic_load(&loop->state) & GUESTS) && yoke_spin_again(&spin))
        continue;
    while (atomic_load(&loop->state) & GUESTS) {
        state = atomic_fetch_or(&loop->state, OWNER_ASLEEP) | OWNER_ASLEEP;
        if (state & GUESTS)
            yoke_futex_wait(&loop->state, state);
    }
    /* A guest who came too late may be counted for a moment longer. */
    atomic_fetch_and(&loop->state, GUESTS);
}

static void run_shared(yoke_worker *worker, const yoke_loop_job *job, uint64_t pieces) {
    yoke_loop *loop = &worker->loops[worker->loop_depth];
    loop->job = *job;
    divide(worker, loop, pieces);
    worker->loop_depth++;
    atomic_fetch_or(&loop->state, IN_USE | OPEN);
    yoke_idle_announce_loop(&worker->runtime->idle);
    recruit(worker, loop, 0);
    run_pieces(worker, loop);
    close_and_wait(worker->runtime, loop);
    worker->loop_depth--;
}

static yoke_status run_job(yoke_worker *worker, const yoke_loop_job *job) {
    uint64_t pieces = job->count <= job->grain ? 1 : count_pieces(job);
    if (pieces > 1 && worker->runtime->threads > 1 && worker->loop_depth < YOKE_LOOP_DEPTH) {
        if (worker->index == 0)
            YOKE_TRY(yoke_pool_prepare(worker->runtime));
        run_shared(worker, job, pieces);
    } else {
        for (uint64_t piece = 0; piece < pieces && run_piece(worker, job, piece);)
            piece++;
    }
    yoke_status status = atomic_load_explicit(&job->failure->status, memory_order_relaxed);
    return status == YOKE_OK ? status : yoke_task_fail(worker, status, "%s", job->failure->message);
}

yoke_status yoke_parallel_for(yoke_worker *worker, const char *name, int64_t count, int64_t grain,
                              yoke_loop_function body, void *argument) {
    yoke_runtime *runtime = worker->runtime;
    /* A task that passed the context's worker must not use another thread's slots. */
    if (worker->index == 0)
        worker = yoke_pool_current_worker(runtime);
    name = name ? name : "loop";
    if (!body)
        return yoke_task_fail(worker, YOKE_ERR_ARGUMENT, "loop '%s' has no body", name);
    if (count < 0 || grain < 0)
        return yoke_task_fail(worker, YOKE_ERR_ARGUMENT,
                              "loop '%s' has count %" PRId64 " and grain %" PRId64
                              "; neither may be negative",
                              name, count, grain);
    if (yoke_runtime_cancelled(runtime))
        return yoke_task_fail(worker, YOKE_ERR_CANCELLED, "cancelled");
    if (count == 0)
        return YOKE_OK;
    if (grain == 0)
        grain = (count - 1) / (runtime->threads * PIECES_FOR_A_THREAD) + 1;
    yoke_failure failure;
    atomic_init(&failure.status, YOKE_OK);
    return run_job(worker, &(yoke_loop_job){name, body, argument, count, grain, &failure});
}

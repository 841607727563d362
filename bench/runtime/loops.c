/* The cost of a parallel loop that does next to nothing, and of making a context. */
#include <stdatomic.h>
#include <time.h>

#include <yoke/task.h>

#include "harness.h"

enum { LOOPS = 1000 };

typedef struct {
    yoke_context *context;
    int threads;
    atomic_int arrivals;
    atomic_int busy;
    atomic_bool released;
} loop_bench;

static yoke_status do_nothing(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    (void)begin;
    (void)end;
    (void)argument;
    return YOKE_OK;
}

/* Pieces wait for each other, so the time includes that of every worker's joining and leaving. */
static yoke_status meet(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    (void)begin;
    (void)end;
    loop_bench *bench = argument;
    int all = (atomic_fetch_add(&bench->arrivals, 1) / bench->threads + 1) * bench->threads;
    while (atomic_load(&bench->arrivals) < all)
        continue;
    return YOKE_OK;
}

static void repeat_loop(loop_bench *bench, int pieces, yoke_loop_function body) {
    yoke_worker *worker = yoke_context_worker(bench->context);
    bench->arrivals = 0;
    for (int loop = 0; loop < LOOPS; loop++)
        bench_require(bench->context, yoke_parallel_for(worker, "loop", pieces, 1, body, bench));
}

static void run_one_piece(void *argument) {
    repeat_loop(argument, 1, do_nothing);
}

static void run_four_pieces(void *argument) {
    repeat_loop(argument, 4, do_nothing);
}

static void run_meetings(void *argument) {
    repeat_loop(argument, ((loop_bench *)argument)->threads, meet);
}

#ifdef OPENMP_NAME
static void run_openmp_meetings(void *argument) {
    loop_bench *bench = argument;
    bench->arrivals = 0;
    for (int loop = 0; loop < LOOPS; loop++) {
#pragma omp parallel for num_threads(bench->threads) schedule(static)
        for (int piece = 0; piece < bench->threads; piece++)
            meet(NULL, piece, piece + 1, bench);
    }
}
#else
#define OPENMP_NAME "OpenMP"
#define run_openmp_meetings NULL
#endif

static yoke_status stay_busy(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    (void)data;
    loop_bench *bench = (loop_bench *)argument;
    bench->busy++;
    while (!bench->released)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return YOKE_OK;
}

static void run_contexts(void *argument) {
    (void)argument;
    for (int loop = 0; loop < LOOPS; loop++) {
        yoke_context *context = NULL;
        yoke_status status = yoke_context_create(NULL, &context);
        bench_require(context, status);
        yoke_context_destroy(context);
    }
}

static double nanoseconds_each(const bench_side *side) {
    return side->seconds * 1e9 / LOOPS;
}

static void time_alone(const char *name, void (*run)(void *argument), loop_bench *bench) {
    bench_side side = {"Yoke", run, .argument = bench};
    bench_measure(&side, 1, &(bench_options){.budget_seconds = 0.3});
    bench_print((bench_row){name, "-", nanoseconds_each(&side), .unit = "ns"});
}

static void time_beside_busy_workers(loop_bench *bench) {
    for (int worker = 1; worker < bench->threads; worker++)
        yoke_task_submit(bench->context, &(yoke_task){.run = stay_busy, .argument = bench});
    while (bench->busy < bench->threads - 1)
        continue;
    time_alone("loop of 4 pieces, no worker idle", run_four_pieces, bench);
    bench->released = true;
    bench_require(bench->context, yoke_task_wait(bench->context));
}

int main(void) {
    loop_bench bench = {0};
    yoke_status status = yoke_context_create(NULL, &bench.context);
    bench_require(bench.context, status);
    bench_require(bench.context, yoke_context_start(bench.context));
    bench.threads = yoke_context_threads(bench.context);
    time_alone("create and destroy a context", run_contexts, &bench);
    time_alone("loop of 1 piece", run_one_piece, &bench);
    time_beside_busy_workers(&bench);
    bench_side sides[] = {{"Yoke", run_meetings, .argument = &bench},
                          {OPENMP_NAME, run_openmp_meetings, .argument = &bench}};
    bench_measure(sides, 2, &(bench_options){.budget_seconds = 1});
    bench_print((bench_row){"loop that every worker joins", OPENMP_NAME,
                            nanoseconds_each(&sides[0]), nanoseconds_each(&sides[1]),
                            .unit = "ns"});
    yoke_context_destroy(bench.context);
    return 0;
}

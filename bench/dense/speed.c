/* Time a solve or an HPL run beside every peer routine that one of its targets names. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "sides.h"

/* Up to this order a peer may be faster on one thread, so it runs that way too. */
enum { SMALL_ORDER = 500, MOST_SIDES = 1 + 2 * PEER_COUNT * ROUTINE_COUNT };

/* Side 0 is Yoke. Each other side runs the peer solver with the same index. */
typedef struct {
    const settings *chosen;
    const bench_case *work;
    int64_t n;
    char name[96];
    size_t count;
    bench_side sides[MOST_SIDES];
    peer_solver solvers[MOST_SIDES];
} contest;

static bool applies(const target *goal, int64_t n) {
    return goal->least <= n && n <= goal->most;
}

static unsigned routines_needed(const settings *chosen, const bench_case *work, int64_t n) {
    unsigned routines = 0;
    for (const target *goal = work->targets; goal->routines && !chosen->no_peers; goal++)
        if (applies(goal, n))
            routines |= goal->routines;
    return routines;
}

static void add_peers(contest *match, const problem *system, routine called, int threads) {
    for (int peer = 0; peer < PEER_COUNT; peer++, match->count++) {
        peer_solver *solver = &match->solvers[match->count];
        *solver = (peer_solver){system, &match->chosen->peers[peer], called, .threads = threads};
        match->sides[match->count] = peer_side(solver);
    }
}

static void drop_wrong_peers(contest *match) {
    for (size_t index = 1; index < match->count; index++) {
        if (!match->solvers[index].wrong)
            continue;
        bench_side *side = &match->sides[index];
        fprintf(stderr, "%s: %s gave a wrong answer, so it is left out\n", match->name, side->name);
        side->run = NULL;
        side->seconds = NAN;
    }
}

static void measure(contest *match, bench_side yoke, const problem *system) {
    int64_t n = match->n;
    int threads = yoke_context_threads(match->chosen->context);
    unsigned routines = routines_needed(match->chosen, match->work, n);
    match->sides[match->count++] = yoke;
    for (unsigned called = 1; called <= routines; called *= 2) {
        if (routines & called)
            add_peers(match, system, called, threads);
        if (routines & called && threads > 1 && n <= SMALL_ORDER)
            add_peers(match, system, called, 1);
    }
    bench_options options = {.budget_seconds = 0.4 * (double)match->count,
                             .least_repeats = n < 3000 ? 13 : (n < 6000 ? 5 : 3),
                             .repeats = match->chosen->repeats};
    bench_measure(match->sides, match->count, &options);
    drop_wrong_peers(match);
}

/* The usual count for the job, whatever a side really does. */
static double operations(const contest *match, routine called, int64_t columns) {
    double n = (double)match->n;
    if (called == SGEMM)
        return 2 * pow(sgemm_order(match->n), 3);
    if (match->work->run == run_hpl)
        return 2 * n * n * n / 3 + 1.5 * n * n;
    const double factoring = (match->work->fill == fill_definite_kernel ? 1 : 2) * n * n * n / 3;
    return (match->work->field == YOKE_COMPLEX ? 4 : 1) * (factoring + 2 * n * n * (double)columns);
}

static double gflops(const contest *match, const bench_side *side, int64_t columns) {
    routine called = side == match->sides ? 0 : ((const peer_solver *)side->argument)->called;
    return operations(match, called, columns) / side->seconds * 1e-9;
}

static void print_row(const contest *match, const target *goal) {
    bench_side named[MOST_SIDES];
    size_t count = 0;
    for (size_t index = 1; index < match->count; index++)
        if (match->solvers[index].called & goal->routines)
            named[count++] = match->sides[index];
    const bench_side *peer = bench_fastest(named, count);
    if (goal->routines != SGEMM) {
        bench_print_times(match->name, match->sides, peer, goal->must, goal->aim);
        return;
    }
    bench_print((bench_row){match->name, peer->name, gflops(match, match->sides, 1),
                            gflops(match, peer, 1), "GFLOP/s", true, goal->must, goal->aim});
}

static void print_rows(const contest *match, int64_t columns) {
    if (match->chosen->no_peers) {
        bench_print_times(match->name, match->sides, &(bench_side){"none", .seconds = NAN}, 0, 0);
        return;
    }
    for (size_t index = 1; index < match->count; index++) {
        const bench_side *side = &match->sides[index];
        const peer_solver *solver = &match->solvers[index];
        if (side->run)
            fprintf(stderr, "    %-36s %7.1f GFLOP/s, %d iterations, error %.1e\n", side->name,
                    gflops(match, side, columns), solver->iterations, solver->error);
    }
    for (const target *goal = match->work->targets; goal->routines; goal++)
        if (applies(goal, match->n))
            print_row(match, goal);
}

void run_solve(const settings *chosen, const bench_case *work, int64_t n) {
    contest match = {chosen, work, .n = n};
    snprintf(match.name, sizeof match.name, "solve %s n=%" PRId64, work->name, n);
    problem system = problem_create(work, n, routines_needed(chosen, work, n));
    yoke_solver solver;
    measure(&match, yoke_side(&solver, chosen, &system), &system);
    const yoke_solve_report *report = &solver.report;
    fprintf(stderr, "%s: %.1f GFLOP/s, %s %s (%s), %d iterations, %d factorizations, error %.1e\n",
            match.name, gflops(&match, match.sides, system.b.columns),
            yoke_precision_name(report->precision), yoke_method_name(report->method),
            report->kernel, report->iterations, report->factorizations, solver.error);
    print_rows(&match, system.b.columns);
    problem_destroy(&system);
}

typedef struct {
    yoke_context *context;
    yoke_hpl_options options;
    yoke_hpl_result result;
} hpl_runner;

/* The run checks its own answer and factors, and fails unless both pass. */
static void run_hpl_once(void *argument) {
    hpl_runner *runner = argument;
    bench_require(runner->context,
                  yoke_hpl_run(runner->context, &runner->options, &runner->result));
}

static double hpl_seconds(void *argument) {
    return ((const hpl_runner *)argument)->result.seconds;
}

void run_hpl(const settings *chosen, const bench_case *work, int64_t n) {
    contest match = {chosen, work, .n = n};
    snprintf(match.name, sizeof match.name, "%s n=%" PRId64, work->name, n);
    unsigned routines = routines_needed(chosen, work, n);
    problem system = routines ? problem_create(work, n, routines) : (problem){0};
    yoke_precision precision = chosen->precision ? chosen->precision : work->precision;
    hpl_runner runner = {
        chosen->context,
        .options = {.n = n, .panel_width = chosen->panel_width, .precision = precision}};
    measure(&match,
            (bench_side){"Yoke", run_hpl_once, .own_seconds = hpl_seconds, .argument = &runner},
            &system);
    const yoke_hpl_result *result = &runner.result;
    if (!precision && !result->conforming)
        bench_fail("%s does not conform: %s", match.name, result->nonconformance);
    fprintf(stderr,
            "%s: %.1f GFLOP/s, %s (%s), NB %" PRId64
            ", %d iterations; %.3f s with %.3f in the LU, and %.3f untimed\n",
            match.name, gflops(&match, match.sides, 1), yoke_precision_name(result->precision),
            result->kernel, result->panel_width, result->iterations, result->seconds,
            result->factor_seconds, result->untimed_seconds);
    print_rows(&match, 1);
    problem_destroy(&system);
}

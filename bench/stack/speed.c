/* Stacks of uniform random systems, beside two ways to solve them with LAPACK:
 *
 * - A loop on one thread that copies each system and calls dgesv or zgesv, as NumPy does.
 * - MKL's batched routines on every thread. They overwrite their input, whose copy is not timed.
 *
 * MKL's compact routines do not pivot, so they do not solve these systems. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <yoke/stack.h>

#include "dense/peers.h"
#include "harness.h"
#include "matrices.h"

typedef struct {
    yoke_field field;
    int n, count;
    double must, aim; /* against the loop */
} stack_case;

static const stack_case cases[] = {
    {YOKE_REAL, 3, 100000, 3, 8},    {YOKE_REAL, 4, 100000, 3, 8},
    {YOKE_REAL, 8, 100000, 3, 8},    {YOKE_REAL, 16, 100000, 3, 8},
    {YOKE_REAL, 32, 100000, 3, 8},   {YOKE_REAL, 64, 4000, 0, 0},
    {YOKE_REAL, 128, 1000, 0, 0},    {YOKE_COMPLEX, 3, 100000, 3, 8},
    {YOKE_COMPLEX, 8, 100000, 3, 8}, {YOKE_COMPLEX, 32, 20000, 3, 8},
};

typedef struct {
    yoke_context *context;
    int n, count;
    yoke_stack a, b, x;
    yoke_stack copy; /* of a */
    int *pivots, *infos;
} problem;

typedef struct {
    problem *p;
    const peer_library *library;
    gesv_routine solve;
    void (*factor_all)(const int *m, const int *n, double *a, const int *lda, const int *a_stride,
                       int *pivots, const int *pivot_stride, const int *count, int *infos);
    void (*solve_all)(const char *transpose, const int *n, const int *nrhs, const double *a,
                      const int *lda, const int *a_stride, const int *pivots,
                      const int *pivot_stride, double *b, const int *ldb, const int *b_stride,
                      const int *count, int *infos);
    char name[64];
} contender;

static size_t bytes_of(yoke_stack stack, int count) {
    return (size_t)(count * stack.stride * yoke_parts(stack.first.field)) * sizeof(double);
}

static void run_yoke(void *argument) {
    const problem *p = ((contender *)argument)->p;
    yoke_stack_report report;
    bench_require(p->context,
                  yoke_solve_stack(p->context, p->count, p->a, p->b, p->x, NULL, &report));
}

static void prepare_loop(void *argument) {
    ((contender *)argument)->library->set_threads(1);
}

static void run_loop(void *argument) {
    const contender *side = argument;
    const problem *p = side->p;
    const int64_t column = (int64_t)p->n * yoke_parts(p->a.first.field);
    for (int k = 0; k < p->count; k++) {
        double *x = p->x.first.data + k * column;
        memcpy(p->copy.first.data, p->a.first.data + k * column * p->n, bytes_of(p->a, 1));
        memcpy(x, p->b.first.data + k * column, bytes_of(p->b, 1));
        side->solve(&p->n, &(int){1}, p->copy.first.data, &p->n, p->pivots, x, &p->n, p->infos);
    }
}

static void prepare_batch(void *argument) {
    const contender *side = argument;
    const problem *p = side->p;
    side->library->set_threads(yoke_context_threads(p->context));
    memcpy(p->copy.first.data, p->a.first.data, bytes_of(p->a, p->count));
    memcpy(p->x.first.data, p->b.first.data, bytes_of(p->b, p->count));
}

static void run_batch(void *argument) {
    const contender *side = argument;
    const problem *p = side->p;
    const int *n = &p->n;
    const int stride = p->n * p->n;
    double *a = p->copy.first.data;
    side->factor_all(n, n, a, n, &stride, p->pivots, n, &p->count, p->infos);
    side->solve_all("N", n, &(int){1}, a, n, &stride, p->pivots, n, p->x.first.data, n, n,
                    &p->count, p->infos);
}

/* Check a sample of the answers, and spoil them for the next side. */
static void check(void *argument) {
    const contender *side = argument;
    const problem *p = side->p;
    const double limit = side->library ? 1e-11 : backward_error_limit(p->n);
    for (int k = p->count - 1; k >= 0; k -= p->count / 50 + 1) {
        const yoke_matrix x = yoke_stack_at(p->x, k);
        const double error = backward_error(yoke_stack_at(p->a, k), yoke_stack_at(p->b, k), x);
        if (!(error <= limit))
            bench_fail("%s has a backward error of %g in system %d", side->name, error, k);
        *x.data = NAN;
    }
}

static bench_side loop_side(contender *side, problem *p, const peer_library *library) {
    const bool is_complex = p->a.first.field == YOKE_COMPLEX;
    *side = (contender){.p = p, .library = library};
    side->solve = is_complex ? library->zgesv : library->dgesv;
    snprintf(side->name, sizeof side->name, "%s %cgesv loop", library->name,
             is_complex ? 'z' : 'd');
    return (bench_side){side->name, library->loaded ? run_loop : NULL, prepare_loop, check,
                        .argument = side};
}

static bench_side batch_side(contender *side, problem *p, const peer_library *mkl) {
    const bool is_complex = p->a.first.field == YOKE_COMPLEX;
    *side = (contender){.p = p, .library = mkl};
    if (mkl->loaded) {
        *(void **)&side->factor_all =
            dlsym(mkl->handle, is_complex ? "zgetrf_batch_strided" : "dgetrf_batch_strided");
        *(void **)&side->solve_all =
            dlsym(mkl->handle, is_complex ? "zgetrs_batch_strided" : "dgetrs_batch_strided");
    }
    snprintf(side->name, sizeof side->name, "%s batch", mkl->name);
    return (bench_side){side->name, side->factor_all && side->solve_all ? run_batch : NULL,
                        prepare_batch, check, .argument = side};
}

static yoke_stack new_stack(yoke_context *context, const stack_case *work, int columns,
                            uint64_t seed) {
    yoke_matrix all;
    bench_require(context,
                  yoke_matrix_create_in(context, work->field, work->n,
                                        (int64_t)columns * work->count, YOKE_COLUMN_MAJOR, &all));
    if (seed)
        fill_uniform(all, seed);
    all.columns = columns;
    return (yoke_stack){all, (int64_t)work->n * columns};
}

static void measure(yoke_context *context, const peer_library peers[PEER_COUNT],
                    const stack_case *work) {
    problem p = {.context = context,
                 .n = work->n,
                 .count = work->count,
                 .a = new_stack(context, work, work->n, 1),
                 .b = new_stack(context, work, 1, 2),
                 .x = new_stack(context, work, 1, 0),
                 .copy = new_stack(context, work, work->n, 0),
                 .pivots = allocate((int64_t)work->n * work->count, sizeof(int)),
                 .infos = allocate(work->count, sizeof(int))};
    contender all[4] = {{.p = &p, .name = "Yoke"}};
    bench_side sides[] = {{"Yoke", run_yoke, .check = check, .argument = all},
                          loop_side(&all[1], &p, &peers[0]),
                          loop_side(&all[2], &p, &peers[1]),
                          batch_side(&all[3], &p, &peers[1])};
    bench_measure(sides, 4, &(bench_options){.budget_seconds = 1});
    char name[64];
    snprintf(name, sizeof name, "stack of %d %s n=%d", work->count,
             work->field == YOKE_COMPLEX ? "complex" : "real", work->n);
    bench_print_times(name, sides, &sides[1], work->must, work->aim);
    bench_print_times(name, sides, &sides[2], 0, 0);
    bench_print_times(name, sides, &sides[3], 0, 0);
    yoke_matrix_destroy(&p.a.first);
    yoke_matrix_destroy(&p.b.first);
    yoke_matrix_destroy(&p.x.first);
    yoke_matrix_destroy(&p.copy.first);
    free(p.pivots);
    free(p.infos);
}

int main(int count, char **words) {
    const long only = count == 2 ? strtol(words[1], NULL, 10) : 0;
    if (count > 1 && only <= 0) {
        fputs("Usage: bench_stack_speed [N]\nWith N, only the cases of that order.\n", stderr);
        return strcmp(words[1], "--help") == 0 ? 0 : 2;
    }
    peer_library peers[PEER_COUNT];
    peers_load(peers);
    yoke_context *context = NULL;
    const yoke_status status = yoke_context_create(NULL, &context);
    bench_require(context, status);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (only == 0 || cases[i].n == only)
            measure(context, peers, &cases[i]);
    yoke_context_destroy(context);
    return 0;
}

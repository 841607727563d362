/* libyoke_lapack beside the C API, and beside the same routine of the faster peer.
 *
 * Usage: bench_lapack_drop_in [PATTERN...], where a pattern is matched against a row's name. */
#include <complex.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <yoke/solve.h>

#include "dense/peers.h"
#include "harness.h"
#include "matrices.h"

extern __typeof__(*(peer_library){0}.dsgesv) dsgesv_;
extern __typeof__(*(peer_library){0}.zcgesv) zcgesv_;
extern __typeof__(*(peer_library){0}.dsposv) dsposv_;
extern __typeof__(*(peer_library){0}.zcposv) zcposv_;

#define HARD_CONDITION 1e13
#define SMALLEST_WITH_TARGET 1000

typedef struct {
    const char *routine;
    const char *triangle; /* NULL for LU */
    bool hard;            /* so that every side falls back */
    int columns;
    int sizes[8];
} bench_case;

static const bench_case cases[] = {
    {"dsgesv", NULL, false, 1, {4, 16, 64, 200, 1000, 2000, 4000}},
    {"zcgesv", NULL, false, 1, {16, 100, 1000, 2000}},
    {"dsposv", "L", false, 1, {16, 100, 1000}},
    {"dsposv", "U", false, 1, {1000, 3000}},
    {"zcposv", "L", false, 1, {16, 100, 1000}},
    {"zcposv", "U", false, 1, {2000}},
    {"dsgesv", NULL, false, 100, {1000, 2000}},
    {"dsgesv", NULL, true, 1, {30, 200, 1000, 3000}},
    {"zcgesv", NULL, true, 1, {200, 1500}},
    {"dsposv", "U", true, 1, {200, 3000}},
    {"zcposv", "L", true, 1, {1500}},
};

typedef struct {
    const bench_case *work;
    yoke_context *context;
    yoke_matrix a, factors, b, x;
    int *pivots;
    double *scratch, *real_scratch;
    float *single_scratch;
} problem;

typedef struct {
    problem *system;
    const peer_library *library; /* NULL for the C API */
    int iterations, info;
    bool wrong;
} solver;

static yoke_matrix new_matrix(yoke_field field, int64_t rows, int64_t columns) {
    return (yoke_matrix){allocate(rows * columns * yoke_parts(field), sizeof(double)), rows,
                         columns, .field = field};
}

/* D A D^H for a diagonal of phases, which keeps the singular values and any symmetry. */
static void fill_phased(yoke_matrix a, yoke_matrix real) {
    for (int64_t j = 0; j < a.rows; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            const double complex entry = *yoke_matrix_at(real, i, j) * cexp(I * (double)(i - j));
            memcpy(yoke_matrix_at(a, i, j), &entry, (size_t)yoke_parts(a.field) * sizeof(double));
        }
    }
}

static void fill(const bench_case *work, yoke_matrix a) {
    if (!work->hard && !work->triangle) {
        fill_uniform(a, 1);
        return;
    }
    const yoke_matrix real = a.field == YOKE_REAL ? a : new_matrix(YOKE_REAL, a.rows, a.rows);
    if (work->hard)
        (work->triangle ? fill_definite : fill_spectrum)(real, SPECTRUM_GEOMETRIC, HARD_CONDITION,
                                                         1);
    else
        fill_kernel(real, 1);
    if (a.field == YOKE_REAL)
        return;
    fill_phased(a, real);
    free(real.data);
}

static problem new_problem(const bench_case *work, yoke_context *context, int64_t n) {
    const yoke_field field = work->routine[0] == 'z' ? YOKE_COMPLEX : YOKE_REAL;
    const problem system = {.work = work,
                            .context = context,
                            .a = new_matrix(field, n, n),
                            .factors = new_matrix(field, n, n),
                            .b = new_matrix(field, n, work->columns),
                            .x = new_matrix(field, n, work->columns),
                            .pivots = allocate(n, sizeof(int)),
                            .scratch = allocate(2 * n * work->columns, sizeof(double)),
                            .real_scratch = allocate(n, sizeof(double)),
                            .single_scratch = allocate(2 * n * (n + work->columns), sizeof(float))};
    fill(work, system.a);
    fill_uniform(system.b, 2);
    return system;
}

static void destroy_problem(const problem *system) {
    void *const blocks[] = {system->a.data,       system->factors.data,  system->b.data,
                            system->x.data,       system->pivots,        system->scratch,
                            system->real_scratch, system->single_scratch};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
}

static void prepare(void *argument) {
    const problem *system = ((const solver *)argument)->system;
    const size_t column_bytes =
        (size_t)(system->a.rows * yoke_parts(system->a.field)) * sizeof(double);
    memcpy(system->factors.data, system->a.data, column_bytes * (size_t)system->a.rows);
    memset(system->x.data, 0, column_bytes * (size_t)system->x.columns);
}

static void run_c_api(void *argument) {
    const problem *system = ((const solver *)argument)->system;
    const char *triangle = system->work->triangle;
    yoke_solve_options options = {0};
    if (triangle)
        options.stored = *triangle == 'U' ? YOKE_STORED_UPPER : YOKE_STORED_LOWER;
    bench_require(system->context, yoke_solve(system->context, system->factors, system->b,
                                              system->x, &options, NULL));
}

static void run_routine(void *argument) {
    solver *side = argument;
    const problem *system = side->system;
    const char *triangle = system->work->triangle;
    const int n = (int)system->a.rows;
    const int *columns = &system->work->columns;
    double *a = system->factors.data;
    double *b = system->b.data;
    double *x = system->x.data;
    if (system->a.field == YOKE_REAL && !triangle)
        side->library->dsgesv(&n, columns, a, &n, system->pivots, b, &n, x, &n, system->scratch,
                              system->single_scratch, &side->iterations, &side->info);
    else if (system->a.field == YOKE_REAL)
        side->library->dsposv(triangle, &n, columns, a, &n, b, &n, x, &n, system->scratch,
                              system->single_scratch, &side->iterations, &side->info, 1);
    else if (!triangle)
        side->library->zcgesv(&n, columns, a, &n, system->pivots, b, &n, x, &n, system->scratch,
                              system->single_scratch, system->real_scratch, &side->iterations,
                              &side->info);
    else
        side->library->zcposv(triangle, &n, columns, a, &n, b, &n, x, &n, system->scratch,
                              system->single_scratch, system->real_scratch, &side->iterations,
                              &side->info, 1);
}

/* A peer that fails is left out: dsgesv can return NaN as a success when its refinement diverges.
 */
static void check(void *argument) {
    solver *side = argument;
    const problem *system = side->system;
    const int64_t last = system->x.columns - 1;
    const double error =
        backward_error(system->a, column_of(system->b, last), column_of(system->x, last));
    if (side->info == 0 && error < 1e-12 && (side->iterations < 0) == system->work->hard)
        return;
    if (!side->wrong)
        fprintf(stderr, "%s gave INFO %d, ITER %d and a backward error of %.2g\n",
                side->library ? side->library->name : "the C API", side->info, side->iterations,
                error);
    side->wrong = true;
}

enum { DROP_IN, C_API, FIRST_PEER, SIDES = FIRST_PEER + PEER_COUNT };

static void compare(const char *name, problem *system, const peer_library *peers) {
    static const peer_library drop_in = {
        .name = "Yoke", .dsgesv = dsgesv_, .zcgesv = zcgesv_, .dsposv = dsposv_, .zcposv = zcposv_};
    const bool with_c_api = !system->work->hard && system->a.rows >= SMALLEST_WITH_TARGET;
    solver solvers[SIDES] = {{system, .library = &drop_in}, {.system = system}};
    bench_side sides[SIDES] = {{.name = "Yoke", .run = run_routine},
                               {.name = "C API", .run = with_c_api ? run_c_api : NULL}};
    for (int i = 0; i < PEER_COUNT; i++) {
        solvers[FIRST_PEER + i] = (solver){system, .library = &peers[i]};
        sides[FIRST_PEER + i] =
            (bench_side){.name = peers[i].name, .run = peers[i].loaded ? run_routine : NULL};
    }
    for (int i = 0; i < SIDES; i++)
        sides[i] =
            (bench_side){sides[i].name, sides[i].run, prepare, check, .argument = &solvers[i]};
    bench_measure(sides, SIDES, &(bench_options){.budget_seconds = with_c_api ? 1 : 0.2});
    if (solvers[DROP_IN].wrong || solvers[C_API].wrong)
        bench_fail("%s: Yoke's answer is wrong", name);
    for (int i = FIRST_PEER; i < SIDES; i++)
        if (solvers[i].wrong)
            sides[i] = (bench_side){sides[i].name, .seconds = NAN};
    if (with_c_api)
        bench_print_times(name, &sides[DROP_IN], &sides[C_API], 0.95, 1);
    bench_print_times(name, &sides[DROP_IN], bench_fastest(sides + FIRST_PEER, PEER_COUNT), 0, 1);
}

static bool is_selected(char **patterns, const char *name) {
    for (char **pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return !*patterns;
}

static void run_case(const bench_case *work, char **patterns, yoke_context *context,
                     const peer_library *peers) {
    for (const int *n = work->sizes; *n; n++) {
        char name[80];
        int used = snprintf(name, sizeof name, "drop-in %s%s%s%s n=%d", work->routine,
                            work->triangle ? " " : "", work->triangle ? work->triangle : "",
                            work->hard ? " fall-back" : "", *n);
        if (work->columns > 1)
            snprintf(name + used, sizeof name - (size_t)used, " nrhs=%d", work->columns);
        if (!is_selected(patterns, name))
            continue;
        problem system = new_problem(work, context, *n);
        compare(name, &system, peers);
        destroy_problem(&system);
    }
}

int main(int count, char **words) {
    if (count > 1 && words[1][0] == '-') {
        fputs("Usage: bench_lapack_drop_in [PATTERN...], as in '*dsgesv*' or '*fall-back*'\n",
              stderr);
        return strcmp(words[1], "--help") == 0 ? 0 : 2;
    }
    peer_library peers[PEER_COUNT];
    peers_load(peers);
    yoke_context *context = NULL;
    const yoke_status status = yoke_context_create(NULL, &context);
    bench_require(context, status);
    for (int i = 0; i < PEER_COUNT; i++)
        if (peers[i].loaded)
            peers[i].set_threads(yoke_context_threads(context));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        run_case(&cases[i], words + 1, context, peers);
    yoke_context_destroy(context);
    return 0;
}

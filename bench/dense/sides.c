#include "sides.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

/* Like NumPy, ask for huge pages from 4 MB up. */
static void *allocate_touched(int64_t count, size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    size_t bytes = (size_t)count * size;
    bool large = bytes >= (size_t)2 * HUGE_PAGE;
    void *block = NULL;
    if (posix_memalign(&block, large ? HUGE_PAGE : 64, bytes) != 0)
        bench_fail("cannot allocate %zu bytes", bytes);
    if (large)
        madvise(block, bytes, MADV_HUGEPAGE);
    return memset(block, 0, bytes);
}

static yoke_matrix new_matrix(yoke_field field, int64_t rows, int64_t columns) {
    return (yoke_matrix){allocate_touched(yoke_parts(field) * rows * columns, sizeof(double)), rows,
                         columns, rows, .field = field};
}

static size_t bytes_of(yoke_matrix a) {
    return (size_t)(yoke_parts(a.field) * a.rows * a.columns) * sizeof *a.data;
}

int sgemm_order(int64_t n) {
    return n < 6144 ? (int)n : 6144;
}

static void create_sgemm_operands(problem *system, int64_t n) {
    int64_t count = 3 * (int64_t)sgemm_order(n) * sgemm_order(n);
    random_stream stream = random_start(3);
    system->single_work = allocate_touched(count, sizeof(float));
    for (int64_t entry = 0; entry < count; entry++)
        system->single_work[entry] = (float)random_uniform(&stream);
}

problem problem_create(const bench_case *work, int64_t n, unsigned routines) {
    problem system = {.a = {.rows = n}};
    if (routines == SGEMM) {
        create_sgemm_operands(&system, n);
        return system;
    }
    int64_t columns = work->right_hand_sides ? work->right_hand_sides : 1;
    if (columns == N_COLUMNS)
        columns = n;
    system.a = new_matrix(work->field, n, n);
    system.b = new_matrix(work->field, n, columns);
    system.x = new_matrix(work->field, n, columns);
    work->fill(system.a, 1);
    fill_uniform(system.b, 2);
    system.a.order = work->order;
    if (!routines)
        return system;
    const int parts = yoke_parts(work->field);
    system.real_work = allocate_touched(n, sizeof(double));
    system.factors = allocate_touched(parts * n * n, sizeof(double));
    system.work = allocate_touched(parts * n * columns, sizeof(double));
    system.single_work = allocate_touched(parts * n * (n + columns), sizeof(float));
    system.pivots = allocate_touched(n, sizeof(int));
    return system;
}

void problem_destroy(problem *system) {
    free(system->a.data);
    free(system->b.data);
    free(system->x.data);
    free(system->factors);
    free(system->work);
    free(system->real_work);
    free(system->single_work);
    free(system->pivots);
}

/* The sum of the columns, with random weights. One column is left as it is. */
static yoke_matrix fold_columns(yoke_matrix many) {
    yoke_matrix sum = new_matrix(many.field, many.rows, 1);
    const int64_t numbers = yoke_parts(many.field) * many.rows;
    long double *wide = allocate(numbers, sizeof *wide);
    random_stream stream = random_start(4);
    for (int64_t j = 0; j < many.columns; j++) {
        long double weight = j ? 1 + random_uniform(&stream) : 1;
        for (int64_t i = 0; i < numbers; i++)
            wide[i] += weight * yoke_matrix_at(many, 0, j)[i];
    }
    for (int64_t i = 0; i < numbers; i++)
        sum.data[i] = (double)wide[i];
    free(wide);
    return sum;
}

/* An error in any column shows in their sum, which takes only n^2 operations to check. */
static double answer_error(yoke_matrix a, const problem *system) {
    yoke_matrix b = fold_columns(system->b);
    yoke_matrix x = fold_columns(system->x);
    double error = backward_error(a, b, x);
    free(b.data);
    free(x.data);
    return error;
}

static void prepare_yoke(void *argument) {
    const yoke_solver *solver = argument;
    memset(solver->system->x.data, 0, bytes_of(solver->system->x));
}

static void run_yoke(void *argument) {
    yoke_solver *solver = argument;
    const problem *system = solver->system;
    bench_require(solver->context, yoke_solve(solver->context, system->a, system->b, system->x,
                                              &solver->options, &solver->report));
}

static void check_yoke(void *argument) {
    yoke_solver *solver = argument;
    yoke_matrix a = solver->system->a;
    solver->error = answer_error(a, solver->system);
    if (solver->error > backward_error_limit(a.rows))
        bench_fail("Yoke's backward error is %.2g", solver->error);
}

bench_side yoke_side(yoke_solver *solver, const settings *chosen, const problem *system) {
    *solver = (yoke_solver){
        .system = system,
        .context = chosen->context,
        .options = {.precision = chosen->precision, .panel_width = chosen->panel_width},
    };
    return (bench_side){"Yoke", run_yoke, prepare_yoke, check_yoke, .argument = solver};
}

static void prepare_peer(void *argument) {
    const peer_solver *solver = argument;
    const problem *system = solver->system;
    solver->library->set_threads(solver->threads);
    if (solver->called == SGEMM)
        return;
    memcpy(system->factors, system->a.data, bytes_of(system->a));
    memcpy(system->x.data, system->b.data, bytes_of(system->b));
    memcpy(system->work, system->b.data, bytes_of(system->b));
}

static void run_peer(void *argument) {
    peer_solver *solver = argument;
    const peer_library *library = solver->library;
    const problem *system = solver->system;
    int n = (int)system->a.rows;
    int columns = (int)system->b.columns;
    double *a = system->factors;
    double *b = system->b.data;
    double *x = system->x.data;
    const bool is_real = system->a.field == YOKE_REAL;
    const char *triangle = solver->called == DSPOSV_LOWER ? "L" : "U";
    if (solver->called & (DGESV | DGESV_DGEMM))
        (is_real ? library->dgesv : library->zgesv)(&n, &columns, a, &n, system->pivots, x, &n,
                                                    &solver->info);
    else if (solver->called == DSGESV && is_real)
        library->dsgesv(&n, &columns, a, &n, system->pivots, b, &n, x, &n, system->work,
                        system->single_work, &solver->iterations, &solver->info);
    else if (solver->called == DSGESV)
        library->zcgesv(&n, &columns, a, &n, system->pivots, b, &n, x, &n, system->work,
                        system->single_work, system->real_work, &solver->iterations, &solver->info);
    else if (is_real)
        library->dsposv(triangle, &n, &columns, a, &n, b, &n, x, &n, system->work,
                        system->single_work, &solver->iterations, &solver->info, 1);
    else
        library->zcposv(triangle, &n, &columns, a, &n, b, &n, x, &n, system->work,
                        system->single_work, system->real_work, &solver->iterations, &solver->info,
                        1);
    if (solver->called == DGESV_DGEMM)
        library->dgemm("N", "N", &n, &columns, &n, &(double){-1}, system->a.data, &n, x, &n,
                       &(double){1}, system->work, &n, 1, 1);
}

/* A peer pays nothing for row-major input: it takes the same memory as columns. */
static void check_peer(void *argument) {
    peer_solver *solver = argument;
    yoke_matrix a = solver->system->a;
    a.order = YOKE_COLUMN_MAJOR;
    solver->error = answer_error(a, solver->system);
    solver->wrong |= solver->info != 0 || solver->error > 1e-11;
}

static void run_sgemm(void *argument) {
    const peer_solver *solver = argument;
    int n = sgemm_order(solver->system->a.rows);
    float *a = solver->system->single_work;
    float *b = a + (int64_t)n * n;
    float *c = b + (int64_t)n * n;
    solver->library->sgemm("N", "N", &n, &n, &n, &(float){-1}, a, &n, b, &n, &(float){1}, c, &n, 1,
                           1);
}

bench_side peer_side(peer_solver *solver) {
    static const char *const names[][ROUTINE_COUNT] = {
        [YOKE_REAL] = {"dgesv", "dsgesv", "dsposv L", "dsposv U", "dgesv + dgemm", "sgemm"},
        [YOKE_COMPLEX] = {"zgesv", "zcgesv", "zcposv L", "zcposv U"}};
    snprintf(solver->name, sizeof solver->name, "%s %s%s", solver->library->name,
             names[solver->system->a.field][ffs((int)solver->called) - 1],
             solver->threads == 1 ? ", 1 thread" : "");
    bench_side side = {solver->name, run_peer, prepare_peer, check_peer, .argument = solver};
    if (solver->called == SGEMM) {
        side.run = run_sgemm;
        side.check = NULL;
    }
    if (!solver->library->loaded)
        side.run = NULL;
    return side;
}

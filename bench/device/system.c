#include "system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "harness.h"
#include "matrices.h"

void in_parallel(yoke_context *context, int64_t count, int64_t grain, yoke_loop_function body,
                 const void *argument) {
    bench_require(context, yoke_parallel_for(yoke_context_worker(context), "benchmark", count,
                                             grain, body, (void *)argument));
}

size_t matrix_bytes(yoke_matrix a) {
    return (size_t)(a.rows * a.columns) * sizeof *a.data;
}

/* Like NumPy, ask for huge pages. */
static yoke_matrix new_matrix(int64_t rows, int64_t columns) {
    yoke_matrix a = {NULL, rows, columns, rows, .order = YOKE_COLUMN_MAJOR};
    a.data =
        mmap(NULL, matrix_bytes(a), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (a.data == MAP_FAILED)
        bench_fail("cannot allocate %zu bytes", matrix_bytes(a));
    madvise(a.data, matrix_bytes(a), MADV_HUGEPAGE);
    return a;
}

static yoke_status fill_columns(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    yoke_matrix part = column_of(*(const yoke_matrix *)argument, begin);
    part.columns = end - begin;
    fill_uniform(part, (uint64_t)begin + 2);
    return YOKE_OK;
}

linear_system system_create(yoke_context *context, int64_t n, bool shifted) {
    linear_system system = {context, new_matrix(n, n), new_matrix(n, 1), new_matrix(n, 1)};
    in_parallel(context, n, 256, fill_columns, &system.a);
    fill_uniform(system.b, 1);
    for (int64_t i = 0; i < n && shifted; i++)
        *yoke_matrix_at(system.a, i, i) = 0.35 * sqrt((double)n);
    return system;
}

void system_destroy(linear_system *system) {
    munmap(system->a.data, matrix_bytes(system->a));
    munmap(system->b.data, matrix_bytes(system->b));
    munmap(system->x.data, matrix_bytes(system->x));
}

typedef struct {
    const linear_system *system;
    long double *x, *residual, *size;
} check;

static yoke_status check_rows(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const check *job = argument;
    yoke_matrix a = job->system->a;
    yoke_matrix b = job->system->b;
    a.data += begin;
    b.data += begin;
    a.rows = b.rows = end - begin;
    compute_residual(a, b, job->x, job->residual + begin, job->size + begin);
    return YOKE_OK;
}

double system_take_error(const linear_system *system) {
    int64_t n = system->a.rows;
    long double *wide = allocate(3 * n, sizeof *wide);
    check job = {system, wide, wide + n, wide + 2 * n};
    for (int64_t i = 0; i < n; i++)
        wide[i] = system->x.data[i];
    in_parallel(system->context, n, 512, check_rows, &job);
    double worst = 0;
    for (int64_t i = 0; i < n; i++) {
        double error = (double)(fabsl(job.residual[i]) / job.size[i]);
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    free(wide);
    memset(system->x.data, 0, matrix_bytes(system->x));
    return worst;
}

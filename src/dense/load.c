/* Copying the matrix into the factors. The first to touch a block column is a worker of its
 * owner, which puts its pages there. */
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/factors.h"

#define SMALLEST_PAGE 4096

typedef struct {
    const yoke_factors *factors;
    const yoke_operator *a;
    double *row_sums;
    double *column_sums;
    int64_t block;
} loading;

static void load_columns(const loading *job, int64_t first, int64_t end) {
    const yoke_factors *factors = job->factors;
    const yoke_view values = factors->values;
    const int64_t n = factors->options.n;

    yoke_conversion conversion = {.rows = n,
                                  .columns = yoke_min(end, n) - first,
                                  .target = yoke_view_at(values, 0, first).data,
                                  .target_leading = values.leading,
                                  .row_sums = job->row_sums,
                                  .column_sums = job->column_sums + first};
    yoke_operator_copy(job->a, factors->engine.real, 0, first, &conversion);
    for (int64_t j = n; j < end; j++) {
        memset(yoke_view_at(values, 0, j).data, 0, (size_t)(factors->padded * values.size));
        yoke_view_set(values, j, j, 1);
        factors->pivots[j] = (int32_t)j;
    }
}

static yoke_status load_task(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    loading job = *(const loading *)argument;
    job.row_sums = data[0];
    load_columns(&job, yoke_block_start(job.factors, job.block),
                 yoke_block_start(job.factors, job.block + 1));
    return YOKE_OK;
}

static void clear(void *elements, int64_t count) {
    memset(elements, 0, (size_t)count * sizeof(double));
}

static void add(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((double *)into)[i] += ((const double *)from)[i];
}

/* Run a task for each block column, on its owner. A failure to submit also fails the wait. */
static yoke_status for_each_block(loading job, const char *name, yoke_task_function run,
                                  const yoke_access *access) {
    const yoke_factors *factors = job.factors;
    for (; job.block < factors->blocks; job.block++) {
        yoke_task task = {.name = name,
                          .run = run,
                          .argument = &job,
                          .argument_size = sizeof job,
                          .accesses = access,
                          .access_count = access != NULL,
                          .place = yoke_task_place(factors->ownership, job.block)};
        if (yoke_task_submit(factors->context, &task) != YOKE_OK)
            break;
    }
    return yoke_task_wait(factors->context);
}

yoke_status yoke_factors_load(yoke_factors *factors, const yoke_operator *a, double *row_sums,
                              double *column_sums) {
    clear(row_sums, factors->padded);
    clear(column_sums, factors->padded);
    loading job = {factors, a, row_sums, column_sums, 0};
    yoke_operator transposed;
    if (factors->options.transposed) {
        transposed = yoke_operator_transposed(a);
        job = (loading){factors, &transposed, column_sums, row_sums, 0};
    }
    if (!factors->in_tasks) {
        load_columns(&job, 0, factors->padded);
        return YOKE_OK;
    }
    static const yoke_reduction sum = {clear, add};
    yoke_array *sums = NULL;
    YOKE_TRY(yoke_array_create(factors->context, job.row_sums, factors->padded, sizeof(double),
                               &sum, &sums));
    yoke_status status = for_each_block(job, "convert", load_task,
                                        &(yoke_access){sums, YOKE_REDUCE, 0, factors->padded});
    yoke_array_destroy(sums);
    return status;
}

static yoke_status touch_task(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    (void)data;
    const loading *job = argument;
    const yoke_factors *factors = job->factors;
    char *end = yoke_view_at(factors->values, 0, yoke_block_start(factors, job->block + 1)).data;
    char *byte = yoke_view_at(factors->values, 0, yoke_block_start(factors, job->block)).data;
    for (; byte < end; byte += yoke_min(SMALLEST_PAGE, end - byte))
        *byte = 0;
    return YOKE_OK;
}

yoke_status yoke_factors_touch(const yoke_factors *factors) {
    return for_each_block((loading){.factors = factors}, "touch", touch_task, NULL);
}

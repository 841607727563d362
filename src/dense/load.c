/* Copying the matrix into the factors. The first to touch a block column is a worker of its
 * owner, which puts its pages there. Where accelerators have a mirror of the matrix, they convert
 * their own block columns and take the sums. */
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/charge.h"
#include "dense/device/home.h"
#include "dense/device/mirror.h"
#include "dense/jobs.h"

#define SMALLEST_PAGE 4096
#define WORST_GUESS 4

typedef struct {
    const yoke_factors *factors;
    const yoke_operator *a;
    double *row_sums; /* both or neither */
    double *column_sums;
    int64_t block;
} loading;

enum { VALUES, SUMS };

/* Cholesky reads nothing above its diagonal blocks, and of a matrix that is known to be Hermitian
 * the sums do not need it either. */
static bool skips_upper(const loading *job) {
    return job->a->half && job->factors->options.method == YOKE_METHOD_CHOLESKY &&
           !job->factors->on_devices;
}

/* What lies below the diagonal block also counts toward the rows of its mirror image. */
static void copy_lower(const loading *job, int64_t first, const yoke_conversion *whole) {
    const yoke_arithmetic *arithmetic = job->factors->engine.arithmetic;
    yoke_conversion part = yoke_conversion_at(whole, arithmetic, first, 0);
    part.rows = whole->columns;
    yoke_operator_copy(job->a, arithmetic, first, first, &part);
    const int64_t below = first + whole->columns;
    if (below == whole->rows)
        return;
    double *mirrored_sums = part.row_sums;
    part = yoke_conversion_at(whole, arithmetic, below, 0);
    part.rows = whole->rows - below;
    part.column_sums = mirrored_sums;
    yoke_operator_copy(job->a, arithmetic, below, first, &part);
}

static void load_columns(const loading *job, int64_t first, int64_t end) {
    const yoke_factors *factors = job->factors;
    const yoke_view values = factors->values;
    const int64_t n = factors->options.n;
    const int64_t filled = yoke_round_up(n, factors->engine.arithmetic->granule);

    yoke_conversion conversion = {
        .rows = n,
        .columns = yoke_min(end, n) - first,
        .target = yoke_view_at(values, 0, first).data,
        .target_leading = values.leading,
        .row_sums = job->row_sums,
        .column_sums = job->row_sums ? job->column_sums + factors->fp64->parts * first : NULL};
    if (first < n && skips_upper(job))
        copy_lower(job, first, &conversion);
    else if (first < n)
        yoke_operator_copy(job->a, factors->engine.arithmetic, 0, first, &conversion);
    for (int64_t j = filled < factors->padded ? first : yoke_max(first, n); j < end; j++) {
        const int64_t top = j < n ? filled : 0;
        memset(yoke_view_at(values, top, j).data, 0,
               (size_t)((factors->padded - top) * values.size));
        if (j >= n)
            yoke_view_set(values, j, j, 1);
    }
}

static yoke_status load_task(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    loading job = *(const loading *)argument;
    job.row_sums = job.row_sums ? data[SUMS] : NULL;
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

static bool host_writes(const yoke_factors *factors, int64_t block) {
    return !yoke_block_accelerator(factors, block) || !factors->offload.converts;
}

static yoke_status do_nothing(yoke_team team, const yoke_job *job, void *const *data) {
    (void)team;
    (void)job;
    (void)data;
    return YOKE_OK;
}

/* If the run that ends here is an accelerator's, have it allocated there, or to read it, sent. */
static yoke_status claim_run(const yoke_factors *factors, int64_t block, yoke_access_mode mode) {
    if (!yoke_block_accelerator(factors, block) || factors->offload.fullness > 1 ||
        yoke_run_end(factors->ownership, block, factors->blocks) > block + 1)
        return YOKE_OK;
    const yoke_job job = {.body = do_nothing,
                          .factors = (yoke_factors *)factors,
                          .begin = yoke_run_begin(factors->ownership, block),
                          .end = block + 1};
    const yoke_access values = yoke_values_access(factors, mode, job.begin, job.end);
    return yoke_job_submit(&job,
                           &(yoke_task){.name = "claim", .accesses = &values, .access_count = 1});
}

/* Submit a task for each block column that the host writes, and send each run off as soon as it is
 * converted. A failure to submit also fails the wait. */
static void for_each_block(loading job, const char *name, yoke_task_function run,
                           yoke_array *sums) {
    const yoke_factors *factors = job.factors;
    for (; job.block < factors->blocks; job.block++) {
        const yoke_access accesses[] = {
            [VALUES] = yoke_values_access(factors, YOKE_WRITE, job.block, job.block + 1),
            [SUMS] = {sums, YOKE_REDUCE, 0, factors->length},
        };
        const double entries =
            (double)factors->padded * (double)(accesses[VALUES].end - accesses[VALUES].begin);
        const bool stored = job.a && job.a->stored.data;
        yoke_task task = {
            .name = name,
            .run = run,
            .argument = &job,
            .argument_size = sizeof job,
            .accesses = accesses,
            .access_count = sums ? SUMS + 1 : SUMS,
            .place = factors->on_devices ? 0 : yoke_task_place(factors->ownership, job.block),
            .flops = job.a && !stored ? entries * YOKE_GENERATOR_FLOPS : 0,
            .bytes = entries * (factors->values.size + (stored ? factors->fp64->size : 0))};
        const bool written = host_writes(factors, job.block);
        yoke_status status = written ? yoke_task_submit(factors->context, &task) : YOKE_OK;
        if (status == YOKE_OK && (written || !job.a))
            status = claim_run(factors, job.block, job.a ? YOKE_READ : YOKE_WRITE);
        if (status != YOKE_OK)
            break;
    }
}

/* What follows the submission of the conversions, and waits for them. */
typedef yoke_status (*sequel)(yoke_factors *factors);

static yoke_status only_wait(yoke_factors *factors) {
    return yoke_task_wait(factors->context);
}

static yoke_status load_on_host(yoke_factors *factors, loading job, sequel then) {
    clear(job.row_sums, factors->length);
    clear(job.column_sums, factors->length);
    if (!factors->in_tasks) {
        load_columns(&job, 0, factors->padded);
        return YOKE_OK;
    }
    static const yoke_reduction sum = {clear, add};
    yoke_array *sums = NULL;
    YOKE_TRY(yoke_array_create(factors->context, job.row_sums, factors->length, sizeof(double),
                               &sum, &sums));
    for_each_block(job, "convert", load_task, sums);
    yoke_status status = then(factors);
    yoke_array_destroy(sums);
    return status;
}

static yoke_status load_on_devices(yoke_factors *factors, loading job, sequel then) {
    yoke_context *context = factors->context;
    const int64_t length = factors->length;
    yoke_workspace scratch;
    YOKE_TRY(
        yoke_workspace_take(context, 2.0 * (double)length * sizeof(double), "the sums", &scratch));
    for_each_block((loading){.factors = factors, .a = job.a}, "convert", load_task, NULL);
    yoke_status status = yoke_mirror_convert(job.a, factors, then);
    /* If that failed early, the host's tasks are still reading the operator. */
    const yoke_status waited = yoke_task_wait(context);
    status = status == YOKE_OK ? waited : status;
    if (status == YOKE_OK)
        status = yoke_operator_sum_lines(context, job.a, false, scratch.data, job.row_sums, length);
    if (status == YOKE_OK)
        status =
            yoke_operator_sum_lines(context, job.a, true, scratch.data, job.column_sums, length);
    yoke_workspace_return(context, &scratch);
    return status;
}

static yoke_status load(yoke_factors *factors, yoke_operator *a, double *row_sums,
                        double *column_sums, sequel then) {
    const bool converted = factors->on_devices && factors->offload.converts;
    factors->computed = false;
    if (!converted || yoke_mix_has_cpu(&factors->offload.mix))
        YOKE_TRY(yoke_home_reveal(a));
    loading job = {factors, a, row_sums, column_sums, 0};
    yoke_operator transposed;
    if (factors->options.transposed) {
        transposed = yoke_operator_transposed(a);
        job = (loading){factors, &transposed, column_sums, row_sums, 0};
    }
    YOKE_TRY(converted ? load_on_devices(factors, job, then) : load_on_host(factors, job, then));
    if (skips_upper(&job))
        memcpy(job.column_sums, job.row_sums, (size_t)factors->length * sizeof(double));
    return YOKE_OK;
}

yoke_status yoke_factors_load(yoke_factors *factors, yoke_operator *a, double *row_sums,
                              double *column_sums) {
    YOKE_TRY(load(factors, a, row_sums, column_sums, only_wait));
    if (factors->on_devices)
        yoke_device_engine_scale(&factors->offload.engine, factors->options.method,
                                 factors->fp64->largest(row_sums, factors->length));
    return YOKE_OK;
}

yoke_status yoke_factors_stream(yoke_factors *factors, yoke_operator *a, double *row_sums,
                                double *column_sums) {
    if (!factors->on_devices || !factors->offload.streams)
        return yoke_factors_load(factors, a, row_sums, column_sums);
    const double guess = factors->options.likely_norm;
    yoke_device_engine_scale(&factors->offload.engine, factors->options.method, guess);
    yoke_status status = load(factors, a, row_sums, column_sums, yoke_factors_compute);
    if (status != YOKE_OK && status != YOKE_ERR_SINGULAR)
        return status;
    /* A breakdown drops the rest of the load, and a poor guess may have left FP16's range. */
    const double norm = factors->fp64->largest(row_sums, factors->length);
    factors->computed =
        status == YOKE_OK && (yoke_only_keeps_time(factors->context) ||
                              (norm < WORST_GUESS * guess && guess < WORST_GUESS * norm));
    if (factors->computed)
        return YOKE_OK;
    factors->broken_column = -1;
    factors->forecast_condition = 0;
    return yoke_factors_load(factors, a, row_sums, column_sums);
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

yoke_status yoke_factors_touch(yoke_factors *factors) {
    if (!factors->in_tasks)
        return YOKE_OK;
    for_each_block((loading){.factors = factors}, "touch", touch_task, NULL);
    return only_wait(factors);
}

/* In a product each accelerator adds its columns' part into sums of its own, in twice the working
 * precision, and the host adds those up in a fixed order. */
#include "dense/device/mirror.h"

#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/device/programs.h"
#include "dense/jobs.h"

#define ROWS_AN_ITEM 8

yoke_status yoke_mirror_create(yoke_operator *a, const yoke_factors *factors) {
    if (!factors->on_devices || !factors->offload.mirrored)
        return YOKE_OK;
    const yoke_view stored = a->stored;
    const int64_t count = stored.data ? (a->n - 1) * stored.leading + a->n : a->tables.count;
    void *entries = stored.data ? stored.data : (void *)a->tables.words;
    const size_t size = (size_t)a->fp64.arithmetic->size;
    a->mirror.factors = factors;
    YOKE_TRY(
        a->home.device
            ? yoke_array_create_on(a->home.device, a->home.address, count, size, &a->mirror.entries)
            : yoke_array_create(factors->context, entries, count, size, NULL, &a->mirror.entries));
    yoke_array_keep(a->mirror.entries);
    return YOKE_OK;
}

void yoke_mirror_destroy(yoke_operator *a) {
    yoke_array_discard(a->mirror.entries);
    a->mirror.entries = NULL;
}

/* What columns begin to end - 1 are read or generated from. */
static yoke_access source_access(const yoke_operator *a, int64_t begin, int64_t end) {
    if (!a->stored.data)
        return (yoke_access){a->mirror.entries, YOKE_READ, 0, a->tables.count};
    if (begin >= a->n)
        return (yoke_access){a->mirror.entries, YOKE_READ, 0, 0};
    return (yoke_access){a->mirror.entries, YOKE_READ, begin * a->stored.leading,
                         (yoke_min(end, a->n) - 1) * a->stored.leading + a->n};
}

static int64_t source_leading(const yoke_operator *a) {
    return a->stored.data ? a->stored.leading : a->tables.leading;
}

/* Vectors of one length that travel together. The inputs are the two scales, if there are any, and
 * then x. Each accelerator's sums are y, then what y could not hold, then the magnitudes. */
typedef struct {
    const yoke_operator *a;
    const yoke_thin_product *product;
    int parts;
    int64_t length; /* in numbers */
    int scales, inputs, sums;
    double *vectors;
    yoke_array *array;
} exchange;

enum { SOURCE, INPUTS, SUMS };

typedef struct {
    const exchange *work;
    int64_t begin, end; /* columns */
} part;

static yoke_status multiply_part(yoke_stream *stream, void *const *data, const void *argument) {
    const part *columns = argument;
    const exchange *work = columns->work;
    const yoke_thin_product *whole = work->product;
    const double *inputs = data[INPUTS];
    const int64_t block = whole->count * work->length;
    const int64_t first = work->parts * columns->begin;
    const yoke_type stored = work->a->mirror.factors->offload.engine.stored;
    double *y = (double *)data[SUMS] + (whole->transposed ? first : 0);
    const yoke_device_product job = {
        .program = yoke_matrix_program(work->a->source, stored, work->parts == 2),
        .type = YOKE_TYPE_FP64,
        .is_complex = work->parts == 2,
        .product = {.a = data[SOURCE],
                    .leading = source_leading(work->a),
                    .rows = whole->rows,
                    .columns = columns->end - columns->begin,
                    .transposed = whole->transposed,
                    .row_scale = work->scales ? inputs : NULL,
                    .column_scale = work->scales ? inputs + work->length + first : NULL,
                    .count = whole->count,
                    .x = inputs + work->scales * work->length + (whole->transposed ? 0 : first),
                    .x_leading = work->length / work->parts,
                    .y = y,
                    .y_leading = work->length / work->parts,
                    .carry = y + block,
                    .magnitudes = whole->magnitudes ? y + 2 * block : NULL},
        .generated = !work->a->stored.data,
        .parameter = work->a->tables.parameter,
        .first_column = columns->begin};
    return yoke_launch_product(stream, &job);
}

/* The first accelerator also takes the columns that go with the CPU's factors. */
static yoke_status submit_parts(const exchange *work) {
    const yoke_operator *a = work->a;
    const yoke_factors *factors = a->mirror.factors;
    for (int64_t block = 0, next; yoke_block_start(factors, block) < a->n; block = next) {
        next = yoke_run_end(factors->ownership, block, factors->blocks);
        const part columns = {work, yoke_block_start(factors, block),
                              yoke_min(yoke_block_start(factors, next), a->n)};
        const int owner =
            yoke_block_accelerator(factors, block) ? yoke_owner(factors->ownership, block) : 0;
        const int64_t sums = work->inputs + owner * work->sums;
        const yoke_access accesses[] = {
            [SOURCE] = source_access(a, columns.begin, columns.end),
            [INPUTS] = {work->array, YOKE_READ, 0, work->inputs},
            [SUMS] = {work->array, YOKE_READ_WRITE, sums, sums + work->sums},
        };
        const double entries = (double)a->n * (double)(columns.end - columns.begin);
        const yoke_task task = {.name = "residual",
                                .enqueue = multiply_part,
                                .device = factors->offload.mix.devices[owner],
                                .argument = &columns,
                                .argument_size = sizeof columns,
                                .accesses = accesses,
                                .access_count = YOKE_COUNT(accesses),
                                .flops =
                                    yoke_flops_per_term(factors) * entries * work->product->count,
                                .bytes = a->stored.data ? entries * a->stored.size : 0};
        YOKE_TRY(yoke_task_submit(factors->context, &task));
    }
    return YOKE_OK;
}

static double *vector_of(const exchange *work, int index) {
    return work->vectors + index * work->length;
}

static void gather_inputs(const exchange *work, const void *row_scale, const void *column_scale) {
    const size_t bytes = (size_t)yoke_operator_numbers(work->a) * sizeof(double);
    if (work->scales) {
        memcpy(vector_of(work, 0), row_scale, bytes);
        memcpy(vector_of(work, 1), column_scale, bytes);
    }
    for (int v = 0; v < work->inputs - work->scales; v++)
        memcpy(vector_of(work, work->scales + v),
               (const double *)work->product->x + v * work->product->x_leading * work->parts,
               bytes);
}

/* Numbers begin to end - 1 of each vector. */
static yoke_status add_sums(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const exchange *work = argument;
    const yoke_thin_product *product = work->product;
    const yoke_mix *mix = &work->a->mirror.factors->offload.mix;
    const int64_t block = product->count * work->length;
    const int64_t leading = work->parts * product->y_leading;
    for (int v = 0; v < product->count; v++) {
        double *y = (double *)product->y + v * leading;
        for (int64_t i = begin; i < end; i++) {
            double lost = 0;
            for (int owner = 0; owner < yoke_mix_accelerators(mix); owner++) {
                const double *sums = vector_of(work, work->inputs + owner * work->sums + v) + i;
                const double total = y[i] + sums[0];
                const double taken = total - y[i];
                lost += (y[i] - (total - taken)) + (sums[0] - taken) + sums[block];
                y[i] = total;
                if (product->magnitudes)
                    ((double *)product->magnitudes)[v * leading + i] += sums[2 * block];
            }
            y[i] += lost;
        }
    }
    return YOKE_OK;
}

/* Make an array of so many vectors of zeros. A failure to submit a task on it also fails the wait.
 */
static yoke_status with_vectors(exchange *work, int count, yoke_workspace *memory) {
    yoke_context *context = work->a->mirror.factors->context;
    work->parts = work->a->fp64.arithmetic->parts;
    work->length = work->parts * yoke_round_up(work->a->n, 32);
    const size_t bytes = (size_t)work->length * sizeof(double);
    YOKE_TRY(yoke_workspace_take(context, (double)bytes * count, "the residuals", memory));
    work->vectors = memset(memory->data, 0, bytes * (size_t)count);
    return yoke_array_create(context, work->vectors, count, bytes, NULL, &work->array);
}

yoke_status yoke_mirror_multiply(const yoke_operator *a, const yoke_thin_product *product) {
    yoke_context *context = a->mirror.factors->context;
    exchange work = {.a = a, .product = product, .scales = product->row_scale ? 2 : 0};
    work.inputs = work.scales + product->count;
    work.sums = (product->magnitudes ? 3 : 2) * product->count;
    const int accelerators = yoke_mix_accelerators(&a->mirror.factors->offload.mix);
    yoke_workspace memory = {0};
    yoke_status status = with_vectors(&work, work.inputs + accelerators * work.sums, &memory);
    if (status == YOKE_OK) {
        gather_inputs(&work, product->row_scale, product->column_scale);
        submit_parts(&work);
        status = yoke_task_wait(context);
        yoke_array_destroy(work.array);
    }
    if (status == YOKE_OK)
        status = yoke_parallel_for(yoke_context_worker(context), "add residuals",
                                   yoke_operator_numbers(a),
                                   32768 / (accelerators * product->count), add_sums, &work);
    yoke_workspace_return(context, &memory);
    return status;
}

enum { ENTRIES = YOKE_JOB_PIVOTS, SCALES };

static yoke_status convert_run(yoke_team team, const yoke_job *job, void *const *data) {
    const exchange *work = job->shared;
    const yoke_operator *a = work->a;
    const yoke_factors *factors = job->factors;
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    const int64_t first = yoke_block_start(factors, job->begin);
    const int64_t columns = yoke_block_start(factors, job->end) - first;
    const double *scales = work->scales ? data[SCALES] : NULL;
    const yoke_argument arguments[] = {
        yoke_address(first < a->n ? data[ENTRIES] : NULL),
        yoke_int64(source_leading(a)),
        yoke_double(a->tables.parameter),
        yoke_int64(first),
        yoke_int64(a->n),
        yoke_int64(factors->padded),
        yoke_address(scales),
        yoke_address(scales && first < a->n ? scales + work->length + work->parts * first : NULL),
        yoke_address(data[YOKE_JOB_VALUES]),
        yoke_int64(factors->values.leading),
    };
    const double entries = (double)factors->padded * (double)columns;
    const yoke_dense_kernel kernel = {
        .program = yoke_matrix_program(a->source, engine->stored, a->stored.is_complex),
        .kernel = "convert",
        .groups = {yoke_divide_up(factors->padded, YOKE_DENSE_GROUP * ROWS_AN_ITEM), columns},
        .flops = a->stored.data ? 0 : entries * YOKE_GENERATOR_FLOPS,
        .bytes = entries * (factors->values.size + (a->stored.data ? a->stored.size : 0))};
    return yoke_dense_launch(engine->stream, kernel, arguments, YOKE_COUNT(arguments));
}

static yoke_status submit_conversions(const exchange *work, yoke_factors *factors) {
    for (yoke_job job = {convert_run, factors, work, 0, 0, 0}; job.end < factors->blocks;) {
        job.begin = job.end;
        job.end = yoke_run_end(factors->ownership, job.begin, factors->blocks);
        const yoke_access values = yoke_values_access(factors, YOKE_WRITE, job.begin, job.end);
        const yoke_access accesses[] = {
            [YOKE_JOB_VALUES] = values,
            [ENTRIES] = source_access(work->a, values.begin, values.end),
            [SCALES] = {work->array, YOKE_READ, 0, work->scales},
        };
        yoke_task task = {
            .name = "convert", .accesses = accesses, .access_count = YOKE_COUNT(accesses)};
        if (yoke_block_accelerator(factors, job.begin))
            YOKE_TRY(yoke_job_submit(&job, &task));
    }
    return YOKE_OK;
}

yoke_status yoke_mirror_convert(const yoke_operator *a, yoke_factors *factors,
                                yoke_status (*then)(yoke_factors *factors)) {
    exchange work = {.a = a, .scales = a->row_scale ? 2 : 0};
    work.inputs = work.scales;
    yoke_workspace memory = {0};
    yoke_status status = with_vectors(&work, 2, &memory);
    if (status == YOKE_OK) {
        gather_inputs(&work, a->row_scale, a->column_scale);
        submit_conversions(&work, factors);
        status = then(factors);
        yoke_array_destroy(work.array);
    }
    yoke_workspace_return(factors->context, &memory);
    return status;
}

#include "device/blas.h"

#include <inttypes.h>

#include "base/context.h"
#include "base/numbers.h"

/* As in blas.cl. */
enum { TILE = 64, GROUP = 128 };

enum { FIRST_COMPLEX = YOKE_TYPE_BF16 + 1 };

extern const char yoke_blas_source[];

static const yoke_program_text programs[] = {
    [YOKE_TYPE_FP64] = {"gemm-fp64", "#define OPERANDS_FP64\n", yoke_blas_source},
    [YOKE_TYPE_FP32] = {"gemm-fp32", "#define OPERANDS_FP32\n", yoke_blas_source},
    [YOKE_TYPE_FP16] = {"gemm-fp16", "#define OPERANDS_FP16\n", yoke_blas_source},
    [YOKE_TYPE_BF16] = {"gemm-bf16", "#define OPERANDS_BF16\n", yoke_blas_source},
    [FIRST_COMPLEX + YOKE_TYPE_FP64] = {"gemm-fp64-complex",
                                        "#define OPERANDS_FP64\n#define COMPLEX\n",
                                        yoke_blas_source},
    [FIRST_COMPLEX + YOKE_TYPE_FP32] = {"gemm-fp32-complex",
                                        "#define OPERANDS_FP32\n#define COMPLEX\n",
                                        yoke_blas_source},
};

const yoke_program_text *yoke_blas_program_at(int index) {
    return index < (int)YOKE_COUNT(programs) ? &programs[index] : NULL;
}

static bool is_empty(const yoke_gemm *job) {
    return job->rows == 0 || job->columns == 0 || job->depth == 0;
}

static yoke_status check(yoke_stream *stream, const yoke_gemm *job) {
    if (job->rows < 0 || job->columns < 0 || job->depth < 0 || job->c_leading < job->rows ||
        job->a_leading < (job->a_transposed ? job->depth : job->rows) ||
        job->b_leading < (job->b_transposed ? job->columns : job->depth))
        return yoke_fault_set(
            &stream->fault, YOKE_ERR_ARGUMENT,
            "a product of %" PRId64 " x %" PRId64 " x %" PRId64
            " cannot have leading dimensions %" PRId64 ", %" PRId64 " and %" PRId64,
            job->rows, job->columns, job->depth, job->a_leading, job->b_leading, job->c_leading);
    if (job->is_complex && job->operands > YOKE_TYPE_FP32)
        return yoke_fault_set(&stream->fault, YOKE_ERR_ARGUMENT,
                              "a complex product must be in FP64 or FP32");
    if (job->operands == YOKE_TYPE_FP64 && !stream->device->has_fp64)
        return yoke_fault_set(&stream->fault, YOKE_ERR_DEVICE, "the device has no FP64");
    return YOKE_OK;
}

/* The least traffic: each operand is read once, and C is read and written. */
static double bytes_moved(const yoke_gemm *job) {
    double sum_size = job->operands == YOKE_TYPE_FP64 ? 8 : 4;
    double operand_size = job->operands <= YOKE_TYPE_FP32 ? sum_size : 2;
    return (1 + job->is_complex) *
           (operand_size * (double)job->depth * (double)(job->rows + job->columns) +
            2 * sum_size * (double)job->rows * (double)job->columns);
}

yoke_status yoke_stream_gemm_portable(yoke_stream *stream, const yoke_gemm *job) {
    if (is_empty(job))
        return YOKE_OK;
    YOKE_TRY(check(stream, job));
    const int parts = 1 + job->is_complex;
    const yoke_argument arguments[] = {
        yoke_int64(parts * job->rows),
        yoke_int64(job->columns),
        yoke_int64(parts * job->depth),
        job->operands == YOKE_TYPE_FP64 ? yoke_double(job->alpha) : yoke_float((float)job->alpha),
        yoke_address(job->a),
        yoke_int64(parts * job->a_leading),
        yoke_int32(job->a_transposed),
        yoke_address(job->b),
        yoke_int64(parts * job->b_leading),
        yoke_int32(job->b_transposed),
        yoke_address(job->c),
        yoke_int64(parts * job->c_leading),
    };
    yoke_launch launch = {
        .kernel = "gemm",
        .size = {yoke_divide_up(parts * job->rows, TILE) * GROUP,
                 yoke_divide_up(job->columns, TILE)},
        .group = {GROUP, 1, 1},
        .arguments = arguments,
        .argument_count = YOKE_COUNT(arguments),
        .flops = 2 * parts * parts * (double)job->rows * (double)job->columns * (double)job->depth,
        .bytes = bytes_moved(job),
    };
    const yoke_program_text *text = &programs[job->is_complex * FIRST_COMPLEX + job->operands];
    YOKE_TRY(yoke_program_shared(stream, text->name, text->defines, text->source, &launch.program));
    return yoke_stream_launch(stream, &launch);
}

yoke_status yoke_stream_gemm(yoke_stream *stream, const yoke_gemm *job) {
    const yoke_backend *backend = stream->device->backend;
    if (is_empty(job) || !backend->multiplies ||
        !backend->multiplies(stream->device, job->operands))
        return yoke_stream_gemm_portable(stream, job);
    YOKE_TRY(check(stream, job));
    return backend->gemm(stream, job);
}

/* Work takes the longer of its arithmetic and its memory traffic. An m x n x k product reaches
 *
 *     library_efficiency * m / (m + h) * n / (n + h) * k / (k + h)
 *
 * of the peak, where h is the extent that halves the rate. The triangular solve and the
 * factorisation are priced as products of their own shape, plus the steps that must be serial. */
#include "device/simulated/costs.h"

#include <math.h>

/* Matrix units work on larger tiles than vector units do. */
#define HALVING_EXTENT_16_BITS 128
#define HALVING_EXTENT 16

/* A triangular solve is a launch for each diagonal block of this order. */
#define TRIANGLE_BLOCK 128

static double entry_bytes(yoke_type type) {
    if (type == YOKE_TYPE_FP64)
        return 8;
    return type == YOKE_TYPE_FP32 ? 4 : 2;
}

double yoke_processor_flops(const yoke_processor *processor, yoke_type type) {
    if (type == YOKE_TYPE_FP64)
        return processor->fp64_flops;
    return type == YOKE_TYPE_FP32 ? processor->fp32_flops : processor->fp16_flops;
}

static double product_rate(const yoke_processor *processor, yoke_type type, double m, double n,
                           double k) {
    double h = entry_bytes(type) == 2 ? HALVING_EXTENT_16_BITS : HALVING_EXTENT;
    return yoke_processor_flops(processor, type) * processor->library_efficiency * m / (m + h) * n /
           (n + h) * k / (k + h);
}

/* Complex entries take four times the operations and twice the bytes. */
static yoke_cost roofline(const yoke_processor *processor, double flops, double rate, double bytes,
                          bool is_complex) {
    const int parts = 1 + is_complex;
    double arithmetic = flops > 0 ? parts * parts * flops / rate : 0;
    return (yoke_cost){processor->launch_seconds,
                       fmax(arithmetic, parts * bytes / processor->memory_bandwidth)};
}

yoke_cost yoke_cost_kernel(const yoke_processor *processor, double flops, double bytes) {
    return roofline(processor, flops, processor->fp32_flops, bytes, false);
}

yoke_cost yoke_cost_gemm(const yoke_processor *processor, const yoke_gemm *job) {
    double m = (double)job->rows;
    double n = (double)job->columns;
    double k = (double)job->depth;
    double size = entry_bytes(job->operands);
    return roofline(processor, 2 * m * n * k, product_rate(processor, job->operands, m, n, k),
                    (m + n) * k * size + 2 * m * n * fmax(size, 4), job->is_complex);
}

yoke_cost yoke_cost_trsm(const yoke_processor *processor, const yoke_trsm *job) {
    double m = (double)job->order;
    double n = (double)job->columns;
    double rate = product_rate(processor, job->type, m / 2, n, m / 2);
    yoke_cost cost = roofline(processor, m * m * n, rate,
                              m * (m / 2 + 2 * n) * entry_bytes(job->type), job->is_complex);
    cost.delay_seconds *= ceil(m / TRIANGLE_BLOCK);
    return cost;
}

yoke_cost yoke_cost_getrf(const yoke_processor *processor, const yoke_getrf *job) {
    double m = fmax((double)job->rows, (double)job->columns);
    double n = fmin((double)job->rows, (double)job->columns);
    double rate = product_rate(processor, job->type, m, n / 2, n / 2);
    /* A recursive factorisation reads and writes the block once at each level. */
    double bytes = 2 * m * n * log2(n + 1) * entry_bytes(job->type);
    yoke_cost cost = roofline(processor, n * n * (m - n / 3), rate, bytes, job->is_complex);
    cost.delay_seconds += n * processor->column_seconds;
    return cost;
}

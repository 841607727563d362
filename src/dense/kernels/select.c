/* The first row that the CPU can run, and that passes its check, serves a precision. */
#include "dense/kernels/select.h"

#include <math.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/context.h"
#include "base/cpu.h"
#include "base/numbers.h"
#include "dense/kernels/blas.h"

enum { PRECISIONS = YOKE_PRECISION_INT8 + 1 };

#define DECLARE_KERNELS(set)                                                                       \
    extern const yoke_update_kernel yoke_fp64_##set, yoke_fp32_##set, yoke_fp16_##set,             \
        yoke_bf16_##set, yoke_int16_##set, yoke_int8_##set
#define EVERY_KERNEL(set)                                                                          \
    {                                                                                              \
        [YOKE_PRECISION_FP64] = &yoke_fp64_##set, [YOKE_PRECISION_FP32] = &yoke_fp32_##set,        \
        [YOKE_PRECISION_FP16] = &yoke_fp16_##set, [YOKE_PRECISION_BF16] = &yoke_bf16_##set,        \
        [YOKE_PRECISION_INT16] = &yoke_int16_##set, [YOKE_PRECISION_INT8] = &yoke_int8_##set,      \
    }

DECLARE_KERNELS(portable);
DECLARE_KERNELS(avx2);
DECLARE_KERNELS(avx512);
extern const yoke_update_kernel yoke_int16_avx512_vnni, yoke_int8_avx512_vnni,
    yoke_bf16_avx512_bf16;

/* Best first. The last row needs nothing and has every precision, so a search always ends. */
static const struct {
    const char *name;
    unsigned needs;
    const yoke_update_kernel *kernels[PRECISIONS];
} rows[] = {
#if defined(__x86_64__)
    {"avx512-bf16", YOKE_CPU_AVX512_BF16, {[YOKE_PRECISION_BF16] = &yoke_bf16_avx512_bf16}},
    {"avx512-vnni",
     YOKE_CPU_AVX512_VNNI,
     {[YOKE_PRECISION_INT16] = &yoke_int16_avx512_vnni,
      [YOKE_PRECISION_INT8] = &yoke_int8_avx512_vnni}},
    {"avx512", YOKE_CPU_AVX512, EVERY_KERNEL(avx512)},
    {"avx2", YOKE_CPU_AVX2, EVERY_KERNEL(avx2)},
#endif
    {"blas",
     YOKE_CPU_BLAS,
     {[YOKE_PRECISION_FP64] = &yoke_fp64_portable, [YOKE_PRECISION_FP32] = &yoke_fp32_portable}},
    {"portable", 0, EVERY_KERNEL(portable)},
};

enum { CHECK_ROWS = 48, CHECK_COLUMNS = 8, CHECK_DEPTH = 16, CHECK_LINE_BYTES = 256 };

typedef union {
    alignas(YOKE_GRANULE_BYTES) float fp32[CHECK_ROWS * CHECK_DEPTH];
    double fp64[CHECK_ROWS * CHECK_DEPTH];
} check_matrix;

/* Values of both signs, up to 1 in size, with no pattern along a row or a column. */
static double check_value(int index) {
    return (double)(index * index % 61 - 30) / 32;
}

bool yoke_kernel_agrees(const yoke_update_kernel *kernel) {
    bool wide = kernel->real && kernel->real->size == sizeof(double);
    check_matrix a;
    check_matrix c = {.fp64 = {0}};
    for (int i = 0; i < CHECK_ROWS * CHECK_DEPTH; i++) {
        if (wide)
            a.fp64[i] = check_value(i);
        else
            a.fp32[i] = (float)check_value(i);
    }
    /* B is the same numbers in another shape. */
    alignas(YOKE_GRANULE_BYTES) char left[CHECK_ROWS * CHECK_LINE_BYTES];
    alignas(YOKE_GRANULE_BYTES) char right[CHECK_COLUMNS * CHECK_LINE_BYTES];
    kernel->pack_left(kernel, &a, CHECK_ROWS, CHECK_ROWS, CHECK_DEPTH, left);
    kernel->pack_right(kernel, &a, CHECK_DEPTH, CHECK_DEPTH, CHECK_COLUMNS, right);
    kernel->multiply(kernel, &(yoke_product){CHECK_ROWS, CHECK_COLUMNS, CHECK_DEPTH, left, right,
                                             &c, CHECK_ROWS});
    for (int j = 0; j < CHECK_COLUMNS; j++) {
        for (int i = 0; i < CHECK_ROWS; i++) {
            double error = wide ? c.fp64[i + j * CHECK_ROWS] : c.fp32[i + j * CHECK_ROWS];
            for (int k = 0; k < CHECK_DEPTH; k++)
                error += check_value(i + k * CHECK_ROWS) * check_value(k + j * CHECK_DEPTH);
            if (!(fabs(error) <= CHECK_DEPTH * kernel->unit))
                return false;
        }
    }
    return true;
}

static void choose_kernel(yoke_context *context, yoke_precision precision,
                          yoke_update_kernel *chosen) {
    for (size_t row = 0; row < YOKE_COUNT(rows); row++) {
        unsigned needs = rows[row].needs;
        if (!rows[row].kernels[precision] || (context->cpu_features & needs) != needs)
            continue;
        *chosen = *rows[row].kernels[precision];
        chosen->name = rows[row].name;
        if (needs == YOKE_CPU_AVX512_BF16 && !(context->cpu_features & YOKE_CPU_FAST_BF16))
            chosen->speed = 1;
        if (needs == YOKE_CPU_BLAS && !yoke_blas_attach(context, chosen))
            continue;
        if (needs == 0 || yoke_kernel_agrees(chosen))
            return;
        yoke_warn(context, "the %s kernel for %s failed its check and is not used", chosen->name,
                  yoke_precision_name(precision));
    }
}

yoke_status yoke_kernel_select(yoke_context *context, yoke_precision precision,
                               const yoke_update_kernel **out) {
    yoke_part *part = &context->parts[YOKE_PART_DENSE];
    if (!part->state)
        *part = (yoke_part){calloc(PRECISIONS, sizeof(yoke_update_kernel)), free};
    yoke_update_kernel *chosen = part->state;
    if (!chosen) {
        yoke_fail(context, YOKE_ERR_MEMORY, "not enough memory for the table of kernels");
        return YOKE_ERR_MEMORY;
    }
    if (!chosen[precision].name)
        choose_kernel(context, precision, &chosen[precision]);
    *out = &chosen[precision];
    return YOKE_OK;
}

/* Every kernel, by instruction set. */
#include <errno.h>

#include "base/context.h"
#include "base/cpu.h"
#include "dense/kernels/blas.h"
#include "dense/kernels/select.h"

#define DECLARE_REALS(set) extern const yoke_update_kernel yoke_fp64_##set, yoke_fp32_##set
#define DECLARE_INTEGERS(set) extern const yoke_update_kernel yoke_int16_##set, yoke_int8_##set
#define DECLARE_EVERY(set)                                                                         \
    DECLARE_REALS(set);                                                                            \
    DECLARE_INTEGERS(set);                                                                         \
    extern const yoke_update_kernel yoke_fp16_##set, yoke_bf16_##set

#define FP16(set) [YOKE_PRECISION_FP16] = (&yoke_fp16_##set)
#define BF16(set) [YOKE_PRECISION_BF16] = (&yoke_bf16_##set)
#define REALS(set)                                                                                 \
    [YOKE_PRECISION_FP64] = &yoke_fp64_##set, [YOKE_PRECISION_FP32] = &yoke_fp32_##set
#define INTEGERS(set)                                                                              \
    [YOKE_PRECISION_INT16] = &yoke_int16_##set, [YOKE_PRECISION_INT8] = &yoke_int8_##set
#define EVERY(set) REALS(set), FP16(set), BF16(set), INTEGERS(set)

DECLARE_EVERY(portable);

#if defined(__x86_64__)
DECLARE_EVERY(avx2);
DECLARE_EVERY(avx512);
DECLARE_INTEGERS(avx512_vnni);
DECLARE_INTEGERS(avx_vnni);
DECLARE_INTEGERS(amx);
extern const yoke_update_kernel yoke_bf16_avx512_bf16, yoke_bf16_amx, yoke_fp16_amx;

static bool request_amx(yoke_context *context, yoke_update_kernel *kernel) {
    (void)kernel;
    const int error = yoke_cpu_request_amx();
    if (error == ENOSPC)
        yoke_warn(context, "AMX is not used: a thread's signal stack is too small for its tiles");
    else if (error)
        yoke_warn(context, "AMX is not used: Linux refused it with error %d", error);
    return !error;
}

static bool rate_bf16(yoke_context *context, yoke_update_kernel *kernel) {
    if (!(context->cpu_features & YOKE_CPU_FAST_BF16))
        kernel->speed = 1;
    return true;
}
#elif defined(__aarch64__)
DECLARE_EVERY(neon);
DECLARE_INTEGERS(neon_dot);
DECLARE_INTEGERS(neon_i8mm);
extern const yoke_update_kernel yoke_fp16_neon_fhm, yoke_fp16_neon_fp16, yoke_bf16_neon_bf16;
#endif

const yoke_kernel_row yoke_kernel_rows[] = {
#if defined(__x86_64__)
    {"amx-fp16", YOKE_CPU_AMX | YOKE_CPU_AMX_FP16, {FP16(amx)}, request_amx},
    {"amx", YOKE_CPU_AMX, {BF16(amx), INTEGERS(amx)}, request_amx},
    {"avx512-bf16", YOKE_CPU_AVX512_BF16, {BF16(avx512_bf16)}, rate_bf16},
    {"avx512-vnni", YOKE_CPU_AVX512_VNNI, {INTEGERS(avx512_vnni)}, NULL},
    {"avx512", YOKE_CPU_AVX512, {EVERY(avx512)}, NULL},
    {"avx-vnni", YOKE_CPU_AVX_VNNI, {INTEGERS(avx_vnni)}, NULL},
    {"avx2", YOKE_CPU_AVX2, {EVERY(avx2)}, NULL},
#elif defined(__aarch64__)
    {"neon-i8mm", YOKE_CPU_NEON_I8MM, {INTEGERS(neon_i8mm)}, NULL},
    {"neon-bf16", YOKE_CPU_NEON_BF16, {BF16(neon_bf16)}, NULL},
    /* FP16 gives up its FP32 sums only where it is the one format that can outrun FP32. */
    {"neon-fhm", YOKE_CPU_NEON_FHM | YOKE_CPU_NEON_BF16, {FP16(neon_fhm)}, NULL},
    {"neon-fp16", YOKE_CPU_NEON_FP16, {FP16(neon_fp16)}, NULL},
    {"neon-fhm", YOKE_CPU_NEON_FHM, {FP16(neon_fhm)}, NULL},
    {"neon-dot", YOKE_CPU_NEON_DOT, {INTEGERS(neon_dot)}, NULL},
    {"neon", YOKE_CPU_NEON, {EVERY(neon)}, NULL},
#endif
    {"blas", YOKE_CPU_BLAS, {REALS(portable)}, yoke_blas_attach},
    {"portable", 0, {EVERY(portable)}, NULL},
};

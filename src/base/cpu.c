#include "base/cpu.h"

#include <stdlib.h>
#include <strings.h>

#include "base/context.h"
#include "base/numbers.h"

#if defined(__x86_64__)
#include <xmmintrin.h>

/* The compiler's checks include the operating system's support for the wider registers. */
static unsigned detect(void) {
    unsigned features = 0;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return features;
    features |= YOKE_CPU_AVX2;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return features;
    features |= YOKE_CPU_AVX512;
    if (__builtin_cpu_supports("avx512vnni"))
        features |= YOKE_CPU_AVX512_VNNI;
    if (__builtin_cpu_supports("avx512bf16"))
        features |= YOKE_CPU_AVX512_BF16 | (__builtin_cpu_is("amd") ? YOKE_CPU_FAST_BF16 : 0);
    return features;
}

uint64_t yoke_cpu_flush_denormals(void) {
    enum { FLUSH_RESULTS = 1 << 15, FLUSH_OPERANDS = 1 << 6 };
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | FLUSH_RESULTS | FLUSH_OPERANDS);
    return mode;
}

void yoke_cpu_restore_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}

#else

static unsigned detect(void) {
    return 0;
}

/* Denormals are slow on Intel's processors; others are left in their own mode. */
uint64_t yoke_cpu_flush_denormals(void) {
    return 0;
}

void yoke_cpu_restore_mode(uint64_t mode) {
    (void)mode;
}

#endif

/* Each level also allows the levels above it in this table. */
static const struct {
    const char *name;
    unsigned needs;
} levels[] = {
    {"portable", 0},
    {"blas", YOKE_CPU_BLAS},
    {"avx2", YOKE_CPU_AVX2},
    {"avx512", YOKE_CPU_AVX512},
    {"avx512-vnni", YOKE_CPU_AVX512_VNNI},
    {"avx512-bf16", YOKE_CPU_AVX512_BF16},
};

yoke_status yoke_cpu_select(yoke_context *context) {
    context->cpu_features = detect() | YOKE_CPU_BLAS;
    const char *name = getenv("YOKE_ISA");
    if (!name || !*name)
        return YOKE_OK;
    unsigned allowed = 0;
    for (size_t level = 0; level < YOKE_COUNT(levels); level++) {
        unsigned needs = levels[level].needs;
        allowed |= needs | (needs == YOKE_CPU_AVX512_BF16 ? YOKE_CPU_FAST_BF16 : 0);
        if (strcasecmp(name, levels[level].name) != 0)
            continue;
        if ((context->cpu_features & needs) != needs)
            return yoke_fail(context, YOKE_ERR_ARGUMENT, "YOKE_ISA is %s, which this CPU lacks",
                             name);
        context->cpu_features &= allowed;
        return YOKE_OK;
    }
    return yoke_fail(context, YOKE_ERR_ARGUMENT,
                     "YOKE_ISA is '%s'; use portable, blas, avx2, avx512, avx512-vnni or "
                     "avx512-bf16",
                     name);
}

/* What an x86-64 CPU has, and its floating-point mode. */
#include <xmmintrin.h>

#include "base/cpu.h"

/* The compiler's checks include the operating system's support for the wider registers. */
unsigned yoke_cpu_detect(void) {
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

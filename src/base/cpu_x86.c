/* What an x86-64 CPU has, and its floating-point mode. */
#include <cpuid.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "base/cpu.h"

/* For arch_prctl(), since Linux 5.16. */
enum { GET_SUPPORTED_STATE = 0x1021, REQUEST_STATE = 0x1023, TILE_DATA = 18 };

typedef struct {
    unsigned eax, ebx, ecx, edx;
} registers;

/* Zeros for a leaf that the CPU lacks. Compilers know too few of the newer features by name. */
static registers identify(unsigned leaf, unsigned subleaf) {
    registers found = {0};
    __get_cpuid_count(leaf, subleaf, &found.eax, &found.ebx, &found.ecx, &found.edx);
    return found;
}

static bool has_amx(void) {
    enum { BF16_TILE_INT8 = 1 << 22 | 1 << 24 | 1 << 25 };
    uint64_t supported = 0;
    return (identify(7, 0).edx & BF16_TILE_INT8) == BF16_TILE_INT8 &&
           syscall(SYS_arch_prctl, GET_SUPPORTED_STATE, &supported) == 0 &&
           supported >> TILE_DATA & 1;
}

int yoke_cpu_request_amx(void) {
    return syscall(SYS_arch_prctl, REQUEST_STATE, (long)TILE_DATA) == 0 ? 0 : errno;
}

/* The compiler's checks include the operating system's support for the wider registers. */
unsigned yoke_cpu_detect(void) {
    unsigned features = 0;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return features;
    enum { AVX_VNNI = 1 << 4, AMX_FP16 = 1 << 21 };
    const unsigned newer = identify(7, 1).eax;
    features |= YOKE_CPU_AVX2 | (newer & AVX_VNNI ? YOKE_CPU_AVX_VNNI : 0);
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return features;
    features |= YOKE_CPU_AVX512;
    if (__builtin_cpu_supports("avx512vnni"))
        features |= YOKE_CPU_AVX512_VNNI;
    if (__builtin_cpu_supports("avx512bf16"))
        features |= YOKE_CPU_AVX512_BF16 | (__builtin_cpu_is("amd") ? YOKE_CPU_FAST_BF16 : 0);
    if (has_amx())
        features |= YOKE_CPU_AMX | (newer & AMX_FP16 ? YOKE_CPU_AMX_FP16 : 0);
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

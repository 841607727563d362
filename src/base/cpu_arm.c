/* What a 64-bit Arm CPU has, and its floating-point mode. */
#include <sys/auxv.h>

#include "base/cpu.h"

/* Linux's numbers, of which older C libraries lack some. */
enum { ASIMD = 1 << 1, HALF = 1 << 10, CPUID = 1 << 11, DOT = 1 << 20, FHM = 1 << 23 };
enum { SECOND_I8MM = 1 << 13, SECOND_BF16 = 1 << 14 };

/* Apple's cores take longer with the matrix instructions than without them. */
static bool is_apple(void) {
    uint64_t identity = 0;
    if (getauxval(AT_HWCAP) & CPUID)
        __asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
    return (identity >> 24 & 0xff) == 'a';
}

unsigned yoke_cpu_detect(void) {
    unsigned long first = getauxval(AT_HWCAP);
    unsigned long second = getauxval(AT_HWCAP2);
    unsigned features =
        (first & ASIMD ? YOKE_CPU_NEON : 0) | (first & DOT ? YOKE_CPU_NEON_DOT : 0) |
        (first & FHM ? YOKE_CPU_NEON_FHM : 0) | (first & HALF ? YOKE_CPU_NEON_FP16 : 0);
    unsigned matrix = (second & SECOND_BF16 ? YOKE_CPU_NEON_BF16 : 0) |
                      (second & SECOND_I8MM ? YOKE_CPU_NEON_I8MM : 0);
    return matrix && !is_apple() ? features | matrix : features;
}

/* FP16 has a bit of its own, and keeps its denormals. */
enum { FLUSH_TO_ZERO = 1 << 24 };

/* A write empties the pipeline, so nested calls make none. */
static void change_mode(uint64_t from, uint64_t to) {
    if (from != to)
        __asm__ volatile("msr fpcr, %0" : : "r"(to) : "memory");
}

uint64_t yoke_cpu_flush_denormals(void) {
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    change_mode(mode, mode | FLUSH_TO_ZERO);
    return mode;
}

void yoke_cpu_restore_mode(uint64_t mode) {
    change_mode(mode | FLUSH_TO_ZERO, mode);
}

/* Instruction sets, and the floating-point mode of the calling thread. */
#ifndef YOKE_BASE_CPU_H
#define YOKE_BASE_CPU_H

#include <yoke/context.h>

enum {
    YOKE_CPU_AVX2 = 1 << 0,   /* with FMA */
    YOKE_CPU_AVX512 = 1 << 1, /* F, BW, DQ and VL */
    YOKE_CPU_AVX512_VNNI = 1 << 2,
    YOKE_CPU_AVX512_BF16 = 1 << 3,
    /* Its BF16 dot product issues as often as an FMA, so it doubles the FP32 rate. */
    YOKE_CPU_FAST_BF16 = 1 << 4,
    /* Not an instruction set: kernels may call the BLAS. */
    YOKE_CPU_BLAS = 1 << 5,
    YOKE_CPU_AVX_VNNI = 1 << 6,
    YOKE_CPU_AMX = 1 << 7, /* tiles of BF16 and int8, for which a process must ask */
    YOKE_CPU_AMX_FP16 = 1 << 8,
    YOKE_CPU_NEON = 1 << 16,
    YOKE_CPU_NEON_DOT = 1 << 17,
    YOKE_CPU_NEON_FHM = 1 << 18,  /* FP16 products with FP32 sums */
    YOKE_CPU_NEON_FP16 = 1 << 19, /* FP16 arithmetic */
    YOKE_CPU_NEON_BF16 = 1 << 20,
    YOKE_CPU_NEON_I8MM = 1 << 21,
};

/* A value of YOKE_ISA. The CPU must have what it needs, and only what it allows is then used. */
typedef struct {
    const char *name;
    unsigned needs, allows;
} yoke_cpu_level;

/* The levels of every architecture, ended by one without a name. */
extern const yoke_cpu_level yoke_cpu_levels[];

/* The instruction sets that the CPU has and the operating system supports. */
unsigned yoke_cpu_detect(void);

/* Set context->cpu_features to what the CPU has, limited to the level that YOKE_ISA names.
 * A name that is unknown, or that the CPU lacks, is YOKE_ERR_ARGUMENT. */
yoke_status yoke_cpu_select(yoke_context *context);

/* x86 only: ask Linux to let this process use AMX. Returns 0 or an errno. It cannot be undone, and
 * from then on sigaltstack() refuses a stack with no room for the tiles. */
int yoke_cpu_request_amx(void);

/* Flush denormals to zero on this thread. Returns the mode to pass to yoke_cpu_restore_mode(). */
uint64_t yoke_cpu_flush_denormals(void);
void yoke_cpu_restore_mode(uint64_t mode);

#endif

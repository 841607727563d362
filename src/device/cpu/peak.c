#include "device/cpu/peak.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/context.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/quota.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* More than the pipes times their latency, and fewer than the registers. */
#ifdef __aarch64__
#define CHAINS 24
#else
#define CHAINS 12
#endif
#define STEPS 100000
#define PIECE_BYTES ((int64_t)1 << 20)
#define SECONDS_EACH 0.15

/* Unless every loop over the sums is unrolled, gcc keeps them in memory. */
#define EACH_CHAIN _Pragma("GCC unroll 24") for (int chain = 0; chain < CHAINS; chain++)

/* Each returns the operations that it did. The volatiles hide the values from the compiler. */
#define DEFINE_PROBE(name, real, bytes, multiply_add)                                              \
    static double name(void) {                                                                     \
        typedef real vector __attribute__((vector_size(bytes)));                                   \
        volatile real seed = 1;                                                                    \
        vector factor = (vector){0} + seed / 2;                                                    \
        vector sums[CHAINS];                                                                       \
        EACH_CHAIN {                                                                               \
            sums[chain] = factor * seed;                                                           \
        }                                                                                          \
        for (int step = 0; step < STEPS; step++) {                                                 \
            EACH_CHAIN {                                                                           \
                sums[chain] = multiply_add(sums[chain], factor, factor);                           \
            }                                                                                      \
        }                                                                                          \
        EACH_CHAIN {                                                                               \
            seed = sums[chain][0] + sums[chain][(bytes) / sizeof(real) - 1];                       \
        }                                                                                          \
        return 2.0 * STEPS * CHAINS * (bytes) / sizeof(real);                                      \
    }

#define MULTIPLY_THEN_ADD(a, b, c) ((a) * (b) + (c))
DEFINE_PROBE(fp64_portable, double, 16, MULTIPLY_THEN_ADD)
DEFINE_PROBE(fp32_portable, float, 16, MULTIPLY_THEN_ADD)
#ifdef __x86_64__
/* clang-format off */
__attribute__((target("avx2,fma"))) DEFINE_PROBE(fp64_avx2, double, 32, _mm256_fmadd_pd)
__attribute__((target("avx2,fma"))) DEFINE_PROBE(fp32_avx2, float, 32, _mm256_fmadd_ps)
__attribute__((target("avx512f"))) DEFINE_PROBE(fp64_avx512, double, 64, _mm512_fmadd_pd)
__attribute__((target("avx512f"))) DEFINE_PROBE(fp32_avx512, float, 64, _mm512_fmadd_ps)
#elif defined(__aarch64__)
DEFINE_PROBE(fp64_neon, double, 16, vfmaq_f64)
DEFINE_PROBE(fp32_neon, float, 16, vfmaq_f32)
#endif

typedef double (*probe)(void);
/* clang-format on */

/* Best first. The last row needs nothing, so the search always ends. */
static const struct {
    unsigned needs;
    probe fp64, fp32;
} probes[] = {
#ifdef __x86_64__
    {YOKE_CPU_AVX512, fp64_avx512, fp32_avx512},
    {YOKE_CPU_AVX2, fp64_avx2, fp32_avx2},
#elif defined(__aarch64__)
    {YOKE_CPU_NEON, fp64_neon, fp32_neon},
#endif
    {0, fp64_portable, fp32_portable},
};

typedef struct {
    probe run;
    char *from, *to;
} job;

static yoke_status multiply(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    for (; begin < end; begin++)
        ((job *)argument)->run();
    return YOKE_OK;
}

static yoke_status fill(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    memset(((job *)argument)->from + begin * PIECE_BYTES, 1, (size_t)((end - begin) * PIECE_BYTES));
    return YOKE_OK;
}

static yoke_status copy(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const job *both = argument;
    memcpy(both->to + begin * PIECE_BYTES, both->from + begin * PIECE_BYTES,
           (size_t)((end - begin) * PIECE_BYTES));
    return YOKE_OK;
}

/* The best of at least three rounds, each of `count` pieces of that much work. */
static yoke_status best_rate(yoke_context *context, yoke_loop_function body, job *argument,
                             int64_t count, double work, double *rate) {
    int64_t first = yoke_clock_ns();
    for (int round = 0; round < 3 || yoke_seconds_since(first) < SECONDS_EACH; round++) {
        int64_t start = yoke_clock_ns();
        YOKE_TRY(context->parallel_for(context, "measure", count, 1, body, argument));
        *rate = fmax(*rate, (double)count * work / yoke_seconds_since(start));
    }
    return YOKE_OK;
}

static yoke_status measure_flops(yoke_context *context, probe run, double *flops) {
    return best_rate(context, multiply, &(job){.run = run}, 16 * (int64_t)context->threads, run(),
                     flops);
}

/* Each half is several times the last level of cache that so many cores are likely to share. */
static yoke_status measure_bandwidth(yoke_context *context, double *bandwidth) {
    double wanted = fmax(128, 16.0 * context->threads) * PIECE_BYTES;
    int64_t pieces =
        yoke_max((int64_t)(fmin(wanted, yoke_memory_available("") / 8) / PIECE_BYTES), 1);
    void *block = NULL;
    YOKE_TRY(yoke_allocate(context, 2.0 * pieces * PIECE_BYTES, "measuring the memory", &block));
    job both = {.from = block, .to = (char *)block + pieces * PIECE_BYTES};
    yoke_status status = context->parallel_for(context, "measure", pieces, 1, fill, &both);
    if (status == YOKE_OK)
        status = best_rate(context, copy, &both, pieces, 2.0 * PIECE_BYTES, bandwidth);
    yoke_free(block);
    return status;
}

yoke_status yoke_cpu_measure(yoke_context *context, yoke_device_rates *out) {
    size_t row = 0;
    while ((context->cpu_features & probes[row].needs) != probes[row].needs)
        row++;
    *out = (yoke_device_rates){0};
    YOKE_TRY(measure_flops(context, probes[row].fp64, &out->fp64_flops));
    YOKE_TRY(measure_flops(context, probes[row].fp32, &out->fp32_flops));
    return measure_bandwidth(context, &out->memory_bandwidth);
}

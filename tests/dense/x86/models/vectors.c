#include "dense/x86/models/vectors.h"

#include "dense/x86/models/arithmetic.h"
#include "dense/x86/models/cpu.h"

enum { WORDS = 16, DOUBLES = 8 };

typedef union {
    float f32[WORDS];
    double f64[DOUBLES];
    int32_t i32[WORDS];
    int64_t i64[DOUBLES];
    uint32_t u32[WORDS];
    uint16_t u16[2 * WORDS];
} __attribute__((may_alias)) lanes;

#define IN(vector) ((const lanes *)(vector))
#define OUT(vector) ((lanes *)(vector))

void model_fmadd_ps(void *restrict sum, const void *restrict a, const void *restrict b) {
    model_require_feature(YOKE_CPU_AVX512);
    for (int i = 0; i < WORDS; i++)
        OUT(sum)->f32[i] = fmaf(IN(a)->f32[i], IN(b)->f32[i], IN(sum)->f32[i]);
}

void model_fmadd_pd(void *restrict sum, const void *restrict a, const void *restrict b) {
    model_require_feature(YOKE_CPU_AVX512);
    for (int i = 0; i < DOUBLES; i++)
        OUT(sum)->f64[i] = fma(IN(a)->f64[i], IN(b)->f64[i], IN(sum)->f64[i]);
}

unsigned model_compare_pd(const void *a, const void *b, int predicate) {
    model_require(predicate == MODEL_EQUAL || predicate == MODEL_GREATER,
                  "a comparison that is not modelled");
    unsigned mask = 0;
    for (int i = 0; i < DOUBLES; i++) {
        const double x = IN(a)->f64[i];
        const double y = IN(b)->f64[i];
        mask |= (unsigned)(predicate == MODEL_EQUAL ? x == y : x > y) << i;
    }
    return mask;
}

void model_blend_pd(void *restrict no, const void *restrict yes, unsigned mask) {
    for (int i = 0; i < DOUBLES; i++)
        if (mask >> i & 1)
            OUT(no)->i64[i] = IN(yes)->i64[i];
}

void model_sqrt_ps(void *values) {
    for (int i = 0; i < WORDS; i++)
        OUT(values)->f32[i] = sqrtf(IN(values)->f32[i]);
}

void model_max_epi32(void *restrict a, const void *restrict b) {
    for (int i = 0; i < WORDS; i++)
        OUT(a)->i32[i] = IN(a)->i32[i] > IN(b)->i32[i] ? IN(a)->i32[i] : IN(b)->i32[i];
}

void model_max_epi64(void *restrict a, const void *restrict b) {
    for (int i = 0; i < DOUBLES; i++)
        OUT(a)->i64[i] = IN(a)->i64[i] > IN(b)->i64[i] ? IN(a)->i64[i] : IN(b)->i64[i];
}

void model_permute(void *out, const void *indices, const void *values, int size) {
    for (int i = 0; size == sizeof(float) && i < WORDS; i++)
        OUT(out)->u32[i] = IN(values)->u32[IN(indices)->i32[i] & (WORDS - 1)];
    for (int i = 0; size == sizeof(double) && i < DOUBLES; i++)
        OUT(out)->i64[i] = IN(values)->i64[IN(indices)->i64[i] & (DOUBLES - 1)];
}

/* It does not touch the memory of lanes that are masked off. */
void model_masked_load(void *out, unsigned mask, const void *address, int size) {
    memset(out, 0, sizeof(lanes));
    for (size_t byte = 0; byte < sizeof(lanes); byte += (size_t)size, mask >>= 1)
        if (mask & 1)
            memcpy((char *)out + byte, (const char *)address + byte, (size_t)size);
}

/* By halves, as compilers expand it. */
float model_reduce_add_ps(void *values) {
    for (int half = WORDS / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            OUT(values)->f32[i] += IN(values)->f32[i + half];
    return IN(values)->f32[0];
}

double model_reduce_add_pd(void *values) {
    for (int half = DOUBLES / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            OUT(values)->f64[i] += IN(values)->f64[i + half];
    return IN(values)->f64[0];
}

int32_t model_reduce_max_epi32(const void *values) {
    int32_t most = INT32_MIN;
    for (int i = 0; i < WORDS; i++)
        most = IN(values)->i32[i] > most ? IN(values)->i32[i] : most;
    return most;
}

int64_t model_reduce_max_epi64(const void *values) {
    int64_t most = INT64_MIN;
    for (int i = 0; i < DOUBLES; i++)
        most = IN(values)->i64[i] > most ? IN(values)->i64[i] : most;
    return most;
}

static uint32_t dot_of_halves(uint32_t a, uint32_t b) {
    return (uint32_t)(signed_half(a, 0) * signed_half(b, 0)) +
           (uint32_t)(signed_half(a, 1) * signed_half(b, 1));
}

/* Of the two bytes from this place on. Those of a are unsigned. */
static int dot_of_bytes(uint32_t a, uint32_t b, int place) {
    return unsigned_byte(a, place) * signed_byte(b, place) +
           unsigned_byte(a, place + 1) * signed_byte(b, place + 1);
}

void model_pmaddwd(void *restrict a, const void *restrict b) {
    for (int i = 0; i < WORDS; i++)
        OUT(a)->u32[i] = dot_of_halves(IN(a)->u32[i], IN(b)->u32[i]);
}

void model_pmaddubsw(void *restrict a, const void *restrict b) {
    for (int i = 0; i < 2 * WORDS; i++) {
        const int sum = dot_of_bytes(IN(a)->u16[i], IN(b)->u16[i], 0);
        OUT(a)->u16[i] = (uint16_t)(sum > INT16_MAX   ? INT16_MAX
                                    : sum < INT16_MIN ? INT16_MIN
                                                      : sum);
    }
}

void model_paddw(void *restrict a, const void *restrict b) {
    for (int i = 0; i < 2 * WORDS; i++)
        OUT(a)->u16[i] = (uint16_t)(IN(a)->u16[i] + IN(b)->u16[i]);
}

static uint16_t nearest_fp16(float value) {
    const uint32_t sign = bits_of(value) >> 16 & 0x8000;
    const float size = fabsf(value);
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00 | (bits_of(value) >> 13 & 1023));
    if (size >= 0x1p16F)
        return (uint16_t)(sign | 0x7c00);
    /* The leading digit, and any carry from rounding, go into the exponent. */
    const int exponent = size < 0x1p-14F ? -14 : ilogbf(size);
    const int digits = (int)nearbyintf(ldexpf(size, 10 - exponent));
    return (uint16_t)(sign | (uint32_t)((exponent + 14) * 1024 + digits));
}

void model_cvtps2ph(void *halves, const void *values, int rounding) {
    model_require(rounding == 0, "a rounding that is not modelled");
    for (int i = 0; i < WORDS; i++) {
        const uint16_t half = nearest_fp16(IN(values)->f32[i]);
        memcpy((char *)halves + (size_t)i * sizeof half, &half, sizeof half);
    }
}

static void require_vnni(int count) {
    model_require_feature(count == WORDS ? YOKE_CPU_AVX512_VNNI : YOKE_CPU_AVX_VNNI);
}

typedef uint32_t __attribute__((may_alias)) word;

void model_pdpwssd(void *restrict sum, const void *restrict a, const void *restrict b, int count) {
    require_vnni(count);
    for (int i = 0; i < (count & -8); i++)
        ((word *)sum)[i] += dot_of_halves(((const word *)a)[i], ((const word *)b)[i]);
}

void model_pdpbusd(void *restrict sum, const void *restrict a, const void *restrict b, int count) {
    require_vnni(count);
    for (int i = 0; i < (count & -8); i++) {
        const uint32_t x = ((const word *)a)[i];
        const uint32_t y = ((const word *)b)[i];
        ((word *)sum)[i] += (uint32_t)(dot_of_bytes(x, y, 0) + dot_of_bytes(x, y, 2));
    }
}

/* Two fused steps, the high halves first. */
void model_dpbf16ps(void *restrict sum, const void *restrict a, const void *restrict b) {
    model_require_feature(YOKE_CPU_AVX512_BF16);
    for (int place = 1; place >= 0; place--)
        for (int i = 0; i < WORDS; i++)
            OUT(sum)->f32[i] =
                flushed(fmaf(bf16_half(IN(a)->u32[i], place), bf16_half(IN(b)->u32[i], place),
                             flushed(IN(sum)->f32[i])));
}

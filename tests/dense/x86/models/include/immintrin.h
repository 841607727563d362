/* Takes the place of the compiler's header, with models for the AVX-512 intrinsics that the kernels
 * use. vector.h includes it, once it has declared its types. */
#ifndef YOKE_TESTS_MODELS_IMMINTRIN_H
#define YOKE_TESTS_MODELS_IMMINTRIN_H
#pragma GCC system_header

/* Inlined and unrolled, the models would take minutes to compile. */
#undef INLINE
#define INLINE static __attribute__((unused))
#undef UNROLL
#define UNROLL

#if !defined(YOKE_VECTOR_AVX512)
#include_next <immintrin.h>
#else
#include "dense/x86/models/vectors.h"

typedef i64v __m512i;
typedef uint16_t __m256i __attribute__((vector_size(32)));
typedef uint16_t __mmask16;
typedef uint8_t __mmask8;

#define _MM_FROUND_TO_NEAREST_INT 0
#define _CMP_EQ_OQ MODEL_EQUAL
#define _CMP_GT_OQ MODEL_GREATER

#define MODEL_SET1(name, type, scalar)                                                             \
    INLINE type _mm512_set1_##name(scalar x) {                                                     \
        type copies;                                                                               \
        for (size_t i = 0; i < sizeof copies / sizeof x; i++)                                      \
            memcpy((char *)&copies + i * sizeof x, &x, sizeof x);                                  \
        return copies;                                                                             \
    }
MODEL_SET1(ps, f32v, float)
MODEL_SET1(pd, f64v, double)
MODEL_SET1(epi32, __m512i, int32_t)
MODEL_SET1(epi64, __m512i, int64_t)

#define MODEL_REALS(suffix, type, scalar)                                                          \
    INLINE type _mm512_fmadd_##suffix(type a, type b, type sum) {                                  \
        model_fmadd_##suffix(&sum, &a, &b);                                                        \
        return sum;                                                                                \
    }                                                                                              \
    INLINE type _mm512_permutexvar_##suffix(__m512i indices, type values) {                        \
        type out;                                                                                  \
        model_permute(&out, &indices, &values, sizeof(scalar));                                    \
        return out;                                                                                \
    }                                                                                              \
    INLINE type _mm512_maskz_loadu_##suffix(unsigned mask, const void *address) {                  \
        type out;                                                                                  \
        model_masked_load(&out, mask, address, sizeof(scalar));                                    \
        return out;                                                                                \
    }                                                                                              \
    INLINE scalar _mm512_reduce_add_##suffix(type values) {                                        \
        return model_reduce_add_##suffix(&values);                                                 \
    }
MODEL_REALS(ps, f32v, float)
MODEL_REALS(pd, f64v, double)

#define MODEL_INTEGERS(name, model)                                                                \
    INLINE __m512i _mm512_##name(__m512i a, __m512i b) {                                           \
        model(&a, &b);                                                                             \
        return a;                                                                                  \
    }
MODEL_INTEGERS(max_epi32, model_max_epi32)
MODEL_INTEGERS(max_epi64, model_max_epi64)
MODEL_INTEGERS(madd_epi16, model_pmaddwd)
MODEL_INTEGERS(maddubs_epi16, model_pmaddubsw)

INLINE int32_t _mm512_reduce_max_epi32(__m512i values) {
    return model_reduce_max_epi32(&values);
}

INLINE int64_t _mm512_reduce_max_epi64(__m512i values) {
    return model_reduce_max_epi64(&values);
}

INLINE f64v _mm512_fnmadd_pd(f64v a, f64v b, f64v sum) {
    return _mm512_fmadd_pd(-a, b, sum);
}

INLINE __mmask8 _mm512_cmp_pd_mask(f64v a, f64v b, int predicate) {
    return (__mmask8)model_compare_pd(&a, &b, predicate);
}

INLINE f64v _mm512_mask_blend_pd(__mmask8 mask, f64v no, f64v yes) {
    model_blend_pd(&no, &yes, mask);
    return no;
}

INLINE f32v _mm512_sqrt_ps(f32v values) {
    model_sqrt_ps(&values);
    return values;
}

INLINE __m256i _mm512_cvtps_ph(f32v values, int rounding) {
    __m256i halves;
    model_cvtps2ph(&halves, &values, rounding);
    return halves;
}

INLINE __m512i _mm512_cvtepu16_epi32(__m256i halves) {
    return (__m512i) __builtin_convertvector(halves, u32v);
}

#endif
#endif

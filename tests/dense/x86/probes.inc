#include "base/cpu.h"
#include "dense/kernels/x86/instructions.h"
#include "dense/x86/probes.h"

#define SUM load_f32(&operands->sum)
#define A load_f32(&operands->a)
#define B load_f32(&operands->b)
#define CHOICE(count) ((int)(operands->b.words[0][0] % (count)))

#define VECTOR_PROBE(name, result)                                                                 \
    static void probe_##name(probe_operands *operands) {                                           \
        const __auto_type value = result;                                                          \
        memcpy(&operands->sum, &value, sizeof value);                                              \
    }
#define ENTRY(name, needs, inputs)                                                                 \
    { #name, needs, inputs, probe_##name }

VECTOR_PROBE(vpdpwssd, dot_i16((u32v)SUM, A, B))
VECTOR_PROBE(vpdpbusd, dot_i8((u32v)SUM, A, B))

#if defined(YOKE_VECTOR_AVX2)
const probe PROBES[] = {
    ENTRY(vpdpwssd, YOKE_CPU_AVX_VNNI, PROBE_BITS),
    ENTRY(vpdpbusd, YOKE_CPU_AVX_VNNI, PROBE_BITS),
    {0},
};
#else

VECTOR_PROBE(vdpbf16ps, dot_bf16(SUM, A, B))
VECTOR_PROBE(vpaddw, add_i16((u32v)A, (u32v)B))
VECTOR_PROBE(vpmaddwd, multiply_pairs_i16((u32v)A, (u32v)B))
VECTOR_PROBE(vpmaddubsw, multiply_pairs_i8((u32v)A, (u32v)B))
VECTOR_PROBE(vfmaddps, multiply_add_f32(A, B, SUM))
VECTOR_PROBE(vfmaddpd, multiply_add_f64((f64v)A, (f64v)B, (f64v)SUM))
VECTOR_PROBE(vfnmaddpd, _mm512_fnmadd_pd((f64v)A, (f64v)B, (f64v)SUM))
VECTOR_PROBE(vblendmpd, _mm512_mask_blend_pd((__mmask8)CHOICE(256), (f64v)A, (f64v)SUM))
VECTOR_PROBE(vcmpgtpd, _mm512_cmp_pd_mask((f64v)A, (f64v)B, _CMP_GT_OQ))
VECTOR_PROBE(vcmpeqpd, _mm512_cmp_pd_mask((f64v)A, abs_f64((f64v)A), _CMP_EQ_OQ))
VECTOR_PROBE(vsqrtps, sqrt_f32(abs_f32(A)))
VECTOR_PROBE(vpmaxsd, max_i32((i32v)A, (i32v)B))
VECTOR_PROBE(vpmaxsq, max_i64((i64v)A, (i64v)B))
VECTOR_PROBE(vpermps, splat_lane_f32(A, CHOICE(F32_LANES)))
VECTOR_PROBE(vpermpd, splat_lane_f64((f64v)A, CHOICE(F64_LANES)))
VECTOR_PROBE(vcvtps2ph, _mm512_cvtepu16_epi32(_mm512_cvtps_ph(A, _MM_FROUND_TO_NEAREST_INT)))
VECTOR_PROBE(masked_f32, load_part_f32((const void *)&operands->a, 1 + CHOICE(F32_LANES)))
VECTOR_PROBE(masked_f64, load_part_f64((const void *)&operands->a, 1 + CHOICE(F64_LANES)))
VECTOR_PROBE(sum_f32, splat_f32(sum_lanes_f32(A)))
VECTOR_PROBE(sum_f64, splat_f64(sum_lanes_f64((f64v)A)))
VECTOR_PROBE(most_i32, max_lanes_i32((i32v)A))
VECTOR_PROBE(most_i64, max_lanes_i64((i64v)A))

#define TILE_PROBE(name, dot)                                                                      \
    static void probe_##name(probe_operands *operands) {                                           \
        tiles_configure(operands->configuration);                                                  \
        TILE_LOAD(1, &operands->sum, 64);                                                          \
        TILE_LOAD(4, &operands->a, 64);                                                            \
        TILE_STREAM(7, &operands->b, 64);                                                          \
        dot(1, 4, 7);                                                                              \
        TILE_STORE(1, &operands->sum, 64);                                                         \
        TILE_ZERO(4);                                                                              \
        TILE_STORE(4, &operands->a, 64);                                                           \
        tiles_read_configuration(&operands->b);                                                    \
        tiles_release();                                                                           \
        tiles_read_configuration(operands->configuration);                                         \
    }

TILE_PROBE(tdpbssd, TILE_DOT_I8)
TILE_PROBE(tdpbf16ps, TILE_DOT_BF16)
TILE_PROBE(tdpfp16ps, TILE_DOT_FP16)

const probe PROBES[] = {
    ENTRY(tdpbssd, YOKE_CPU_AMX, PROBE_BITS),
    ENTRY(tdpbf16ps, YOKE_CPU_AMX, PROBE_BF16),
    ENTRY(tdpfp16ps, YOKE_CPU_AMX_FP16, PROBE_FP16),
    ENTRY(vpdpwssd, YOKE_CPU_AVX512_VNNI, PROBE_BITS),
    ENTRY(vpdpbusd, YOKE_CPU_AVX512_VNNI, PROBE_BITS),
    ENTRY(vdpbf16ps, YOKE_CPU_AVX512_BF16, PROBE_BF16),
    ENTRY(vpaddw, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vpmaddwd, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vpmaddubsw, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vfmaddps, YOKE_CPU_AVX512, PROBE_FP32),
    ENTRY(vfmaddpd, YOKE_CPU_AVX512, PROBE_FP64),
    ENTRY(vfnmaddpd, YOKE_CPU_AVX512, PROBE_FP64),
    ENTRY(vblendmpd, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vcmpgtpd, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vcmpeqpd, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vsqrtps, YOKE_CPU_AVX512, PROBE_FP32),
    ENTRY(vpmaxsd, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vpmaxsq, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vpermps, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vpermpd, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(vcvtps2ph, YOKE_CPU_AVX512, PROBE_FP32),
    ENTRY(masked_f32, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(masked_f64, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(sum_f32, YOKE_CPU_AVX512, PROBE_FP32),
    ENTRY(sum_f64, YOKE_CPU_AVX512, PROBE_FP64),
    ENTRY(most_i32, YOKE_CPU_AVX512, PROBE_BITS),
    ENTRY(most_i64, YOKE_CPU_AVX512, PROBE_BITS),
    {0},
};
#endif

/* Updates in 16-bit integers with 32-bit sums. */
#include "dense/kernels/integer.h"

#if defined(YOKE_VECTOR_VNNI)
#define SPEED 1.9
enum { TILE_VECTORS = 3, TILE_COLUMNS = 8, CHUNK_WORDS = 32 };

/* In assembly, because gcc copies the accumulators around the intrinsic. */
INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#elif defined(YOKE_VECTOR_AVX2) || defined(YOKE_VECTOR_AVX512)
#define SPEED 1.5
enum { TILE_VECTORS = 2, TILE_COLUMNS = VECTOR_REGISTERS / 4, CHUNK_WORDS = 64 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    return sum + multiply_pairs_i16((u32v)a, (u32v)b);
}

#else
#define SPEED 0.3
enum { TILE_VECTORS = 2, TILE_COLUMNS = 4, CHUNK_WORDS = 64 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    UNROLL
    for (int first = 0; first < 32; first += 16)
        sum += signed_field((u32v)a, first, 16) * signed_field((u32v)b, first, 16);
    return sum;
}
#endif

#define UNIT 0x1p-13
enum { PER_WORD = 2, SUM_BITS = 32, LEFT_OFFSET = 0 };

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    (void)left;
    return integer_scale(largest, norm, depth, INT16_MAX, SUM_BITS);
}

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return round_to_integer(value, 0);
}

#include "narrow.inc"

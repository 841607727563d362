/* Updates in 8-bit integers. x86 multiplies unsigned by signed bytes, so A carries an offset. */
#include "dense/kernels/integer.h"

#if defined(YOKE_VECTOR_VNNI)
#define SPEED 3.6
#define UNIT 0x1p-7
enum { TILE_VECTORS = 3, TILE_COLUMNS = 8, CHUNK_WORDS = 128, SUM_BITS = 32, RIGHT_LIMIT = 127 };

/* In assembly, because gcc copies the accumulators around the intrinsic. */
INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#elif defined(YOKE_VECTOR_AVX2) || defined(YOKE_VECTOR_AVX512)
#define SPEED 2.8
#define UNIT 0x1p-5
/* A pair of products, at most 2 x 255 x 64, must not saturate 16 bits. */
enum {
    TILE_VECTORS = 2,
    TILE_COLUMNS = VECTOR_REGISTERS / 4,
    CHUNK_WORDS = 128,
    SUM_BITS = 16,
    RIGHT_LIMIT = 64,
};

typedef uint16_t u16v __attribute__((vector_size(VECTOR_BYTES)));

/* Each half of a lane holds its own sum. */
INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    u16v products = (u16v)multiply_pairs_i8((u32v)a, (u32v)b);
    __asm__("vpaddw %1, %0, %0" : "+v"(sum) : "v"(products));
    return sum;
}

#else
#define SPEED 0.3
#define UNIT 0x1p-7
enum { TILE_VECTORS = 2, TILE_COLUMNS = 4, CHUNK_WORDS = 128, SUM_BITS = 32, RIGHT_LIMIT = 127 };

INLINE accumulator accumulate(accumulator sum, vector a, vector b) {
    UNROLL
    for (int first = 0; first < 32; first += 8)
        sum += ((u32v)a >> first & 0xff) * signed_field((u32v)b, first, 8);
    return sum;
}
#endif

enum { PER_WORD = 4, LEFT_OFFSET = 128 };

INLINE vector finish(accumulator sum) {

#if !defined(YOKE_VECTOR_VNNI) && (defined(YOKE_VECTOR_AVX2) || defined(YOKE_VECTOR_AVX512))
    sum = multiply_pairs_i16(sum, (u32v){0} + 0x10001);
#endif

    return __builtin_convertvector((i32v)sum, f32v);
}

INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    return integer_scale(largest, norm, depth, left ? INT8_MAX : RIGHT_LIMIT, SUM_BITS);
}

INLINE u32v encode(vector value, bool left) {
    return round_to_integer(value, left ? LEFT_OFFSET : 0);
}

#include "narrow.inc"

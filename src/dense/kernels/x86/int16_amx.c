/* Updates in 16-bit integers by AMX, which multiplies only bytes. An entry is two signed digits,
 * low + 256 high, and the four products of digits have a tile of sums each. So the product is
 * exact, and no sum is near enough to overflow to limit the scale. */
#include "dense/kernels/integer.h"

#define SPEED 5 /* of 8 at its peak */
#define UNIT 0x1p-13
#define PLANES 2
#define TILE_DOT TILE_DOT_I8
enum { PER_WORD = 4, SUM_BITS = 32, LEFT_OFFSET = 0, LARGEST = INT8_MAX + 256 * INT8_MAX };

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    (void)norm;
    (void)depth;
    (void)left;
    return (float)LARGEST / largest;
}

/* The offset carries into the high digit just when the low one is negative. */
INLINE u32v encode(vector value, bool left) {
    (void)left;
    return round_to_integer(value, 128) ^ 128;
}

#include "dense/kernels/x86/amx.inc"

#include "dense/kernels/narrow.inc"

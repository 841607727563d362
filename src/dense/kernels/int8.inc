/* The format of 8-bit integers. The including file supplies SUM_BITS, LEFT_OFFSET, and RIGHT_LIMIT,
 * the largest entry of B. An offset of 128 makes A unsigned, as most of x86 wants it. */

enum { PER_WORD = 4 };

INLINE vector scale_for(vector largest, vector norm, int64_t depth, bool left) {
    return integer_scale(largest, norm, depth, left ? INT8_MAX : RIGHT_LIMIT, SUM_BITS);
}

INLINE u32v encode(vector value, bool left) {
    return round_to_integer(value, left ? LEFT_OFFSET : 0);
}

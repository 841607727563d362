/* 10^k and 5^k have the same leading bits, so multiply or divide a long integer by 5 repeatedly. */
#include "formats/decimal.h"

/* 2^1023 / 5^342 still has more than 128 bits. The least significant limb is first. */
#define LIMBS 16

static void multiply_by_five(uint64_t *limbs) {
    yoke_uint128 carry = 0;
    for (int index = 0; index < LIMBS; index++) {
        carry += (yoke_uint128)limbs[index] * 5;
        limbs[index] = (uint64_t)carry;
        carry >>= 64;
    }
}

static void divide_by_five(uint64_t *limbs) {
    yoke_uint128 rest = 0;
    for (int index = LIMBS - 1; index >= 0; index--) {
        rest = rest << 64 | limbs[index];
        limbs[index] = (uint64_t)(rest / 5);
        rest -= (yoke_uint128)limbs[index] * 5;
    }
}

/* The number must be at least 2^128. */
static yoke_uint128 leading_bits(const uint64_t *limbs) {
    int top = LIMBS - 1;
    while (top > 2 && !limbs[top])
        top--;
    int shift = __builtin_clzll(limbs[top]);
    yoke_uint128 upper = (yoke_uint128)limbs[top] << 64 | limbs[top - 1];
    return upper << shift | (yoke_uint128)limbs[top - 2] << shift >> 64;
}

void yoke_powers_fill(yoke_powers *powers) {
    uint64_t growing[LIMBS] = {[2] = 1};
    for (int exponent = 0; exponent <= YOKE_GREATEST_POWER; exponent++) {
        powers->bits[exponent - YOKE_LEAST_POWER] = leading_bits(growing);
        multiply_by_five(growing);
    }
    uint64_t shrinking[LIMBS] = {[LIMBS - 1] = (uint64_t)1 << 63};
    for (int exponent = -1; exponent >= YOKE_LEAST_POWER; exponent--) {
        divide_by_five(shrinking);
        powers->bits[exponent - YOKE_LEAST_POWER] = leading_bits(shrinking);
    }
}

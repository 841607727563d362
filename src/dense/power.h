/* Powers of two, by which scaling is exact. */
#ifndef YOKE_DENSE_POWER_H
#define YOKE_DENSE_POWER_H

#include <stdint.h>
#include <string.h>

#define YOKE_LARGEST_EXPONENT 1022

static inline int yoke_clamp_exponent(int exponent) {
    if (exponent < -YOKE_LARGEST_EXPONENT)
        return -YOKE_LARGEST_EXPONENT;
    return exponent > YOKE_LARGEST_EXPONENT ? YOKE_LARGEST_EXPONENT : exponent;
}

/* floor(log2 |value|), clamped so that both 2^e and 2^-e are normal numbers. */
static inline int yoke_exponent(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return yoke_clamp_exponent((int)(bits >> 52 & 0x7ff) - 1023);
}

/* 2^exponent, with the exponent clamped likewise. */
static inline double yoke_power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(yoke_clamp_exponent(exponent) + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif

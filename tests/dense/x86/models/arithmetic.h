/* The arithmetic of one 32-bit lane, after the pseudocode in Intel's manual. */
#ifndef YOKE_TESTS_MODELS_ARITHMETIC_H
#define YOKE_TESTS_MODELS_ARITHMETIC_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline int signed_byte(uint32_t word, int place) {
    return (int)((word >> 8 * place & 0xff) ^ 0x80) - 0x80;
}

static inline int unsigned_byte(uint32_t word, int place) {
    return (int)(word >> 8 * place & 0xff);
}

static inline int signed_half(uint32_t word, int place) {
    return (int16_t)(word >> 16 * place);
}

/* The dot products take denormal FP32 and BF16 as zero, and give none, in every mode. */
static inline float flushed(float value) {
    const uint32_t bits = bits_of(value);
    return float_of(bits & (bits & 0x7f800000 ? UINT32_MAX : 0x80000000));
}

static inline float bf16_half(uint32_t word, int place) {
    return flushed(float_of(word >> 16 * place << 16));
}

/* Denormals count here. */
static inline float fp16_half(uint32_t word, int place) {
    const uint32_t half = word >> 16 * place;
    const uint32_t exponent = half >> 10 & 31;
    const uint32_t fraction = half & 1023;
    const float size = exponent == 0    ? (float)fraction * 0x1p-24F
                       : exponent == 31 ? float_of(0x7f800000 | fraction << 13)
                                        : float_of((exponent + 112) << 23 | fraction << 13);
    return half & 0x8000 ? -size : size;
}

#endif

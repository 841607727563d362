/* The format of IEEE half precision. */
#ifndef YOKE_DENSE_FP16_H
#define YOKE_DENSE_FP16_H

#include "dense/kernels/half.h"

#define UNIT 0x1p-12

/* Adding a number whose last FP32 digit is the value's last FP16 digit rounds to nearest, ties to
 * even. Below 2^-14 FP16 is denormal, and that digit stays 2^-24. */
INLINE vector round_to_fp16(vector value) {
    vector shifter = larger(binade(value), splat(0x1p-14F)) * 0x1.8p13F;
    return (value + shifter) - shifter;
}

#endif

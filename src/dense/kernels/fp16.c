/* Updates in IEEE half precision. */
#include "dense/kernels/half.h"

#define UNIT 0x1p-12

/* Adding a number whose last FP32 digit is the value's last FP16 digit rounds to nearest, ties to
 * even. Below 2^-14 FP16 is denormal, and that digit stays 2^-24. */
INLINE u32v encode(vector value, bool left) {
    (void)left;
    vector shifter = larger(binade(value), splat(0x1p-14F)) * 0x1.8p13F;
    return (u32v)((value + shifter) - shifter);
}

#include "narrow.inc"

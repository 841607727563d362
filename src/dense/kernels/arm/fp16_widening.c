/* Updates in IEEE half precision by FMLAL. Its sums are FP32, and so is its rate. */
#include "dense/kernels/arm/elements.h"
#include "dense/kernels/fp16.h"

#define SPEED 0.95
#define FIRST_HALF "fmlal %0.4s, %1.4h"
#define SECOND_HALF "fmlal2 %0.4s, %1.4h"
enum { PER_WORD = 2, CHUNK_WORDS = 256 };

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return fp16_bits(value);
}

#include "dense/kernels/arm/widening.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

/* Updates in bfloat16 by BFMMLA. It rounds its FP32 sums to odd and flushes denormals, whatever the
 * mode. Neither shows beside the rounding of the operands. */
#include "dense/kernels/bf16.h"

#define SPEED 3.3
#define INSTRUCTION "bfmmla %0.4s, %1.8h, %2.8h"
enum { PER_WORD = 2, CHUNK_WORDS = 256 };

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return bf16_bits(value);
}

#include "dense/kernels/arm/matrix.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

/* Updates in bfloat16 by AMX. */
#include "dense/kernels/bf16.h"

#define SPEED 8 /* half of its peak */
#define PLANES 1
#define TILE_DOT TILE_DOT_BF16
enum { PER_WORD = 2 };

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return bf16_bits(value);
}

#include "dense/kernels/x86/amx.inc"

#include "dense/kernels/narrow.inc"

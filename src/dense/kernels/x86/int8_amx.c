/* Updates in 8-bit integers by AMX, which multiplies signed bytes. */
#include "dense/kernels/integer.h"

#define SPEED 12 /* of 32 at its peak, since the memory sets its pace */
#define UNIT 0x1p-7
#define PLANES 1
#define TILE_DOT TILE_DOT_I8
enum { SUM_BITS = 32, LEFT_OFFSET = 0, RIGHT_LIMIT = 127 };

INLINE vector finish(accumulator sum) {
    return __builtin_convertvector((i32v)sum, f32v);
}

#include "dense/kernels/int8.inc"
#include "dense/kernels/x86/amx.inc"

#include "dense/kernels/narrow.inc"

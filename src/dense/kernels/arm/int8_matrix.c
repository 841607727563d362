/* Updates in 8-bit integers by SMMLA. */
#include "dense/kernels/arm/int8_signed.h"

#define SPEED 6
#define INSTRUCTION "smmla %0.4s, %1.16b, %2.16b"

#include "dense/kernels/arm/matrix.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

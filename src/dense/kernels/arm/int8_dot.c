/* Updates in 8-bit integers by SDOT. */
#include "dense/kernels/arm/int8_signed.h"

#define SPEED 3.6

#include "dense/kernels/arm/dot.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

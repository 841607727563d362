/* Updates in 16-bit integers by three SDOTs. */
#include "dense/kernels/arm/int16_bytes.h"

#define SPEED 1.25

#include "dense/kernels/arm/dot.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

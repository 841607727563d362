/* Updates in 16-bit integers by three SMMLAs. */
#include "dense/kernels/arm/int16_bytes.h"

#define SPEED 2.3
#define INSTRUCTION "smmla %0.4s, %1.16b, %2.16b"

#include "dense/kernels/arm/matrix.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

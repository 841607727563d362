/* Updates in 16-bit integers by SMLAL, which issues in only half of the pipelines. */
#include "dense/kernels/int16.h"

#define SPEED 0.5
#define FIRST_HALF "smlal %0.4s, %1.4h"
#define SECOND_HALF "smlal2 %0.4s, %1.8h"
enum { CHUNK_WORDS = 64 };

#include "dense/kernels/arm/widening.inc"
#include "dense/kernels/tile.inc"

#include "dense/kernels/narrow.inc"

/* Updates in IEEE half precision by AMX. */
#include "dense/kernels/fp16.h"

#define SPEED 8 /* half of its peak */
#define PLANES 1
#define TILE_DOT TILE_DOT_FP16
enum { PER_WORD = 2 };

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return (u32v)_mm512_cvtepu16_epi32(_mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

#include "dense/kernels/x86/amx.inc"

#include "dense/kernels/narrow.inc"

/* Updates in IEEE half precision, on any vectors. */
#include "dense/kernels/fp16.h"

INLINE u32v encode(vector value, bool left) {
    (void)left;
    return (u32v)round_to_fp16(value);
}

#include "half_emulated.inc"

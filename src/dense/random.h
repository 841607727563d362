/* Seeded random vectors for probes. */
#ifndef YOKE_DENSE_RANDOM_H
#define YOKE_DENSE_RANDOM_H

#include <stdint.h>

/* The generator of HPL-MxP: state = multiplier state + 1. */
#define YOKE_RANDOM_MULTIPLIER UINT64_C(6364136223846793005)

/* n values in [-1, 1), then zeros up to padded. The state is mixed, so that they have nothing to
 * do with a matrix from the same generator. */
static inline void yoke_random_vector(uint64_t *state, double *vector, int64_t n, int64_t padded) {
    uint64_t next = *state;
    for (int64_t i = 0; i < n; i++) {
        next += UINT64_C(0x9e3779b97f4a7c15);
        uint64_t mixed = (next ^ next >> 31) * YOKE_RANDOM_MULTIPLIER;
        vector[i] = (double)(int64_t)((mixed ^ mixed >> 29) * YOKE_RANDOM_MULTIPLIER) * 0x1p-63;
    }
    for (int64_t i = n; i < padded; i++)
        vector[i] = 0;
    *state = next;
}

#endif

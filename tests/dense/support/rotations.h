/* Complex test matrices from real ones, by unitary maps that keep their singular values. */
#ifndef YOKE_TESTS_DENSE_ROTATIONS_H
#define YOKE_TESTS_DENSE_ROTATIONS_H

#include "dense/support/fixture.h"

/* The same numbers, with imaginary parts of zero. */
yoke_matrix new_complex(yoke_matrix a);

/* Turn each row and each column by a random phase. Zeros and scales stay where they were. */
yoke_matrix new_phased(yoke_matrix a, uint64_t seed);

/* U A U^H, for a U that is phases and reflections. A symmetric a gives an exactly Hermitian result.
 */
yoke_matrix new_rotated(yoke_matrix a, uint64_t seed);

/* A copy of one triangle, in that order, with NaN wherever the solver must not look. */
yoke_matrix new_triangle(yoke_matrix a, yoke_stored stored, yoke_order order);

#endif

/* Operators of which only one triangle is stored. */
#ifndef YOKE_DENSE_HERMITIAN_H
#define YOKE_DENSE_HERMITIAN_H

#include "dense/operator.h"

/* Take a product that is laid out as if the whole matrix were stored. */
yoke_status yoke_hermitian_multiply(yoke_team team, const yoke_operator *a,
                                    const yoke_thin_product *product);

/* As yoke_operator_copy().  */
void yoke_hermitian_copy(const yoke_operator *a, const yoke_arithmetic *arithmetic, int64_t row,
                         int64_t column, const yoke_conversion *job);

#endif

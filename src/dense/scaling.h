/* When a matrix needs scaling, and the host's pass that scales it whatever its entries. */
#ifndef YOKE_DENSE_SCALING_H
#define YOKE_DENSE_SCALING_H

#include "dense/operator.h"

/* How far apart the sums of magnitudes of two rows may be. Row scales decide the pivots. */
#define YOKE_ROW_SPREAD 0x1p4

typedef struct {
    double smallest, largest; /* largest is NaN if any is */
} yoke_extent;

/* Of a vector of a->n positive entries, padded with zeros to a granule. */
yoke_extent yoke_extent_of(const yoke_operator *a, const double *values);

/* Whether sums are within that factor of each other, and well within FP32's range. */
bool yoke_extent_is_safe(yoke_extent sums, double spread);

/* From a few entries of a few lines of a matrix with no scales: about its norm, if it looks as if
 * it will need none, and otherwise 0. */
double yoke_likely_norm(const yoke_operator *a);

/* Give a scales of 1 in these vectors, unless it has scales. They have `length` numbers, enough
 * for a->n entries rounded up to 16. */
void yoke_scaling_start(yoke_operator *a, double *row_scale, double *column_scale, int64_t length);

/* Divide a->n scales by these sums, to the nearest power of two. */
void yoke_scales_divide(const yoke_operator *a, double *scales, const double *sums);

/* Read a, which has scales, on the host, and bring the sums of its rows and then of its columns
 * near 1. scratch is three vectors. */
yoke_status yoke_scale_on_host(yoke_context *context, yoke_operator *a, double *scratch,
                               int64_t length);

#endif

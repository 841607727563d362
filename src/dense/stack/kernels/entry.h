/* The same entry of several systems, one in each lane. It is complex if YOKE_COMPLEX_ENTRIES is
 * defined, with a vector for each part, so that one text serves both fields. */
#ifndef YOKE_DENSE_STACK_ENTRY_H
#define YOKE_DENSE_STACK_ENTRY_H

#include "dense/kernels/vector.h"

#if defined(YOKE_COMPLEX_ENTRIES)
typedef struct {
    vector re, im;
} entry;

#define FIELD YOKE_COMPLEX
#define PARTS 2
#define ENTRY(real_part, imaginary_part) ((entry){(real_part), (imaginary_part)})
#else
typedef struct {
    vector re;
} entry;

#define FIELD YOKE_REAL
#define PARTS 1
#define ENTRY(real_part, imaginary_part) ((entry){(real_part)})
#endif

/* |Re| + |Im|, as in LAPACK. */
INLINE vector size_of(entry a) {
#if PARTS == 1
    return magnitude(a.re);
#else
    return magnitude(a.re) + magnitude(a.im);
#endif
}

INLINE entry splat_entry(const double *parts) {
    return ENTRY(splat(parts[0]), splat(parts[1]));
}

INLINE entry pick(vector_bits mask, entry yes, entry no) {
    return ENTRY(choose(mask, yes.re, no.re), choose(mask, yes.im, no.im));
}

INLINE entry plus(entry a, entry b) {
    return ENTRY(a.re + b.re, a.im + b.im);
}

INLINE entry minus(entry a, entry b) {
    return ENTRY(a.re - b.re, a.im - b.im);
}

INLINE entry scaled(entry a, vector factor) {
    return ENTRY(a.re * factor, a.im * factor);
}

INLINE entry conjugated(entry a) {
    return ENTRY(a.re, -a.im);
}

#if PARTS == 1
INLINE entry times(entry a, entry b) {
    return scaled(a, b.re);
}

/* c - a b */
INLINE entry less_product(entry c, entry a, entry b) {
    return (entry){multiply_add(-a.re, b.re, c.re)};
}

INLINE entry reciprocal(entry a) {
    return (entry){1 / a.re};
}
#else
INLINE entry times(entry a, entry b) {
    return (entry){multiply_add(-a.im, b.im, a.re * b.re), multiply_add(a.im, b.re, a.re * b.im)};
}

INLINE entry less_product(entry c, entry a, entry b) {
    return (entry){multiply_add(a.im, b.im, multiply_add(-a.re, b.re, c.re)),
                   multiply_add(-a.im, b.re, multiply_add(-a.re, b.im, c.im))};
}

/* The squares may leave the range, but only for a matrix that then fails its probe. */
INLINE entry reciprocal(entry a) {
    return scaled(conjugated(a), 1 / multiply_add(a.re, a.re, a.im * a.im));
}
#endif

/* Bit k is set if lane k of the mask is. */
INLINE unsigned lanes_of(vector_bits mask) {
    const vector_bits bits = ((vector_bits){0} + 1) << lane_numbers();
    return (unsigned)sum_lanes(keep(mask, __builtin_convertvector(bits, vector)));
}

#endif

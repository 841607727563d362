/* The same entry of several systems, one in each lane. It is complex if YOKE_COMPLEX_ENTRIES is
 * defined, with a vector for each part, so that one text serves both fields. */
#ifndef YOKE_DENSE_STACK_ENTRY_H
#define YOKE_DENSE_STACK_ENTRY_H

#include "masks.h"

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

INLINE vector largest_of(const entry *first, int64_t step, int64_t count) {
    vector largest = {0};
    for (int64_t i = 0; i < count; i++)
        largest = larger(largest, size_of(first[i * step]));
    return largest;
}

INLINE entry splat_entry(const double *parts) {
    return ENTRY(splat(parts[0]), splat(parts[1]));
}

INLINE entry pick(mask where, entry yes, entry no) {
    return ENTRY(blend(where, yes.re, no.re), blend(where, yes.im, no.im));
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
    return (entry){multiply_subtract(a.re, b.re, c.re)};
}

INLINE entry reciprocal(entry a) {
    return (entry){1 / a.re};
}
#else
INLINE entry times(entry a, entry b) {
    return (entry){multiply_subtract(a.im, b.im, a.re * b.re),
                   multiply_add(a.im, b.re, a.re * b.im)};
}

INLINE entry less_product(entry c, entry a, entry b) {
    return (entry){multiply_add(a.im, b.im, multiply_subtract(a.re, b.re, c.re)),
                   multiply_subtract(a.im, b.re, multiply_subtract(a.re, b.im, c.im))};
}

/* The squares may leave the range, but only for a matrix that then fails its probe. */
INLINE entry reciprocal(entry a) {
    return scaled(conjugated(a), 1 / multiply_add(a.re, a.re, a.im * a.im));
}
#endif

#endif

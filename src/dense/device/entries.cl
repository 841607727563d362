/* Arithmetic on entries that are a `real`, or if the host defines COMPLEX, a pair of them. This
 * text comes ahead of the dense kernels. */

#if defined(COMPLEX)
#define PARTS 2
#if defined(__OPENCL_VERSION__)
#define JOIN(type, count) type##count
#define PAIR_OF(type) JOIN(type, 2)
typedef PAIR_OF(real) entry;
#else
typedef struct __attribute__((aligned(2 * sizeof(real)))) {
    real x, y;
} entry;
#endif
#define re_of(a) (a).x
#define im_of(a) (a).y

yoke_function entry entry_of(real re, real im) {
    entry a;
    a.x = re;
    a.y = im;
    return a;
}
#else
#define PARTS 1
typedef real entry;
#define re_of(a) (a)
#define im_of(a) ((real)0)
#define entry_of(re, im) ((real)(re))
#endif

/* |Re| + |Im| */
yoke_function real size_of(entry a) {
    return PARTS == 1 ? fabs(re_of(a)) : fabs(re_of(a)) + fabs(im_of(a));
}

yoke_function entry scaled(entry a, real factor) {
    return entry_of(re_of(a) * factor, im_of(a) * factor);
}

yoke_function entry conjugate_if(entry a, bool wanted) {
    return entry_of(re_of(a), wanted ? -im_of(a) : im_of(a));
}

yoke_function entry product(entry a, entry b) {
    if (PARTS == 1)
        return scaled(a, re_of(b));
    return entry_of(fma(re_of(a), re_of(b), -im_of(a) * im_of(b)),
                    fma(re_of(a), im_of(b), im_of(a) * re_of(b)));
}

/* c - a b */
yoke_function entry less_product(entry c, entry a, entry b) {
    c = entry_of(fma(-re_of(a), re_of(b), re_of(c)), fma(-im_of(a), re_of(b), im_of(c)));
    if (PARTS == 1)
        return c;
    return entry_of(fma(im_of(a), im_of(b), re_of(c)), fma(-re_of(a), im_of(b), im_of(c)));
}

/* A complex divisor is first brought to size 1, so that its square stays in range. */
yoke_function entry quotient(entry a, entry b) {
    if (PARTS == 1)
        return entry_of(re_of(a) / re_of(b), 0);
    const real inverse_size = 1 / size_of(b);
    b = scaled(b, inverse_size);
    const real square = fma(re_of(b), re_of(b), im_of(b) * im_of(b));
    return scaled(product(a, conjugate_if(b, true)), inverse_size / square);
}

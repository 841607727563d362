/* Operations on single vectors, of `count` numbers: a whole number of granules. */

static void from_fp64(const double *source, double factor, void *target, int64_t count) {
    for (int64_t i = 0; i < count; i += F64_LANES)
        store_narrowed((real *)target + i, load_f64(source + i) * factor);
}

static void to_fp64(const void *source, double factor, const double *base, double *target,
                    int64_t count) {
    for (int64_t i = 0; i < count; i += F64_LANES) {
        f64v value = load_widened((const real *)source + i) * factor;
        store_f64(target + i, base ? value + load_f64(base + i) : value);
    }
}

static void take_magnitudes(const void *x, void *target, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES)
        store((real *)target + i, sizes_of(load((const real *)x + i)) + (real)YOKE_UNDERFLOW_FLOOR);
}

static double largest(const void *x, int64_t count) {
    vector top = {0};
    for (int64_t i = 0; i < count; i += LANES)
        top = larger(top, magnitude(load((const real *)x + i)));
    return largest_lane(top);
}

static double largest_ratio(const void *x, const void *y, int64_t count) {
    vector top = {0};
    for (int64_t i = 0; i < count; i += LANES) {
        vector above = sizes_of(load((const real *)x + i));
        vector below = choose((vector_bits)(above == 0), splat(1), load((const real *)y + i));
        top = larger(top, magnitude(above / below));
    }
    return largest_lane(top);
}

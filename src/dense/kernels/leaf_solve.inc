/* Substitution with a triangle of one granule, in registers. With T = S D, where S has a unit
 * diagonal, each step is one broadcast and one multiply-add, and D^-1 comes last. */

enum { PARTS = GRANULE / LANES, SOLVED_TOGETHER = PARTS >= 4 ? 2 : 8 / PARTS };

typedef struct {
    vector negated[GRANULE][PARTS]; /* the columns of I - S */
    real inverse_diagonal[GRANULE];
} triangle;

INLINE void substitute(const triangle *t, const bool upper, bool unit, real *b, int64_t leading,
                       const int width) {
    vector x[SOLVED_TOGETHER][PARTS];
    UNROLL
    for (int j = 0; j < width; j++) {
        UNROLL
        for (int64_t part = 0; part < PARTS; part++)
            x[j][part] = load(b + j * leading + part * LANES);
    }
    UNROLL
    for (int step = 0; step < GRANULE - 1; step++) {
        const int k = upper ? GRANULE - 1 - step : step;
        UNROLL
        for (int j = 0; j < width; j++) {
            vector known = splat_lane(x[j][k / LANES], k % LANES);
            UNROLL
            for (int part = 0; part < PARTS; part++)
                if (upper ? part * LANES < k : (part + 1) * LANES - 1 > k)
                    x[j][part] = multiply_add(t->negated[k][part], known, x[j][part]);
        }
    }
    UNROLL
    for (int j = 0; j < width; j++) {
        UNROLL
        for (int64_t part = 0; part < PARTS; part++)
            store(b + j * leading + part * LANES,
                  unit ? x[j][part] : x[j][part] * load(t->inverse_diagonal + part * LANES));
    }
}

INLINE void solve_columns(const real *entries, int64_t t_leading, const bool upper, bool unit,
                          real *b, int64_t leading, int64_t columns) {
    triangle t;
    vector diagonal[PARTS] = {0};
    UNROLL
    for (int k = 0; k < GRANULE; k++) {
        vector inverse = splat(unit ? 1 : 1 / entries[k + k * t_leading]);
        UNROLL
        for (int part = 0; part < PARTS; part++) {
            vector_bits row = lane_numbers() + part * LANES;
            vector column = load(entries + k * t_leading + (int64_t)part * LANES);
            t.negated[k][part] = keep((vector_bits)(upper ? row < k : row > k), column) * -inverse;
            diagonal[part] = choose((vector_bits)(row == k), inverse, diagonal[part]);
        }
    }
    memcpy(t.inverse_diagonal, diagonal, sizeof diagonal);
    int64_t j = 0;
    for (; j + SOLVED_TOGETHER <= columns; j += SOLVED_TOGETHER)
        substitute(&t, upper, unit, b + j * leading, leading, SOLVED_TOGETHER);
    for (; j < columns; j++)
        substitute(&t, upper, unit, b + j * leading, leading, 1);
}

static void solve_leaf(const void *t, int64_t t_leading, bool upper, bool unit, void *b,
                       int64_t b_leading, int64_t columns) {
    if (upper)
        solve_columns(t, t_leading, true, unit, b, b_leading, columns);
    else
        solve_columns(t, t_leading, false, unit, b, b_leading, columns);
}

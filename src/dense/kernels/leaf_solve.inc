/* Substitution with a small triangle, one vector of rows at a time.
 *
 * Those rows first lose the unknowns found before them. Their own diagonal block is taken as S D,
 * where S has a unit diagonal, so that each step is one broadcast and one multiply-add, and D^-1
 * comes last. */

enum { SOLVED_TOGETHER = 8 };

/* One vector of rows of the triangle. Here leading dimensions count reals. */
typedef struct {
    const real *entries; /* column 0 of them */
    int64_t leading;
    int64_t row;
    int64_t known_begin, known_end;
    vector negated[ENTRIES]; /* the columns of I - S */
    vector inverse_diagonal;
} strip;

INLINE void prepare_strip(strip *rows, const bool upper, bool unit) {
    const real *block = rows->entries + rows->row * rows->leading;
    const vector ones =
        keep((vector_bits)(lane_numbers() == entry_numbers() << (PARTS - 1)), splat(1));
    vector diagonal = ones;
    UNROLL
    for (int k = 0; k < ENTRIES; k++) {
        vector column = load(block + k * rows->leading);
        rows->negated[k] =
            keep((vector_bits)(upper ? entry_numbers() < k : entry_numbers() > k), -column);
        diagonal = choose((vector_bits)(entry_numbers() == k), column, diagonal);
    }
    rows->inverse_diagonal = ones;
    if (unit)
        return;
    rows->inverse_diagonal = reciprocals(diagonal);
    UNROLL
    for (int k = 0; k < ENTRIES; k++)
        rows->negated[k] = product(rows->negated[k], splat_entry_of(rows->inverse_diagonal, k));
}

INLINE void substitute(const strip *rows, const bool upper, real *b, int64_t leading,
                       const int width) {
    /* Few columns need several sums each to keep the multipliers busy. */
    const int ways = width == SOLVED_TOGETHER ? 1 : (ENTRIES < 4 ? ENTRIES : 4);
    vector sums[SOLVED_TOGETHER][4];
    UNROLL
    for (int j = 0; j < width; j++) {
        UNROLL
        for (int way = 0; way < ways; way++)
            sums[j][way] = (vector){0};
    }
    for (int64_t k = rows->known_begin; k < rows->known_end; k += ways) {
        UNROLL
        for (int way = 0; way < ways; way++) {
            const multiplicand column =
                as_multiplicand(load(rows->entries + (k + way) * rows->leading));
            UNROLL
            for (int j = 0; j < width; j++)
                sums[j][way] = add_product(column, splat_entry(b + PARTS * (k + way) + j * leading),
                                           sums[j][way]);
        }
    }
    vector x[SOLVED_TOGETHER];
    b += PARTS * rows->row;
    UNROLL
    for (int j = 0; j < width; j++) {
        UNROLL
        for (int way = 1; way < ways; way++)
            sums[j][0] += sums[j][way];
        x[j] = load(b + j * leading) - sums[j][0];
    }
    UNROLL
    for (int step = 0; step < ENTRIES - 1; step++) {
        const int k = upper ? ENTRIES - 1 - step : step;
        UNROLL
        for (int j = 0; j < width; j++)
            x[j] = add_product(as_multiplicand(rows->negated[k]), splat_entry_of(x[j], k), x[j]);
    }
    UNROLL
    for (int j = 0; j < width; j++)
        store(b + j * leading, product(x[j], as_multiplier(rows->inverse_diagonal)));
}

INLINE void solve_strips(const yoke_triangle *t, const bool upper, real *b, int64_t leading,
                         int64_t columns) {
    vector copy[YOKE_LARGEST_LEAF_TRIANGLE];
    for (int64_t done = 0; done < t->order; done += ENTRIES) {
        strip rows;
        rows.row = upper ? t->order - ENTRIES - done : done;
        rows.known_begin = upper ? rows.row + ENTRIES : 0;
        rows.known_end = rows.known_begin + done;
        rows.entries = (const real *)t->entries + PARTS * rows.row;
        rows.leading = PARTS * t->leading;
        if (t->transposed) {
            int64_t first = upper ? rows.row : 0;
            transpose((const real *)t->entries + PARTS * (first + rows.row * t->leading),
                      t->leading, done + ENTRIES, ENTRIES, copy + first, ENTRIES);
            rows.entries = (const real *)copy;
            rows.leading = LANES;
        }
        prepare_strip(&rows, upper, t->unit);
        int64_t j = 0;
        for (; j + SOLVED_TOGETHER <= columns; j += SOLVED_TOGETHER)
            substitute(&rows, upper, b + j * leading, leading, SOLVED_TOGETHER);
        for (; j + 2 <= columns; j += 2)
            substitute(&rows, upper, b + j * leading, leading, 2);
        if (j < columns)
            substitute(&rows, upper, b + j * leading, leading, 1);
    }
}

static void solve_leaf(const yoke_triangle *t, void *b, int64_t leading, int64_t columns) {
    if (t->upper)
        solve_strips(t, true, b, PARTS * leading, columns);
    else
        solve_strips(t, false, b, PARTS * leading, columns);
}

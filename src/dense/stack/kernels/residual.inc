/* Products with the matrix as it was given, a few rows at a time. */

/* A sum that starts from a bias, at least four times the magnitudes of its terms together, so that
 * each change in it is known exactly. lost gathers what it missed. */
typedef struct {
    vector sum, lost;
} exact_sum;

INLINE exact_sum start_sum(vector bias, vector first) {
    const vector sum = bias + first;
    return (exact_sum){sum, first - (sum - bias)};
}

INLINE void add_exactly(exact_sum *total, vector a, vector x) {
#if defined(VECTOR_UNFUSED)
    /* The leading 26 bits of each have an exact product. */
    const vector_bits head = (vector_bits){0} - (1 << 27);
    total->lost += (a - keep(head, a)) * x + keep(head, a) * (x - keep(head, x));
    a = keep(head, a);
    x = keep(head, x);
#endif
    const vector next = multiply_add(a, x, total->sum);
    total->lost += multiply_add(a, x, total->sum - next);
    total->sum = next;
}

INLINE vector finish_sum(exact_sum total, vector bias) {
    return (total.sum - bias) + total.lost;
}

INLINE void subtract_exactly(exact_sum parts[PARTS], entry a, entry x) {
    add_exactly(&parts[0], a.re, -x.re);
#if PARTS == 2
    add_exactly(&parts[0], a.im, x.im);
    add_exactly(&parts[1], a.re, -x.im);
    add_exactly(&parts[1], a.im, -x.re);
#endif
}

/* Biases from the rows' sums, which are under twice their inverse scales. They cost little, but
 * are too large where the entries of x differ widely. */
INLINE void bias_by_norms(const group *g, const entry *x) {
    const vector largest = largest_of(x, 1, g->n);
    for (int64_t i = 0; i < g->n; i++)
        g->biases[i] = 4 * multiply_add(inverse_power(g->scales[i]), 2 * largest, size_of(g->b[i]));
}

static void bias_by_terms(const group *g, const entry *x) {
    for (int64_t i = 0; i < g->n; i++) {
        vector sum = size_of(g->b[i]);
        for (int64_t j = 0; j < g->n; j++)
            sum = multiply_add(size_of(g->a[i * g->a_down + j * g->a_across]), size_of(x[j]), sum);
        g->biases[i] = 4 * sum;
    }
}

/* r = b - A x, in twice the precision. */
static void find_residual(group *g, const entry *x) {
    const int64_t n = g->n;
    const int64_t across = g->a_across;
    forecast ahead = g->ahead;
    for (int64_t first = 0; first < n; first += ROWS) {
        const entry *rows[ROWS];
        vector biases[ROWS];
        exact_sum totals[ROWS][PARTS];
        UNROLL
        for (int i = 0; i < ROWS; i++) {
            const int64_t row = row_in_turn(g, first, i);
            rows[i] = g->a + row * g->a_down;
            biases[i] = g->biases[row];
            UNROLL
            for (int part = 0; part < PARTS; part++)
                totals[i][part] = start_sum(biases[i], ((const vector *)&g->b[row])[part]);
        }
        for (int64_t j = 0; j < n; j++) {
            fetch_ahead(&ahead);
            UNROLL
            for (int i = 0; i < ROWS; i++)
                subtract_exactly(totals[i], rows[i][j * across], x[j]);
        }
        UNROLL
        for (int i = 0; i < ROWS; i++)
            g->r[first + i] =
                ENTRY(finish_sum(totals[i][0], biases[i]), finish_sum(totals[i][1], biases[i]));
    }
    g->ahead = ahead;
}

/* r -= A step, and sizes = |A| weights. */
static void subtract_step(group *g) {
    const int64_t n = g->n;
    const int64_t across = g->a_across;
    forecast ahead = g->ahead;
    for (int64_t first = 0; first < n; first += ROWS) {
        const entry *rows[ROWS];
        entry sums[ROWS];
        vector sizes[ROWS];
        UNROLL
        for (int i = 0; i < ROWS; i++) {
            rows[i] = g->a + row_in_turn(g, first, i) * g->a_down;
            sums[i] = g->r[row_in_turn(g, first, i)];
            sizes[i] = (vector){0};
        }
        for (int64_t j = 0; j < n; j++) {
            fetch_ahead(&ahead);
            UNROLL
            for (int i = 0; i < ROWS; i++) {
                const entry a = rows[i][j * across];
                sums[i] = less_product(sums[i], a, g->step[j]);
                sizes[i] = multiply_add(size_of(a), g->weights[j], sizes[i]);
            }
        }
        UNROLL
        for (int i = 0; i < ROWS; i++) {
            g->r[first + i] = sums[i];
            g->sizes[first + i] = sizes[i];
        }
    }
    g->ahead = ahead;
}

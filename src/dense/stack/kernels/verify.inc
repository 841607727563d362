/* Refinement, and the tests that an answer and its matrix must pass.
 *
 * A residual in twice the precision and one step make x right to its last digits. The step is so
 * small that plain arithmetic then gives the new residual from the old. */

enum { ROWS = 4 / PARTS, MOST_STEPS = 3 };

/* The sums of a matrix's rows, and an answer's largest entry, must be within this of 1. */
#define RANGE 0x1p200

/* |A||x| + |b| is kept multiplied by LIFT, so that it is zero only if all its terms are. */
#define LIFT 0x1p500

/* No singular matrix gives a probe's solution as small as this. */
#define HARMLESS_GROWTH 0x1p26

/* How far the columns' scales may differ. */
#define COLUMN_SPREAD 0x1p60

/* A rounded solution has at most 2^-53. With complex entries, moduli may give twice what sizes do.
 */
#define TOLERANCE (PARTS == 1 ? 0x1.8p-53 : 0x1p-53)

INLINE vector_bits in_range(vector value) {
    return (vector_bits)((value > 1 / RANGE) & (value < RANGE));
}

/* Rows are taken a few at a time. Past the end, the last one is taken again. */
INLINE int64_t row_in_turn(const group *g, int64_t first, int i) {
    return yoke_min(first + i, g->n - 1);
}

/* A sum that starts from a bias, so far above its terms that each change in it is known exactly.
 * lost gathers what it missed. */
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

/* r = b - A x */
static void find_residual(const group *g, const entry *x) {
    const int64_t n = g->n;
    const int64_t across = g->a_across;
    for (int64_t first = 0; first < n; first += ROWS) {
        const entry *rows[ROWS];
        vector biases[ROWS];
        exact_sum totals[ROWS][PARTS];
        UNROLL
        for (int i = 0; i < ROWS; i++) {
            rows[i] = g->a + row_in_turn(g, first, i) * g->a_down;
            biases[i] = size_of(g->b[row_in_turn(g, first, i)]);
        }
        for (int64_t j = 0; j < n; j++) {
            UNROLL
            for (int i = 0; i < ROWS; i++)
                biases[i] = multiply_add(size_of(rows[i][j * across]), size_of(x[j]), biases[i]);
        }
        UNROLL
        for (int i = 0; i < ROWS; i++) {
            const vector *b = (const vector *)&g->b[row_in_turn(g, first, i)];
            biases[i] *= 4;
            UNROLL
            for (int part = 0; part < PARTS; part++)
                totals[i][part] = start_sum(biases[i], b[part]);
        }
        for (int64_t j = 0; j < n; j++) {
            UNROLL
            for (int i = 0; i < ROWS; i++)
                subtract_exactly(totals[i], rows[i][j * across], x[j]);
        }
        UNROLL
        for (int i = 0; i < ROWS; i++)
            g->r[first + i] =
                ENTRY(finish_sum(totals[i][0], biases[i]), finish_sum(totals[i][1], biases[i]));
    }
}

/* r -= A step, and sizes = |A| weights. */
static void subtract_step(const group *g) {
    const int64_t n = g->n;
    const int64_t across = g->a_across;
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
}

/* The lanes whose matrix is far from singular: the probe's solution y, which is in step, has a
 * small residual, and |A||y| is modest. That does not change with the scales of the columns. */
static vector_bits test_probe(const group *g, const double *probe) {
    vector largest = {0};
    for (int64_t i = 0; i < g->n; i++) {
        g->r[i] = (entry){0};
        g->weights[i] = size_of(g->step[i]);
        largest = larger(largest, g->weights[i]);
    }
    subtract_step(g);
    vector worst = largest * (HARMLESS_GROWTH / COLUMN_SPREAD);
    for (int64_t i = 0; i < g->n; i++) {
        const entry r = plus(scaled(g->r[i], g->scales[i]), splat_entry(probe + PARTS * i));
        const vector miss = size_of(r) * (HARMLESS_GROWTH * 0x1p20);
        worst = larger(worst, larger(miss, g->sizes[i] * g->scales[i]));
    }
    return (vector_bits)(worst < HARMLESS_GROWTH);
}

/* Add the step to x in the lanes that are not done, and return its largest entry.
 *
 * An entry that is negligible, or that the step all but cancels, is taken for noise in place of a
 * zero, which a sparse row needs to be exact. The weights are |x|, less an allowance for the
 * rounding of A step. */
INLINE vector take_step(const group *g, entry *x, vector_bits done, vector negligible) {
    const vector allowance = splat(-2 * (real)(PARTS * g->n + 2));
    vector largest = {0};
    for (int64_t i = 0; i < g->n; i++) {
        entry next = plus(x[i], g->step[i]);
        const vector noise = multiply_add(size_of(x[i]), splat(0x1p-26), negligible);
        next = pick((vector_bits)(size_of(next) < noise), (entry){0}, next);
        g->step[i] = minus(next, x[i]);
        g->weights[i] = multiply_add(size_of(g->step[i]), allowance, size_of(next)) * LIFT;
        largest = larger(largest, size_of(next));
        x[i] = pick(done, x[i], next);
    }
    return largest;
}

/* The largest |r| / (|A||x| + |b|). It is infinite or NaN where a row is out of range. */
INLINE vector measure_error(const group *g) {
    vector worst = {0};
    for (int64_t i = 0; i < g->n; i++) {
        const vector r = size_of(g->r[i]) * LIFT;
        const vector size = multiply_add(size_of(g->b[i]), splat(LIFT), g->sizes[i]);
        const vector_bits empty = (vector_bits)((size == 0) & (r == 0));
        const vector_bits fits = (vector_bits)((size > LIFT * 0x1p-900) & (size < 0x1p1000));
        worst = larger(worst, keep(~empty, choose(fits, magnitude(r / size), splat(1))));
    }
    return worst;
}

/* How each lane's answers have fared. */
typedef struct {
    vector_bits sound;
    vector error, steps;
} verdict;

/* Refine x, the solution for b. No lane's result depends on another's. */
static void refine(group *g, entry *x, verdict *all) {
    vector_bits done = ~all->sound;
    vector largest = {0}; /* so the first step finds nothing negligible */
    for (int steps = 1; steps <= MOST_STEPS; steps++) {
        find_residual(g, x);
        solve(g, g->r, g->step);
        largest = take_step(g, x, done, largest * 0x1p-80);
        const vector_bits fits = in_range(largest) | (vector_bits)(largest == 0);
        subtract_step(g);
        const vector error = measure_error(g);
        const vector_bits passed = ~done & fits & (vector_bits)(error <= TOLERANCE);
        all->error = larger(all->error, keep(passed, error));
        all->steps = larger(all->steps, keep(passed, splat(steps)));
        done |= passed;
        if (!lanes_of(~done))
            return;
    }
    all->sound &= done;
}

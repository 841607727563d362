/* Refinement, and the tests that an answer and its matrix must pass.
 *
 * A residual in twice the precision and one step make x right to its last digits. The step is so
 * small that plain arithmetic then gives the new residual from the old. */

enum { MOST_STEPS = 3 };

/* |A||x| + |b| is kept multiplied by LIFT, so that it is zero only if all its terms are. */
#define LIFT 0x1p500

/* No singular matrix gives a probe's solution as small as this. */
#define HARMLESS_GROWTH 0x1p26

/* How far the columns' scales may differ. */
#define COLUMN_SPREAD 0x1p60

/* A rounded solution has at most 2^-53. For complex entries this is within 2^-52 in moduli too. */
#define TOLERANCE (PARTS == 1 ? 0x1.8p-53 : 0x1p-53)

/* The lanes whose matrix is far from singular, by the probe's solution y, which is in step.
 *
 * If the factors have not grown, they are those of a matrix close by, and a modest y is enough.
 * Otherwise y must have a small residual and |A||y| be modest, whatever the columns' scales. */
static mask test_probe(group *g, const double *probe) {
    const vector largest = largest_of(g->step, 1, g->n);
    const mask plainly = above(splat(HARMLESS_GROWTH), largest * larger(g->growth, splat(2)));
    if (!lanes_of(~plainly))
        return plainly;
    for (int64_t i = 0; i < g->n; i++) {
        g->r[i] = (entry){0};
        g->weights[i] = size_of(g->step[i]);
    }
    subtract_step(g);
    vector worst = largest * (HARMLESS_GROWTH / COLUMN_SPREAD);
    for (int64_t i = 0; i < g->n; i++) {
        const entry r = plus(scaled(g->r[i], g->scales[i]), splat_entry(probe + PARTS * i));
        const vector miss = size_of(r) * (HARMLESS_GROWTH * 0x1p20);
        worst = larger(worst, larger(miss, g->sizes[i] * g->scales[i]));
    }
    return plainly | above(splat(HARMLESS_GROWTH), worst);
}

/* Add the step to x in the lanes that are not done, and return its largest entry.
 *
 * An entry that is negligible, or that the step all but cancels, is taken for noise in place of a
 * zero, which a sparse row needs to be exact. The weights are |x|, less an allowance for the
 * rounding of A step. */
INLINE vector take_step(const group *g, entry *x, mask done, vector negligible) {
    const vector allowance = splat(2 * (real)(PARTS * g->n + 2));
    vector largest = {0};
    for (int64_t i = 0; i < g->n; i++) {
        entry next = plus(x[i], g->step[i]);
        const vector noise = multiply_add(size_of(x[i]), splat(0x1p-26), negligible);
        next = pick(above(noise, size_of(next)), (entry){0}, next);
        g->step[i] = minus(next, x[i]);
        g->weights[i] = multiply_subtract(size_of(g->step[i]), allowance, size_of(next)) * LIFT;
        largest = larger(largest, size_of(next));
        x[i] = pick(done, x[i], next);
    }
    return largest;
}

/* The largest |r| / (|A||x| + |b|). It is 1 or NaN where a row is out of range, or so far below its
 * bias that the residual was not precise. */
INLINE vector measure_error(const group *g) {
    vector worst = {0};
    for (int64_t i = 0; i < g->n; i++) {
        const vector r = size_of(g->r[i]) * LIFT;
        const vector size = multiply_add(size_of(g->b[i]), splat(LIFT), g->sizes[i]);
        const vector least =
            multiply_add(g->biases[i], splat(LIFT * 0x1p-30), splat(LIFT * 0x1p-900));
        const mask fits = above(size, least) & above(splat(0x1p1000), size);
        const vector misfit = blend(equal(magnitude(size) + r, (vector){0}), r, splat(1));
        worst = larger(worst, blend(fits, magnitude(r / size), misfit));
    }
    return worst;
}

/* How each lane's answers have fared. */
typedef struct {
    mask sound;
    vector error, steps;
} verdict;

/* Refine x, the solution for b. No lane's result depends on another's. */
static void refine(group *g, entry *x, verdict *all) {
    mask done = ~all->sound;
    vector largest = {0}; /* so the first step finds nothing negligible */
    for (int steps = 1; steps <= MOST_STEPS; steps++) {
        if (steps == 1)
            bias_by_norms(g, x);
        else
            bias_by_terms(g, x);
        find_residual(g, x);
        solve(g, g->r, g->step);
        largest = take_step(g, x, done, largest * 0x1p-80);
        const mask fits = in_range(largest) | equal(largest, (vector){0});
        subtract_step(g);
        const vector error = measure_error(g);
        const mask passed = ~done & fits & above(splat(TOLERANCE), error);
        all->error = blend(passed, larger(all->error, error), all->error);
        all->steps = blend(passed, larger(all->steps, splat(steps)), all->steps);
        done |= passed;
        if (!lanes_of(~done))
            return;
    }
    all->sound &= done;
}

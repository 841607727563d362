/* The vector kernels multiply by the reciprocal of a pivot, and their leaf stops where there is
 * none. LAPACK goes on: past a zero it leaves the column as it is, and by a pivot that is tiny,
 * infinite or NaN it divides. These steps finish such a leaf, a few columns wide, by division. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "base/context.h"
#include "dense/direct/direct.h"

/* The kernel divides a triangle's columns by its diagonal, which is safe within this of 1. */
#define SAFE_DIAGONAL 0x1p128

typedef double complex scalar;

static scalar get(yoke_view view, int64_t row, int64_t column) {
    scalar value = 0;
    memcpy(&value, yoke_view_at(view, row, column).data, (size_t)view.size);
    return value;
}

static void set(yoke_view view, int64_t row, int64_t column, scalar value) {
    memcpy(yoke_view_at(view, row, column).data, &value, (size_t)view.size);
}

static double size_of(scalar value) {
    return fabs(creal(value)) + fabs(cimag(value));
}

static scalar quotient(scalar dividend, scalar divisor) {
    return cimag(divisor) == 0 ? dividend / creal(divisor) : dividend / divisor;
}

typedef struct {
    yoke_view a;
    int64_t rows, columns; /* without the padding */
} block;

static void exchange(const block *leaf, int64_t one, int64_t other) {
    for (int64_t k = 0; k < leaf->columns; k++) {
        const scalar held = get(leaf->a, one, k);
        set(leaf->a, one, k, get(leaf->a, other, k));
        set(leaf->a, other, k, held);
    }
}

static int64_t largest_row(const block *leaf, int64_t j) {
    int64_t best = j;
    for (int64_t i = j + 1; i < leaf->rows; i++)
        if (size_of(get(leaf->a, i, j)) > size_of(get(leaf->a, best, j)))
            best = i;
    return best;
}

static void eliminate(const block *leaf, int64_t j, bool cholesky) {
    const yoke_view a = leaf->a;
    const scalar pivot = get(a, j, j);
    for (int64_t i = j + 1; pivot != 0 && i < leaf->rows; i++)
        set(a, i, j, quotient(get(a, i, j), pivot));
    for (int64_t k = j + 1; k < leaf->columns; k++) {
        const scalar weight = cholesky ? conj(get(a, k, j)) : get(a, j, k);
        for (int64_t i = cholesky ? k : j + 1; weight != 0 && i < leaf->rows; i++)
            set(a, i, k, get(a, i, k) - get(a, i, j) * weight);
    }
}

/* The kernel has made the exchange for the column at which it stopped, perhaps with a row of
 * padding that NaN has reached. */
static void finish_lu(const block *rest, yoke_leaf *leaf, int64_t first_row) {
    exchange(rest, leaf->factored, leaf->pivots[leaf->factored]);
    for (; leaf->factored < leaf->columns; leaf->factored++) {
        const int64_t row = largest_row(rest, leaf->factored);
        leaf->pivots[leaf->factored] = (int32_t)(first_row + row);
        exchange(rest, leaf->factored, row);
        eliminate(rest, leaf->factored, false);
    }
}

/* The kernel stops at a positive pivot only if it is infinite, and so its own square root. */
static void finish_cholesky(const block *rest, yoke_leaf *leaf) {
    for (; leaf->factored < leaf->columns; leaf->factored++) {
        const double pivot = creal(get(rest->a, leaf->factored, leaf->factored));
        if (!(pivot > 0))
            return;
        set(rest->a, leaf->factored, leaf->factored, sqrt(pivot));
        eliminate(rest, leaf->factored, true);
    }
}

/* The search takes the first of the largest entries, so it never prefers a zero of the padding. */
static yoke_status factor_leaf(yoke_team team, yoke_leaf *leaf, int64_t first_row) {
    YOKE_TRY(yoke_host_steps.factor_leaf(team, leaf, first_row));
    if (leaf->factored == leaf->columns)
        return YOKE_OK;
    const block rest = {.a = yoke_view_of(team.engine->arithmetic, leaf->a, leaf->leading),
                        .rows = leaf->rows,
                        .columns = leaf->columns};
    if (leaf->pivots)
        finish_lu(&rest, leaf, first_row);
    else
        finish_cholesky(&rest, leaf);
    return YOKE_OK;
}

static bool suits_kernel(yoke_view t, int64_t order) {
    for (int64_t k = 0; k < order; k++)
        if (!(size_of(get(t, k, k)) > 1 / SAFE_DIAGONAL && size_of(get(t, k, k)) < SAFE_DIAGONAL))
            return false;
    return true;
}

static void substitute(yoke_view t, int64_t order, bool upper, yoke_view x) {
    for (int64_t step = 0; step < order; step++) {
        const int64_t k = upper ? order - 1 - step : step;
        const scalar unknown = quotient(get(x, k, 0), get(t, k, k));
        set(x, k, 0, unknown);
        for (int64_t i = upper ? 0 : k + 1; i < (upper ? k : order); i++)
            set(x, i, 0, get(x, i, 0) - get(t, i, k) * unknown);
    }
}

/* A window has been transposed as it was loaded, so no triangle here is. */
static yoke_status solve_leaf(yoke_team team, const yoke_triangle *t, void *b, int64_t leading,
                              int64_t columns) {
    const yoke_view entries = yoke_view_of(team.engine->arithmetic, t->entries, t->leading);
    if (t->unit || suits_kernel(entries, t->order))
        return yoke_host_steps.solve_leaf(team, t, b, leading, columns);
    const yoke_view x = yoke_view_of(team.engine->arithmetic, b, leading);
    for (int64_t j = 0; j < columns; j++)
        substitute(entries, t->order, t->upper, yoke_view_at(x, 0, j));
    return YOKE_OK;
}

const yoke_steps *yoke_careful_steps(yoke_steps *steps) {
    *steps = yoke_host_steps;
    steps->factor_leaf = factor_leaf;
    steps->solve_leaf = solve_leaf;
    return steps;
}

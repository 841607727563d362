/* LU with partial pivoting in every lane, and its solves.
 *
 * The lanes choose different pivots. Within a narrow panel, rows are exchanged by masks in the pass
 * that also eliminates one column and searches the next. Elsewhere each lane's entries are moved
 * one by one. Exchanges are not carried back into earlier panels. */

/* The best pivot so far: its size, its row's number and that row's part of the panel. */
typedef struct {
    vector size, number;
    entry row[PANEL];
} candidate;

INLINE void consider(candidate *best, const entry row[PANEL], const int column, vector number) {
    const vector size = size_of(row[column]);
    const mask better = above(size, best->size);
    best->size = larger(best->size, size);
    best->number = blend(better, number, best->number);
    UNROLL
    for (int j = 0; j < PANEL; j++)
        best->row[j] = pick(better, row[j], best->row[j]);
}

/* Step k, which is that column of its panel. top is the panel's part of row k. */
INLINE void eliminate(group *g, int64_t k, const int column, entry *top, candidate *best) {
    const int64_t leading = g->leading;
    const candidate pivot = *best;
    const entry inverse = reciprocal(pivot.row[column]);
    entry displaced[PANEL];
    UNROLL
    for (int j = 0; j < PANEL; j++) {
        displaced[j] = top[j];
        top[j] = j == column ? inverse : pivot.row[j];
    }
    g->pivots[k] = pivot.number;
    vector number = splat((real)(k + 1));
    *best = (candidate){.number = number};
    forecast ahead = g->ahead;
    for (int64_t left = g->n - k - 1; left > 0; left--, number += 1) {
        top += leading;
        fetch_ahead(&ahead);
        const mask was_pivot = equal(number, pivot.number);
        entry row[PANEL];
        UNROLL
        for (int j = 0; j < PANEL; j++) {
            row[j] = pick(was_pivot, displaced[j], top[j]);
            if (j == column)
                row[j] = times(row[j], inverse);
            if (j > column)
                row[j] = less_product(row[j], row[column], pivot.row[j]);
            top[j] = row[j];
        }
        if (column + 1 < PANEL)
            consider(best, row, column + 1, number);
    }
    g->ahead = ahead;
}

static void factor_panel(group *g, int64_t k) {
    entry *corner = g->lu + k * g->leading + k;
    vector number = splat((real)k);
    candidate best = {.number = number};
    for (int64_t i = 0; i < g->n - k; i++, number += 1)
        consider(&best, corner + i * g->leading, 0, number);
    UNROLL
    for (int column = 0; column < PANEL; column++)
        if (k + column < g->n)
            eliminate(g, k + column, column, corner + column * g->leading, &best);
}

/* Columns of n entries, which the factors act on. */
typedef struct {
    entry *data;
    int64_t leading, columns;
} block;

/* Stores set the pace, so row k is gathered and stored whole. */
INLINE void exchange_by_lanes(const group *g, int64_t k, block c) {
    vector *top = (vector *)(c.data + k * c.leading);
    real *others[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        others[lane] = (real *)(c.data + (int64_t)g->pivots[k][lane] * c.leading) + lane;
    for (int64_t j = 0; j < c.columns * PARTS; j++) {
        vector chosen = {0};
        UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            chosen[lane] = others[lane][j * LANES];
            memcpy(others[lane] + j * LANES, (real *)(top + j) + lane, sizeof(real));
        }
        top[j] = chosen;
    }
}

INLINE void exchange_by_masks(const group *g, int64_t k, block c) {
    const int64_t n = g->n;
    const vector pivot = g->pivots[k];
    for (entry *column = c.data; column < c.data + c.columns; column++) {
        const entry displaced = column[k * c.leading];
        entry top = displaced;
        vector number = splat((real)(k + 1));
        for (int64_t i = k + 1; i < n; i++, number += 1) {
            const mask is_pivot = equal(number, pivot);
            top = pick(is_pivot, column[i * c.leading], top);
            column[i * c.leading] = pick(is_pivot, displaced, column[i * c.leading]);
        }
        column[k * c.leading] = top;
    }
}

/* Rows of c lose the same rows of a panel, times solved. */
INLINE void update_rows(group *g, const entry *panel, int64_t rows, entry solved[PANEL][TILE],
                        entry *c, int64_t c_leading, const int width) {
    const int64_t leading = g->leading;
    forecast ahead = g->ahead;
    for (; rows > 0; rows--, panel += leading, c += c_leading) {
        if (width == TILE)
            fetch_ahead(&ahead);
        entry sums[TILE];
        UNROLL
        for (int j = 0; j < width; j++) {
            sums[j] = c[j];
            UNROLL
            for (int s = 0; s < PANEL; s++)
                sums[j] = less_product(sums[j], panel[s], solved[s][j]);
        }
        UNROLL
        for (int j = 0; j < width; j++)
            c[j] = sums[j];
    }
    g->ahead = ahead;
}

/* Solve with L's panel k, for width columns that start at c. */
INLINE void solve_down(group *g, int64_t k, entry *c, int64_t c_leading, const int width) {
    const int64_t rows = g->n - k;
    const entry *panel = g->lu + k * g->leading + k;
    entry solved[PANEL][TILE];
    c += k * c_leading;
    UNROLL
    for (int s = 0; s < PANEL; s++, panel += g->leading, c += c_leading) {
        if (s == rows)
            return;
        UNROLL
        for (int j = 0; j < width; j++) {
            solved[s][j] = c[j];
            UNROLL
            for (int t = 0; t < s; t++)
                solved[s][j] = less_product(solved[s][j], panel[t], solved[t][j]);
            c[j] = solved[s][j];
        }
    }
    update_rows(g, panel, rows - PANEL, solved, c, c_leading, width);
}

/* Do to other columns what panel k has done to its own. */
INLINE void apply_panel(group *g, int64_t k, block c) {
    for (int64_t step = k; step < yoke_min(k + PANEL, g->n - 1); step++) {
        if (g->n - k <= LANES)
            exchange_by_masks(g, step, c);
        else
            exchange_by_lanes(g, step, c);
    }
    int64_t j = 0;
    for (; j + TILE <= c.columns; j += TILE)
        solve_down(g, k, c.data + j, c.leading, TILE);
    for (; TILE > 2 && j + 2 <= c.columns; j += 2)
        solve_down(g, k, c.data + j, c.leading, 2);
    if (j < c.columns)
        solve_down(g, k, c.data + j, c.leading, 1);
}

/* Solve with U. Its last panel may be narrow, and is taken a column at a time. */
INLINE void solve_up(group *g, entry *c, int64_t c_leading, const int width) {
    const int64_t leading = g->leading;
    for (int64_t k = (g->n - 1) / PANEL * PANEL; k >= 0; k -= PANEL) {
        const int64_t rows = g->n - k;
        entry solved[PANEL][TILE];
        UNROLL
        for (int s = PANEL - 1; s >= 0; s--) {
            UNROLL
            for (int j = 0; j < width; j++) {
                solved[s][j] = (entry){0};
                if (s >= rows)
                    continue;
                const entry *row = g->lu + (k + s) * leading + k;
                entry sum = c[(k + s) * c_leading + j];
                UNROLL
                for (int t = PANEL - 1; t > s; t--)
                    sum = less_product(sum, row[t], solved[t][j]);
                c[(k + s) * c_leading + j] = solved[s][j] = times(sum, row[s]);
            }
        }
        update_rows(g, g->lu + k, k, solved, c, c_leading, width);
    }
}

/* Factor the matrix, and solve for the riders. */
static void factor(group *g) {
    for (int64_t k = 0; k < g->n; k += PANEL) {
        factor_panel(g, k);
        const int64_t rest = g->n + RIDERS - (k + PANEL);
        if (rest > 0)
            apply_panel(g, k, (block){g->lu + k + PANEL, g->leading, rest});
    }
    g->growth = largest_of(g->lu + g->n + 1, g->leading, g->n);
    solve_up(g, g->lu + g->n, g->leading, RIDERS);
}

/* x = A^-1 b */
static void solve(group *g, const entry *b, entry *x) {
    for (int64_t i = 0; i < g->n; i++)
        x[i] = scaled(b[i], g->scales[i]);
    for (int64_t k = 0; k < g->n; k += PANEL)
        apply_panel(g, k, (block){x, 1, 1});
    solve_up(g, x, 1, 1);
}

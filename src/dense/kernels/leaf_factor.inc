/* LU with partial pivoting, or Cholesky, of a block one granule wide.
 *
 * One pass down the block scales a column, updates the columns after it and finds the next pivot.
 * For the search, a row's number replaces the lowest bits of its magnitude, so that one maximum
 * gives both. In FP32 the pivot is then within 0.1% of the largest entry. A tall block is divided
 * into pieces that idle workers share. */

enum { PIECE_ROWS = 1 << 13 };

typedef struct {
    real *a;
    int64_t leading; /* in reals */
    int columns;
    int column; /* to eliminate; -1 only searches the first column */
    real inverse[PARTS];
    real pivot_row[GRANULE][PARTS];
    _Atomic uint64_t best; /* of all pieces, as rank_candidate() gives it */
} elimination;

INLINE real *entry_at(const elimination *step, int64_t row, int64_t column) {
    return step->a + PARTS * row + column * step->leading;
}

INLINE vector_bits tagged(vector entries, vector_bits tag) {
    return ((vector_bits)sizes_of(entries) & -PIECE_ROWS) | tag;
}

/* Returns the row of the largest entry of the next column, from begin to end - 1. */
INLINE int64_t eliminate(const elimination *step, int64_t begin, int64_t end) {
    const int j = step->column;
    const int columns = step->columns;
    const int64_t leading = step->leading;
    const multiplier inverse = splat_entry(step->inverse);
    vector_bits best = {0};
    vector_bits tag = PIECE_ROWS - 1 - entry_numbers();
    for (int64_t i = begin; i < end; i += ENTRIES, tag -= (real_bits)ENTRIES) {
        real *a = step->a + PARTS * i;
        vector_bits below = (vector_bits)(entry_numbers() > (real_bits)(j - i));
        vector multipliers = {0};
        if (j >= 0) {
            vector entries = load(a + j * leading);
            multipliers = keep(below, product(entries, inverse));
            store(a + j * leading, choose(below, multipliers, entries));
        }
        if (j + 1 == columns)
            continue;
        const multiplicand negated = as_multiplicand(-multipliers);
        vector next = load(a + (j + 1) * leading);
        next = add_product(negated, splat_entry(step->pivot_row[j + 1]), next);
        store(a + (j + 1) * leading, next);
        best = max_bits(best, below & tagged(next, tag));
        for (int k = j + 2; j >= 0 && k < columns; k++)
            store(a + k * leading,
                  add_product(negated, splat_entry(step->pivot_row[k]), load(a + k * leading)));
    }
    return begin + PIECE_ROWS - 1 - (max_lanes(best) & (PIECE_ROWS - 1));
}

/* Larger entries rank higher, then earlier rows. */
INLINE uint64_t rank_candidate(double size, int64_t row) {
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return (bits | UINT32_MAX) - (uint64_t)row;
}

static yoke_status eliminate_piece(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)team;
    elimination *step = argument;
    int64_t row = eliminate(step, begin, end);
    if (step->column + 1 == step->columns)
        return YOKE_OK;
    uint64_t rank = rank_candidate(size_of(entry_at(step, row, step->column + 1)), row);
    uint64_t seen = atomic_load(&step->best);
    while (seen < rank && !atomic_compare_exchange_weak(&step->best, &seen, rank))
        continue;
    return YOKE_OK;
}

INLINE yoke_status eliminate_rows(yoke_team team, elimination *step, int64_t rows,
                                  int64_t *pivot_row) {
    if (rows <= PIECE_ROWS) {
        *pivot_row = eliminate(step, 0, rows);
        return YOKE_OK;
    }
    atomic_store(&step->best, 0);
    YOKE_TRY(yoke_team_for(team, "pivot", rows, PIECE_ROWS / 2, eliminate_piece, step));
    *pivot_row = UINT32_MAX - (uint32_t)atomic_load(&step->best);
    return YOKE_OK;
}

INLINE void prepare_lu(elimination *step, int j, int64_t pivot_row) {
    real *a = step->a;
    invert_entry(entry_at(step, pivot_row, j), step->inverse);
    UNROLL
    for (int k = 0; k < GRANULE; k++) {
        real *column = a + k * step->leading;
        memcpy(step->pivot_row[k], column + PARTS * pivot_row, sizeof(entry_bits));
        exchange_pair((entry_bits *)column, j, pivot_row);
    }
}

/* A pivot is real. One that is not positive stays in place, for the caller to judge. */
INLINE void prepare_cholesky(elimination *step, int j) {
    real *pivot = entry_at(step, j, j);
    step->inverse[0] = 0;
    if (PARTS == 2)
        pivot[PARTS - 1] = 0;
    if (!(*pivot > 0))
        return;
    *pivot = (real)sqrt((double)*pivot);
    const real inverse = 1 / *pivot;
    step->inverse[0] = inverse;
    for (int k = j + 1; k < GRANULE; k++)
        for (int part = 0; part < PARTS; part++)
            step->pivot_row[k][part] = entry_at(step, k, j)[part] * (part ? -inverse : inverse);
}

static yoke_status factor_leaf(yoke_team team, yoke_leaf *leaf) {
    elimination step = {
        .a = leaf->a, .leading = PARTS * leaf->leading, .columns = leaf->columns, .column = -1};
    int64_t pivot_row = 0;
    if (leaf->pivots)
        YOKE_TRY(eliminate_rows(team, &step, leaf->rows, &pivot_row));
    for (step.column = 0; step.column < step.columns; step.column++) {
        if (leaf->pivots) {
            leaf->pivots[step.column] = (int32_t)pivot_row;
            prepare_lu(&step, step.column, pivot_row);
        } else {
            prepare_cholesky(&step, step.column);
        }
        if (size_of(step.inverse) == 0 || !isfinite(size_of(step.inverse)))
            break;
        YOKE_TRY(eliminate_rows(team, &step, leaf->rows, &pivot_row));
    }
    leaf->factored = step.column;
    return YOKE_OK;
}

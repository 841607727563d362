/* LU with partial pivoting, or Cholesky, of a block one granule wide.
 *
 * One pass down the block scales a column, updates the columns after it and finds the next pivot.
 * For the search, a row's number replaces the lowest bits of its magnitude, so that one maximum
 * gives both. In FP32 the pivot is then within 0.1% of the largest entry. A tall block is divided
 * into pieces that idle workers share. */

enum { PIECE_ROWS = 1 << 13 };

typedef struct {
    real *a;
    int64_t leading;
    int columns;
    int column; /* to eliminate; -1 only searches the first column */
    real inverse;
    real pivot_row[GRANULE];
    _Atomic uint64_t best; /* of all pieces, as rank_candidate() gives it */
} elimination;

INLINE vector_bits tagged(vector entries, vector_bits tag) {
    return ((vector_bits)magnitude(entries) & -PIECE_ROWS) | tag;
}

/* Returns the row of the largest entry of the next column, from begin to end - 1. */
INLINE int64_t eliminate(const elimination *step, int64_t begin, int64_t end) {
    const int j = step->column;
    const int columns = step->columns;
    const int64_t leading = step->leading;
    const vector inverse = splat(step->inverse);
    vector_bits best = {0};
    vector_bits tag = PIECE_ROWS - 1 - lane_numbers();
    for (int64_t i = begin; i < end; i += LANES, tag -= LANES) {
        real *a = step->a + i;
        vector_bits below = (vector_bits)(lane_numbers() > (real_bits)(j - i));
        vector multipliers = {0};
        if (j >= 0) {
            vector entries = load(a + j * leading);
            multipliers = keep(below, entries * inverse);
            store(a + j * leading, choose(below, multipliers, entries));
        }
        if (j + 1 == columns)
            continue;
        vector next = load(a + (j + 1) * leading);
        next = multiply_add(-multipliers, splat(step->pivot_row[j + 1]), next);
        store(a + (j + 1) * leading, next);
        best = max_bits(best, below & tagged(next, tag));
        for (int k = j + 2; j >= 0 && k < columns; k++)
            store(a + k * leading,
                  multiply_add(-multipliers, splat(step->pivot_row[k]), load(a + k * leading)));
    }
    return begin + PIECE_ROWS - 1 - (max_lanes(best) & (PIECE_ROWS - 1));
}

/* Larger entries rank higher, then earlier rows. */
INLINE uint64_t rank_candidate(double entry, int64_t row) {
    uint64_t bits;
    entry = fabs(entry);
    memcpy(&bits, &entry, sizeof bits);
    return (bits | UINT32_MAX) - (uint64_t)row;
}

static yoke_status eliminate_piece(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)team;
    elimination *step = argument;
    int64_t row = eliminate(step, begin, end);
    if (step->column + 1 == step->columns)
        return YOKE_OK;
    uint64_t rank = rank_candidate(step->a[row + (step->column + 1) * step->leading], row);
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
    step->inverse = 1 / a[pivot_row + j * step->leading];
    UNROLL
    for (int k = 0; k < GRANULE; k++) {
        memcpy(&step->pivot_row[k], a + pivot_row + k * step->leading, sizeof(real));
        exchange_pair(a + k * step->leading, j, pivot_row);
    }
}

/* A pivot that is not positive stays in place, for the caller to judge. */
INLINE void prepare_cholesky(elimination *step, int j) {
    real *column = step->a + j * step->leading;
    step->inverse = 0;
    if (!(column[j] > 0))
        return;
    column[j] = (real)sqrt((double)column[j]);
    step->inverse = 1 / column[j];
    for (int k = j + 1; k < GRANULE; k++)
        step->pivot_row[k] = column[k] * step->inverse;
}

static yoke_status factor_leaf(yoke_team team, yoke_leaf *leaf) {
    elimination step = {
        .a = leaf->a, .leading = leaf->leading, .columns = leaf->columns, .column = -1};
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
        if (step.inverse == 0 || !isfinite(step.inverse))
            break;
        YOKE_TRY(eliminate_rows(team, &step, leaf->rows, &pivot_row));
    }
    leaf->factored = step.column;
    return YOKE_OK;
}

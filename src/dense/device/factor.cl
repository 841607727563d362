/* The steps of a factorisation other than its products. The host defines `real`, the stored type,
 * and one of NARROW_FP16, NARROW_BF16 and NARROW_REAL, the type of packed operands. Every group
 * has GROUP items. */

#define GROUP 256
#define LEAF 16 /* columns in a leaf, and the order of a triangle held in registers */
#define TILE 32 /* the side of a block in local memory */
#define LARGEST_ORDER 512
#define CHUNK 1024      /* exchanges that become one permutation */
#define MOVES_AN_ITEM 8 /* 2 CHUNK / GROUP */
#define COLUMNS_A_GROUP 8

#if defined(NARROW_FP16)
typedef uint16_t narrow;
/* An entry that has grown past FP16's range only makes the factors coarser. */
#define store_narrow(p, i, value) yoke_store_fp16(p, i, fmax(fmin(value, 65504.0F), -65504.0F))
#elif defined(NARROW_BF16)
typedef uint16_t narrow;
#define store_narrow yoke_store_bf16
#else
typedef real narrow;
#define store_narrow(p, i, value) ((p)[i] = (value))
#endif

/* target is rows x columns, with no gaps. */
yoke_kernel void copy_block(const yoke_global entry *source, int64_t leading, int64_t rows,
                            int64_t columns, yoke_global entry *target) {
    const int64_t at = yoke_global_id(0);
    if (at < rows * columns)
        target[at] = source[at % rows + at / rows * leading];
}

/* A packed operand is its lines one after another. These are the source's columns. Sizes here count
 * reals, so a complex product becomes a real one, as in kernels/complex.c. */
yoke_kernel void pack_columns(const yoke_global real *source, int64_t leading, int depth,
                              float scale, yoke_global narrow *packed) {
    const int64_t line = yoke_group_id(0);
    for (int k = yoke_local_id(0); k < depth; k += GROUP)
        store_narrow(packed, line * depth + k, source[k + line * leading] * scale);
}

/* In the real form of a left operand, a complex entry is the block [re, -im; im, re]. */
yoke_function real in_real_form(const yoke_global real *source, int64_t leading, int64_t i, int k) {
    const int second = k % PARTS;
    const real value = source[(i ^ second) + k / PARTS * leading];
    return second && i % 2 == 0 ? -value : value;
}

/* These are its rows, which pass through a tile so that reads and writes both run along memory. */
yoke_kernel void pack_rows(const yoke_global real *source, int64_t leading, int64_t rows, int depth,
                           float scale, yoke_global narrow *packed) {
    yoke_local real tile[TILE][TILE + 1];
    const int64_t top = yoke_group_id(0) * TILE;
    const int left = (int)yoke_group_id(1) * TILE;
    const int along = yoke_local_id(0) % TILE;
    for (int k = yoke_local_id(0) / TILE; k < TILE; k += GROUP / TILE)
        if (top + along < rows && left + k < depth)
            tile[k][along] = in_real_form(source, leading, top + along, left + k);
    yoke_barrier();
    for (int i = yoke_local_id(0) / TILE; i < TILE; i += GROUP / TILE)
        if (top + i < rows && left + along < depth)
            store_narrow(packed, (top + i) * depth + left + along, tile[along][i] * scale);
}

/* A few exchanges, one after another, with an item for each column. */
yoke_kernel void exchange_in_turn(yoke_global entry *a, int64_t leading, int64_t columns,
                                  const yoke_global int32_t *pivots, int first_row, int count,
                                  int reverse) {
    const int64_t j = yoke_global_id(0);
    for (int step = 0; j < columns && step < count; step++) {
        const int k = reverse ? count - 1 - step : step;
        yoke_global entry *one = a + j * leading + first_row + k;
        yoke_global entry *other = a + j * leading + pivots[k];
        if (one == other)
            continue;
        const entry held = *one;
        *one = *other;
        *other = held;
    }
}

/* Turn each CHUNK of exchanges into 2 CHUNK moves that can be made at once. A move is its target
 * row and then its source, or -1. The source comes from following the target back through them. */
yoke_kernel void compose_exchanges(const yoke_global int32_t *pivots, int first_row, int count,
                                   yoke_global int32_t *moves) {
    const int slot = (int)yoke_global_id(0);
    const int begin = slot / (2 * CHUNK) * CHUNK;
    const int end = begin + CHUNK < count ? begin + CHUNK : count;
    const int k = begin + slot % CHUNK;
    const bool displaced = slot / CHUNK % 2 == 1;
    int target = -1;
    int source = -1;
    if (k < end && !(displaced && pivots[k] < first_row + end))
        source = target = displaced ? pivots[k] : first_row + k;
    for (int s = end - 1; target >= 0 && s >= begin; s--) {
        const int pivot = pivots[s];
        /* A row that is displaced twice gets one move. */
        if (displaced && s > k && pivot == target)
            target = -1;
        if (source == first_row + s)
            source = pivot;
        else if (source == pivot)
            source = first_row + s;
    }
    moves[2 * slot] = source == target ? -1 : target;
    moves[2 * slot + 1] = source;
}

/* Make one chunk's moves, or undo them. */
yoke_kernel void move_rows(yoke_global entry *a, int64_t leading, int64_t columns,
                           const yoke_global int32_t *moves, int reverse) {
    int from[MOVES_AN_ITEM];
    int to[MOVES_AN_ITEM];
    entry held[MOVES_AN_ITEM];
    for (int m = 0; m < MOVES_AN_ITEM; m++) {
        const yoke_global int32_t *move = moves + 2 * (m * GROUP + yoke_local_id(0));
        to[m] = move[0] < 0 ? -1 : move[reverse];
        from[m] = move[1 - reverse];
    }
    for (int step = 0; step < COLUMNS_A_GROUP; step++) {
        const int64_t j = yoke_group_id(0) * COLUMNS_A_GROUP + step;
        for (int m = 0; m < MOVES_AN_ITEM; m++)
            held[m] = j < columns && to[m] >= 0 ? a[from[m] + j * leading] : entry_of(0, 0);
        yoke_barrier();
        for (int m = 0; m < MOVES_AN_ITEM; m++)
            if (j < columns && to[m] >= 0)
                a[to[m] + j * leading] = held[m];
    }
}

/* Which of LEAF candidates, `step` apart, is the best: larger entries, then earlier rows. */
yoke_function int best_candidate(const yoke_in_local real *sizes, const yoke_in_local int *rows,
                                 int first, int step) {
    int best = first;
    for (int at = first + step; at < first + LEAF * step; at += step)
        if (sizes[at] > sizes[best] || (sizes[at] == sizes[best] && rows[at] < rows[best]))
            best = at;
    return best;
}

/* LU with partial pivoting of at most LEAF columns, by one group. One pass down the block scales a
 * column, updates those after it and finds candidates for the next pivot. Pass -1 only searches. */
yoke_kernel void factor_leaf(yoke_global entry *a, int64_t leading, int rows, int columns,
                             yoke_global int32_t *pivots, int first_row) {
    yoke_local real sizes[GROUP];
    yoke_local int candidates[GROUP];
    yoke_local entry pivot_row[LEAF];
    const int id = yoke_local_id(0);
    for (int j = -1; j < columns; j++) {
        const entry inverse = j < 0 || size_of(pivot_row[j]) == 0
                                  ? entry_of(0, 0)
                                  : quotient(entry_of(1, 0), pivot_row[j]);
        real size = -1;
        int candidate = j + 1;
        for (int i = j + 1 + id; i < rows; i += GROUP) {
            if (j >= 0) {
                const entry multiplier = product(a[i + j * leading], inverse);
                a[i + j * leading] = multiplier;
                for (int k = j + 1; k < columns; k++)
                    a[i + k * leading] = less_product(a[i + k * leading], multiplier, pivot_row[k]);
            }
            const real next = j + 1 < columns ? size_of(a[i + (j + 1) * leading]) : 0;
            candidate = next > size ? i : candidate;
            size = next > size ? next : size;
        }
        sizes[id] = size;
        candidates[id] = candidate;
        yoke_barrier();
        if (id < LEAF) {
            const int best = best_candidate(sizes, candidates, id, LEAF);
            sizes[id] = sizes[best];
            candidates[id] = candidates[best];
        }
        yoke_barrier();
        if (id < columns && j + 1 < columns) {
            const int pivot = candidates[best_candidate(sizes, candidates, 0, 1)];
            yoke_global entry *column = a + id * leading;
            pivot_row[id] = column[pivot];
            column[pivot] = column[j + 1];
            column[j + 1] = pivot_row[id];
            if (id == 0)
                pivots[j + 1] = first_row + pivot;
        }
        yoke_barrier();
    }
}

/* From a library's pivots, which count from 1 in the leaf and may be anything after a NaN. */
yoke_kernel void renumber_pivots(yoke_global int32_t *pivots, int rows, int columns,
                                 int first_row) {
    const int j = (int)yoke_global_id(0);
    if (j < columns)
        pivots[j] = first_row + (pivots[j] > j && pivots[j] <= rows ? pivots[j] - 1 : j);
}

/* Cholesky of a diagonal block of at most LEAF columns, with an item for each entry. A pivot that
 * is not positive stays in place, for the host to judge. */
yoke_kernel void factor_diagonal(yoke_global entry *a, int64_t leading, int order) {
    yoke_local entry block[LEAF][LEAF];
    const int i = yoke_local_id(0) % LEAF;
    const int k = yoke_local_id(0) / LEAF;
    const bool mine = k <= i && i < order;
    entry own = mine ? a[i + k * leading] : entry_of(0, 0);
    for (int j = 0; j < order; j++) {
        if (k == j)
            block[j][i] = own;
        yoke_barrier();
        const real pivot = re_of(block[j][j]);
        const real inverse = pivot > 0 ? 1 / sqrt(pivot) : 0;
        if (k == j && pivot > 0)
            own = i == j ? entry_of(sqrt(pivot), 0) : scaled(own, inverse);
        else if (k > j)
            own = less_product(own, scaled(block[j][i], inverse),
                               conjugate_if(scaled(block[j][k], inverse), true));
    }
    if (mine)
        a[i + k * leading] = own;
}

/* Entry (i, j) of a triangle is t[i down + j across], or its conjugate. An upper one is numbered
 * from its far corner, which makes it a lower one. */
yoke_function int turned(int index, int order, int upper) {
    return upper ? order - 1 - index : index;
}

/* Solve with a triangle of at most LEAF rows, with an item for each vector. Entry i of vector v is
 * b[i step + v leading]. */
yoke_kernel void solve_small(const yoke_global entry *t, int64_t down, int64_t across, int order,
                             int upper, int unit, int conjugated, yoke_global entry *b,
                             int64_t step, int64_t leading, int64_t count) {
    yoke_local entry block[LEAF][LEAF];
    const int row = yoke_local_id(0) % LEAF;
    const int column = yoke_local_id(0) / LEAF;
    const bool stored = row < order && (column < row || (column == row && !unit));
    block[column][row] =
        stored ? conjugate_if(
                     t[turned(row, order, upper) * down + turned(column, order, upper) * across],
                     conjugated)
               : entry_of(row == column, 0);
    yoke_barrier();
    if (yoke_global_id(0) >= count)
        return;
    b += yoke_global_id(0) * leading;
    entry x[LEAF];
#pragma unroll
    for (int i = 0; i < LEAF; i++) {
        x[i] = i < order ? b[turned(i, order, upper) * step] : entry_of(0, 0);
#pragma unroll
        for (int j = 0; j < i; j++)
            x[i] = less_product(x[i], block[j][i], x[j]);
        x[i] = quotient(x[i], block[i][i]);
        if (i < order)
            b[turned(i, order, upper) * step] = x[i];
    }
}

/* Solve with a triangle of at most LARGEST_ORDER rows, with a group for each vector. It goes a
 * tile at a time, so that the steps that wait for each other read only local memory. */
yoke_kernel void solve_vectors(const yoke_global entry *t, int64_t down, int64_t across, int order,
                               int upper, int unit, int conjugated, yoke_global entry *b,
                               int64_t leading) {
    yoke_local entry x[LARGEST_ORDER + TILE];
    yoke_local entry tile[TILE][TILE + 1];
    const int id = yoke_local_id(0);
    b += yoke_group_id(0) * leading;
    t += turned(0, order, upper) * (down + across);
    down = upper ? -down : down;
    across = upper ? -across : across;
    for (int i = id; i < order; i += GROUP)
        x[i] = b[turned(i, order, upper)];
    for (int top = 0; top < order; top += TILE) {
        const int width = order - top < TILE ? order - top : TILE;
        const int row = id % TILE;
        for (int j = id / TILE; j < TILE; j += GROUP / TILE)
            if (row < width && j <= row)
                tile[j][row] =
                    unit && j == row
                        ? entry_of(1, 0)
                        : conjugate_if(t[(top + row) * down + (top + j) * across], conjugated);
        yoke_barrier();
        entry value = id < width ? x[top + id] : entry_of(0, 0);
        for (int j = 0; j < TILE; j++) {
            if (id == j && id < width)
                x[top + j] = quotient(value, tile[j][j]);
            yoke_barrier();
            if (id > j && id < width)
                value = less_product(value, tile[j][id], x[top + j]);
        }
        for (int i = top + TILE + id; i < order; i += GROUP) {
            entry sum = x[i];
#pragma unroll 8
            for (int j = top; j < top + TILE; j++)
                sum = less_product(sum, conjugate_if(t[i * down + j * across], conjugated), x[j]);
            x[i] = sum;
        }
        yoke_barrier();
    }
    for (int i = id; i < order; i += GROUP)
        b[turned(i, order, upper)] = x[i];
}

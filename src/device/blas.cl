/* C += alpha op(A) op(B), for one type of operand, which is defined ahead of this text.
 *
 * A group computes a TILE x TILE block of C. It brings DEPTH columns of op(A) and rows of op(B) at
 * a time into local memory, and each item sums an ITEM_ROWS x ITEM_COLUMNS block in registers.
 *
 * With COMPLEX, the rows, the depth and the leading dimensions count reals. An operand is read as
 * the real matrix in which each entry is the block [re, -im; im, re], whose transpose is the
 * conjugate's. Of B only the first column of each block is needed. */

#if defined(OPERANDS_FP64)
typedef double real;
typedef double operand;
#define load(p, i) (p)[i]
#elif defined(OPERANDS_FP32)
typedef float real;
typedef float operand;
#define load(p, i) (p)[i]
#elif defined(OPERANDS_FP16)
typedef float real;
typedef uint16_t operand;
#define load yoke_load_fp16
#else
typedef float real;
typedef uint16_t operand;
#define load yoke_load_bf16
#endif

#define TILE 64
#define DEPTH 16
#define ITEM_ROWS 8
#define ITEM_COLUMNS 4
#define GROUP (TILE * TILE / (ITEM_ROWS * ITEM_COLUMNS))
/* Padded, so that the stores of a transposing fetch fall into different banks. */
#define PITCH (TILE + 4)

#if defined(COMPLEX)
#define PARTS 2
#else
#define PARTS 1
#endif

yoke_function real number_at(yoke_global const operand *source, int64_t leading, int64_t i,
                             int64_t j) {
    const int second = (int)(j & (PARTS - 1));
    const real value = load(source, (i ^ second) + (j >> (PARTS - 1)) * leading);
    return second && !(i & 1) ? -value : value;
}

/* Fetch TILE lines of DEPTH entries, with zeros past the edges. A line is a row of op(A) or a
 * column of op(B), and they are `apart` in the source. Neighbouring items read neighbouring
 * addresses. */
yoke_function void fetch(yoke_in_local real *tile, yoke_global const operand *source,
                         int64_t leading, bool lines_are_contiguous, int apart, int64_t first_line,
                         int64_t lines, int64_t first_step, int64_t depth) {
    int item = yoke_local_id(0);
    int line = lines_are_contiguous ? item / DEPTH : item % TILE;
    int step = lines_are_contiguous ? item % DEPTH : item / TILE;
    int line_stride = lines_are_contiguous ? GROUP / DEPTH : 0;
    int step_stride = lines_are_contiguous ? 0 : GROUP / TILE;
    int lines_left = (int)yoke_min(lines - first_line, TILE);
    int steps_left = (int)yoke_min(depth - first_step, DEPTH);
    const int64_t i = lines_are_contiguous ? first_step + step : apart * (first_line + line);
    int64_t j = lines_are_contiguous ? apart * (first_line + line) : first_step + step;
#pragma unroll 4
    for (int part = 0; part < TILE * DEPTH / GROUP; part++) {
        tile[step * PITCH + line] =
            line < lines_left && step < steps_left ? number_at(source, leading, i, j) : 0;
        line += line_stride;
        step += step_stride;
        j += apart * line_stride + step_stride;
    }
}

yoke_kernel void gemm(int64_t rows, int64_t columns, int64_t depth, real alpha,
                      yoke_global const operand *a, int64_t a_leading, int32_t a_transposed,
                      yoke_global const operand *b, int64_t b_leading, int32_t b_transposed,
                      yoke_global real *c, int64_t c_leading) {
    yoke_local real a_tile[DEPTH * PITCH];
    yoke_local real b_tile[DEPTH * PITCH];
    int64_t first_row = (int64_t)yoke_group_id(0) * TILE;
    int64_t first_column = (int64_t)yoke_group_id(1) * TILE;
    int row = yoke_local_id(0) % (TILE / ITEM_ROWS) * ITEM_ROWS;
    int column = yoke_local_id(0) / (TILE / ITEM_ROWS) * ITEM_COLUMNS;

    real sums[ITEM_COLUMNS][ITEM_ROWS] = {{0}};
    for (int64_t step = 0; step < depth; step += DEPTH) {
        fetch(a_tile, a, a_leading, a_transposed, 1, first_row, rows, step, depth);
        fetch(b_tile, b, b_leading, !b_transposed, PARTS, first_column, columns, step, depth);
        yoke_barrier();
        if (first_row + row < rows && first_column + column < columns) {
#pragma unroll
            for (int k = 0; k < DEPTH; k++)
#pragma unroll
                for (int j = 0; j < ITEM_COLUMNS; j++)
#pragma unroll
                    for (int i = 0; i < ITEM_ROWS; i++)
                        sums[j][i] = fma(a_tile[k * PITCH + row + i],
                                         b_tile[k * PITCH + column + j], sums[j][i]);
        }
        yoke_barrier();
    }

#pragma unroll
    for (int j = 0; j < ITEM_COLUMNS; j++) {
        int64_t start = (first_column + column + j) * c_leading + first_row + row;
#pragma unroll
        for (int i = 0; i < ITEM_ROWS; i++)
            if (first_row + row + i < rows && first_column + column + j < columns)
                c[start + i] = fma(alpha, sums[j][i], c[start + i]);
    }
}

/* Read A and B, and match their shapes. Stacks are matched as numpy.linalg.solve matches them. */
#include "solve_system.h"

#include <inttypes.h>
#include <math.h>

/* The same memory, seen the other way round. */
static yoke_matrix transposed(yoke_matrix matrix) {
    yoke_order order = matrix.order == YOKE_ROW_MAJOR ? YOKE_COLUMN_MAJOR : YOKE_ROW_MAJOR;
    return (yoke_matrix){matrix.data,    matrix.columns, matrix.rows,
                         matrix.leading, order,          matrix.field};
}

/* pandas heads unnamed columns with 0, 1, 2, ..., which leaves one row too many. */
static const char *header_hint(yoke_matrix matrix, int64_t expected_rows) {
    bool likely = matrix.rows == expected_rows + 1;
    for (int64_t column = 0; likely && column < matrix.columns; column++)
        likely = *yoke_matrix_at(matrix, 0, column) == (double)column;
    return likely ? "; if the first row is a header from pandas, save with header=False" : "";
}

static yoke_status read_array(cli_session *session, const char *path, bool square,
                              yoke_matrices *out) {
    yoke_read_options options = {.allow_complex = true, .square = square};
    CLI_TRY(yoke_matrices_read(session->context, path, &options, out));
    if (out->count == 1)
        out->stack.stride = 0;
    return YOKE_OK;
}

/* The subject of "... is 3 x 4". */
static const char *each(const yoke_matrices *array) {
    return array->stacked ? "each matrix of " : "";
}

static yoke_status read_matrix(cli_session *session, cli_system *system) {
    CLI_TRY(read_array(session, system->a_path, true, &system->a));
    yoke_matrix a = system->a.stack.first;
    if (a.rows == a.columns)
        return YOKE_OK;
    return cli_fail(session, YOKE_ERR_ARGUMENT,
                    "%s%s is %" PRId64 " x %" PRId64 ", but the matrix must be square%s",
                    each(&system->a), system->a_path, a.rows, a.columns,
                    system->a.stacked ? "" : header_hint(a, a.columns));
}

/* Whether B could be meant as a vector for each system, as NumPy took it before version 2. */
static bool has_row_for_each(const cli_system *system) {
    yoke_matrix b = system->b.stack.first;
    return system->a.count > 1 && !system->b.stacked && b.rows == system->a.count &&
           b.columns == system->a.stack.first.rows;
}

static yoke_status read_right_side(cli_session *session, cli_system *system) {
    CLI_TRY(read_array(session, system->b_path, false, &system->b));
    int64_t n = system->a.stack.first.rows;
    yoke_matrix *b = &system->b.stack.first;
    if (!system->b.stacked && b->rows != n && b->rows == 1 && b->columns == n) {
        *b = transposed(*b);
        system->b.vectors = true;
    }
    const char *hint = system->b.stacked ? "" : header_hint(*b, n);
    if (has_row_for_each(system))
        hint = "; for a vector to each system, save b[..., None] as .npy";
    if (b->rows != n)
        return cli_fail(session, YOKE_ERR_ARGUMENT,
                        "the sizes do not match: %s%s has %" PRId64 " row%s, but %s%s is %" PRId64
                        " x %" PRId64 "%s",
                        each(&system->b), system->b_path, b->rows, cli_plural(b->rows),
                        each(&system->a), system->a_path, n, n, hint);
    if (has_row_for_each(system))
        cli_warn(session, "%s is taken as one matrix for every system%s", system->b_path, hint);
    if (system->a.count != system->b.count && system->a.count > 1 && system->b.count > 1)
        return cli_fail(session, YOKE_ERR_ARGUMENT,
                        "the stacks do not match: %s has %" PRId64 " matrices, but %s has %" PRId64,
                        system->b_path, system->b.count, system->a_path, system->a.count);
    return YOKE_OK;
}

/* Give data and a stride to an array whose shape, order and field are set. */
static yoke_status make_room(cli_session *session, yoke_matrices *array) {
    yoke_matrix *first = &array->stack.first;
    yoke_matrix whole = {0};
    int64_t columns = 0;
    if (__builtin_mul_overflow(first->columns, array->count, &columns))
        columns = INT64_MAX; /* which is refused as too large */
    CLI_TRY(yoke_matrix_create_in(session->context, first->field, first->rows, columns,
                                  YOKE_COLUMN_MAJOR, &whole));
    first->data = whole.data;
    array->stack.stride = first->rows * first->columns;
    return YOKE_OK;
}

static yoke_status sum_rows(cli_session *session, const cli_system *system, int64_t index) {
    yoke_matrix a = yoke_stack_at(system->a.stack, index);
    const int parts = yoke_parts(a.field);
    double *sums = system->b.stack.first.data + index * a.rows * parts;
    CLI_TRY(yoke_matrix_row_sums(session->context, system->options.transpose ? transposed(a) : a,
                                 sums));
    for (int64_t row = 0; row < a.rows; row++, sums += parts) {
        if (!isfinite(sums[0]) || !isfinite(sums[parts - 1])) {
            cli_text which = {0};
            if (system->a.stacked)
                cli_text_add(&which, "matrix %" PRId64 " of ", index + 1);
            return cli_fail(session, YOKE_ERR_ARGUMENT,
                            "%s%s times ones overflows in row %" PRId64 "; give a right-hand side",
                            which.chars, system->a_path, row + 1);
        }
        if (a.field == YOKE_COMPLEX && system->options.conjugate)
            sums[1] = -sums[1];
    }
    return YOKE_OK;
}

static yoke_status multiply_by_ones(cli_session *session, cli_system *system) {
    yoke_matrix a = system->a.stack.first;
    system->b = (yoke_matrices){
        .stack.first = {.rows = a.rows, .columns = 1, .field = a.field},
        .count = system->a.count,
        .stacked = system->a.stacked,
        .vectors = true,
    };
    CLI_TRY(make_room(session, &system->b));
    for (int64_t index = 0; index < system->a.count; index++)
        CLI_TRY(sum_rows(session, system, index));
    return YOKE_OK;
}

static yoke_status make_answer(cli_session *session, cli_system *system) {
    const yoke_matrices *a = &system->a;
    const yoke_matrices *b = &system->b;
    yoke_matrix shape = b->stack.first;
    bool stacked = a->stacked || b->stacked;
    system->x = (yoke_matrices){
        .stack.first = {.rows = shape.rows,
                        .columns = shape.columns,
                        .order = shape.order,
                        .field = a->stack.first.field == YOKE_COMPLEX ? YOKE_COMPLEX : shape.field},
        .count = a->count > 1 ? a->count : b->count,
        .stacked = stacked,
        .vectors = stacked ? b->vectors : shape.columns == 1,
    };
    return make_room(session, &system->x);
}

yoke_status cli_system_read(cli_session *session, cli_system *system) {
    CLI_TRY(read_matrix(session, system));
    CLI_TRY(system->b_path ? read_right_side(session, system) : multiply_by_ones(session, system));
    return make_answer(session, system);
}

void cli_system_release(cli_system *system) {
    yoke_matrices_destroy(&system->a);
    yoke_matrices_destroy(&system->b);
    yoke_matrices_destroy(&system->x);
}

/* Symmetric and Hermitian matrices of which only one triangle is given. */
#include "dense/support/reference.h"
#include "dense/support/rotations.h"

/* Each triangle, in each order, as it stands and transposed. Returns the last report. */
static yoke_solve_report expect_each_triangle(yoke_matrix a, int64_t columns,
                                              yoke_solve_options options) {
    const reference truth = new_reference(a, new_uniform_in(a.field, a.rows, columns, 1));
    yoke_solve_report report = {0};
    for (int variant = 0; variant < 8; variant++) {
        options.stored = variant & 1 ? YOKE_STORED_UPPER : YOKE_STORED_LOWER;
        options.transpose = variant & 2;
        const yoke_matrix half =
            new_triangle(options.transpose ? transposed(a) : a, options.stored, variant >> 2);
        const yoke_matrix x = new_copy(truth.b);
        name_case("variant %d, field %d, n=%" PRId64 ", %" PRId64 " columns", variant, a.field,
                  a.rows, columns);
        if (expect_status(yoke_solve(context, half, truth.b, x, &options, &report), YOKE_OK))
            expect_answer(&truth, x, &report);
    }
    return report;
}

static void expect_both_fields(yoke_matrix a, int64_t columns, yoke_solve_options options,
                               yoke_method method) {
    const yoke_matrix matrices[] = {a, new_rotated(a, 2)};
    FOR_EACH(matrix, matrices) {
        const yoke_solve_report report = expect_each_triangle(*matrix, columns, options);
        expect(report.method == method, "it took %s", yoke_method_name(report.method));
        expect(method == YOKE_METHOD_LU || report.factorizations == 1, "it tried again");
    }
    free_matrices();
}

static void definite_matrices(void **state) {
    (void)state;
    const int64_t shapes[][2] = {
        {1, 1}, {5, 2}, {32, 1}, {33, 1}, {SCALED(100), 20}, {SIZED(555, 270), 1}};
    FOR_EACH(shape, shapes) {
        expect_both_fields(new_filled(fill_kernel, (*shape)[0], 3), (*shape)[1],
                           (yoke_solve_options){0}, YOKE_METHOD_CHOLESKY);
    }
    expect_both_fields(new_filled(fill_kernel, SIZED(290, 70), 4), 17,
                       (yoke_solve_options){.panel_width = 48, .scaling = YOKE_SCALING_ON},
                       YOKE_METHOD_CHOLESKY);
}

/* Odd and even numbers of the groups in which a product is taken. */
static void large_matrices(void **state) {
    (void)state;
    for (int64_t n = 770; n < SIZED(1400, 800); n += 260) {
        const yoke_matrix a = new_uniform_in(YOKE_COMPLEX, n, n, 13);
        for (int64_t j = 0; j < n; j++) {
            for (int64_t i = 0; i <= j; i++) {
                double *entry = yoke_matrix_at(a, i, j);
                entry[0] = i == j ? (double)n : yoke_matrix_at(a, j, i)[0];
                entry[1] = i == j ? 0 : -yoke_matrix_at(a, j, i)[1];
            }
        }
        const yoke_matrix b = new_uniform_in(YOKE_COMPLEX, n, 1, 14);
        const yoke_matrix x = new_copy(b);
        const yoke_solve_options options = {.stored = YOKE_STORED_LOWER + n % 3 % 2};
        assert_ok(context, yoke_solve(context, new_triangle(a, options.stored, YOKE_COLUMN_MAJOR),
                                      b, x, &options, NULL));
        expect_small_residual(a, b, x);
        free_matrices();
    }
}

static void indefinite_matrices(void **state) {
    (void)state;
    const int64_t orders[] = {2, 20, SIZED(300, 75)};
    FOR_EACH(n, orders) {
        yoke_matrix a = new_uniform(*n, *n, 5);
        mirror_lower(a);
        a.data[0] = -fabs(a.data[0]);
        expect_both_fields(a, 1, (yoke_solve_options){0}, YOKE_METHOD_LU);
    }
}

/* LU scales the rows and the columns differently. */
static void badly_scaled_matrices(void **state) {
    (void)state;
    yoke_matrix a = new_filled(fill_kernel, 90, 6);
    const yoke_matrix matrices[] = {a, new_rotated(a, 7)};
    FOR_EACH(matrix, matrices) {
        for (int64_t j = 0; j < a.columns; j++)
            for (int64_t i = 0; i < a.rows; i++)
                scale_matrix(
                    (yoke_matrix){yoke_matrix_at(*matrix, i, j), 1, 1, .field = matrix->field},
                    ldexp(1, (int)(i * 7 % 60 + j * 7 % 60)));
        expect_each_triangle(*matrix, 1, (yoke_solve_options){0});
        expect_each_triangle(*matrix, 1, (yoke_solve_options){.method = YOKE_METHOD_LU});
    }
}

/* The norm comes from the sums that loading takes. */
static void the_condition_estimate_is_that_of_the_whole_matrix(void **state) {
    (void)state;
    const yoke_matrix a = new_rotated(new_filled(fill_kernel, 150, 11), 12);
    const yoke_solve_options options = {.precision = YOKE_PRECISION_FP64, .panel_width = 48};
    const reference truth = new_reference(a, new_uniform_in(a.field, a.rows, 1, 1));
    const double ratio = expect_each_triangle(a, 1, options).condition_estimate /
                         expect_solved(&truth, options).condition_estimate;
    expect(fabs(ratio - 1) < 1e-6, "it differs by a factor of %g", ratio);
}

static void only_a_stored_nan_is_refused(void **state) {
    (void)state;
    const yoke_matrix a = new_rotated(new_filled(fill_kernel, 40, 8), 9);
    const yoke_matrix b = new_uniform_in(YOKE_COMPLEX, 40, 1, 10);
    for (int variant = 0; variant < 4; variant++) {
        const bool upper = variant & 1;
        yoke_solve_options options = {.stored = upper ? YOKE_STORED_UPPER : YOKE_STORED_LOWER};
        const yoke_matrix half = new_triangle(a, options.stored, variant >> 1);
        yoke_matrix_at(half, upper ? 30 : 35, upper ? 35 : 30)[1] = INFINITY;
        expect_error(yoke_solve(context, half, b, b, &options, NULL), YOKE_ERR_ARGUMENT,
                     upper ? "infinity in row 31, column 36" : "infinity in row 36, column 31");
    }
    expect_error(yoke_solve(context, a, b, b, &(yoke_solve_options){.stored = 3}, NULL),
                 YOKE_ERR_ARGUMENT, "stored");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(definite_matrices),
        dense_test(large_matrices),
        dense_test(indefinite_matrices),
        dense_test(badly_scaled_matrices),
        dense_test(the_condition_estimate_is_that_of_the_whole_matrix),
        dense_test(only_a_stored_nan_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

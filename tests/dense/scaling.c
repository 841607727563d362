/* Badly scaled matrices, and entries near the ends of FP64's range. */
#include "dense/support/reference.h"

static const int64_t sizes[] = {1, 2, 7, 33, SCALED(150), SIZED(530, 210)};

static void rows_over_180_orders(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_uniform(*n, *n, 1);
        scale_rows(a, 180, 2);
        check_matrix(a, "rows scaled");
        yoke_solve_report report = check_system(a, column_of(a, 0), "rows scaled, b a column");
        expect(*n < 150 || report.equilibrated, "it does not report equilibration");
        a = new_spectrum(*n, SPECTRUM_GEOMETRIC, 1e10, 3);
        scale_rows(a, 180, 4);
        check_matrix(a, "rows scaled, condition 1e10");
    }
}

/* Check b = A x for an x whose entries are scaled against the columns, so that all of them count.
 */
static void check_scaled_columns(yoke_matrix a, double orders, const char *name) {
    yoke_matrix x = new_uniform(a.rows, 1, 5);
    scale_rows(transposed(a), orders, 6);
    scale_rows(x, -orders, 6);
    check_from_each_precision(a, new_product(a, x), name);
}

static void columns_over_180_orders(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_uniform(*n, *n, 7);
        check_scaled_columns(a, 180, "columns scaled");
        check_system(a, new_uniform(*n, 1, 8), "columns scaled, random b");
    }
}

static void rows_and_columns_over_180_orders(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_uniform(*n, *n, 9);
        scale_rows(a, 180, 10);
        check_scaled_columns(a, 180, "rows and columns scaled");
    }
}

/* One pass over rows and columns does not undo the scaling of a sparse matrix. */
static void scaled_band_matrices(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_filled(fill_shifted, *n, 11);
        keep_band(a, 2, 2);
        yoke_matrix columns = new_copy(a);
        check_scaled_columns(columns, 180, "band, columns scaled");
        scale_rows(a, 180, 12);
        check_matrix(a, "band, rows scaled");
        check_scaled_columns(a, 180, "band, rows and columns scaled");
    }
}

static void symmetric_scaling(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_filled(fill_kernel, *n, 13);
        yoke_matrix b = new_uniform(*n, 1, 14);
        scale_rows(a, 180, 15);
        scale_rows(transposed(a), 180, 15);
        mirror_lower(a);
        scale_rows(b, 180, 15);
        check_system(a, b, "definite, scaled on both sides");
    }
}

static void extreme_entries(void **state) {
    (void)state;
    static const double scales[] = {1e-310, 1e-300, 1e-200, 1e-42, 1e-8, 1e6, 1e38, 1e200, 1e300};
    FOR_EACH(n, sizes) {
        FOR_EACH(scale, scales) {
            yoke_matrix a = new_uniform(*n, *n, 16);
            scale_matrix(a, *scale);
            check_matrix(a, "entries near %g", *scale);
            a = new_filled(fill_kernel, *n, 17);
            scale_matrix(a, *scale);
            check_matrix(a, "definite, entries near %g", *scale);
        }
        free_matrices();
    }
}

/* One line is scaled far up, and a line that crosses it down. Taken in the wrong order, the two
 * scales would cost the entry that they share its last digits. */
static void a_line_near_the_smallest_double(void **state) {
    (void)state;
    const int64_t n = 64;
    for (int variant = 0; variant < 32; variant++) {
        const yoke_field field = variant & 1;
        yoke_matrix a = new_uniform_in(field, n, n, 24);
        const yoke_matrix x = new_uniform_in(field, n, variant & 2 ? 20 : 1, 25);
        a.order = variant >> 2 & 1;
        const bool row = variant & 8;
        const yoke_matrix lines = row ? transposed(a) : a;
        scale_matrix(column_of(transposed(lines), 7), 0x1p20);
        scale_matrix(column_of(lines, 3), 0x1p-1042);
        for (int64_t i = 0; i < n; i++)
            scale_matrix(column_of(transposed(x), i), row ? 0x1p100 : i == 3 ? 0x1p1000 : 0x1p-42);
        const yoke_matrix b = new_product(a, x);
        const yoke_solve_options options = {.scaling =
                                                variant & 16 ? YOKE_SCALING_ON : YOKE_SCALING_AUTO};
        name_case("variant %d", variant);
        if (expect_status(yoke_solve(context, a, b, x, &options, NULL), YOKE_OK))
            expect_small_residual(a, b, x);
    }
}

/* The row sums of magnitudes overflow, though b and x do not. */
static void entries_near_the_largest_double(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_uniform(*n, *n, 18);
        scale_matrix(a, 1.7e308);
        yoke_matrix x = new_uniform(*n, 1, 19);
        scale_matrix(x, 0.1 / sqrt((double)*n));
        check_system(a, new_product(a, x), "entries near 1e308");
    }
}

static void a_few_outliers(void **state) {
    (void)state;
    static const double outliers[] = {1e-300, 1e5, 1e40, 1e150};
    FOR_EACH(n, sizes) {
        FOR_EACH(outlier, outliers) {
            yoke_matrix a = new_uniform(*n, *n, 20);
            *yoke_matrix_at(a, *n / 3, *n / 2) = *outlier;
            *yoke_matrix_at(a, *n - 1, 0) = -*outlier;
            check_system(a, new_uniform(*n, 1, 21), "two entries of %g", *outlier);
        }
    }
}

static void an_answer_that_overflows_is_refused(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_uniform(*n, *n, 22);
        yoke_matrix b = new_uniform(*n, 1, 23);
        scale_matrix(a, 1e-200);
        scale_matrix(b, 1e200);
        name_case("x near 1e400, n=%" PRId64, *n);
        expect_status(yoke_solve(context, a, b, new_zeros(*n, 1), NULL, NULL),
                      YOKE_ERR_NOT_CONVERGED);
    }
}

/* The answers have exact zeros, or entries far below the others that matter once unscaled. */
static void columns_of_the_inverse_of_scaled_sparse_matrices(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SIZED(300, 40); seed++) {
        int64_t n = 5 + (int64_t)(seed * 7 % SCALED(130));
        yoke_matrix a = new_filled(fill_shifted, n, seed);
        keep_band(a, (int64_t)(seed % 3), (int64_t)(seed / 3 % 3));
        scale_rows(transposed(a), (double)(seed % 5) * 40, seed);
        yoke_matrix b = new_zeros(n, 3);
        for (int64_t j = 0; j < b.columns; j++)
            *yoke_matrix_at(b, j * (n - 1) / 2, j) = 1;
        yoke_matrix x = new_zeros(n, b.columns);
        name_case("seed %d", (int)seed);
        if (expect_status(yoke_solve(context, a, b, x, NULL, NULL), YOKE_OK))
            expect_small_residual(a, b, x);
        free_matrices();
    }
}

static void the_whole_range_of_fp64_at_once(void **state) {
    (void)state;
    double entries[] = {1, 0, 0, 1};
    double values[] = {1e200, 1e-200};
    yoke_matrix identity = {.data = entries, .rows = 2, .columns = 2};
    yoke_matrix b = {.data = values, .rows = 2, .columns = 1};
    yoke_matrix x = new_zeros(2, 1);
    expect_status(yoke_solve(context, identity, b, x, NULL, NULL), YOKE_OK);
    expect(same_bits(x, b), "x is (%g, %g)", x.data[0], x.data[1]);
    values[0] = 1e300;
    values[1] = 1e-300;
    expect_error(yoke_solve(context, identity, b, x, NULL, NULL), YOKE_ERR_NOT_CONVERGED,
                 "orders of magnitude");

    yoke_matrix a = new_uniform(60, 60, 1);
    scale_rows(transposed(a), 340, 2);
    check_system(a, new_uniform(60, 1, 3), "columns over 340 orders");
}

/* Implicit steps of the heat equation, on past the smallest number. */
static void an_answer_may_decay_to_zero(void **state) {
    (void)state;
    const int64_t n = 6;
    const yoke_matrix a = new_zeros(n, n);
    fill_constant(a, -10);
    keep_band(a, 1, 1);
    for (int64_t i = 0; i < n; i++)
        *yoke_matrix_at(a, i, i) = 21;
    const yoke_matrix x = new_zeros(n, 1);
    fill_constant(x, 1e-300);
    for (int step = 0; step < 80; step++) {
        const yoke_matrix b = new_copy(x);
        name_case("step %d", step);
        if (expect_status(yoke_solve(context, a, b, x, NULL, NULL), YOKE_OK))
            expect_small_residual(a, b, x);
    }
    expect(same_bits(x, new_zeros(n, 1)), "it ended at %g", x.data[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(an_answer_may_decay_to_zero),
        dense_test(rows_over_180_orders),
        dense_test(columns_over_180_orders),
        dense_test(rows_and_columns_over_180_orders),
        dense_test(scaled_band_matrices),
        dense_test(symmetric_scaling),
        dense_test(extreme_entries),
        dense_test(a_line_near_the_smallest_double),
        dense_test(entries_near_the_largest_double),
        dense_test(a_few_outliers),
        dense_test(columns_of_the_inverse_of_scaled_sparse_matrices),
        dense_test(the_whole_range_of_fp64_at_once),
        dense_test(an_answer_that_overflows_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

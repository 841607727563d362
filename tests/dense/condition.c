/* The condition estimate is within a factor of 10 of the true one, whatever the factors. */
#include "dense/support/reference.h"

static const int64_t sizes[] = {1, 2, 9, 60, SIZED(520, 170)};

static void expect_near(double estimate, long double truth) {
    expect(estimate >= truth / 10 && estimate <= truth * 10,
           "the condition estimate is %.2g, but the truth is %.2Lg", estimate, truth);
}

static void check_condition(yoke_matrix a, const char *name) {
    long double truth = true_condition(a);
    yoke_matrix b = new_product(a, new_uniform(a.rows, 1, 1));
    yoke_matrix x = new_zeros(a.rows, 1);
    FOR_EACH_PRECISION(precision) {
        name_case("%s, n=%" PRId64 ", from %s", name, a.rows, yoke_precision_name(precision));
        yoke_solve_options options = {.precision = precision};
        yoke_solve_report report;
        if (expect_status(yoke_solve(context, a, b, x, &options, &report), YOKE_OK))
            expect_near(report.condition_estimate, truth);
    }
    name_case("%s, n=%" PRId64 ", from yoke_lu_report", name, a.rows);
    yoke_lu *lu = NULL;
    if (expect_status(yoke_lu_create(context, a, NULL, &lu), YOKE_OK))
        expect_near(yoke_lu_report(lu).condition_estimate, truth);
    yoke_lu_destroy(lu);
}

static void random_matrices(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        check_condition(new_uniform(*n, *n, 2), "uniform");
        check_condition(new_filled(fill_shifted, *n, 3), "shifted");
        check_condition(new_filled(fill_kernel, *n, 4), "kernel");
    }
}

static void chosen_spectra(void **state) {
    (void)state;
    static const double conditions[] = {1, 1e3, 1e7, 1e12};
    FOR_EACH(n, sizes)
        for (spectrum kind = 0; kind < SPECTRUM_COUNT; kind++)
            FOR_EACH(condition, conditions)
                check_condition(new_spectrum(*n, kind, *condition, 5), "a chosen spectrum");
}

static void the_estimate_is_of_the_matrix_as_given(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_uniform(*n, *n, 6);
        scale_rows(a, 40, 7);
        check_condition(a, "rows scaled");
        check_condition(transposed(a), "columns scaled");
        a = new_uniform(*n, *n, 8);
        scale_matrix(a, 1e-200);
        check_condition(a, "entries near 1e-200");
    }
}

/* With a first row of ones, the condition is about n^2 in the infinity norm and 4 in the 1-norm. */
static void the_norm_is_the_infinity_norm(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_zeros(*n, *n);
        for (int64_t i = 0; i < *n; i++)
            *yoke_matrix_at(a, 0, i) = *yoke_matrix_at(a, i, i) = 1;
        check_condition(a, "a row of ones");
        check_condition(transposed(a), "a column of ones, row-major");
        name_case("a row of ones, solving the transposed system, n=%" PRId64, *n);
        reference truth = new_reference(transposed(a), new_uniform(*n, 1, 9));
        yoke_solve_report report = expect_solved(&truth, (yoke_solve_options){.transpose = true});
        expect_near(report.condition_estimate, true_condition(transposed(a)));
    }
}

/* The inverse is large in a single entry, which one random vector underrates by about n. */
static void one_weak_direction(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_filled(fill_shifted, *n, 10);
        keep_band(a, 1, 1);
        scale_matrix(column_of(a, *n / 2), 1e-6);
        check_condition(a, "tridiagonal with one small column");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(random_matrices),
        dense_test(chosen_spectra),
        dense_test(the_estimate_is_of_the_matrix_as_given),
        dense_test(the_norm_is_the_infinity_norm),
        dense_test(one_weak_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

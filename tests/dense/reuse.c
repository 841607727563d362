/* Factor once, and solve many times. */
#include "dense/support/reference.h"

static const int64_t sizes[] = {1, 12, SCALED(75), SIZED(330, 190)};

static yoke_solve_report check_reuse(yoke_lu *lu, yoke_matrix a, bool transpose, yoke_matrix b) {
    reference truth = new_reference(transpose ? transposed(a) : a, b);
    yoke_matrix x = new_copy(b);
    yoke_solve_report report = {0};
    if (expect_status(yoke_lu_solve(lu, transpose, x, x, &report), YOKE_OK))
        expect_answer(&truth, x, &report);
    return report;
}

static void check_factors(yoke_matrix a, yoke_solve_options options, const char *name) {
    static const int64_t counts[] = {1, 3, 17, 2};
    name_case("%s, n=%" PRId64 ", from %s", name, a.rows, yoke_precision_name(options.precision));
    yoke_lu *lu = NULL;
    if (!expect_status(yoke_lu_create(context, a, &options, &lu), YOKE_OK))
        return;
    yoke_solve_report made = yoke_lu_report(lu);
    expect(made.precision && made.method && made.factorizations >= 1 && made.iterations == 0 &&
               made.backward_error == 0 && made.seconds > 0,
           "the factors' report is wrong");
    FOR_EACH(count, counts) {
        bool transpose = (count - counts) % 2;
        yoke_solve_report used = check_reuse(lu, a, transpose, new_uniform(a.rows, *count, *count));
        expect(used.precision == yoke_lu_report(lu).precision, "the two reports disagree");
    }
    yoke_lu_destroy(lu);
}

static void one_factorization_serves_many_systems(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        FOR_EACH_PRECISION(precision) {
            yoke_solve_options options = {.precision = precision};
            check_factors(new_uniform(*n, *n, 1), options, "uniform");
            check_factors(transposed(new_filled(fill_kernel, *n, 2)), options, "kernel");
        }
        yoke_matrix a = new_spectrum(*n, SPECTRUM_GEOMETRIC, 1e12, 3);
        check_factors(a, (yoke_solve_options){.precision = YOKE_PRECISION_INT8}, "condition 1e12");
        a = new_uniform(*n, *n, 4);
        check_factors(a, (yoke_solve_options){.right_hand_sides = 10000}, "many expected");
        scale_rows(a, 180, 5);
        check_factors(a, (yoke_solve_options){0}, "rows scaled");
        free_matrices();
    }
}

static void good_factors_are_kept(void **state) {
    (void)state;
    yoke_matrix a = new_filled(fill_shifted, SCALED(300), 6);
    yoke_lu *lu = NULL;
    yoke_solve_options options = {.precision = YOKE_PRECISION_INT16, .panel_width = 64};
    assert_ok(context, yoke_lu_create(context, a, &options, &lu));
    for (int round = 0; round < 4; round++) {
        yoke_solve_report report = check_reuse(lu, a, round % 2, new_uniform(a.rows, 1, round));
        expect(report.precision == YOKE_PRECISION_INT16 && report.factorizations == 1,
               "solve %d factored again", round);
    }
    yoke_lu_destroy(lu);
}

static void factorizations_and_solves_share_a_context(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        name_case("interleaved, n=%" PRId64, *n);
        const yoke_matrix matrices[] = {new_uniform(*n, *n, 7), new_filled(fill_kernel, *n, 8)};
        yoke_lu *factors[2] = {NULL, NULL};
        for (int index = 0; index < 2; index++)
            assert_ok(context, yoke_lu_create(context, matrices[index], NULL, &factors[index]));
        for (int round = 0; round < 4; round++) {
            yoke_matrix b = new_uniform(*n, 1, round);
            check_system(new_uniform(*n, *n, 9), b, "between two factorizations");
            check_reuse(factors[round % 2], matrices[round % 2], false, b);
        }
        yoke_lu_destroy(factors[0]);
        yoke_lu_destroy(factors[1]);
    }
}

static void factors_outlive_a_refused_solve(void **state) {
    (void)state;
    yoke_matrix a = new_uniform(90, 90, 10);
    yoke_matrix b = new_uniform(90, 1, 11);
    yoke_matrix x = new_zeros(90, 1);
    yoke_lu *lu = NULL;
    assert_ok(context, yoke_lu_create(context, a, NULL, &lu));
    expect_error(yoke_lu_solve(lu, false, new_zeros(89, 1), x, NULL), YOKE_ERR_ARGUMENT, "89");
    yoke_matrix bad = new_copy(b);
    bad.data[89] = NAN;
    expect_error(yoke_lu_solve(lu, true, bad, x, NULL), YOKE_ERR_ARGUMENT, "NaN");
    yoke_context_cancel(context);
    expect_status(yoke_lu_solve(lu, false, b, x, NULL), YOKE_ERR_CANCELLED);
    yoke_context_resume(context);
    check_reuse(lu, a, false, b);
    yoke_lu_destroy(lu);
    yoke_lu_destroy(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(one_factorization_serves_many_systems),
        dense_test(good_factors_are_kept),
        dense_test(factorizations_and_solves_share_a_context),
        dense_test(factors_outlive_a_refused_solve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

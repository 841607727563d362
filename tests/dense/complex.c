/* Complex systems, against zgesv. */
#include "dense/support/levels.h"
#include "dense/support/reference.h"
#include "dense/support/rotations.h"

static yoke_matrix new_random(int64_t rows, int64_t columns, uint64_t seed) {
    return new_uniform_in(YOKE_COMPLEX, rows, columns, seed);
}

static yoke_matrix new_shifted(int64_t n, uint64_t seed) {
    yoke_matrix a = new_random(n, n, seed);
    fill_shifted(a, seed);
    return a;
}

static void every_small_order(void **state) {
    (void)state;
    for (int64_t n = 1; n <= SIZED(70, 20); n++) {
        check_matrix(new_random(n, n, (uint64_t)n), "uniform");
        check_matrix(new_rotated(new_filled(fill_kernel, n, (uint64_t)n), 1), "Hermitian");
        free_matrices();
    }
}

/* A wrong product would only make the solver climb, so it must stay where it started. */
static void expect_each_precision_to_serve(int64_t n, int64_t panel_width, const char *level) {
    const yoke_matrix hermitian = new_filled(fill_shifted, n, 3);
    mirror_lower(hermitian);
    for (int64_t i = 0; i < n; i++)
        *yoke_matrix_at(hermitian, i, i) *= 3;
    const yoke_matrix matrices[] = {new_shifted(n, 2), new_rotated(hermitian, 4)};
    FOR_EACH(a, matrices) {
        const yoke_method method = a == matrices ? YOKE_METHOD_LU : YOKE_METHOD_CHOLESKY;
        const reference truth = new_reference(*a, new_random(n, 2, 5));
        FOR_EACH_PRECISION(precision) {
            name_case("%s in %s on %s, n=%" PRId64, yoke_method_name(method),
                      yoke_precision_name(precision), level, n);
            const yoke_solve_report report = expect_solved(
                &truth, (yoke_solve_options){.precision = precision, .panel_width = panel_width});
            const int most_steps = report.precision == YOKE_PRECISION_FP64   ? 1
                                   : report.precision == YOKE_PRECISION_FP32 ? 3
                                                                             : 12;
            expect(report.factorizations == 1 && report.method == method, "it tried again");
            expect(report.iterations <= most_steps, "it took %d steps", report.iterations);
        }
    }
}

static void check_level(const char *level) {
    expect_each_precision_to_serve(43, 16, level);
    expect_each_precision_to_serve(SIZED(333, 150), SIZED(144, 80), level);
    const yoke_matrix b = new_random(45, 19, 5);
    yoke_matrix a = new_shifted(45, 5);
    for (int variant = 0; variant < 4; variant++, a = transposed(a)) {
        const yoke_solve_report report =
            check_system(a, variant < 2 ? b : column_of(b, 0), "variant %d on %s", variant, level);
        expect(report.factorizations == 1 && report.iterations <= 1, "it took more steps");
    }
}

static void every_precision_on_every_instruction_set(void **state) {
    (void)state;
    for_each_level(check_level);
}

static void ill_conditioned_systems(void **state) {
    (void)state;
    const int64_t n = SIZED(200, 60);
    const double conditions[] = {1e3, 1e7, 1e13};
    for (spectrum kind = 0; kind < SPECTRUM_COUNT; kind++) {
        FOR_EACH(condition, conditions) {
            const yoke_matrix a = new_spectrum(n, kind, *condition, 6);
            check_matrix(new_rotated(a, 7), "spectrum %d to %g", kind, *condition);
            fill_definite(a, kind, *condition, 8);
            check_matrix(new_rotated(a, 9), "definite %d to %g", kind, *condition);
            free_matrices();
        }
    }
}

/* GMRES over the real numbers would need two vectors for each direction that the factors miss. */
static void coarse_factors_take_about_as_many_steps_as_real_ones(void **state) {
    (void)state;
    const int64_t n = EMULATED ? 110 : SIZED(400, 200);
    const yoke_matrix real = new_uniform(n, n, 10);
    const yoke_solve_options options = {.precision = YOKE_PRECISION_BF16};
    reference truth = new_reference(real, new_uniform(n, 1, 11));
    const int steps = expect_solved(&truth, options).iterations;
    truth = new_reference(new_rotated(real, 12), new_random(n, 1, 13));
    const yoke_solve_report report = expect_solved(&truth, options);
    expect(report.factorizations == 1 && steps > 8 && report.iterations <= steps * 3 / 2,
           "%d steps against %d", report.iterations, steps);
}

static void badly_scaled_and_sparse_systems(void **state) {
    (void)state;
    const int64_t n = SIZED(130, 40);
    const double orders[] = {8, 100, 250};
    FOR_EACH(span, orders) {
        yoke_matrix a = new_random(n, n, 14);
        scale_rows(a, *span, 15);
        check_matrix(a, "rows over %g orders", *span);
        check_matrix(new_copy(transposed(a)), "columns over %g orders", *span);
    }
    const double factors[] = {1e-300, 1e-160, 1e160, 1e300};
    FOR_EACH(factor, factors) {
        yoke_matrix a = new_random(n, n, 16);
        scale_matrix(a, *factor);
        check_matrix(a, "times %g", *factor);
    }
    yoke_matrix band = new_filled(fill_shifted, n, 17);
    keep_band(band, 2, 1);
    check_matrix(new_phased(band, 18), "banded");
    yoke_matrix unit = new_zeros_in(YOKE_COMPLEX, n, 1);
    unit.data[1] = 1;
    check_from_each_precision(new_phased(band, 18), unit, "a decaying answer");
}

static void entries_with_a_part_that_is_zero_or_tiny(void **state) {
    (void)state;
    const int64_t n = SIZED(150, 40);
    const double shares[] = {0, 1e-20, 1e-310};
    FOR_EACH(share, shares) {
        for (int part = 0; part < 2; part++) {
            yoke_matrix a = new_random(n, n, 19);
            for (int64_t entry = 0; entry < n * n; entry++)
                a.data[2 * entry + part] *= *share;
            check_from_each_precision(a, new_complex(new_uniform(n, 1, 20)), "lopsided");
        }
    }
}

/* With a gap, and NaN in it. */
static yoke_matrix new_laid_out(yoke_matrix a, yoke_order order) {
    const int64_t side = (a.rows > a.columns ? a.rows : a.columns) + 3;
    yoke_matrix whole = new_zeros_in(a.field, side, side);
    fill_constant(whole, NAN);
    const yoke_matrix view = {whole.data + 1, a.rows, a.columns, side, order, a.field};
    copy_matrix(a, view);
    return view;
}

static void expect_every_layout(const reference *truth) {
    for (int variant = 0; variant < 16; variant++) {
        const yoke_solve_options options = {.transpose = variant & 1, .conjugate = variant & 2};
        yoke_matrix a = options.transpose ? transposed(truth->a) : truth->a;
        a = new_laid_out(options.conjugate ? new_conjugate(a) : a, variant >> 2 & 1);
        const yoke_matrix x = new_laid_out(truth->b, variant >> 3);
        yoke_solve_report report;
        name_case("layout %d, n=%" PRId64 ", %" PRId64 " columns", variant, a.rows, x.columns);
        if (expect_status(yoke_solve(context, a, x, x, &options, &report), YOKE_OK))
            expect_answer(truth, x, &report);
    }
}

static void orders_transposes_and_conjugates(void **state) {
    (void)state;
    const int64_t shapes[][2] = {{1, 1}, {13, 3}, {SIZED(210, 70), 1}, {SIZED(90, 35), 37}};
    FOR_EACH(shape, shapes) {
        const int64_t n = (*shape)[0];
        const yoke_matrix b = new_random(n, (*shape)[1], 21);
        reference truth = new_reference(new_random(n, n, 22), b);
        expect_every_layout(&truth);
        truth = new_reference(new_rotated(new_filled(fill_kernel, n, 23), 24), b);
        expect_every_layout(&truth);
        free_matrices();
    }
}

static void expect_every_solve(yoke_matrix a, yoke_matrix b, yoke_solve_options options) {
    const yoke_matrix meant = options.conjugate ? new_conjugate(a) : a;
    const yoke_matrix systems[] = {meant, transposed(meant), new_conjugate(transposed(meant))};
    yoke_lu *lu = NULL;
    assert_ok(context, yoke_lu_create(context, a, &options, &lu));
    for (int kind = 0; kind < 3; kind++) {
        const reference truth = new_reference(systems[kind], b);
        const yoke_matrix x = new_copy(b);
        yoke_solve_report report;
        name_case("solve %d with kept factors, %" PRId64 " columns", kind, b.columns);
        if (expect_status(kind == 2 ? yoke_lu_solve_adjoint(lu, b, x, &report)
                                    : yoke_lu_solve(lu, kind, b, x, &report),
                          YOKE_OK))
            expect_answer(&truth, x, &report);
    }
    yoke_lu_destroy(lu);
}

static void kept_factors_solve_the_transpose_and_the_adjoint(void **state) {
    (void)state;
    const int64_t n = SIZED(150, 60);
    for (int variant = 0; variant < 16; variant++) {
        yoke_matrix a =
            variant & 1 ? new_rotated(new_filled(fill_kernel, n, 25), 26) : new_random(n, n, 27);
        a.order = variant >> 1 & 1;
        const int64_t columns = variant & 4 ? 20 : 1;
        expect_every_solve(
            a, new_random(n, columns, 28),
            (yoke_solve_options){.conjugate = variant & 8, .right_hand_sides = columns});
        free_matrices();
    }
}

static void real_and_complex_mix(void **state) {
    (void)state;
    const int64_t shapes[][2] = {{2, 1}, {9, 2}, {SIZED(300, 120), 1}, {40, 21}};
    FOR_EACH(shape, shapes) {
        const int64_t n = (*shape)[0];
        for (int variant = 0; variant < 4; variant++) {
            const yoke_field field = variant & 1;
            const yoke_matrix a = new_uniform_in(field, n, n, 29);
            const yoke_matrix b = new_uniform_in(!field, n, (*shape)[1], 30);
            const reference truth =
                new_reference(field ? a : new_complex(a), field ? new_complex(b) : b);
            const yoke_matrix x = new_laid_out(truth.b, variant >> 1);
            yoke_solve_report report;
            name_case("mix %d, n=%" PRId64, variant, n);
            if (expect_status(yoke_solve(context, a, field ? b : x, x, NULL, &report), YOKE_OK))
                expect_answer(&truth, x, &report);
        }
    }
}

/* A real matrix solves the parts apart, but only a whole answer can be too small. */
static void one_part_of_an_answer_may_underflow(void **state) {
    (void)state;
    const int64_t n = 30;
    const yoke_matrix a = new_filled(fill_shifted, n, 44);
    scale_matrix(a, 1e20);
    const yoke_matrix b = new_random(n, 40, 45);
    for (int64_t j = 0; j < b.columns; j++)
        for (int64_t i = 0; i < n; i++)
            yoke_matrix_at(b, i, j)[j % 3 == 0] *= 1e-300;
    const yoke_matrix x = new_copy(b);
    FOR_EACH_PRECISION(precision) {
        name_case("from %s", yoke_precision_name(precision));
        const yoke_solve_options options = {.precision = precision};
        if (expect_status(yoke_solve(context, a, b, x, &options, NULL), YOKE_OK))
            expect_small_residual(new_complex(a), b, x);
    }
    scale_matrix(column_of(b, 7), 1e-300);
    expect_error(yoke_solve(context, a, b, x, NULL, NULL), YOKE_ERR_NOT_CONVERGED,
                 "right-hand side 8 has an answer that overflows or underflows");
}

static void expect_refused(yoke_matrix a, yoke_matrix b, yoke_matrix x, yoke_status status,
                           const char *text) {
    const yoke_matrix before = new_copy(x);
    name_case("%s", text);
    expect_error(yoke_solve(context, a, b, x, NULL, NULL), status, text);
    expect(same_bits(before, x), "x was changed");
}

static void bad_input_is_refused(void **state) {
    (void)state;
    yoke_matrix a = new_random(20, 20, 31);
    yoke_matrix b = new_random(20, 2, 32);
    const yoke_matrix x = new_copy(b);
    expect_refused(a, b, new_zeros(20, 2), YOKE_ERR_ARGUMENT, "x must be complex");
    expect_refused(new_uniform(20, 20, 1), new_zeros(20, 2), x, YOKE_ERR_ARGUMENT,
                   "x must be real");
    expect_refused(a, (yoke_matrix){x.data, 20, .columns = 2}, x, YOKE_ERR_ARGUMENT, "overlaps b");
    expect_refused(a, column_of(b, 0), column_of(a, 19), YOKE_ERR_ARGUMENT, "overlaps the matrix");
    yoke_matrix_at(a, 6, 17)[1] = NAN;
    expect_refused(a, b, x, YOKE_ERR_ARGUMENT, "NaN in row 7, column 18");
    expect_refused(transposed(a), b, x, YOKE_ERR_ARGUMENT, "NaN in row 18, column 7");
    yoke_matrix_at(b, 19, 1)[1] = INFINITY;
    expect_refused(a, b, x, YOKE_ERR_ARGUMENT, "b has infinity in row 20, column 2");
    a.field = 2;
    expect_error(yoke_solve(context, a, b, x, NULL, NULL), YOKE_ERR_ARGUMENT, "unknown field");
}

/* One column is i times another, and b is in the range. */
static void singular_matrices_are_refused(void **state) {
    (void)state;
    const int64_t orders[] = {2, 7, 33, SIZED(300, 100)};
    FOR_EACH(n, orders) {
        yoke_matrix a = new_random(*n, *n, 33);
        for (int64_t i = 0; i < *n; i++) {
            yoke_matrix_at(a, i, *n - 1)[0] = -yoke_matrix_at(a, i, 0)[1];
            yoke_matrix_at(a, i, *n - 1)[1] = yoke_matrix_at(a, i, 0)[0];
        }
        const yoke_matrix b = new_product(a, new_random(*n, 1, 34));
        FOR_EACH_PRECISION(precision) {
            name_case("n=%" PRId64 " from %s", *n, yoke_precision_name(precision));
            expect_status(yoke_solve(context, a, b, new_copy(b),
                                     &(yoke_solve_options){.precision = precision}, NULL),
                          YOKE_ERR_SINGULAR);
        }
        fill_constant(column_of(a, 1), 0);
        expect_refused(a, b, new_copy(b), YOKE_ERR_SINGULAR, "column 2 ");
    }
}

static void only_a_hermitian_matrix_gets_cholesky(void **state) {
    (void)state;
    const int64_t n = 100;
    const yoke_matrix b = new_random(n, 1, 35);
    yoke_matrix a = new_rotated(new_filled(fill_kernel, n, 36), 37);
    expect(check_system(a, b, "Hermitian").method == YOKE_METHOD_CHOLESKY, "it took LU");
    yoke_matrix_at(a, 50, 50)[1] = 0.5;
    yoke_solve_report report = check_system(a, b, "an imaginary diagonal");
    expect(report.method == YOKE_METHOD_LU && report.factorizations == 1, "it tried Cholesky");
    yoke_matrix_at(a, 50, 50)[1] = 0;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < j; i++)
            yoke_matrix_at(a, i, j)[1] *= -1;
    report = check_system(a, b, "complex symmetric");
    expect(report.method == YOKE_METHOD_LU && report.factorizations == 1, "it tried Cholesky");
}

static void the_condition_estimate_is_within_a_factor_of_ten(void **state) {
    (void)state;
    const int64_t n = SIZED(120, 50);
    for (int variant = 0; variant < 8; variant++) {
        yoke_matrix a = new_rotated(new_spectrum(n, variant % SPECTRUM_COUNT, 1e5, 38), 39);
        scale_rows(a, variant < SPECTRUM_COUNT ? 0 : 12, 40);
        const double ratio =
            check_system(a, new_random(n, 1, 41), "variant %d", variant).condition_estimate /
            (double)true_condition(a);
        expect(ratio > 0.1 && ratio < 10, "the estimate is %g times the truth", ratio);
    }
}

static void threads_do_not_change_the_answer(void **state) {
    (void)state;
    const int64_t n = SIZED(700, 270);
    const yoke_matrix a = new_random(n, n, 42);
    const yoke_matrix b = new_random(n, 1, 43);
    const yoke_matrix answers[] = {new_copy(b), new_copy(b)};
    for (int i = 0; i < 2; i++) {
        replace_context((yoke_context_options){.threads = 1 + 4 * i});
        assert_ok(context, yoke_solve(context, a, b, answers[i], NULL, NULL));
    }
    expect_small_residual(a, b, answers[0]);
    expect(same_bits(answers[0], answers[1]), "the answers differ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(every_small_order),
        dense_test(every_precision_on_every_instruction_set),
        dense_test(ill_conditioned_systems),
        dense_test(coarse_factors_take_about_as_many_steps_as_real_ones),
        dense_test(badly_scaled_and_sparse_systems),
        dense_test(entries_with_a_part_that_is_zero_or_tiny),
        dense_test(orders_transposes_and_conjugates),
        dense_test(kept_factors_solve_the_transpose_and_the_adjoint),
        dense_test(real_and_complex_mix),
        dense_test(one_part_of_an_answer_may_underflow),
        dense_test(bad_input_is_refused),
        dense_test(singular_matrices_are_refused),
        dense_test(only_a_hermitian_matrix_gets_cholesky),
        dense_test(the_condition_estimate_is_within_a_factor_of_ten),
        dense_test(threads_do_not_change_the_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every precision on every instruction set, the climb between them, and the task graph's shapes. */
#include "dense/support/levels.h"
#include "dense/support/reference.h"

/* A faulty kernel still gives a right answer, since the solver climbs. So forbid the climb. */
static void expect_no_climb(const reference *truth, yoke_solve_options options) {
    yoke_solve_report report = expect_solved(truth, options);
    expect(report.factorizations == 1 &&
               (!options.precision || report.precision == options.precision),
           "it ended in %s after %d factorizations", yoke_precision_name(report.precision),
           report.factorizations);
}

static yoke_matrix new_easy(int64_t n, bool definite) {
    yoke_matrix a = new_zeros(n, n);
    if (definite)
        fill_definite(a, SPECTRUM_GEOMETRIC, 4, 1);
    else
        fill_spectrum(a, SPECTRUM_GEOMETRIC, 2, 1);
    return a;
}

static void check_easy_matrices(const char *level) {
    static const int64_t sizes[] = {1, 9, 49, SCALED(131), SIZED(419, 203)};
    FOR_EACH(n, sizes) {
        yoke_matrix b = new_uniform(*n, 1, 2);
        const reference systems[] = {new_reference(new_filled(fill_shifted, *n, 3), b),
                                     new_reference(new_easy(*n, true), b)};
        FOR_EACH(truth, systems) {
            FOR_EACH_PRECISION(precision) {
                for (int64_t width = 0; width <= 48; width += 48) {
                    name_case("%s, %s, %s, n=%" PRId64 ", panel %" PRId64, level,
                              yoke_precision_name(precision),
                              truth == systems ? "shifted" : "definite", *n, width);
                    expect_no_climb(
                        truth, (yoke_solve_options){.precision = precision, .panel_width = width});
                }
            }
        }
    }
}

static void easy_matrices_keep_the_precision_asked_for(void **state) {
    (void)state;
    for_each_level(check_easy_matrices);
}

/* Nearly orthogonal, so rows are exchanged at every step. int8 and bf16 are too coarse for that. */
static void check_pivoting(const char *level) {
    static const yoke_precision fine[] = {YOKE_PRECISION_FP64, YOKE_PRECISION_FP32,
                                          YOKE_PRECISION_FP16, YOKE_PRECISION_INT16};
    const int64_t n = SCALED(203);
    reference truth = new_reference(new_easy(n, false), new_uniform(n, 3, 4));
    FOR_EACH(precision, fine) {
        for (int transpose = 0; transpose < 2; transpose++) {
            name_case("%s, %s, transpose %d", level, yoke_precision_name(*precision), transpose);
            expect_no_climb(&truth, (yoke_solve_options){*precision, .transpose = transpose,
                                                         .panel_width = 32});
        }
    }
}

static void pivoting_keeps_the_precision_asked_for(void **state) {
    (void)state;
    for_each_level(check_pivoting);
}

static void check_hard_matrix(const char *level) {
    const int64_t n = SCALED(230);
    reference truth =
        new_reference(new_spectrum(n, SPECTRUM_GEOMETRIC, 1e12, 5), new_uniform(n, 1, 6));
    for (yoke_precision first = YOKE_PRECISION_FP64; yoke_precision_name(first); first++) {
        name_case("%s, condition 1e12, from %s", level, yoke_precision_name(first));
        yoke_solve_report report =
            expect_solved(&truth, (yoke_solve_options){.precision = first, .panel_width = 32});
        expect(report.precision == YOKE_PRECISION_FP64 &&
                   (report.factorizations == 1) == (first == YOKE_PRECISION_FP64),
               "it ended in %s after %d factorizations", yoke_precision_name(report.precision),
               report.factorizations);
    }
}

static void hard_matrices_climb_to_fp64(void **state) {
    (void)state;
    for_each_level(check_hard_matrix);
}

/* Equal entries make every product in an integer update as large as its bound allows, and the zero
 * rows of the identity have no norm to scale by. */
static void check_extreme_updates(const char *level) {
    int64_t n = SIZED(600, 300);
    for (int sign = -1; sign <= 1; sign++) {
        yoke_matrix a = new_zeros(n, n);
        fill_constant(a, sign);
        for (int64_t i = 0; i < n; i++)
            *yoke_matrix_at(a, i, i) = 2 * (double)n;
        reference truth = new_reference(a, new_uniform(n, 1, 7));
        for (yoke_precision first = YOKE_PRECISION_FP16; yoke_precision_name(first); first++) {
            name_case("%s, %s, all %d off the diagonal", level, yoke_precision_name(first), sign);
            expect_no_climb(&truth, (yoke_solve_options){first, YOKE_METHOD_LU,
                                                         .panel_width = SIZED(256, 128)});
        }
    }
}

static void updates_do_not_overflow(void **state) {
    (void)state;
    for_each_level(check_extreme_updates);
}

static void panel_widths_and_intervals(void **state) {
    (void)state;
    static const int64_t widths[] = {1, 16, 17, 48, 80, 176, 4096};
    static const int64_t intervals[] = {1, 2, 3, 1000};
    int64_t n = SIZED(277, 181);
    yoke_matrix b = new_uniform(n, 2, 8);
    const reference systems[] = {new_reference(new_easy(n, false), b),
                                 new_reference(new_easy(n, true), b)};
    replace_context((yoke_context_options){.threads = 3});
    FOR_EACH(truth, systems) {
        FOR_EACH(width, widths) {
            FOR_EACH(interval, intervals) {
                yoke_solve_options options = {.panel_width = *width, .interval = *interval};
                options.precision = *interval % 2 ? YOKE_PRECISION_INT16 : YOKE_PRECISION_FP64;
                name_case("%s, panel %" PRId64 ", interval %" PRId64,
                          truth == systems ? "general" : "definite", *width, *interval);
                expect_no_climb(truth, options);
            }
        }
    }
}

static yoke_solve_report expect_choice(yoke_matrix a, yoke_precision precision,
                                       int factorizations) {
    yoke_matrix b = new_uniform(a.rows, 1, 1);
    yoke_matrix x = new_zeros(a.rows, 1);
    yoke_solve_report report = {0};
    expect_status(yoke_solve(context, a, b, x, NULL, &report), YOKE_OK);
    expect(report.precision == precision && report.factorizations == factorizations,
           "n=%" PRId64 ": %s after %d factorizations", a.rows,
           yoke_precision_name(report.precision), report.factorizations);
    expect_small_residual(a, b, x);
    free_matrices();
    return report;
}

static void check_choices(const char *level) {
    if (strcmp(level, "avx2") != 0 && strcmp(level, "avx512-vnni") != 0)
        return;
    name_case("%s", level);
    expect_choice(new_uniform(60, 60, 2), YOKE_PRECISION_FP64, 1);
    expect_choice(new_uniform(700, 700, 3), YOKE_PRECISION_FP32, 1);
    expect_choice(new_spectrum(500, SPECTRUM_GEOMETRIC, 1e12, 4), YOKE_PRECISION_FP64, 2);
    expect_choice(new_filled(fill_shifted, 3000, 5), YOKE_PRECISION_INT8, 1);
    if (SIZED(false, true))
        return;
    expect_choice(new_uniform(4200, 4200, 6), YOKE_PRECISION_INT16, 1);
    expect_choice(new_spectrum(2000, SPECTRUM_GEOMETRIC, 1e12, 7), YOKE_PRECISION_FP64, 2);
    double share =
        expect_choice(new_filled(fill_kernel, 4200, 8), YOKE_PRECISION_INT16, 1).int8_share;
    expect(share > 0.3 && share < 0.95, "%g of the kernel matrix's updates were in int8", share);
}

/* A wrong choice still gives the right answer, so only this shows one. */
static void auto_chooses_well(void **state) {
    (void)state;
    for_each_level(check_choices);
}

static void names(void **state) {
    (void)state;
    static const char *const precisions[] = {"auto", "fp64",  "fp32", "fp16",
                                             "bf16", "int16", "int8"};
    FOR_EACH(name, precisions)
        assert_string_equal(yoke_precision_name((yoke_precision)(name - precisions)), *name);
    assert_null(yoke_precision_name(YOKE_PRECISION_INT8 + 1));
    assert_string_equal(yoke_method_name(YOKE_METHOD_LU), "lu");
    assert_string_equal(yoke_method_name(YOKE_METHOD_CHOLESKY), "cholesky");
    assert_null(yoke_method_name(YOKE_METHOD_CHOLESKY + 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(easy_matrices_keep_the_precision_asked_for),
        dense_test(pivoting_keeps_the_precision_asked_for),
        dense_test(hard_matrices_climb_to_fp64),
        dense_test(updates_do_not_overflow),
        dense_test(panel_widths_and_intervals),
        dense_test(auto_chooses_well),
        dense_test(names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Plain FP64 factors against LAPACK's, and the solve that falls back on them. */
#include <complex.h>

#include "dense/support/levels.h"
#include "dense/support/rotations.h"

typedef void lu_routine(const int *m, const int *n, double *a, const int *lda, int *pivots,
                        int *info);
typedef void cholesky_routine(const char *uplo, const int *n, double *a, const int *lda, int *info,
                              size_t);
lu_routine dgetrf_, zgetrf_;
cholesky_routine dpotrf_, zpotrf_;

enum { MOST = 700, GAP = 3 };

static int32_t pivots[MOST];

typedef struct {
    yoke_field field;
    yoke_stored stored;
    yoke_order order;
} layout;

enum { LAYOUTS = 12 };

static layout layout_of(int index) {
    return (layout){index % 2, index / 2 % 3, index / 6};
}

static double complex entry(yoke_matrix a, int64_t i, int64_t j) {
    const double *at = yoke_matrix_at(a, i, j);
    return at[0] + (a.field == YOKE_COMPLEX ? at[1] * I : 0);
}

static bool is_stored(yoke_stored stored, int64_t i, int64_t j) {
    return stored != (i < j ? YOKE_STORED_LOWER : YOKE_STORED_UPPER) || i == j;
}

static yoke_matrix in_field(layout form, yoke_matrix a) {
    return form.field == YOKE_COMPLEX ? new_rotated(a, 5) : a;
}

static yoke_matrix new_conditioned(layout form, int64_t n, double condition) {
    const yoke_matrix a = new_zeros(n, n);
    (form.stored ? fill_definite : fill_spectrum)(a, SPECTRUM_GEOMETRIC, condition, (uint64_t)n);
    return in_field(form, a);
}

/* A copy in a larger array, with NaN in all that must not be read or written. */
static yoke_direct new_system(layout form, yoke_matrix a) {
    const int parts = yoke_parts(a.field);
    yoke_matrix copy = new_zeros_in(a.field, a.rows + GAP, a.rows);
    for (int64_t k = 0; k < parts * copy.rows * copy.columns; k++)
        copy.data[k] = NAN;
    copy = (yoke_matrix){copy.data, a.rows, a.rows, a.rows + GAP, form.order, a.field};
    for (int64_t j = 0; j < a.rows; j++)
        for (int64_t i = 0; i < a.rows; i++)
            if (is_stored(form.stored, i, j))
                memcpy(yoke_matrix_at(copy, i, j), yoke_matrix_at(a, i, j),
                       (size_t)(form.stored && i == j ? 1 : parts) * sizeof(double));
    return (yoke_direct){copy, form.stored, pivots};
}

static void expect_rest_untouched(yoke_direct system) {
    const int64_t n = system.a.rows;
    int64_t untouched = 0;
    for (int64_t k = 0; k < yoke_parts(system.a.field) * (n + GAP) * n; k++)
        untouched += isnan(system.a.data[k]) != 0;
    const int64_t rest = GAP * n + (system.stored ? n * (n - 1) / 2 : 0);
    expect(untouched == rest * yoke_parts(system.a.field), "%" PRId64 " numbers are NaN",
           untouched);
}

/* Returns INFO. */
static int factor_by_lapack(yoke_stored stored, yoke_matrix a, int *ipiv) {
    const int n = (int)a.rows;
    const bool real = a.field == YOKE_REAL;
    int info = 0;
    if (stored)
        (real ? dpotrf_ : zpotrf_)(stored == YOKE_STORED_UPPER ? "U" : "L", &n, a.data, &n, &info,
                                   1);
    else
        (real ? dgetrf_ : zgetrf_)(&n, &n, a.data, &n, ipiv, &info);
    return info;
}

static void expect_lapacks_factors(yoke_direct factors, yoke_matrix a, int64_t broken_column,
                                   double tolerance) {
    const yoke_matrix truth = new_copy(a);
    int ipiv[MOST];
    const int info = factor_by_lapack(factors.stored, truth, ipiv);
    expect(broken_column == info - 1, "column %" PRId64 " broke, but INFO is %d", broken_column,
           info);
    const int64_t n = factors.stored && info ? info - 1 : a.rows;
    int64_t wrong = 0;
    for (int64_t j = 0; j < n; j++) {
        wrong += !factors.stored && factors.pivots[j] != ipiv[j] - 1;
        for (int64_t i = 0; i < n; i++)
            wrong += is_stored(factors.stored, i, j) &&
                     !(cabs(entry(factors.a, i, j) - entry(truth, i, j)) <= tolerance);
    }
    expect(wrong == 0, "%" PRId64 " entries or pivots differ from LAPACK's", wrong);
    if (!factors.stored || !info)
        expect_rest_untouched(factors);
}

static yoke_direct expect_factored(layout form, yoke_matrix a) {
    const yoke_direct factors = new_system(form, a);
    int64_t broken_column = 0;
    const yoke_status status = yoke_direct_factor(context, factors, &broken_column);
    expect_status(status, broken_column < 0 ? YOKE_OK : YOKE_ERR_SINGULAR);
    expect_lapacks_factors(factors, a, broken_column, 1e-9);
    return factors;
}

static void expect_each_operation(yoke_direct factors, yoke_matrix a, int64_t columns) {
    const yoke_matrix b = new_uniform_in(a.field, a.rows, columns, 2);
    const yoke_matrix operators[] = {a, transposed(a), transposed(new_conjugate(a))};
    for (yoke_operation operation = 0; operation <= YOKE_OPERATION_ADJOINT; operation++) {
        const bool in_place = operation == YOKE_OPERATION_TRANSPOSE;
        const yoke_matrix x =
            in_place ? new_copy(b) : transposed(new_zeros_in(a.field, columns, a.rows));
        expect_status(yoke_direct_solve(context, factors, operation, in_place ? x : b, x), YOKE_OK);
        for (int64_t j = 0; j < columns; j += 1 + columns / 3) {
            const int64_t k = columns - 1 - j;
            const double error =
                backward_error(operators[operation], column_of(b, k), column_of(x, k));
            expect(error < 1e-13, "operation %d leaves an error of %g", operation, error);
        }
    }
}

/* In every stride-th layout; under an emulator, in fewer. */
static void check_order(int64_t n, int64_t columns, int stride) {
    stride = EMULATED ? 5 : stride;
    for (int index = (int)(n % stride); index < LAYOUTS; index += stride) {
        name_case("n = %" PRId64 ", layout %d", n, index);
        const yoke_matrix a = new_conditioned(layout_of(index), n, 100);
        expect_each_operation(expect_factored(layout_of(index), a), a, columns);
        free_matrices();
    }
}

static void factors_and_solves_as_lapack_does(void **state) {
    (void)state;
    static const int64_t orders[] = {1, 2, 7, 8, 9, 16, 17, 50};
    FOR_EACH(n, orders) {
        check_order(*n, 1, 1);
        check_order(*n, SCALED(70), 1);
    }
    check_order(SCALED(263), 3, SIZED(1, 5));
    check_order(SIZED(461, 265), SCALED(201), 5);
}

static void many_threads_factor_a_copy(void **state) {
    (void)state;
    replace_context((yoke_context_options){.threads = 5});
    check_order(SCALED(269), 9, SIZED(1, 5));
}

static void check_level(const char *level) {
    (void)level;
    check_order(SCALED(37), 11, 1);
}

static void every_instruction_set(void **state) {
    (void)state;
    for_each_level(check_level);
}

/* A zero column stays exactly zero. For Cholesky its row is zeroed too. */
static void check_breakdown(int64_t n, int64_t column, int stride) {
    for (int index = 0; index < LAYOUTS; index += stride) {
        name_case("n = %" PRId64 ", column %" PRId64 ", layout %d", n, column, index);
        const layout form = layout_of(index);
        const yoke_matrix a = new_conditioned(form, n, 10);
        for (int64_t j = column; j < n; j += 11) {
            scale_matrix(column_of(a, j), 0);
            scale_matrix(column_of(transposed(a), j), form.stored ? 0 : 1);
        }
        expect_factored(form, a);
        expect_error(YOKE_ERR_SINGULAR, YOKE_ERR_SINGULAR, form.stored ? "definite" : "singular");
        free_matrices();
    }
}

static void goes_past_a_zero_pivot(void **state) {
    (void)state;
    check_breakdown(1, 0, 1);
    for (int64_t column = 0; column < 21; column += 4)
        check_breakdown(21, column, 1);
    check_breakdown(SCALED(261), SCALED(139), 5);
    replace_context((yoke_context_options){.threads = 5});
    check_breakdown(SCALED(261), SCALED(139), 5);
}

/* Neither has a reciprocal that the kernels can use. */
static void divides_by_tiny_and_infinite_pivots(void **state) {
    (void)state;
    for (int index = 0; index < LAYOUTS; index++) {
        name_case("layout %d", index);
        const layout form = layout_of(index);
        const yoke_matrix a = new_zeros_in(form.field, 3, 3);
        const yoke_matrix x = new_zeros_in(form.field, 3, 1);
        const double entries[3][3] = {
            {0x1p-1040, 0x1p-1041, 0}, {0x1p-1041, 0x5p-1042, 0}, {0, 0, INFINITY}};
        const double sides[] = {0x2p-1040, 0x3p-1040, 1};
        for (int64_t k = 0; k < 9; k++) {
            *yoke_matrix_at(a, k / 3, k % 3) = entries[k / 3][k % 3];
            *yoke_matrix_at(x, k / 3, 0) = sides[k / 3];
        }
        const yoke_direct factors = new_system(form, a);
        expect_status(yoke_direct_factor(context, factors, NULL), YOKE_OK);
        expect_status(yoke_direct_solve(context, factors, YOKE_OPERATION_PLAIN, x, x), YOKE_OK);
        expect(entry(x, 0, 0) == 1 && entry(x, 1, 0) == 2 && entry(x, 2, 0) == 0, "x is %g, %g, %g",
               creal(entry(x, 0, 0)), creal(entry(x, 1, 0)), creal(entry(x, 2, 0)));
    }
}

static void pivots_stay_in_range_among_nan(void **state) {
    (void)state;
    for (int64_t k = 0; k < 2 * 13 * 13; k += EMULATED ? 7 : 1) {
        const layout form = {.field = k % 3 == 0};
        const yoke_direct factors = new_system(form, new_uniform_in(form.field, 13, 13, 1));
        *yoke_matrix_at(factors.a, k / 2 % 13, k / 26) = k % 2 ? INFINITY : NAN;
        yoke_direct_factor(context, factors, NULL);
        for (int32_t j = 0; j < 13; j++)
            expect(pivots[j] >= j && pivots[j] < 13, "pivot %d is %d", j, pivots[j]);
        free_matrices();
    }
}

static void count_starts(void *starts, const char *stage, double fraction_done) {
    *(int *)starts += strcmp(stage, "factoring") == 0 && fraction_done == 0;
}

/* Many right-hand sides make the solver start in FP64. */
static void hands_over_the_factors_that_it_has(void **state) {
    (void)state;
    int starts = 0;
    replace_context(
        (yoke_context_options){.threads = 2, .progress = count_starts, .user = &starts});
    for (int index = 0; index < LAYOUTS; index += EMULATED ? 5 : 1) {
        name_case("layout %d", index);
        const layout form = layout_of(index);
        const yoke_matrix a = new_zeros(100, 100);
        (form.stored ? fill_definite : fill_spectrum)(a, SPECTRUM_ONE_SMALL, 1e11, 3);
        const yoke_matrix given = in_field(form, a);
        const yoke_direct system = new_system(form, given);
        const yoke_matrix b = new_uniform_in(form.field, 100, 20, 4);
        const yoke_matrix x = new_copy(b);
        yoke_direct_report report;
        starts = 0;
        expect_status(yoke_solve_or_factor(context, system, b, x, NULL, &report), YOKE_OK);
        expect(report.fall_back == YOKE_FALL_BACK_ILL_CONDITIONED, "cause %d", report.fall_back);
        expect(starts == 1, "%d factorisations", starts);
        expect_lapacks_factors(system, given, report.broken_column, 1e-7);
        expect(backward_error(given, b, x) < 1e-13, "the answer is wrong");
        free_matrices();
    }
}

/* I - (1 + shift) v v^T, whose least eigenvalue is -shift. */
static yoke_matrix new_barely_indefinite(layout form, int64_t n, double shift, uint64_t seed) {
    const yoke_matrix v = new_uniform(n, 1, seed);
    const yoke_matrix a = new_product(v, transposed(v));
    scale_matrix(a, -(1 + shift) / *new_product(transposed(v), v).data);
    for (int64_t i = 0; i < n; i++)
        *yoke_matrix_at(a, i, i) += 1;
    return in_field(form, a);
}

static void refuses_what_coarse_cholesky_factors_would_solve(void **state) {
    (void)state;
    if (EMULATED)
        skip(); /* it needs large matrices */
    static const yoke_precision coarse[] = {YOKE_PRECISION_INT8, YOKE_PRECISION_BF16,
                                            YOKE_PRECISION_FP16};
    int deceived = 0;
    for (int trial = 0; trial < SIZED(36, 18); trial++) {
        name_case("trial %d", trial);
        const layout form = {trial % 2, YOKE_STORED_LOWER + trial / 2 % 2, trial / 4 % 2};
        yoke_solve_options options = {.precision = coarse[trial % 3], .panel_width = 64};
        const yoke_matrix b = new_uniform_in(form.field, 200, 1 + trial % 5, 1);
        const yoke_matrix x = new_copy(b);
        const yoke_matrix a = new_barely_indefinite(form, 200, 1e-5, (uint64_t)trial);
        yoke_solve_report plain;
        expect_status(yoke_solve(context, a, b, x, &options, &plain), YOKE_OK);
        deceived += plain.method == YOKE_METHOD_CHOLESKY;
        yoke_direct_report report;
        expect_status(yoke_solve_or_factor(context, new_system(form, a), b, x, &options, &report),
                      YOKE_ERR_SINGULAR);
        expect(report.broken_column >= 198, "column %" PRId64, report.broken_column);
        /* Its definite twin is as hard, and must not be refused. */
        const yoke_matrix twin = new_barely_indefinite(form, 200, -1e-4, (uint64_t)trial);
        expect_status(
            yoke_solve_or_factor(context, new_system(form, twin), b, x, &options, &report),
            YOKE_OK);
        expect(!report.fall_back, "the twin fell back");
        free_matrices();
    }
    expect(deceived >= 3, "only %d of the matrices had coarse Cholesky factors", deceived);
}

/* backward_error() would allocate. */
static double first_residual(yoke_matrix a, yoke_matrix b, yoke_matrix x) {
    double residual = b.data[0];
    for (int64_t j = 0; j < a.columns; j++)
        residual -= *yoke_matrix_at(a, 0, j) * x.data[j];
    return residual;
}

/* Whichever allocation fails, it either answers or leaves the matrix alone. */
static yoke_status solve_with_new_context(void *argument) {
    const yoke_matrix *given = argument;
    const yoke_matrix a = given[0], b = given[1], x = given[2], factors = given[3];
    copy_matrix(a, factors);
    fill_constant(x, 0);
    yoke_context *own = NULL;
    yoke_status status =
        yoke_context_create(&(yoke_context_options){.threads = 5, .devices = "cpu"}, &own);
    if (status == YOKE_OK)
        status =
            yoke_solve_or_factor(own, (yoke_direct){factors, .pivots = pivots}, b, x, NULL, NULL);
    yoke_context_destroy(own);
    if (status == YOKE_OK)
        expect(fabs(first_residual(a, b, x)) < 1e-13 * fabs(x.data[0]), "the answer is wrong");
    else
        expect(same_bits(a, factors), "the matrix has changed");
    return status;
}

static void survives_each_allocation_failing(void **state) {
    (void)state;
    if (EMULATED)
        skip(); /* it needs a large matrix */
    const yoke_matrix a = new_spectrum(260, SPECTRUM_GEOMETRIC, 1e13, 1);
    yoke_matrix given[] = {a, new_uniform(260, 1, 2), new_zeros(260, 1), new_copy(a)};
    expect(test_each_allocation_survived(solve_with_new_context, given) >= 3,
           "it seldom went on without the memory");
}

static void refuses_bad_arguments(void **state) {
    (void)state;
    const yoke_direct good = {new_uniform(4, 4, 1), .pivots = pivots};
    const yoke_matrix b = new_uniform(4, 1, 2);
    const yoke_status bad = YOKE_ERR_ARGUMENT;
    expect_error(yoke_direct_factor(context, (yoke_direct){b, .pivots = pivots}, NULL), bad,
                 "square");
    expect_error(yoke_direct_factor(context, (yoke_direct){.a = good.a}, NULL), bad, "pivots");
    expect_error(yoke_direct_factor(context, (yoke_direct){good.a, 7, pivots}, NULL), bad, "7");
    expect_error(yoke_solve_or_factor(context, good, b, b, NULL, NULL), bad, "x is b");
    expect_error(yoke_solve_or_factor(context, good, b, new_copy(b),
                                      &(yoke_solve_options){.transpose = true}, NULL),
                 bad, "transpose");
    expect_status(yoke_direct_factor(context, good, NULL), YOKE_OK);
    expect_error(yoke_direct_solve(context, good, 3, b, b), bad, "operation");
    expect_error(yoke_direct_solve(context, good, 0, b, new_zeros(4, 2)), bad, "sizes");
    expect_error(yoke_direct_solve(context, good, 0, b, new_complex(b)), bad, "must be real");
    pivots[2] = 4;
    expect_error(yoke_direct_solve(context, good, 0, b, b), bad, "pivots[2]");
    expect_status(yoke_direct_factor(context, (yoke_direct){0}, NULL), YOKE_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(factors_and_solves_as_lapack_does),
        dense_test(many_threads_factor_a_copy),
        dense_test(every_instruction_set),
        dense_test(goes_past_a_zero_pivot),
        dense_test(divides_by_tiny_and_infinite_pivots),
        dense_test(pivots_stay_in_range_among_nan),
        dense_test(hands_over_the_factors_that_it_has),
        dense_test(refuses_what_coarse_cholesky_factors_would_solve),
        dense_test(survives_each_allocation_failing),
        dense_test(refuses_bad_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

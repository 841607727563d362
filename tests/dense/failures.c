/* Bad input, cancellation and failed allocations end in an error, and harm nothing. */
#include <fenv.h>
#include <float.h>
#include <sys/mman.h>

#include "dense/support/fixture.h"

static void check_not_finite(yoke_matrix a, yoke_matrix b, yoke_precision precision, double value) {
    const char *cause = isnan(value) ? "NaN" : "inf";
    yoke_solve_options options = {.precision = precision};
    yoke_matrix x = new_zeros(b.rows, b.columns);
    const yoke_matrix inputs[] = {a, b};
    FOR_EACH(input, inputs) {
        for (int place = 0; place < 9; place++) {
            int64_t row = place % 3 * (input->rows - 1) / 2;
            int64_t column = place / 3 * (input->columns - 1) / 2;
            name_case("%g at (%" PRId64 ", %" PRId64 ") of %s, n=%" PRId64 ", from %s", value, row,
                      column, input == inputs ? "A" : "B", a.rows, yoke_precision_name(precision));
            double *entry = yoke_matrix_at(*input, row, column);
            double saved = *entry;
            *entry = value;
            expect_error(yoke_solve(context, a, b, x, &options, NULL), YOKE_ERR_ARGUMENT, cause);
            *entry = saved;
        }
    }
}

static void nan_and_infinity_anywhere(void **state) {
    (void)state;
    static const int64_t sizes[] = {1, 3, 19, 70, SIZED(523, 203)};
    static const double values[] = {NAN, INFINITY, -INFINITY};
    FOR_EACH(n, sizes) {
        FOR_EACH(value, values) {
            yoke_matrix a = new_uniform(*n, *n, 1);
            yoke_matrix b = new_uniform(*n, 3, 2);
            check_not_finite(a, column_of(b, 0), YOKE_PRECISION_AUTO, *value);
            check_not_finite(transposed(a), b, YOKE_PRECISION_INT16, *value);
            check_not_finite(new_filled(fill_kernel, *n, 3), b, YOKE_PRECISION_FP64, *value);
            check_not_finite(a, new_zeros(*n, 1), YOKE_PRECISION_FP32, *value);
        }
    }
}

static void expect_refused(yoke_matrix a, yoke_matrix b, yoke_matrix x, const char *text) {
    name_case("the refusal that should mention \"%s\"", text);
    expect_error(yoke_solve(context, a, b, x, NULL, NULL), YOKE_ERR_ARGUMENT, text);
}

static void bad_sizes(void **state) {
    (void)state;
    yoke_matrix a = new_uniform(20, 20, 4);
    yoke_matrix b = new_uniform(20, 2, 5);
    yoke_matrix x = new_zeros(20, 2);
    expect_refused(new_zeros(20, 21), b, x, "21");
    expect_refused(a, new_zeros(19, 2), x, "19");
    expect_refused(a, b, new_zeros(18, 2), "18");
    expect_refused(a, b, new_zeros(20, 7), "7");
    expect_refused((yoke_matrix){a.data, -5, .columns = -5}, b, x, "-5");
    expect_refused((yoke_matrix){a.data, 20, 20, .leading = 17}, b, x, "17");
    expect_refused(a, (yoke_matrix){b.data, 20, 2, .leading = -20}, x, "-20");
    expect_refused(a, b, (yoke_matrix){x.data, 20, 2, 1, .order = YOKE_ROW_MAJOR}, "leading");
    expect_refused((yoke_matrix){a.data, 20, 20, .order = 9}, b, x, "order");
    expect_refused((yoke_matrix){NULL, 20, .columns = 20}, b, x, "");
    expect_refused(a, b, (yoke_matrix){NULL, 20, .columns = 2}, "");
    expect(same_bits(x, new_zeros(20, 2)), "x changed");
}

static void bad_options(void **state) {
    (void)state;
    static const struct {
        yoke_solve_options options;
        const char *text;
    } cases[] = {
        {{.precision = 99}, "precision"},
        {{.precision = -1}, "precision"},
        {{.method = 99}, "method"},
        {{.right_hand_sides = -3}, "-3"},
        {{.panel_width = -16}, "-16"},
        {{.panel_width = 4097}, "4097"},
        {{.panel_width = INT64_MAX}, "panel"},
        {{.interval = -2}, "-2"},
    };
    yoke_matrix a = new_uniform(20, 20, 6);
    yoke_matrix b = new_uniform(20, 1, 7);
    FOR_EACH(bad, cases) {
        name_case("options number %d", (int)(bad - cases));
        expect_error(yoke_solve(context, a, b, b, &bad->options, NULL), YOKE_ERR_ARGUMENT,
                     bad->text);
        yoke_lu *lu = (yoke_lu *)&a;
        expect_error(yoke_lu_create(context, a, &bad->options, &lu), YOKE_ERR_ARGUMENT, bad->text);
        expect(!lu, "the factors were not set to NULL");
    }
}

/* The matrix is 8 TB of untouched zeros, so the refusal has to come before any pass over it. */
static void a_size_that_cannot_fit_is_refused_at_once(void **state) {
    (void)state;
    int64_t n = 1000000;
    size_t bytes = (size_t)(n * n) * sizeof(double);
    /* QEMU keeps a record of every page that is mapped. */
    if (EMULATED)
        skip();
    double *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros == MAP_FAILED)
        skip();
    yoke_matrix a = {zeros, n, .columns = n};
    yoke_matrix b = new_zeros(n, 1);
    expect_error(yoke_solve(context, a, b, b, NULL, NULL), YOKE_ERR_MEMORY, "memory");
    munmap(zeros, bytes);
}

typedef struct {
    int calls;
    int cancel_at;
    bool in_range;
} watcher;

static void watch_progress(void *user, const char *stage, double fraction_done) {
    watcher *watch = user;
    watch->in_range &= stage && *stage && fraction_done >= 0 && fraction_done <= 1;
    if (++watch->calls == watch->cancel_at)
        yoke_context_cancel(context);
}

static void check_cancellation(yoke_matrix a, int threads) {
    watcher watch;
    replace_context(
        (yoke_context_options){.threads = threads, .progress = watch_progress, .user = &watch});
    yoke_matrix b = new_uniform(a.rows, 1, 8);
    yoke_matrix x = new_zeros(a.rows, 1);
    yoke_solve_options options = {.precision = YOKE_PRECISION_FP32, .panel_width = 32};
    name_case("cancellation with %d threads", threads);
    watch = (watcher){.cancel_at = 1};
    expect_status(yoke_solve(context, a, b, x, &options, NULL), YOKE_ERR_CANCELLED);
    expect_status(yoke_solve(context, a, b, x, &options, NULL), YOKE_ERR_CANCELLED);
    yoke_context_resume(context);

    watch = (watcher){.cancel_at = 1};
    yoke_hpl_result result;
    yoke_hpl_options hpl = {.n = a.rows, .panel_width = 32};
    expect_status(yoke_hpl_run(context, &hpl, &result), YOKE_ERR_CANCELLED);
    yoke_context_resume(context);

    watch = (watcher){.in_range = true};
    if (expect_status(yoke_solve(context, a, b, x, &options, NULL), YOKE_OK))
        expect_small_residual(a, b, x);
    expect(watch.calls > 0 && watch.in_range, "%d progress calls, or a bad one", watch.calls);
}

static void cancellation_from_the_progress_callback(void **state) {
    (void)state;
    for (int threads = 1; threads <= 3; threads++) {
        check_cancellation(new_uniform(SCALED(600), SCALED(600), 9), threads);
        check_cancellation(new_filled(fill_kernel, SCALED(600), 10), threads);
    }
}

static void a_cancelled_context_refuses_even_a_tiny_solve(void **state) {
    (void)state;
    yoke_matrix a = new_uniform(2, 2, 11);
    yoke_context_cancel(context);
    expect_status(yoke_solve(context, a, a, new_zeros(2, 2), NULL, NULL), YOKE_ERR_CANCELLED);
}

static bool denormals_work(void) {
    volatile double smallest = DBL_MIN;
    volatile double denormal = smallest / 4;
    return denormal * 4 == smallest;
}

static void the_floating_point_mode_is_left_as_found(void **state) {
    (void)state;
    static const int modes[] = {FE_TOWARDZERO, FE_TONEAREST};
    const int64_t n = SCALED(250);
    const yoke_matrix matrices[] = {new_uniform(9, 9, 12), new_uniform(n, n, 13), new_zeros(n, n)};
    FOR_EACH(mode, modes) {
        FOR_EACH(a, matrices) {
            FOR_EACH_PRECISION(precision) {
                name_case("n=%" PRId64 ", from %s", a->rows, yoke_precision_name(precision));
                yoke_matrix b = new_uniform(a->rows, 1, 14);
                fesetround(*mode);
                yoke_solve(context, *a, b, b, &(yoke_solve_options){.precision = precision}, NULL);
                volatile double tiny = 0x1p-60;
                volatile double rounded = 1 - tiny;
                expect((rounded < 1) == (*mode == FE_TOWARDZERO), "the rounding mode changed");
                expect(denormals_work(), "denormals are flushed");
            }
        }
    }
}

typedef struct {
    yoke_matrix a;
    yoke_matrix b;
    yoke_matrix x;
    yoke_solve_options options;
} job;

/* Each job makes its own context, or memory that the context keeps would hide later failures. */
static yoke_status solve_every_way(void *argument) {
    const job *work = argument;
    yoke_context *own = NULL;
    yoke_lu *lu = NULL;
    yoke_status status = yoke_context_create(&(yoke_context_options){.threads = 2}, &own);
    if (status == YOKE_OK)
        status = yoke_solve(own, work->a, work->b, work->x, &work->options, NULL);
    if (status == YOKE_OK)
        status = yoke_lu_create(own, work->a, &work->options, &lu);
    if (status == YOKE_OK)
        status = yoke_lu_solve(lu, false, work->b, work->x, NULL);
    yoke_lu_destroy(lu);
    yoke_context_destroy(own);
    return status;
}

static void fail_allocations(yoke_matrix a, int64_t columns, yoke_solve_options options) {
    job work = {a, new_uniform(a.rows, columns, 15), new_zeros(a.rows, columns), options};
    test_each_allocation_failing(solve_every_way, &work);
    expect_small_residual(a, work.b, work.x);
}

static void each_allocation_of_a_solve_failing(void **state) {
    (void)state;
    fail_allocations(new_uniform(10, 10, 16), 1, (yoke_solve_options){0});
    fail_allocations(new_filled(fill_kernel, 70, 17), 20,
                     (yoke_solve_options){YOKE_PRECISION_INT16, .panel_width = 32});
    fail_allocations(transposed(new_spectrum(70, SPECTRUM_GEOMETRIC, 1e12, 18)), 2,
                     (yoke_solve_options){YOKE_PRECISION_INT8, .panel_width = 32});
    fail_allocations(new_uniform(SIZED(520, 300), SIZED(520, 300), 19), 1, (yoke_solve_options){0});
}

static yoke_status run_hpl(void *argument) {
    yoke_context *own = NULL;
    yoke_hpl_result result;
    yoke_status status = yoke_context_create(&(yoke_context_options){.threads = 2}, &own);
    if (status == YOKE_OK)
        status = yoke_hpl_run(own, argument, &result);
    yoke_context_destroy(own);
    return status;
}

static void each_allocation_of_hpl_failing(void **state) {
    (void)state;
    test_each_allocation_failing(run_hpl, &(yoke_hpl_options){.n = 100, .panel_width = 32});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(nan_and_infinity_anywhere),
        dense_test(bad_sizes),
        dense_test(bad_options),
        dense_test(a_size_that_cannot_fit_is_refused_at_once),
        dense_test(cancellation_from_the_progress_callback),
        dense_test(a_cancelled_context_refuses_even_a_tiny_solve),
        dense_test(the_floating_point_mode_is_left_as_found),
        dense_test(each_allocation_of_a_solve_failing),
        dense_test(each_allocation_of_hpl_failing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

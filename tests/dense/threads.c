/* Answers are the same, bit for bit, in every run and on any number of threads. */
#include <pthread.h>

#include "dense/support/fixture.h"

static const int thread_counts[] = {1, 2, 2, 7};

static void check_repeats(yoke_matrix a, int64_t columns, yoke_solve_options options) {
    yoke_matrix b = new_uniform(a.rows, columns, 1);
    yoke_matrix first = new_zeros(a.rows, columns);
    yoke_solve_report first_report = {0};
    FOR_EACH(threads, thread_counts) {
        name_case("n=%" PRId64 ", %" PRId64 " columns, from %s, panel %" PRId64 ", %d threads",
                  a.rows, columns, yoke_precision_name(options.precision), options.panel_width,
                  *threads);
        if (yoke_context_threads(context) != *threads)
            replace_context((yoke_context_options){.threads = *threads});
        yoke_matrix x = new_zeros(a.rows, columns);
        yoke_solve_report report = {0};
        if (!expect_status(yoke_solve(context, a, b, x, &options, &report), YOKE_OK))
            return;
        if (threads == thread_counts) {
            expect_small_residual(a, b, x);
            first = x;
            first_report = report;
        }
        expect(same_bits(x, first), "the answer differs from one thread's");
        expect(report.iterations == first_report.iterations &&
                   report.condition_estimate == first_report.condition_estimate,
               "the report differs from one thread's");
    }
}

static void narrow_panels_in_every_precision(void **state) {
    (void)state;
    int64_t n = SIZED(403, 163);
    FOR_EACH_PRECISION(precision) {
        yoke_solve_options options = {.precision = precision, .panel_width = 32, .interval = 2};
        check_repeats(new_uniform(n, n, 2), 1, options);
        check_repeats(new_filled(fill_kernel, n, 3), 3, options);
    }
}

static void default_options(void **state) {
    (void)state;
    static const int64_t sizes[] = {40, SCALED(200), SIZED(1500, 520)};
    FOR_EACH(n, sizes) {
        check_repeats(new_uniform(*n, *n, 4), 1, (yoke_solve_options){0});
        check_repeats(transposed(new_filled(fill_shifted, *n, 5)), 17, (yoke_solve_options){0});
        check_repeats(new_filled(fill_kernel, *n, 6), 1, (yoke_solve_options){0});
    }
    check_repeats(new_spectrum(SCALED(200), SPECTRUM_GEOMETRIC, 1e12, 7), SCALED(200),
                  (yoke_solve_options){0});
}

static void hpl_repeats(void **state) {
    (void)state;
    double first = 0;
    FOR_EACH(threads, thread_counts) {
        replace_context((yoke_context_options){.threads = *threads});
        yoke_hpl_result result;
        yoke_hpl_options options = {.n = SIZED(700, 300), .panel_width = 32};
        assert_ok(context, yoke_hpl_run(context, &options, &result));
        first = threads == thread_counts ? result.scaled_residual : first;
        expect(result.scaled_residual == first, "the residual differs on %d threads", *threads);
    }
}

typedef struct {
    pthread_t thread;
    yoke_matrix a;
    yoke_matrix x;
    yoke_status status;
} caller;

static void *solve_alone(void *argument) {
    caller *self = argument;
    yoke_context *own = NULL;
    yoke_solve_options options = {.panel_width = 32};
    self->status = yoke_context_create(&(yoke_context_options){.threads = 2}, &own);
    if (self->status == YOKE_OK)
        self->status = yoke_solve(own, self->a, self->x, self->x, &options, NULL);
    yoke_context_destroy(own);
    return NULL;
}

static void separate_contexts_run_at_once(void **state) {
    (void)state;
    yoke_matrix a = new_uniform(SCALED(300), SCALED(300), 8);
    yoke_matrix b = new_uniform(a.rows, 2, 9);
    caller callers[3];
    FOR_EACH(self, callers) {
        *self = (caller){.a = a, .x = new_copy(b)};
        assert_int_equal(pthread_create(&self->thread, NULL, solve_alone, self), 0);
    }
    FOR_EACH(self, callers) {
        pthread_join(self->thread, NULL);
        expect(self->status == YOKE_OK, "%s", yoke_status_text(self->status));
        expect(same_bits(self->x, callers[0].x), "the answers differ");
    }
    expect_small_residual(a, b, callers[0].x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(narrow_panels_in_every_precision),
        dense_test(default_options),
        dense_test(hpl_repeats),
        dense_test(separate_contexts_run_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

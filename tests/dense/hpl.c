/* HPL-MxP runs: the ranking's formulas and rules, and runs that must fail or be refused. */
#include <unistd.h>

#include "dense/support/fixture.h"

static yoke_hpl_result expect_pass(yoke_hpl_options options) {
    name_case("%s, %s, n=%" PRId64 ", NB %" PRId64, yoke_hpl_matrix_name(options.matrix),
              yoke_precision_name(options.precision), options.n, options.panel_width);
    yoke_hpl_result result = {0};
    expect_status(yoke_hpl_check(context, &options), YOKE_OK);
    if (!expect_status(yoke_hpl_run(context, &options, &result), YOKE_OK))
        return result;
    double n = (double)result.n;
    double rate = (2 * n * n * n / 3 + 1.5 * n * n) / result.seconds / 1e9;
    expect(result.passed && !result.failure[0], "it failed: %s", result.failure);
    expect(!options.n || result.n == options.n, "n is %" PRId64, result.n);
    expect(result.precision && (!options.precision || result.precision == options.precision),
           "it ran in %s", yoke_precision_name(result.precision));
    expect(result.scaled_residual <= fmax(16, options.threshold) && result.iterations <= 50,
           "residual %g after %d iterations", result.scaled_residual, result.iterations);
    expect(fabs(result.gflops / rate - 1) < 1e-9, "%g GFLOP/s, not %g", result.gflops, rate);
    expect(result.kernel && result.factor_seconds > 0 && result.factor_seconds <= result.seconds &&
               result.untimed_seconds > 0,
           "the kernel or a time is wrong");
    expect(result.conforming == !result.nonconformance[0], "conforming is %d, but \"%s\"",
           result.conforming, result.nonconformance);
    return result;
}

static void expect_reason(const yoke_hpl_result *result, const char *text) {
    expect(!result->conforming && strcasestr(result->nonconformance, text),
           "the reason \"%s\" does not mention \"%s\"", result->nonconformance, text);
}

static void every_matrix_in_every_precision(void **state) {
    (void)state;
    for (yoke_hpl_matrix matrix = 0; yoke_hpl_matrix_name(matrix); matrix++) {
        FOR_EACH_PRECISION(precision) {
            yoke_hpl_result result = expect_pass((yoke_hpl_options){.n = SIZED(1001, 301),
                                                                    .panel_width = 96,
                                                                    .precision = precision,
                                                                    .matrix = matrix});
            bool integers =
                result.precision == YOKE_PRECISION_INT16 || result.precision == YOKE_PRECISION_INT8;
            expect(precision || !integers, "the default precision breaks the rules");
            if (integers)
                expect_reason(&result, "int");
            if (matrix == YOKE_HPL_DOMINANT)
                expect_reason(&result, "dominant");
            else if (!integers)
                expect(result.conforming, "it does not conform: %s", result.nonconformance);
        }
    }
}

static void tiny_and_ragged_sizes(void **state) {
    (void)state;
    static const int64_t sizes[] = {1, 2, 3, 4, 5, 8, 15, 16, 17, 63, 100, 257, SIZED(1543, 385)};
    FOR_EACH(n, sizes)
        for (yoke_hpl_matrix matrix = 0; yoke_hpl_matrix_name(matrix); matrix++)
            expect_pass((yoke_hpl_options){.n = *n, .matrix = matrix});
}

static void panel_widths_and_intervals(void **state) {
    (void)state;
    static const int64_t widths[] = {1, 16, 40, 100, 232};
    FOR_EACH(width, widths) {
        yoke_hpl_result result = expect_pass((yoke_hpl_options){
            .n = SCALED(333), .panel_width = *width, .interval = width - widths});
        expect(result.panel_width == (*width + 15) / 16 * 16, "NB is %" PRId64, result.panel_width);
    }
    expect_pass((yoke_hpl_options){.n = 333, .panel_width = 4096});
}

/* The probe shows both that the LU is real and that its operands are rounded as claimed. */
static void the_factor_error_follows_the_precision(void **state) {
    (void)state;
    static const struct {
        yoke_precision precision;
        double least;
        double most;
    } cases[] = {
        {YOKE_PRECISION_FP64, 1e-17, 1e-13}, {YOKE_PRECISION_FP32, 1e-8, 1e-5},
        {YOKE_PRECISION_INT16, 1e-6, 3e-4},  {YOKE_PRECISION_FP16, 2e-5, 1e-3},
        {YOKE_PRECISION_BF16, 2e-4, 1e-2},   {YOKE_PRECISION_INT8, 5e-4, 5e-2},
    };
    FOR_EACH(range, cases) {
        yoke_hpl_options options = {.n = 400, .panel_width = 32, .precision = range->precision};
        double error = expect_pass(options).factor_error;
        expect(error >= range->least && error <= range->most, "the factor error is %.2g", error);
    }
}

static void the_seed_decides_the_matrix(void **state) {
    (void)state;
    yoke_hpl_options options = {.n = 200, .seed = 1};
    yoke_hpl_result first = expect_pass(options);
    expect(expect_pass(options).scaled_residual == first.scaled_residual, "a run did not repeat");
    options.seed = 2;
    expect(expect_pass(options).scaled_residual != first.scaled_residual, "the seed was ignored");
}

static void looser_limits_do_not_conform(void **state) {
    (void)state;
    yoke_hpl_result result = expect_pass((yoke_hpl_options){.n = 150, .threshold = 16.5});
    expect_reason(&result, "threshold");
    result = expect_pass((yoke_hpl_options){.n = 150, .max_iterations = 51});
    expect_reason(&result, "iteration");
    result = expect_pass((yoke_hpl_options){.n = 150, .threshold = 1, .max_iterations = 49});
    expect(result.conforming && result.scaled_residual <= 1, "stricter limits were not met");
}

static void expect_failure(yoke_hpl_options options) {
    yoke_hpl_result result = {0};
    expect_status(yoke_hpl_run(context, &options, &result), YOKE_ERR_NOT_CONVERGED);
    expect(!result.passed && result.failure[0] && result.n == options.n,
           "the result is not filled");
    expect(result.scaled_residual > (options.threshold > 0 ? options.threshold : 16),
           "the residual is %g", result.scaled_residual);
    expect(result.iterations <= (options.max_iterations ? options.max_iterations : 50),
           "it took %d iterations", result.iterations);
}

static void runs_that_must_fail(void **state) {
    (void)state;
    name_case("one iteration");
    expect_failure((yoke_hpl_options){
        .n = 400, .panel_width = 32, .precision = YOKE_PRECISION_BF16, .max_iterations = 1});
    name_case("a tiny threshold");
    expect_failure((yoke_hpl_options){.n = 400, .threshold = 1e-12});
}

static void n_follows_the_share_of_memory(void **state) {
    (void)state;
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double bytes = SIZED(80e6, 20e6);
    double n = (double)expect_pass((yoke_hpl_options){.memory_share = bytes / memory}).n;
    expect(n >= 1 && 4 * n * n <= bytes, "n is %g for at most %g bytes", n, bytes);
}

static void impossible_runs_are_refused(void **state) {
    (void)state;
    static const struct {
        yoke_hpl_options options;
        yoke_status status;
        const char *text;
    } cases[] = {
        {{.n = -1}, YOKE_ERR_ARGUMENT, "-1"},
        {{.n = 10000000}, YOKE_ERR_MEMORY, "memory"},
        {{.n = INT64_MAX}, YOKE_ERR_MEMORY, "memory"},
        {{.memory_share = 1.5}, YOKE_ERR_ARGUMENT, "1.5"},
        {{.memory_share = -0.5}, YOKE_ERR_ARGUMENT, "-0.5"},
        {{.memory_share = NAN}, YOKE_ERR_ARGUMENT, "share"},
        {{.n = 50, .panel_width = -1}, YOKE_ERR_ARGUMENT, "-1"},
        {{.n = 50, .panel_width = 4097}, YOKE_ERR_ARGUMENT, "4097"},
        {{.n = 50, .interval = -1}, YOKE_ERR_ARGUMENT, "interval"},
        {{.n = 50, .precision = 99}, YOKE_ERR_ARGUMENT, "precision"},
        {{.n = 50, .matrix = 99}, YOKE_ERR_ARGUMENT, "matrix"},
        {{.n = 50, .threshold = -1}, YOKE_ERR_ARGUMENT, "threshold"},
        {{.n = 50, .threshold = NAN}, YOKE_ERR_ARGUMENT, "threshold"},
        {{.n = 50, .max_iterations = -1}, YOKE_ERR_ARGUMENT, "iteration"},
    };
    FOR_EACH(bad, cases) {
        name_case("options number %d", (int)(bad - cases));
        yoke_hpl_result result;
        expect_error(yoke_hpl_check(context, &bad->options), bad->status, bad->text);
        expect_error(yoke_hpl_run(context, &bad->options, &result), bad->status, bad->text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(every_matrix_in_every_precision),
        dense_test(tiny_and_ragged_sizes),
        dense_test(panel_widths_and_intervals),
        dense_test(the_factor_error_follows_the_precision),
        dense_test(the_seed_decides_the_matrix),
        dense_test(looser_limits_do_not_conform),
        dense_test(runs_that_must_fail),
        dense_test(n_follows_the_share_of_memory),
        dense_test(impossible_runs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* HPL-MxP: the solver's LU and refinement under the ranking's rules.
 *
 * The clock covers the conversion, the LU and the refinement. The matrix is regenerated wherever
 * it is read, on the clock too. Afterwards the residual is taken afresh, and the factors are
 * probed, because an LU that skipped work could still pass the residual's loose test. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/context.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/quota.h"
#include "dense/hpl_matrix.h"
#include "dense/kernels/select.h"
#include "dense/refine.h"

#define RULE_THRESHOLD 16
#define RULE_ITERATIONS 50
#define MOST_ITERATIONS 10000
#define DEFAULT_SEED 42

/* For the generator, the checks and the workers' sums; GMRES adds two for each step. */
#define VECTORS_BESIDE_FACTORS 96

static yoke_factor_options factor_options(const yoke_hpl_options *options) {
    return (yoke_factor_options){.n = options->n,
                                 .precision = options->precision,
                                 .method = YOKE_METHOD_LU,
                                 .panel_width = options->panel_width,
                                 .interval = options->interval};
}

static yoke_status bytes_needed(yoke_context *context, const yoke_hpl_options *options,
                                double *bytes) {
    yoke_factor_options factoring = factor_options(options);
    YOKE_TRY(yoke_factors_bytes(context, &factoring, bytes));
    *bytes += (VECTORS_BESIDE_FACTORS +
               2.0 * (double)yoke_min(options->max_iterations, YOKE_GMRES_VECTORS)) *
              (double)options->n * sizeof(double);
    return YOKE_OK;
}

/* The largest n, in steps of 16 and at most options->n, that fits in a share of the memory. */
static yoke_status fit_order(yoke_context *context, yoke_hpl_options *options, double share) {
    yoke_workspace_cache_clear(&context->workspaces);
    const double budget = share * yoke_memory_available("");
    int64_t fits = 0;
    int64_t too_large = options->n / 16 + 1;
    while (too_large - fits > 1) {
        int64_t middle = (fits + too_large) / 2;
        double bytes = 0;
        options->n = 16 * middle;
        YOKE_TRY(bytes_needed(context, options, &bytes));
        *(bytes <= budget ? &fits : &too_large) = middle;
    }
    if (fits == 0)
        return yoke_fail(context, YOKE_ERR_MEMORY, "%.3g bytes of memory are too few for a run",
                         budget);
    options->n = 16 * fits;
    return YOKE_OK;
}

static yoke_status check_ranges(yoke_context *context, const yoke_hpl_options *options) {
    if (options->n < 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "n is %" PRId64 " but must be positive",
                         options->n);
    if (!(options->memory_share >= 0 && options->memory_share <= 1))
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the share of memory is %g but must be above 0 and at most 1",
                         options->memory_share);
    if (!yoke_hpl_matrix_name(options->matrix))
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "unknown matrix %d", (int)options->matrix);
    if (!(options->threshold >= 0 && isfinite(options->threshold)))
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "the threshold is %g but must be positive",
                         options->threshold);
    if (options->max_iterations < 0 || options->max_iterations > MOST_ITERATIONS)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the limit on iterations is %d but must be from 1 to %d",
                         options->max_iterations, MOST_ITERATIONS);
    yoke_factor_options factoring = factor_options(options);
    return yoke_factor_options_check(context, &factoring);
}

/* Check the options and fill in their defaults. */
static yoke_status resolve(yoke_context *context, const yoke_hpl_options *asked,
                           yoke_hpl_options *options) {
    *options = asked ? *asked : (yoke_hpl_options){0};
    YOKE_TRY(check_ranges(context, options));
    options->threshold = options->threshold > 0 ? options->threshold : RULE_THRESHOLD;
    options->max_iterations = options->max_iterations ? options->max_iterations : RULE_ITERATIONS;
    options->seed = options->seed ? options->seed : DEFAULT_SEED;
    if (options->precision == YOKE_PRECISION_AUTO) {
        const yoke_update_kernel *bf16 = NULL;
        YOKE_TRY(yoke_kernel_select(context, YOKE_PRECISION_BF16, &bf16));
        options->precision = bf16->speed > 1 ? YOKE_PRECISION_BF16 : YOKE_PRECISION_FP32;
    }
    if (options->n == 0) {
        bool by_share = options->memory_share > 0;
        options->n = by_share ? 1 << 24 : 1000 * (int64_t)(8 * cbrt(context->threads));
        YOKE_TRY(fit_order(context, options, by_share ? options->memory_share : 0.5));
    }
    double bytes = 0;
    YOKE_TRY(bytes_needed(context, options, &bytes));
    char what[64];
    snprintf(what, sizeof what, "a run of order %" PRId64, options->n);
    return yoke_memory_check(context, bytes, what);
}

yoke_status yoke_hpl_check(yoke_context *context, const yoke_hpl_options *options) {
    yoke_hpl_options resolved;
    return resolve(context, options, &resolved);
}

static void add_reason(char *reasons, size_t size, bool applies, const char *reason) {
    size_t used = strlen(reasons);
    if (applies)
        snprintf(reasons + used, size - used, "%s%s", used ? "; " : "", reason);
}

static void judge_conformance(const yoke_hpl_options *options, yoke_hpl_result *result) {
    char *reasons = result->nonconformance;
    const size_t size = sizeof result->nonconformance;
    add_reason(reasons, size,
               options->precision == YOKE_PRECISION_INT16 ||
                   options->precision == YOKE_PRECISION_INT8,
               "integer updates, where the rules ask for 16-bit floating point or more");
    add_reason(reasons, size, options->matrix == YOKE_HPL_DOMINANT,
               "a diagonally dominant matrix is for testing only");
    add_reason(reasons, size, options->threshold > RULE_THRESHOLD, "a threshold above 16");
    add_reason(reasons, size, options->max_iterations > RULE_ITERATIONS,
               "a limit above 50 iterations");
    result->conforming = reasons[0] == '\0';
}

typedef struct {
    yoke_hpl_options options;
    yoke_hpl_problem problem;
    yoke_factors factors;
    yoke_batch batch;
    bool broke_down;
} run;

/* The batch has room for the three vectors of the final check; the solve uses the first. */
enum { SOLUTION, PROBE, ONES, CHECKED_VECTORS };

static yoke_status solve(yoke_context *context, run *job, yoke_hpl_result *result) {
    yoke_factor_options factoring = factor_options(&job->options);
    YOKE_TRY(yoke_factors_create(context, &factoring, &job->factors));
    /* The margin covers the rounding by which the final check may differ. */
    yoke_system system = {.a = &job->problem.a,
                          .factors = &job->factors,
                          .threshold = 0.9 * job->options.threshold,
                          .most_steps = job->options.max_iterations,
                          .clustered = job->options.matrix != YOKE_HPL_TUNABLE,
                          .seed = job->options.seed};
    yoke_batch *batch = &job->batch;
    YOKE_TRY(yoke_batch_create(&system, CHECKED_VECTORS, batch));
    const int64_t padded = job->factors.padded;
    YOKE_TRY(yoke_factors_touch(&job->factors));

    const int64_t began = yoke_clock_ns();
    YOKE_TRY(yoke_factors_load(&job->factors, &job->problem.a, batch->r, batch->x));
    batch->system.norm = job->factors.fp64->largest(batch->r, padded);
    yoke_status status = yoke_factors_compute(&job->factors);
    job->broke_down = status == YOKE_ERR_SINGULAR;
    result->factor_seconds = yoke_seconds_since(began);

    batch->count = 1;
    batch->steps = 0;
    batch->columns[SOLUTION] = (yoke_column){.goal = YOKE_GOAL_NORMWISE};
    yoke_hpl_vector(&job->problem, 0, batch->b, padded);
    if (status == YOKE_OK)
        status = yoke_batch_start(batch);
    if (status == YOKE_OK)
        status = yoke_batch_refine(batch);
    result->seconds = yoke_seconds_since(began);
    result->iterations = batch->steps;
    /* The check has the last word on a run that did not converge. */
    return job->broke_down || status == YOKE_ERR_NOT_CONVERGED ? YOKE_OK : status;
}

/* One pass over the regenerated matrix gives b - A x, A v and the norm of A. */
static yoke_status measure(yoke_context *context, run *job, yoke_hpl_result *result) {
    yoke_batch *batch = &job->batch;
    const int64_t n = job->options.n;
    const int64_t padded = job->factors.padded;
    double (*const largest)(const void *, int64_t) = job->factors.fp64->largest;
    double *v = yoke_batch_vector(batch, batch->x, PROBE);
    double *minus_av = yoke_batch_vector(batch, batch->r, PROBE);
    const size_t bytes = CHECKED_VECTORS * (size_t)batch->leading * sizeof(double);
    memset(batch->r, 0, bytes);
    memset(batch->magnitudes, 0, bytes);
    yoke_hpl_vector(&job->problem, 0, batch->r, padded);
    yoke_hpl_vector(&job->problem, 1, v, padded);
    for (int64_t i = 0; i < padded; i++)
        yoke_batch_vector(batch, batch->x, ONES)[i] = i < n;
    const double b_norm = largest(batch->r, padded);
    yoke_vectors vectors = {CHECKED_VECTORS, batch->leading, batch->x,
                            batch->r,        NULL,           batch->magnitudes};
    YOKE_TRY(yoke_operator_subtract(context, &job->problem.a, false, &vectors));
    const double a_norm = largest(yoke_batch_vector(batch, batch->magnitudes, ONES), padded);
    result->scaled_residual = largest(batch->r, padded) /
                              ((a_norm * largest(batch->x, padded) + b_norm) * (double)n * 0x1p-53);

    YOKE_TRY(yoke_factors_multiply(&job->factors, v, batch->scratch));
    job->factors.fp64->to_fp64(minus_av, 1, v, v, padded);
    result->factor_error = largest(v, padded) / largest(minus_av, padded);
    return YOKE_OK;
}

static yoke_status check(yoke_context *context, run *job, yoke_hpl_result *result) {
    if (job->broke_down) {
        result->scaled_residual = result->factor_error = NAN;
        snprintf(result->failure, sizeof result->failure, "pivot %" PRId64 " is zero",
                 job->factors.broken_column + 1);
        return YOKE_OK;
    }
    YOKE_TRY(measure(context, job, result));
    /* An LU without its updates gives 0.3. */
    const double limit = fmin(0.1, fmax(1e-3, 8 * job->factors.engine.narrow->unit));
    if (!(result->scaled_residual <= job->options.threshold))
        snprintf(result->failure, sizeof result->failure,
                 "the scaled residual is %.3g after %d iteration%s, above the threshold of %g",
                 result->scaled_residual, result->iterations, result->iterations == 1 ? "" : "s",
                 job->options.threshold);
    else if (!(result->factor_error <= limit))
        snprintf(result->failure, sizeof result->failure,
                 "the factors miss the matrix by %.3g, above the %.3g that rounding explains",
                 result->factor_error, limit);
    result->passed = result->failure[0] == '\0';
    return YOKE_OK;
}

static yoke_status run_and_check(yoke_context *context, run *job, yoke_hpl_result *result) {
    const yoke_hpl_options *options = &job->options;
    const double n = (double)options->n;
    int64_t began = yoke_clock_ns();
    YOKE_TRY(yoke_hpl_problem_create(context, options->matrix, options->n, options->seed,
                                     &job->problem));
    result->untimed_seconds = yoke_seconds_since(began);
    YOKE_TRY(solve(context, job, result));
    began = yoke_clock_ns();
    YOKE_TRY(check(context, job, result));
    result->untimed_seconds += yoke_seconds_since(began);
    result->n = options->n;
    result->panel_width = job->factors.options.panel_width;
    result->precision = options->precision;
    result->kernel = job->factors.engine.narrow->name;
    result->gflops = (2.0 / 3 * n * n * n + 1.5 * n * n) / result->seconds * 1e-9;

    judge_conformance(options, result);
    if (result->passed)
        return YOKE_OK;
    return yoke_fail(context, YOKE_ERR_NOT_CONVERGED, "the run failed: %s", result->failure);
}

yoke_status yoke_hpl_run(yoke_context *context, const yoke_hpl_options *options,
                         yoke_hpl_result *result) {
    *result = (yoke_hpl_result){0};
    run job = {0};
    YOKE_TRY(resolve(context, options, &job.options));
    YOKE_TRY(yoke_context_start(context));
    yoke_status status = run_and_check(context, &job, result);
    yoke_batch_destroy(&job.batch);
    yoke_factors_destroy(&job.factors);
    yoke_hpl_problem_destroy(context, &job.problem);
    return status;
}

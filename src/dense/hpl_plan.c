#include "dense/hpl_plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/context.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/quota.h"
#include "dense/charge.h"
#include "dense/kernels/select.h"
#include "dense/refine.h"

#define MOST_ITERATIONS 10000
#define DEFAULT_SEED 42

/* For the generator, the checks and the workers' sums; GMRES adds two for each step. */
#define VECTORS_BESIDE_FACTORS 96

/* Without a size, rates are judged as for a run this large, and it lasts about this long. */
#define LARGE_ORDER 32768
#define DEFAULT_SECONDS 2

yoke_factor_options yoke_hpl_factor_options(const yoke_hpl_plan *plan) {
    return (yoke_factor_options){.n = plan->options.n,
                                 .precision = plan->options.precision,
                                 .method = YOKE_METHOD_LU,
                                 .panel_width = plan->options.panel_width,
                                 .interval = plan->options.interval,
                                 .mix = &plan->mix};
}

static yoke_status find_need(yoke_context *context, const yoke_hpl_plan *plan, yoke_need *need) {
    const yoke_hpl_options *options = &plan->options;
    yoke_factor_options factoring = yoke_hpl_factor_options(plan);
    YOKE_TRY(yoke_factors_need(context, &factoring, need));
    need->host_bytes += (VECTORS_BESIDE_FACTORS +
                         2.0 * (double)yoke_min(options->max_iterations, YOKE_GMRES_VECTORS)) *
                        (double)options->n * sizeof(double);
    return YOKE_OK;
}

static double host_memory(yoke_context *context) {
    if (yoke_only_keeps_time(context))
        return (double)yoke_simulation_host(context->simulation)->memory_bytes;
    yoke_workspace_cache_clear(&context->workspaces);
    return yoke_memory_available("");
}

/* The largest n, in steps of 16 and at most the plan's, that fits in a share of each memory. */
static yoke_status fit_order(yoke_context *context, yoke_hpl_plan *plan, double share) {
    const double budget = share * host_memory(context);
    int64_t fits = 0;
    int64_t too_large = plan->options.n / 16 + 1;
    while (too_large - fits > 1) {
        int64_t middle = (fits + too_large) / 2;
        yoke_need need;
        plan->options.n = 16 * middle;
        YOKE_TRY(find_need(context, plan, &need));
        *(need.host_bytes <= budget && need.device_share <= share ? &fits : &too_large) = middle;
    }
    if (fits == 0 && plan->mix.count > 0)
        return yoke_fail(context, YOKE_ERR_MEMORY,
                         "%.3g%% of the devices' memory is too little for a run", 100 * share);
    if (fits == 0)
        return yoke_fail(context, YOKE_ERR_MEMORY, "%.3g bytes of memory are too few for a run",
                         budget);
    plan->options.n = 16 * fits;
    return YOKE_OK;
}

static yoke_status check_ranges(yoke_context *context, const yoke_hpl_plan *plan) {
    const yoke_hpl_options *options = &plan->options;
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
    if (!yoke_scaling_name(options->scaling))
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "unknown scaling %d", (int)options->scaling);
    yoke_factor_options factoring = yoke_hpl_factor_options(plan);
    return yoke_factor_options_check(context, &factoring);
}

static yoke_status fastest_conforming(yoke_context *context, yoke_precision *fastest) {
    static const yoke_precision halves[] = {YOKE_PRECISION_BF16, YOKE_PRECISION_FP16};
    double best = 1;
    *fastest = YOKE_PRECISION_FP32;
    for (size_t i = 0; i < YOKE_COUNT(halves); i++) {
        double speed = 0;
        YOKE_TRY(yoke_kernel_speed(context, halves[i], &speed));
        if (speed > best) {
            best = speed;
            *fastest = halves[i];
        }
    }
    return YOKE_OK;
}

static yoke_status choose_devices(yoke_context *context, yoke_hpl_plan *plan) {
    yoke_hpl_options *options = &plan->options;
    yoke_demand demand = {.n = options->n ? options->n : LARGE_ORDER,
                          .right_hand_sides = 1,
                          .precision = options->precision,
                          .cpu_precision = options->precision,
                          .benchmark = true,
                          .fitted = options->n == 0};
    if (options->precision != YOKE_PRECISION_AUTO)
        return yoke_mix_choose(context, &demand, &plan->mix, &options->precision);
    YOKE_TRY(fastest_conforming(context, &demand.cpu_precision));
    YOKE_TRY(yoke_mix_choose(context, &demand, &plan->mix, &options->precision));
    if (plan->mix.count > 0)
        return YOKE_OK;
    /* Only selecting the kernel shows whether Linux grants AMX. */
    const yoke_update_kernel *kernel = NULL;
    YOKE_TRY(yoke_kernel_select(context, options->precision, &kernel));
    return fastest_conforming(context, &options->precision);
}

static yoke_status choose_order(yoke_context *context, yoke_hpl_plan *plan) {
    yoke_hpl_options *options = &plan->options;
    if (options->memory_share > 0) {
        options->n = 1 << 24;
        return fit_order(context, plan, options->memory_share);
    }
    double total = 0;
    for (int i = 0; i < plan->mix.count; i++) {
        double rate = 0;
        YOKE_TRY(
            yoke_mix_rate(context, plan->mix.devices[i], options->precision, LARGE_ORDER, &rate));
        total += rate;
    }
    const double thousands =
        plan->mix.count ? cbrt(1.5 * DEFAULT_SECONDS * total) / 1000 : 8 * cbrt(context->threads);
    options->n = 1000 * yoke_max((int64_t)thousands, 1);
    return fit_order(context, plan, 0.5);
}

yoke_status yoke_hpl_plan_create(yoke_context *context, const yoke_hpl_options *asked,
                                 yoke_hpl_plan *plan) {
    yoke_hpl_options *options = &plan->options;
    *options = asked ? *asked : (yoke_hpl_options){0};
    YOKE_TRY(check_ranges(context, plan));
    options->threshold = options->threshold > 0 ? options->threshold : YOKE_HPL_THRESHOLD;
    options->max_iterations =
        options->max_iterations ? options->max_iterations : YOKE_HPL_ITERATIONS;
    options->seed = options->seed ? options->seed : DEFAULT_SEED;
    YOKE_TRY(choose_devices(context, plan));
    if (options->n == 0)
        YOKE_TRY(choose_order(context, plan));
    yoke_need need;
    YOKE_TRY(find_need(context, plan, &need));
    char what[64];
    snprintf(what, sizeof what, "a run of order %" PRId64, options->n);
    if (!yoke_only_keeps_time(context))
        return yoke_memory_check(context, need.host_bytes, what);
    if (need.host_bytes > host_memory(context))
        return yoke_fail(context, YOKE_ERR_MEMORY,
                         "the simulated host has too little memory for %s", what);
    return YOKE_OK;
}

yoke_status yoke_hpl_check(yoke_context *context, const yoke_hpl_options *options) {
    yoke_hpl_plan plan;
    return yoke_hpl_plan_create(context, options, &plan);
}

/* The memory of a factorisation: the values, the pivots, the packed panels and the scratch. */
#include "dense/factors.h"

#include <inttypes.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/kernels/select.h"
#include "dense/multiply.h"

/* Row numbers are 32-bit. The matrix would take an exabyte. */
#define LARGEST_ORDER ((int64_t)1 << 29)

/* Up to this order, moving columns between cores costs more than a second core gains. */
#define LARGEST_IN_ORDER 256

#define SMALLEST_PLACED (32 << 20)

yoke_status yoke_factor_options_check(yoke_context *context, const yoke_factor_options *options) {
    if (!yoke_precision_name(options->precision))
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "unknown precision %d",
                         (int)options->precision);
    if (!yoke_method_name(options->method))
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "unknown method %d", (int)options->method);
    if (options->panel_width < 0 || options->panel_width > YOKE_WIDEST_PANEL)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the panel width is %" PRId64 " but must be from 1 to %d",
                         options->panel_width, YOKE_WIDEST_PANEL);
    if (options->interval < 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the interval is %" PRId64 " but must be positive", options->interval);
    if (options->n > LARGEST_ORDER)
        return yoke_fail(context, YOKE_ERR_MEMORY,
                         "not enough memory for a matrix of order %" PRId64, options->n);
    return YOKE_OK;
}

/* Wider panels mean fewer passes over the matrix, but more work outside the fastest kernel and
 * fewer tasks. The thread count plays no part, so that it cannot change a result. */
static int64_t tuned_panel_width(const yoke_engine *engine, int64_t n) {
    static const struct {
        int64_t below, width;
    } steps[] = {{49, 48}, {400, 32}, {1200, 64}, {3000, 128}, {9000, 256}};
    for (size_t i = 0; i < YOKE_COUNT(steps); i++)
        if (n < steps[i].below)
            return steps[i].width;
    return engine->narrow->speed > 1 ? 512 : 256;
}

typedef struct {
    double values, pivots, panel_buffers, scratch;
} sizes;

static yoke_status plan(yoke_context *context, const yoke_factor_options *options,
                        yoke_factors *factors, sizes *bytes) {
    yoke_engine *engine = &factors->engine;
    YOKE_TRY(yoke_engine_init(context, options->precision, engine));
    const yoke_real_kernels *real = engine->real;
    const int64_t padded = (options->n + real->granule - 1) & -(int64_t)real->granule;
    int64_t width = options->panel_width ? yoke_round_up(options->panel_width, 16)
                                         : tuned_panel_width(engine, options->n);
    factors->options = *options;
    factors->options.panel_width = width;
    factors->padded = padded;
    factors->blocks = padded <= width ? 1 : yoke_divide_up(padded, width);
    factors->in_tasks =
        factors->blocks > 1 && (options->panel_width || options->n > LARGEST_IN_ORDER);
    factors->ownership =
        (yoke_ownership){1, yoke_min(yoke_max(options->interval, 1), factors->blocks)};
    factors->values = (yoke_view){NULL, yoke_leading_for(padded, real->granule), real->size, false};
    /* Whoever asks for a precision gets it, in a small matrix or a narrow panel too. */
    engine->narrow_depth = yoke_min(engine->narrow_depth, yoke_min(width, padded / 4));

    factors->panel_buffer_bytes = factors->blocks == 1 || (engine->narrow == engine->exact &&
                                                           padded * width <= YOKE_LARGEST_IN_PLACE)
                                      ? 0
                                      : (size_t)(padded * yoke_packed_line_bytes(engine, width));
    *bytes = (sizes){
        .values = (double)factors->values.leading * (double)padded * real->size,
        .pivots = (double)yoke_round_up(padded * (int64_t)sizeof(int32_t), YOKE_GRANULE_BYTES),
        .panel_buffers = (double)factors->panel_buffer_bytes * YOKE_PANEL_BUFFERS,
        .scratch = (double)yoke_engine_plan_scratch(engine, padded,
                                                    yoke_min(yoke_max(width, 256), padded))};
    return YOKE_OK;
}

static double total(sizes bytes) {
    return bytes.values + bytes.pivots + bytes.panel_buffers + bytes.scratch;
}

yoke_status yoke_factors_bytes(yoke_context *context, const yoke_factor_options *options,
                               double *bytes) {
    yoke_factors factors;
    sizes parts;
    YOKE_TRY(plan(context, options, &factors, &parts));
    *bytes = total(parts);
    return YOKE_OK;
}

yoke_status yoke_factors_create(yoke_context *context, const yoke_factor_options *options,
                                yoke_factors *factors) {
    factors->context = context;
    factors->memory = (yoke_workspace){0};
    factors->broken_column = -1;
    factors->forecast_condition = 0;
    sizes bytes;
    YOKE_TRY(plan(context, options, factors, &bytes));
    const yoke_update_kernel *fp64 = NULL;
    YOKE_TRY(yoke_kernel_select(context, YOKE_PRECISION_FP64, &fp64));
    factors->fp64 = fp64->real;
    YOKE_TRY(yoke_workspace_take(context, total(bytes), "the factors", &factors->memory));
    factors->values.data = factors->memory.data;
    factors->pivots = (int32_t *)(factors->values.data + (size_t)bytes.values);
    factors->panel_buffers = (char *)factors->pivots + (size_t)bytes.pivots;
    factors->engine.scratch = factors->panel_buffers + (size_t)bytes.panel_buffers;
    factors->light_share = 0;
    if (options->lighten) {
        factors->light = factors->engine;
        YOKE_TRY(yoke_kernel_select(context, YOKE_PRECISION_INT8, &factors->light.narrow));
    }
    /* Finding the memory nodes takes milliseconds, and a matrix that fits the caches has no home.
     */
    if (!factors->in_tasks || (bytes.values < SMALLEST_PLACED && options->interval == 0))
        return YOKE_OK;
    YOKE_TRY(yoke_context_start(context));
    factors->ownership.owners = yoke_context_places(context);
    return YOKE_OK;
}

void yoke_factors_destroy(yoke_factors *factors) {
    if (factors->memory.data)
        yoke_workspace_return(factors->context, &factors->memory);
}

/* The memory of a factorisation: the values, the pivots, the packed panels and the scratch. */
#include "dense/factors.h"

#include <inttypes.h>
#include <math.h>

#include "base/context.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "dense/charge.h"
#include "dense/kernels/select.h"
#include "dense/multiply.h"
#include "runtime/array.h"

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
    const int parts = engine->arithmetic->parts;
    if (engine->narrow->speed >= YOKE_MEMORY_BOUND_SPEED && parts * n >= 4500)
        return (parts * n < 30000 ? 512 : 1024) / parts;
    for (size_t i = 0; i < YOKE_COUNT(steps); i++)
        if (parts * n < steps[i].below)
            return yoke_max(steps[i].width / parts, 32);
    return (engine->narrow->speed > 1 ? 512 : 256) / parts;
}

/* The parts of the memory, in their order. The last three are for devices. */
enum { VALUES, PIVOTS, PANEL_BUFFERS, SCRATCH, DIAGONAL, OWNERS, MESSAGES, PARTS };

static void plan_for_cpu(yoke_factors *factors) {
    yoke_factor_options *options = &factors->options;
    const int granule = factors->engine.arithmetic->granule;
    const int64_t padded = (options->n + granule - 1) & -(int64_t)granule;
    const int64_t width = options->panel_width ? yoke_round_up(options->panel_width, 16)
                                               : tuned_panel_width(&factors->engine, options->n);
    factors->padded = padded;
    factors->blocks = padded <= width ? 1 : yoke_divide_up(padded, width);
    factors->in_tasks =
        factors->context->simulation ||
        (factors->blocks > 1 &&
         (options->panel_width || options->n > LARGEST_IN_ORDER - 64 * factors->values.is_complex));
    options->panel_width = width;
    factors->ownership = (yoke_ownership){
        .owners = 1, .interval = yoke_min(yoke_max(options->interval, 1), factors->blocks)};
    factors->values.leading = yoke_leading_for(padded, granule);
    factors->unit = factors->engine.narrow->unit;
}

static yoke_status plan_for_devices(yoke_factors *factors, double bytes[PARTS]) {
    YOKE_TRY(yoke_offload_plan(factors));
    factors->in_tasks = true;
    /* The precision is for the accelerators' sake, so the CPU does not slow down to match it. */
    if (factors->engine.narrow->speed <= 1)
        factors->engine = yoke_engine_exact(&factors->engine);
    factors->unit = factors->offload.engine.common.narrow->unit;
    if (yoke_mix_has_cpu(&factors->offload.mix))
        factors->unit = fmax(factors->unit, factors->engine.narrow->unit);
    bytes[DIAGONAL] = (double)factors->padded * factors->values.size;
    bytes[OWNERS] = (double)yoke_round_up(factors->blocks, YOKE_GRANULE_BYTES);
    bytes[MESSAGES] = (double)yoke_message_start(factors, factors->offload.messages);
    return YOKE_OK;
}

static yoke_status plan(yoke_context *context, const yoke_factor_options *options,
                        yoke_factors *factors, double bytes[PARTS]) {
    yoke_engine *engine = &factors->engine;
    factors->context = context;
    factors->options = *options;
    factors->on_devices = yoke_offload_select(factors);
    /* A host that takes no updates has no use for a narrow kernel, which may be AMX's. */
    const bool idle =
        !yoke_mix_has_cpu(&factors->offload.mix) && options->precision != YOKE_PRECISION_FP64;
    YOKE_TRY(yoke_engine_init(context, idle ? YOKE_PRECISION_FP32 : options->precision,
                              options->field, engine));
    factors->values = yoke_view_of(engine->arithmetic, NULL, 0);
    if (factors->on_devices)
        YOKE_TRY(plan_for_devices(factors, bytes));
    else
        plan_for_cpu(factors);
    const int64_t padded = factors->padded;
    const int64_t width = factors->options.panel_width;
    const int parts = engine->arithmetic->parts;
    factors->length = parts * padded;
    /* Whoever asks for a precision gets it, in a small matrix or a narrow panel too. */
    engine->narrow_depth = yoke_min(engine->narrow_depth, yoke_min(width, padded / 4));

    const bool in_place =
        engine->narrow == engine->exact && factors->length * width <= YOKE_LARGEST_IN_PLACE;
    factors->panel_buffer_bytes =
        factors->blocks == 1 || in_place || !yoke_mix_has_cpu(&factors->offload.mix)
            ? 0
            : (size_t)(padded * yoke_packed_line_bytes(engine, width));
    bytes[VALUES] = (double)factors->values.leading * (double)padded * engine->arithmetic->size;
    bytes[PIVOTS] = (double)yoke_round_up(padded * (int64_t)sizeof(int32_t), YOKE_GRANULE_BYTES);
    bytes[PANEL_BUFFERS] = (double)factors->panel_buffer_bytes * YOKE_PANEL_BUFFERS;
    bytes[SCRATCH] = (double)yoke_engine_plan_scratch(
        engine, padded, yoke_min(yoke_max(width, 256 / parts), padded));
    return YOKE_OK;
}

static double total(const double bytes[PARTS]) {
    double sum = 0;
    for (int part = 0; part < PARTS; part++)
        sum += bytes[part];
    return sum;
}

/* Values that accelerators make and keep never touch the host's memory. */
static double touched(const yoke_factors *factors, const double bytes[PARTS]) {
    const yoke_offload *offload = &factors->offload;
    const bool away = factors->on_devices && offload->converts && !yoke_mix_has_cpu(&offload->mix);
    return total(bytes) - (away ? bytes[VALUES] : 0);
}

yoke_status yoke_factors_need(yoke_context *context, const yoke_factor_options *options,
                              yoke_need *need) {
    yoke_factors factors;
    double bytes[PARTS] = {0};
    YOKE_TRY(plan(context, options, &factors, bytes));
    *need =
        (yoke_need){touched(&factors, bytes), factors.on_devices ? factors.offload.fullness : 0};
    return YOKE_OK;
}

static bool is_only_reserved(const yoke_factors *factors) {
    return factors->on_devices || yoke_only_keeps_time(factors->context);
}

static yoke_status allocate(yoke_factors *factors, const double bytes[PARTS], char *parts[PARTS]) {
    yoke_context *context = factors->context;
    const char *what = "the factors";
    if (factors->on_devices && !yoke_only_keeps_time(context))
        YOKE_TRY(yoke_memory_check(context, touched(factors, bytes), what));
    YOKE_TRY(is_only_reserved(factors)
                 ? yoke_reserve(context, total(bytes), what, &factors->memory.data)
                 : yoke_workspace_take(context, total(bytes), what, &factors->memory));
    parts[0] = factors->memory.data;
    for (int part = 1; part < PARTS; part++)
        parts[part] = parts[part - 1] + (size_t)bytes[part - 1];
    return YOKE_OK;
}

/* An array that devices keep, and that holds nothing yet. */
static yoke_status track(const yoke_factors *factors, void *data, int64_t count, int64_t size,
                         yoke_array **array) {
    YOKE_TRY(yoke_array_create(factors->context, data, count, (size_t)size, NULL, array));
    if (!data)
        return YOKE_OK;
    yoke_array_keep(*array);
    return yoke_array_blank(*array);
}

static yoke_status share_with_devices(yoke_factors *factors, char *const parts[PARTS]) {
    yoke_factor_arrays *arrays = &factors->arrays;
    const int64_t padded = factors->padded;
    const int size = factors->values.size;
    factors->diagonal = yoke_view_of(factors->engine.arithmetic, parts[DIAGONAL], 1);
    yoke_ownership_deal(factors->ownership, factors->offload.rates, factors->blocks,
                        (uint8_t *)parts[OWNERS]);
    factors->ownership.dealt = (uint8_t *)parts[OWNERS];
    YOKE_TRY(
        track(factors, parts[VALUES], padded, factors->values.leading * size, &arrays->values));
    YOKE_TRY(track(factors, parts[PIVOTS], padded, sizeof(int32_t), &arrays->pivots));
    YOKE_TRY(track(factors, parts[DIAGONAL], padded, size, &arrays->diagonal));
    return track(factors, parts[MESSAGES], yoke_message_start(factors, factors->offload.messages),
                 1, &arrays->messages);
}

static yoke_status share_among_workers(yoke_factors *factors, double value_bytes) {
    YOKE_TRY(track(factors, NULL, factors->padded, 1, &factors->arrays.values));
    /* Finding the memory nodes takes milliseconds, and a matrix that fits the caches has no home.
     */
    if (value_bytes < SMALLEST_PLACED && factors->options.interval == 0)
        return YOKE_OK;
    YOKE_TRY(yoke_context_start(factors->context));
    factors->ownership.owners = yoke_context_places(factors->context);
    return YOKE_OK;
}

/* They use the same buffers. Rows pad their lines differently, so int8's may not fit. */
static yoke_status prepare_light_steps(yoke_factors *factors) {
    const int64_t width = factors->options.panel_width;
    factors->light = factors->engine;
    YOKE_TRY(yoke_kernel_select(factors->context, YOKE_PRECISION_INT8, &factors->light.narrow));
    factors->options.lighten = yoke_packed_line_bytes(&factors->light, width) <=
                               yoke_packed_line_bytes(&factors->engine, width);
    return YOKE_OK;
}

yoke_status yoke_factors_create(yoke_context *context, const yoke_factor_options *options,
                                yoke_factors *factors) {
    factors->memory = (yoke_workspace){0};
    factors->arrays = (yoke_factor_arrays){0};
    factors->broken_column = -1;
    factors->forecast_condition = 0;
    factors->light_share = 0;
    factors->computed = false;
    double bytes[PARTS] = {0};
    YOKE_TRY(plan(context, options, factors, bytes));
    const yoke_update_kernel *fp64 = NULL;
    YOKE_TRY(yoke_kernel_select(context, YOKE_PRECISION_FP64, &fp64));
    factors->fp64 = factors->values.is_complex ? fp64->arithmetic->for_complex : fp64->arithmetic;
    char *parts[PARTS];
    YOKE_TRY(allocate(factors, bytes, parts));
    factors->values.data = parts[VALUES];
    factors->diagonal = factors->values;
    factors->diagonal.leading++;
    factors->pivots = (int32_t *)parts[PIVOTS];
    factors->panel_buffers = parts[PANEL_BUFFERS];
    factors->engine.scratch = parts[SCRATCH];
    factors->options.lighten &= !factors->on_devices;
    if (factors->options.lighten)
        YOKE_TRY(prepare_light_steps(factors));
    if (!factors->in_tasks)
        return YOKE_OK;
    YOKE_TRY(track(factors, NULL, YOKE_PANEL_BUFFERS + 1, 1, &factors->arrays.buffers));
    return factors->on_devices ? share_with_devices(factors, parts)
                               : share_among_workers(factors, bytes[VALUES]);
}

static void discard_arrays(const yoke_factor_arrays *arrays) {
    yoke_array_discard(arrays->values);
    yoke_array_discard(arrays->buffers);
    yoke_array_discard(arrays->pivots);
    yoke_array_discard(arrays->diagonal);
    yoke_array_discard(arrays->messages);
}

void yoke_factors_destroy(yoke_factors *factors) {
    if (!factors->memory.data)
        return;
    if (factors->in_tasks)
        discard_arrays(&factors->arrays);
    if (is_only_reserved(factors))
        yoke_free(factors->memory.data);
    else
        yoke_workspace_return(factors->context, &factors->memory);
    factors->memory.data = NULL;
}

const char *yoke_factors_kernel(const yoke_factors *factors) {
    return factors->on_devices ? factors->offload.mix.devices[0]->backend->kind
                               : factors->engine.narrow->name;
}

#include "dense/scaling.h"

#include <math.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/device/home.h"
#include "dense/power.h"

#define RANGE 0x1p24

enum { SAMPLED_LINES = 8, SAMPLED_ENTRIES = 512 };

yoke_extent yoke_extent_of(const yoke_operator *a, const double *values) {
    const yoke_arithmetic *fp64 = a->fp64.arithmetic;
    yoke_extent range = {values[0],
                         fp64->largest(values, fp64->parts * yoke_round_up(a->n, fp64->granule))};
    for (int64_t i = 1; i < yoke_operator_numbers(a); i++)
        range.smallest = values[i] < range.smallest ? values[i] : range.smallest;
    return range;
}

bool yoke_extent_is_safe(yoke_extent sums, double spread) {
    return sums.largest <= spread * sums.smallest && sums.largest < RANGE &&
           sums.smallest > 1 / RANGE;
}

static double magnitude_at(const yoke_operator *a, int64_t row, int64_t column) {
    if (a->half)
        return row == column
                   ? fabs(yoke_view_get(a->stored, row, row))
                   : yoke_view_magnitude(a->stored, yoke_max(row, column), yoke_min(row, column));
    if (a->stored.data)
        return yoke_view_magnitude(a->stored, row, column);
    double entries[YOKE_COLUMN_GROUP];
    a->generate(a->generator, row - row % YOKE_COLUMN_GROUP, column, YOKE_COLUMN_GROUP, 1, entries,
                YOKE_COLUMN_GROUP);
    return fabs(entries[row % YOKE_COLUMN_GROUP]);
}

static double likely_sum(const yoke_operator *a, int64_t line, bool column) {
    const int64_t step = yoke_divide_up(a->n, SAMPLED_ENTRIES);
    double sum = 0;
    for (int64_t k = 0; k < a->n; k += step)
        if (k != line)
            sum += column ? magnitude_at(a, k, line) : magnitude_at(a, line, k);
    return sum * (double)step + magnitude_at(a, line, line);
}

double yoke_likely_norm(const yoke_operator *a) {
    if (yoke_operator_hidden(a))
        return 0;
    yoke_extent sums = {INFINITY, 0};
    for (int sample = 0; sample < 2 * SAMPLED_LINES; sample++) {
        const double sum =
            likely_sum(a, (a->n - 1) * (sample / 2) / (SAMPLED_LINES - 1), sample % 2);
        sums = (yoke_extent){fmin(sums.smallest, sum), fmax(sums.largest, sum)};
    }
    /* The lines that were not seen will spread further. */
    return yoke_extent_is_safe(sums, YOKE_ROW_SPREAD / 4) ? sums.largest : 0;
}

void yoke_scaling_start(yoke_operator *a, double *row_scale, double *column_scale, int64_t length) {
    if (a->row_scale)
        return;
    for (int64_t i = 0; i < length; i++)
        row_scale[i] = column_scale[i] = i < yoke_operator_numbers(a);
    a->row_scale = row_scale;
    a->column_scale = column_scale;
}

void yoke_scales_divide(const yoke_operator *a, double *scales, const double *sums) {
    for (int64_t i = 0; i < yoke_operator_numbers(a); i++)
        if (sums[i] != 0)
            scales[i] = yoke_power_of_two(yoke_exponent(scales[i]) - yoke_exponent(sums[i]));
}

yoke_status yoke_scale_on_host(yoke_context *context, yoke_operator *a, double *scratch,
                               int64_t length) {
    YOKE_TRY(yoke_home_reveal(a));
    yoke_operator on_host = *a;
    on_host.mirror.entries = NULL;
    double *sums = scratch + 2 * length;
    YOKE_TRY(yoke_operator_sum_lines(context, &on_host, false, scratch, sums, length));
    yoke_scales_divide(a, a->row_scale, sums);
    YOKE_TRY(yoke_operator_sum_lines(context, &on_host, true, scratch, sums, length));
    yoke_scales_divide(a, a->column_scale, sums);
    return YOKE_OK;
}

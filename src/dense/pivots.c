/* In an equilibrated matrix the pivots fall roughly as the singular values do. Once they near the
 * noise of the updates, the factors say nothing about the rest of the matrix. A steady fall is
 * extrapolated, since by the time that it arrives most of the work has been done.
 *
 * A wrong guess here costs time and nothing else. */
#include "dense/pivots.h"

#include <float.h>
#include <math.h>

#include "base/numbers.h"

enum { SAMPLES = 64, LAST_FEW = 16 };

#define LIGHT_ERROR 0x1p-6

static double pivot(const yoke_factors *factors, int64_t j) {
    double entry = yoke_view_magnitude(factors->diagonal, 0, j);
    return factors->options.method == YOKE_METHOD_CHOLESKY ? entry * entry : entry;
}

/* The mean binary logarithm of a range of pivots. */
static double level(const yoke_factors *factors, int64_t begin, int64_t end) {
    int64_t stride = yoke_divide_up(end - begin, SAMPLES);
    double sum = 0;
    int count = 0;
    for (int64_t j = begin; j < end; j += stride, count++)
        sum += log2f((float)pivot(factors, j));
    return sum / count;
}

int64_t yoke_first_unusable_pivot(const yoke_factors *factors, int64_t begin, int64_t end) {
    const double smallest = yoke_view_is_fp64(factors->diagonal) ? 1 / DBL_MAX : FLT_MIN;
    for (int64_t j = begin; j < yoke_min(end, factors->options.n); j++) {
        const double entry = factors->options.method == YOKE_METHOD_CHOLESKY
                                 ? yoke_view_get(factors->diagonal, 0, j)
                                 : yoke_view_magnitude(factors->diagonal, 0, j);
        if (!(entry >= smallest && entry <= DBL_MAX))
            return j;
    }
    return -1;
}

bool yoke_forecast_suits(double forecast_condition, double unit) {
    /* Pivots differ by a few times in any matrix. */
    return forecast_condition < 8 || forecast_condition * unit < 0x1p-5;
}

bool yoke_pivots_hopeless(yoke_factors *factors, int64_t done) {
    const int64_t n = factors->options.n;
    if (done < n / 16 || done < (int64_t)3 * LAST_FEW)
        return false;
    const int64_t third = done / 3;
    double first = level(factors, 0, third);
    double second = level(factors, third, 2 * third);
    double last = level(factors, 2 * third, done);
    double fall = fmax(first, second) - level(factors, done - LAST_FEW, done);
    /* A fall that is flattening out, as a covariance matrix's does, is not carried on. */
    double earlier = first - second;
    double later = second - last;
    if (later > 1 && earlier > 0.3 * later && later > 0.75 * earlier)
        fall += later * (double)(n - done) / (double)third;
    factors->forecast_condition = exp2(fall);
    return !yoke_forecast_suits(factors->forecast_condition, factors->unit);
}

bool yoke_updates_are_small(const yoke_factors *factors, int64_t begin, int64_t end) {
    double smallest = INFINITY;
    for (int64_t j = begin; j < end; j++)
        smallest = fmin(smallest, pivot(factors, j));
    /* Rounding puts about unit |row|^2 / sqrt(width) in each entry, and a matrix of such errors
     * has a norm 2 sqrt(n) times that. Keep it well under the pivots. */
    const int64_t rows = factors->options.n - end;
    const double noise =
        factors->light.narrow->unit * 2 * sqrt((double)rows / (double)(end - begin));
    const int64_t stride = yoke_divide_up(rows, SAMPLES);
    double squares = 0;
    int count = 0;
    for (int64_t i = end; i < factors->options.n; i += stride, count++)
        for (int64_t j = begin; j < end; j++) {
            const double entry = yoke_view_magnitude(factors->values, i, j);
            squares += entry * entry;
        }
    return noise * squares < LIGHT_ERROR * smallest * count;
}

bool yoke_pivots_grew(const yoke_factors *factors, double norm) {
    int64_t count = factors->broken_column < 0 ? factors->options.n : factors->broken_column + 1;
    for (int64_t j = 0; j < count; j++)
        if (!(pivot(factors, j) < 0x1p16 * norm))
            return true;
    return false;
}

bool yoke_pivots_indefinite(const yoke_factors *factors) {
    const int64_t broken = factors->broken_column;
    if (broken < 0)
        return false;
    double largest = 0;
    double smallest = INFINITY;
    for (int64_t j = 0; j < broken; j++) {
        largest = fmax(largest, pivot(factors, j));
        smallest = fmin(smallest, pivot(factors, j));
    }
    /* An error of one unit in an entry grows by about largest / smallest on its way here. */
    double noise = broken == 0 ? 0 : factors->unit * largest * (largest / smallest);
    return !(yoke_view_get(factors->diagonal, 0, broken) > -32 * noise);
}

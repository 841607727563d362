/* Entries are widened to complex FP64, and every partial sum is stored in the result's type, so
 * rounding errors are those of that type. */
#include "device/simulated/arithmetic.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"

/* Entry (i, j) starts at number i * down + j * across. */
typedef struct {
    const void *data;
    yoke_type type;
    int64_t down, across;
    bool is_complex, conjugated;
} view;

static view view_of(const void *data, yoke_type type, bool is_complex, int64_t leading,
                    bool transposed) {
    const int parts = 1 + is_complex;
    return (view){data,
                  type,
                  parts * (transposed ? leading : 1),
                  parts * (transposed ? 1 : leading),
                  is_complex,
                  transposed};
}

static float from_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float from_fp16(uint32_t bits) {
    uint32_t magnitude = (bits & 0x7FFF) << 13;
    bool finite = (bits & 0x7C00) != 0x7C00;
    float value = finite ? from_bits(magnitude) * 0x1p112F : from_bits(magnitude | 0x7F800000);
    return bits & 0x8000 ? -value : value;
}

static inline double get_number(view matrix, int64_t at) {
    if (matrix.type == YOKE_TYPE_FP64)
        return ((const double *)matrix.data)[at];
    if (matrix.type == YOKE_TYPE_FP32)
        return ((const float *)matrix.data)[at];
    uint32_t bits = ((const uint16_t *)matrix.data)[at];
    return matrix.type == YOKE_TYPE_FP16 ? from_fp16(bits) : from_bits(bits << 16);
}

static inline void set_number(view matrix, int64_t at, double value) {
    if (matrix.type == YOKE_TYPE_FP64)
        ((double *)matrix.data)[at] = value;
    else
        ((float *)matrix.data)[at] = (float)value;
}

static inline double complex get(view matrix, int64_t i, int64_t j) {
    const int64_t at = i * matrix.down + j * matrix.across;
    const double imaginary = matrix.is_complex ? get_number(matrix, at + 1) : 0;
    return get_number(matrix, at) + (matrix.conjugated ? -imaginary : imaginary) * I;
}

static inline void set(view matrix, int64_t i, int64_t j, double complex value) {
    const int64_t at = i * matrix.down + j * matrix.across;
    set_number(matrix, at, creal(value));
    if (matrix.is_complex)
        set_number(matrix, at + 1, cimag(value));
}

static double size_of(double complex value) {
    return fabs(creal(value)) + fabs(cimag(value));
}

/* Rows begin to end - 1 of c's column j gain a's column k times the factor. */
static void add_column(view c, int64_t j, view a, int64_t k, double complex factor, int64_t begin,
                       int64_t end) {
    for (int64_t i = begin; i < end; i++)
        set(c, i, j, get(c, i, j) + factor * get(a, i, k));
}

void yoke_plain_gemm(const yoke_gemm *job) {
    yoke_type sums = job->operands == YOKE_TYPE_FP64 ? YOKE_TYPE_FP64 : YOKE_TYPE_FP32;
    view a = view_of(job->a, job->operands, job->is_complex, job->a_leading, job->a_transposed);
    view b = view_of(job->b, job->operands, job->is_complex, job->b_leading, job->b_transposed);
    view c = view_of(job->c, sums, job->is_complex, job->c_leading, false);
    for (int64_t j = 0; j < job->columns; j++)
        for (int64_t k = 0; k < job->depth; k++)
            add_column(c, j, a, k, job->alpha * get(b, k, j), 0, job->rows);
}

void yoke_plain_trsm(const yoke_trsm *job) {
    view t = view_of(job->t, job->type, job->is_complex, job->t_leading, job->transposed);
    view b = view_of(job->b, job->type, job->is_complex, job->b_leading, false);
    bool backward = job->upper != job->transposed;
    int64_t n = job->order;
    for (int64_t j = 0; j < job->columns; j++) {
        for (int64_t step = 0; step < n; step++) {
            int64_t k = backward ? n - 1 - step : step;
            if (!job->unit)
                set(b, k, j, get(b, k, j) / get(t, k, k));
            add_column(b, j, t, k, -get(b, k, j), backward ? 0 : k + 1, backward ? k : n);
        }
    }
}

static int64_t largest_from(view a, int64_t k, int64_t rows) {
    int64_t best = k;
    for (int64_t i = k + 1; i < rows; i++)
        if (size_of(get(a, i, k)) > size_of(get(a, best, k)))
            best = i;
    return best;
}

void yoke_plain_getrf(const yoke_getrf *job) {
    view a = view_of(job->a, job->type, job->is_complex, job->leading, false);
    for (int64_t k = 0; k < yoke_min(job->rows, job->columns); k++) {
        int64_t row = largest_from(a, k, job->rows);
        job->pivots[k] = (int32_t)(row + 1);
        for (int64_t j = 0; j < job->columns; j++) {
            double complex held = get(a, k, j);
            set(a, k, j, get(a, row, j));
            set(a, row, j, held);
        }
        double complex pivot = get(a, k, k);
        for (int64_t i = k + 1; i < job->rows && pivot != 0; i++)
            set(a, i, k, get(a, i, k) / pivot);
        for (int64_t j = k + 1; j < job->columns; j++)
            add_column(a, j, a, k, -get(a, k, j), k + 1, job->rows);
    }
}

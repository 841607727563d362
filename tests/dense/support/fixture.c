#include "dense/support/fixture.h"

#include <stdio.h>

typedef struct allocation {
    struct allocation *next;
    double data[];
} allocation;

yoke_context *context;
static allocation *allocations;
static char case_name[256];
static int failures;

int start_test(void **state) {
    (void)state;
    failures = 0;
    case_name[0] = '\0';
    context = test_context(2);
    return 0;
}

int finish_test(void **state) {
    (void)state;
    yoke_context_destroy(context);
    free_matrices();
    return failures ? -1 : 0;
}

void replace_context(yoke_context_options options) {
    yoke_context_destroy(context);
    assert_ok(context, yoke_context_create(&options, &context));
}

void name_case(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(case_name, sizeof case_name, format, values);
    va_end(values);
}

bool expect(bool holds, const char *format, ...) {
    if (holds)
        return true;
    va_list values;
    va_start(values, format);
    print_error("FAILED %s: ", case_name);
    vprint_error(format, values);
    print_error("\n");
    va_end(values);
    failures++;
    return false;
}

bool expect_status(yoke_status found, yoke_status wanted) {
    return expect(found == wanted, "\"%s\" instead of \"%s\" (%s)", yoke_status_text(found),
                  yoke_status_text(wanted), found ? yoke_context_error(context) : "no message");
}

void expect_error(yoke_status found, yoke_status wanted, const char *text) {
    const char *message = yoke_context_error(context);
    if (expect_status(found, wanted))
        expect(strcasestr(message, text), "\"%s\" does not contain \"%s\"", message, text);
}

yoke_matrix new_zeros_in(yoke_field field, int64_t rows, int64_t columns) {
    const size_t bytes = (size_t)(rows * columns * yoke_parts(field)) * sizeof(double);
    allocation *block = allocate(1, sizeof *block + bytes);
    block->next = allocations;
    allocations = block;
    return (yoke_matrix){.data = block->data, .rows = rows, .columns = columns, .field = field};
}

yoke_matrix new_zeros(int64_t rows, int64_t columns) {
    return new_zeros_in(YOKE_REAL, rows, columns);
}

void free_matrices(void) {
    while (allocations) {
        allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
}

yoke_matrix new_uniform_in(yoke_field field, int64_t rows, int64_t columns, uint64_t seed) {
    yoke_matrix a = new_zeros_in(field, rows, columns);
    fill_uniform(a, seed);
    return a;
}

yoke_matrix new_uniform(int64_t rows, int64_t columns, uint64_t seed) {
    return new_uniform_in(YOKE_REAL, rows, columns, seed);
}

yoke_matrix new_filled(fill_function fill, int64_t n, uint64_t seed) {
    yoke_matrix a = new_zeros(n, n);
    fill(a, seed);
    return a;
}

yoke_matrix new_spectrum(int64_t n, spectrum kind, double condition, uint64_t seed) {
    yoke_matrix a = new_zeros(n, n);
    fill_spectrum(a, kind, condition, seed);
    return a;
}

yoke_matrix new_copy(yoke_matrix a) {
    yoke_matrix copy = new_zeros_in(a.field, a.rows, a.columns);
    copy_matrix(a, copy);
    return copy;
}

yoke_matrix new_product(yoke_matrix a, yoke_matrix x) {
    yoke_matrix product = new_zeros_in(a.field, a.rows, x.columns);
    for (int64_t j = 0; j < x.columns; j++) {
        for (int64_t k = 0; k < a.columns; k++) {
            const double *weight = yoke_matrix_at(x, k, j);
            for (int64_t i = 0; i < a.rows; i++) {
                const double *entry = yoke_matrix_at(a, i, k);
                double *sum = yoke_matrix_at(product, i, j);
                sum[0] += entry[0] * weight[0];
                if (a.field == YOKE_COMPLEX) {
                    sum[0] -= entry[1] * weight[1];
                    sum[1] += entry[0] * weight[1] + entry[1] * weight[0];
                }
            }
        }
    }
    return product;
}

yoke_matrix new_conjugate(yoke_matrix a) {
    yoke_matrix copy = new_copy(a);
    for (int64_t i = 0; a.field == YOKE_COMPLEX && i < a.rows * a.columns; i++)
        copy.data[2 * i + 1] = -copy.data[2 * i + 1];
    return copy;
}

static int64_t numbers_in(yoke_matrix a) {
    return a.rows * a.columns * yoke_parts(a.field);
}

/* The address of a number, counting down each column in turn. */
static double *entry_at(yoke_matrix a, int64_t index) {
    const int64_t entry = index / yoke_parts(a.field);
    return yoke_matrix_at(a, entry % a.rows, entry / a.rows) + index % yoke_parts(a.field);
}

void copy_matrix(yoke_matrix from, yoke_matrix to) {
    for (int64_t index = 0; index < numbers_in(from); index++)
        *entry_at(to, index) = *entry_at(from, index);
}

void fill_constant(yoke_matrix a, double value) {
    for (int64_t index = 0; index < numbers_in(a); index++)
        *entry_at(a, index) = value;
}

void scale_matrix(yoke_matrix a, double factor) {
    for (int64_t index = 0; index < numbers_in(a); index++)
        *entry_at(a, index) *= factor;
}

static uint64_t bits_of(const double *value) {
    uint64_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

bool same_bits(yoke_matrix a, yoke_matrix b) {
    for (int64_t index = 0; index < numbers_in(a); index++)
        if (bits_of(entry_at(a, index)) != bits_of(entry_at(b, index)))
            return false;
    return true;
}

void expect_small_residual(yoke_matrix a, yoke_matrix b, yoke_matrix x) {
    double error = backward_error(a, b, x);
    double limit = backward_error_limit(a.rows);
    expect(error <= limit, "the backward error is %.2g, above %.2g", error, limit);
}

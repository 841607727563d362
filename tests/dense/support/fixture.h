/* What every dense test has: a context, matrices that free themselves, and failures that add up. */
#ifndef YOKE_TESTS_DENSE_FIXTURE_H
#define YOKE_TESTS_DENSE_FIXTURE_H

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dense/support/matrices.h"
#include "support/support.h"

/* An emulator is so slow that there a size keeps only an eighth of what it has above 24. */
#ifdef YOKE_EMULATED
#define EMULATED true
#define SCALED(size) ((size) - ((size) > 24) * ((size)-24) * 7 / 8)
#else
#define EMULATED false
#define SCALED(size) (size)
#endif

/* A size or count for a release build, and a smaller one for a sanitized or emulated build. */
#if defined(YOKE_SANITIZED) || defined(YOKE_EMULATED)
#define SIZED(release, sanitized) SCALED(sanitized)
#else
#define SIZED(release, sanitized) (release)
#endif

/* Loop with item pointing at each element of an array. */
#define FOR_EACH(item, array)                                                                      \
    for (__typeof__(*(array)) *(item) = (array);                                                   \
         (item) < (array) + sizeof(array) / sizeof *(array); (item)++)

/* Loop over auto and every precision. */
#define FOR_EACH_PRECISION(precision)                                                              \
    for (yoke_precision precision = 0; yoke_precision_name(precision); (precision)++)

#define dense_test(function) cmocka_unit_test_setup_teardown(function, start_test, finish_test)
int start_test(void **state);
int finish_test(void **state);

/* Made for each test, with two threads. */
extern yoke_context *context;
void replace_context(yoke_context_options options);

/* Say what the checks that follow are about. */
void name_case(const char *format, ...) YOKE_PRINTF(1, 2);

/* Unless holds, print the case and the message and make the test fail when it ends, so that one
 * run shows every failing case. Returns holds. */
bool expect(bool holds, const char *format, ...) YOKE_PRINTF(2, 3);
bool expect_status(yoke_status found, yoke_status wanted);

/* Expect the status, with a message that contains text. */
void expect_error(yoke_status found, yoke_status wanted, const char *text);

/* Column-major matrices that are freed when the test ends, or by free_matrices(). */
yoke_matrix new_zeros(int64_t rows, int64_t columns);
yoke_matrix new_zeros_in(yoke_field field, int64_t rows, int64_t columns);
yoke_matrix new_uniform(int64_t rows, int64_t columns, uint64_t seed);
yoke_matrix new_uniform_in(yoke_field field, int64_t rows, int64_t columns, uint64_t seed);
yoke_matrix new_filled(fill_function fill, int64_t n, uint64_t seed);
yoke_matrix new_spectrum(int64_t n, spectrum kind, double condition, uint64_t seed);
yoke_matrix new_copy(yoke_matrix a);
yoke_matrix new_conjugate(yoke_matrix a);
yoke_matrix new_product(yoke_matrix a, yoke_matrix x);
void free_matrices(void);

void copy_matrix(yoke_matrix from, yoke_matrix to);
void fill_constant(yoke_matrix a, double value);
void scale_matrix(yoke_matrix a, double factor);
bool same_bits(yoke_matrix a, yoke_matrix b);

/* Expect x to solve A X = B to within backward_error_limit(). */
void expect_small_residual(yoke_matrix a, yoke_matrix b, yoke_matrix x);

#endif

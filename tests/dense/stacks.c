/* Every system of a stack is solved as accurately as LAPACK would, or fails as it would alone. */
#include "dense/support/stacks.h"

#include "dense/kernels/select.h"
#include "dense/support/levels.h"
#include "dense/support/reference.h"
#include "dense/support/rotations.h"

static const yoke_field fields[] = {YOKE_REAL, YOKE_COMPLEX};

/* Other levels have the lanes of the level below. */
static bool has_own_lanes(const char *level) {
    const yoke_update_kernel *fp64 = NULL;
    assert_ok(context, yoke_kernel_select(context, YOKE_PRECISION_FP64, &fp64));
    return strcmp(fp64->name, level) == 0 && strcmp(level, "blas") != 0;
}

/* A test that runs check on each instruction set. */
#define ON_EVERY_LEVEL(test, check)                                                                \
    static void check##_if_own(const char *level) {                                                \
        if (has_own_lanes(level))                                                                  \
            check(level);                                                                          \
    }                                                                                              \
    static void test(void **state) {                                                               \
        (void)state;                                                                               \
        for_each_level(check##_if_own);                                                            \
    }

static yoke_matrix new_in_field(yoke_field field, yoke_matrix a) {
    return a.field == field ? new_copy(a) : new_complex(a);
}

/* Returns the backward error. */
static double expect_accurate(yoke_matrix a, yoke_matrix b, yoke_matrix x) {
    const reference truth = new_reference(new_in_field(x.field, a), new_in_field(x.field, b));
    return expect_within(&truth, new_copy(x), "the stack").backward;
}

static void check_sizes(const char *kernel) {
    enum { COUNT = 15 };
    FOR_EACH(field, fields) {
        for (int64_t n = 1; n <= 48; n += n < SIZED(34, 10) ? 1 : SIZED(7, 11)) {
            name_case("%s, field %d, n=%" PRId64, kernel, *field, n);
            const yoke_stack a = new_uniform_stack(*field, COUNT, n, n, (uint64_t)n);
            const yoke_stack b = new_uniform_stack(*field, COUNT, n, 1, 100);
            const yoke_stack x = new_stack_like(b, COUNT);
            yoke_stack_report report;
            if (!expect_status(yoke_solve_stack(context, COUNT, a, b, x, NULL, &report), YOKE_OK))
                continue;
            double worst = 0;
            for (int64_t k = 0; k < COUNT; k++)
                worst = fmax(worst, expect_accurate(yoke_stack_at(a, k), yoke_stack_at(b, k),
                                                    yoke_stack_at(x, k)));
            expect(report.failed == -1 && report.seconds > 0, "the report is incomplete");
            if (n > 16 && strcmp(report.kernel, "none") == 0)
                continue;
            expect(strcmp(report.kernel, kernel) == 0 && report.solved_singly == 0 &&
                       report.iterations == 1,
                   "%s left %" PRId64 " and took %d steps", report.kernel, report.solved_singly,
                   report.iterations);
            expect(fabs(report.backward_error - worst) < 0x1p-59,
                   "the backward error is %.4g but was reported as %.4g", worst,
                   report.backward_error);
            free_matrices();
        }
    }
}

ON_EVERY_LEVEL(every_size, check_sizes)

/* Fill a matrix of the stack, and return the matrix that the options make of it. */
static yoke_matrix fill_matrix(yoke_matrix a, const yoke_solve_options *options, uint64_t seed) {
    yoke_matrix meant = new_uniform_in(a.field, a.rows, a.rows, seed);
    if (options->stored == YOKE_STORED_FULL) {
        copy_matrix(meant, a);
    } else {
        meant = new_uniform(a.rows, a.rows, seed);
        mirror_lower(meant);
        meant = a.field == YOKE_COMPLEX ? new_rotated(meant, seed) : meant;
        copy_matrix(new_triangle(meant, options->stored, YOKE_COLUMN_MAJOR), a);
    }
    meant = options->conjugate ? new_conjugate(meant) : meant;
    return options->transpose ? transposed(meant) : meant;
}

static int64_t count_numbers(int64_t count, yoke_stack stack) {
    const yoke_matrix last = yoke_stack_at(stack, stack.stride < 0 ? 0 : count - 1);
    const double *end = yoke_matrix_at(last, last.rows - 1, last.columns - 1);
    int64_t numbers = 0;
    for (const double *number = yoke_stack_at(stack, stack.stride < 0 ? count - 1 : 0).data;
         number < end + yoke_parts(last.field); number++)
        numbers += !isnan(*number);
    return numbers;
}

static void check_random_call(const char *kernel, uint64_t seed) {
    enum { MOST = 20 };
    random_stream stream = random_start(seed);
    const int64_t count = 1 + random_below(&stream, MOST);
    const int64_t n = seed % 64 == 0 ? 101 : 1 + random_below(&stream, seed % 8 ? 10 : 36);
    const int64_t columns = random_below(&stream, 2) ? 1 : 1 + random_below(&stream, 4);
    const yoke_field a_field = fields[random_below(&stream, 2)];
    const yoke_field b_field = fields[random_below(&stream, 2)];
    const yoke_field x_field = a_field == YOKE_COMPLEX ? a_field : b_field;
    yoke_solve_options options = {.seed = seed, .transpose = random_below(&stream, 2)};
    options.conjugate = random_below(&stream, 2);
    options.stored = random_below(&stream, 2) ? 0 : (yoke_stored)random_below(&stream, 3);
    yoke_stack a = new_stack(a_field, count, n, n, random_layout(&stream));
    yoke_stack b = new_stack(b_field, count, n, columns, random_layout(&stream));
    yoke_stack x = new_stack(x_field, count, n, columns, random_layout(&stream));
    const int64_t sharing = random_below(&stream, 6);
    a.stride = sharing == 0 ? 0 : a.stride;
    b.stride = sharing == 1 ? 0 : b.stride;
    x = sharing == 2 && b_field == x_field ? b : x;
    name_case("%s, seed %" PRIu64 ", %" PRId64 " of n=%" PRId64, kernel, seed, count, n);

    yoke_matrix matrices[MOST];
    yoke_matrix sides[MOST];
    for (int64_t k = 0; k < count; k++) {
        matrices[k] = fill_matrix(yoke_stack_at(a, k), &options, seed + (uint64_t)(k * a.stride));
        sides[k] = new_uniform_in(b_field, n, columns, ~seed + (uint64_t)(k * b.stride));
        copy_matrix(sides[k], yoke_stack_at(b, k));
    }
    yoke_stack_report report;
    if (!expect_status(yoke_solve_stack(context, count, a, b, x, &options, &report), YOKE_OK))
        return;
    expect(report.solved_singly == (strcmp(report.kernel, "none") == 0 ? count : 0),
           "%s left %" PRId64, report.kernel, report.solved_singly);
    expect(count_numbers(count, x) == count * n * columns * yoke_parts(x_field),
           "a gap of x was written");
    for (int64_t k = 0; k < count; k++) {
        expect_accurate(matrices[k], sides[k], yoke_stack_at(x, k));
        expect(x.first.data == b.first.data || same_bits(sides[k], yoke_stack_at(b, k)),
               "b has changed");
    }
}

static void check_random_calls(const char *kernel) {
    for (uint64_t seed = 1; seed <= SIZED(500, 100); seed++) {
        check_random_call(kernel, seed);
        free_matrices();
    }
}

ON_EVERY_LEVEL(layouts_fields_and_options, check_random_calls)

/* yoke_solve() gives these to the lanes, as a stack with one matrix. */
static void a_tiny_matrix_with_many_columns(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SIZED(96, 24); seed++) {
        name_case("seed %" PRIu64, seed);
        random_stream stream = random_start(seed);
        const int64_t n = 1 + (int64_t)(seed % 12);
        const int64_t columns = seed % 23 ? 64 + random_below(&stream, 20) : 2000;
        const yoke_field a_field = fields[random_below(&stream, 2)];
        const yoke_field b_field = fields[random_below(&stream, 2)];
        const yoke_field x_field = a_field == YOKE_COMPLEX ? a_field : b_field;
        const yoke_solve_options options = {
            .transpose = seed & 1, .conjugate = seed & 2, .stored = seed % 5 % 3};
        const yoke_matrix a = new_stack(a_field, 1, n, n, random_layout(&stream)).first;
        const yoke_matrix b = new_stack(b_field, 1, n, columns, random_layout(&stream)).first;
        yoke_matrix x = new_stack(x_field, 1, n, columns, random_layout(&stream)).first;
        x = seed % 7 < 2 && b_field == x_field ? b : x;
        const yoke_matrix meant = fill_matrix(a, &options, seed);
        const yoke_matrix sides = new_uniform_in(b_field, n, columns, ~seed);
        scale_matrix(column_of(sides, 9), 1e-200);
        copy_matrix(sides, b);
        yoke_solve_report report;
        const reference truth =
            new_reference(new_in_field(x_field, meant), new_in_field(x_field, sides));
        if (expect_status(yoke_solve(context, a, b, x, &options, &report), YOKE_OK))
            expect_answer(&truth, new_copy(x), &report);
        free_matrices();
    }
    const yoke_matrix a = new_uniform(3, 3, 1);
    const yoke_matrix b = new_uniform_in(YOKE_COMPLEX, 3, 100, 2);
    scale_matrix(a, 1e-3);
    scale_matrix(column_of(b, 70), 1e308);
    expect_status(yoke_solve(context, a, b, b, NULL, NULL), YOKE_ERR_NOT_CONVERGED);
    assert_string_equal(yoke_context_error(context),
                        "right-hand side 71 has an answer that "
                        "overflows or underflows FP64; rescale the system");
}

/* Solve the system at two places in a stack of easy ones, and return whether it was left to the
 * ordinary solver. The outcome must be the one that it has alone. */
static bool check_among_others(yoke_matrix a, yoke_matrix b) {
    enum { COUNT = 11 };
    const yoke_stack all_a = new_uniform_stack(a.field, COUNT, a.rows, a.rows, 1);
    const yoke_stack all_b = new_uniform_stack(a.field, COUNT, a.rows, b.columns, 2);
    const yoke_stack x = new_stack_like(all_b, COUNT);
    for (int64_t k = 3; k < COUNT; k += 7) {
        copy_matrix(a, yoke_stack_at(all_a, k));
        copy_matrix(b, yoke_stack_at(all_b, k));
    }
    const yoke_status alone =
        yoke_solve(context, yoke_stack_at(all_a, 3), b, new_copy(b), NULL, NULL);
    yoke_stack_report report;
    if (!expect_status(yoke_solve_stack(context, COUNT, all_a, all_b, x, NULL, &report), alone))
        return true;
    expect(report.failed == (alone == YOKE_OK ? -1 : 3), "%" PRId64 " failed", report.failed);
    expect_small_residual(yoke_stack_at(all_a, 2), yoke_stack_at(all_b, 2), yoke_stack_at(x, 2));
    if (alone != YOKE_OK) {
        expect(isnan(*yoke_stack_at(x, 3).data), "the failed system's x was written");
        return true;
    }
    expect(same_bits(yoke_stack_at(x, 3), yoke_stack_at(x, 10)), "the position changed the bits");
    if (report.solved_singly == 0)
        expect_accurate(a, b, yoke_stack_at(x, 3));
    else
        expect_small_residual(a, b, yoke_stack_at(x, 3));
    return report.solved_singly > 0;
}

/* With a random b and a consistent one, in both fields. Returns how many the lanes left. */
static int check_both_fields(yoke_matrix a, uint64_t seed) {
    int left = 0;
    FOR_EACH(field, fields) {
        a = *field == YOKE_COMPLEX ? new_phased(a, seed) : a;
        const yoke_matrix random = new_uniform_in(*field, a.rows, 1, ~seed);
        left += check_among_others(a, random);
        left += check_among_others(a, new_product(a, random));
    }
    return left;
}

static const int64_t hard_sizes[] = {2, 3, 7, SIZED(16, 9)};

static void check_conditions(const char *kernel) {
    FOR_EACH(n, hard_sizes) {
        for (int digits = 2; digits <= 20; digits += SIZED(1, 3)) {
            for (spectrum kind = 0; kind < SPECTRUM_COUNT; kind++) {
                name_case("%s, n=%" PRId64 ", spectrum %d to 1e%d", kernel, *n, kind, digits);
                const int left =
                    check_both_fields(new_spectrum(*n, kind, pow(10, digits), digits), kind);
                expect(digits > 6 || left == 0, "the lanes left %d", left);
                free_matrices();
            }
        }
    }
}

ON_EVERY_LEVEL(any_condition, check_conditions)

static void check_scales(const char *kernel) {
    static const double orders[] = {0, 6, 15, 40, 100, 280};
    FOR_EACH(n, hard_sizes) {
        for (uint64_t seed = 0; seed < 72; seed += SIZED(1, 5)) {
            const double rows = orders[seed % 6];
            const double columns = orders[seed / 6 % 6];
            name_case("%s, n=%" PRId64 ", scaled by seed %" PRIu64, kernel, *n, seed);
            const yoke_matrix a = new_uniform(*n, *n, seed);
            if (seed >= 36)
                keep_band(a, 1, 1);
            scale_rows(a, rows, seed);
            scale_rows(transposed(a), columns, seed + 1);
            const int left = check_both_fields(a, seed);
            expect(rows > 15 || columns > (seed < 36 ? 15 : 0) || left == 0, "the lanes left %d",
                   left);
            free_matrices();
        }
        for (int exponent = -1070; exponent < 1024; exponent += EMULATED ? 190 : SIZED(45, 190)) {
            name_case("%s, n=%" PRId64 ", times 2^%d", kernel, *n, exponent);
            const yoke_matrix a = new_uniform(*n, *n, 1);
            const yoke_matrix b = new_uniform(*n, 1, 2);
            scale_matrix(b, ldexp(1, exponent));
            check_among_others(a, b);
            scale_matrix(a, ldexp(1, exponent));
            check_both_fields(a, 3);
            free_matrices();
        }
    }
}

ON_EVERY_LEVEL(any_scale, check_scales)

/* Elimination doubles its last column at every step. */
static yoke_matrix new_wilkinson(int64_t n) {
    const yoke_matrix a = new_zeros(n, n);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++)
            *yoke_matrix_at(a, i, j) = i == j ? 1 : -1;
        *yoke_matrix_at(a, i, n - 1) = 1 + 0.1 * (double)(i % 7);
    }
    return a;
}

/* Entries of -1, 0 and 1 make ties, zeros in x, and often an exactly singular matrix. */
static void check_patterns(const char *kernel) {
    for (uint64_t seed = 0; seed < SIZED(600, 80); seed++) {
        const int64_t n = 1 + (int64_t)(seed % 9);
        name_case("%s, n=%" PRId64 ", pattern %" PRIu64, kernel, n, seed);
        random_stream stream = random_start(seed);
        const yoke_matrix a = new_zeros(n, n);
        const yoke_matrix x = new_zeros(n, 2);
        for (int64_t i = 0; i < n * n; i++)
            a.data[i] = (double)random_below(&stream, 3) - 1;
        for (int64_t i = 0; i < 2 * n; i++)
            x.data[i] = (double)random_below(&stream, 3) - 1;
        check_among_others(a, new_product(a, x));
        check_among_others(new_complex(a), new_complex(x));
        free_matrices();
    }
    for (int64_t n = 8; n <= 32; n += 12) {
        name_case("%s, n=%" PRId64 ", growth or a Laplacian", kernel, n);
        check_both_fields(new_wilkinson(n), 1);
        expect(check_both_fields(new_filled(fill_laplacian, n, 2), 3) == 4, "it passed");
    }
}

ON_EVERY_LEVEL(exact_zeros_and_singular_matrices, check_patterns)

static void check_not_finite(const char *kernel) {
    static const double values[] = {NAN, INFINITY, -INFINITY};
    FOR_EACH(field, fields) {
        for (int64_t i = 0; i < 5 * 7 * yoke_parts(*field); i++) {
            name_case("%s, field %d, number %" PRId64 " is not finite", kernel, *field, i);
            yoke_matrix a = new_uniform_in(*field, 5, 7, 1);
            a.data[i] = values[i % 3];
            const yoke_matrix b = {yoke_matrix_at(a, 0, 5), 5, 2, .field = *field};
            a.columns = 5;
            expect(check_among_others(a, b), "it passed");
        }
    }
}

ON_EVERY_LEVEL(nan_and_infinity, check_not_finite)

/* Those that the lanes leave cost about a hundred times as much. */
static void few_ordinary_systems_are_left(void **state) {
    (void)state;
    const int64_t count = SIZED(20000, 1000);
    const int64_t triangles = SCALED(200);
    for (int64_t n = 3; n <= 12; n += 3) {
        const yoke_stack a = new_uniform_stack(YOKE_REAL, count, n, n, 1);
        const yoke_stack b = new_uniform_stack(YOKE_REAL, count, n, 1, 2);
        yoke_stack_report report;
        expect_status(yoke_solve_stack(context, count, a, b, b, NULL, &report), YOKE_OK);
        expect(report.solved_singly <= 1, "%" PRId64 " random ones", report.solved_singly);

        /* The inverse of a lower triangle has zeros that pivoting turns into noise. */
        const yoke_stack identity = {new_zeros(n, n), 0};
        for (int64_t i = 0; i < n; i++)
            *yoke_matrix_at(identity.first, i, i) = 1;
        for (int64_t k = 0; k < triangles; k++) {
            keep_band(yoke_stack_at(a, k), n, 0);
            for (int64_t i = 0; i < n; i++)
                *yoke_matrix_at(yoke_stack_at(a, k), i, i) = 0.3;
        }
        const yoke_stack x = new_stack_like(a, triangles);
        expect_status(yoke_solve_stack(context, triangles, a, identity, x, NULL, &report), YOKE_OK);
        expect(report.solved_singly <= 2, "%" PRId64 " triangles", report.solved_singly);
        free_matrices();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(every_size),
        dense_test(layouts_fields_and_options),
        dense_test(a_tiny_matrix_with_many_columns),
        dense_test(any_condition),
        dense_test(any_scale),
        dense_test(exact_zeros_and_singular_matrices),
        dense_test(nan_and_infinity),
        dense_test(few_ordinary_systems_are_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

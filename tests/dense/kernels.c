/* The update kernels alone, on every instruction set at hand: exact rounding, no overflow in the
 * worst case, and the check that a kernel must pass before it is used. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpu.h"
#include "dense/kernels/select.h"
#include "support/support.h"

enum { ROWS = 80, COLUMNS = 16, MOST_COLUMNS = 56, DEEPEST = 1040 };

static float a[ROWS * DEEPEST], b[DEEPEST * MOST_COLUMNS], c[ROWS * MOST_COLUMNS];

typedef struct {
    int rows, columns, depth;
} shape;

static char *new_packed(const yoke_update_kernel *kernel, int lines, int depth) {
    const size_t bytes = (size_t)(lines * kernel->line_bytes(kernel, depth));
    return memset(malloc(bytes), 0xff, bytes); /* so that padding which is read gives NaN */
}

/* Pack a and b, and put the last rows and columns of -a b at the top left of the product. */
static void multiply_part(const yoke_update_kernel *kernel, int columns, shape part,
                          float *product) {
    const int64_t line = kernel->line_bytes(kernel, part.depth);
    char *left = new_packed(kernel, ROWS, part.depth);
    char *right = new_packed(kernel, columns, part.depth);
    kernel->pack_left(kernel, a, ROWS, ROWS, part.depth, left);
    kernel->pack_right(kernel, b, part.depth, part.depth, columns, right);
    memset(product, 0, sizeof c);
    kernel->multiply(kernel,
                     &(yoke_product){part.rows, part.columns, part.depth,
                                     left + (ROWS - part.rows) * line,
                                     right + (columns - part.columns) * line, product, ROWS});
    free(left);
    free(right);
}

/* c = -a b */
static void multiply(const yoke_update_kernel *kernel, int columns, int depth) {
    multiply_part(kernel, columns, (shape){ROWS, columns, depth}, c);
}

static void on_every_level(yoke_precision precision, void (*check)(const yoke_update_kernel *)) {
    for (const yoke_cpu_level *level = yoke_cpu_levels; level->name; level++) {
        setenv("YOKE_ISA", level->name, 1);
        yoke_context *context = NULL;
        const yoke_update_kernel *kernel = NULL;
        if (yoke_context_create(NULL, &context) == YOKE_OK) {
            assert_ok(context, yoke_kernel_select(context, precision, &kernel));
            if (strcmp(kernel->name, level->name) == 0)
                check(kernel);
        } else {
            assert_contains(yoke_context_error(context), "which this CPU lacks");
        }
        yoke_context_destroy(context);
    }
    unsetenv("YOKE_ISA");
}

/* Each entry of the product is within a few units of the product of the two lengths. */
static void expect_product(const yoke_update_kernel *kernel, int columns, int depth) {
    multiply(kernel, columns, depth);
    for (int j = 0; j < columns; j++) {
        for (int i = 0; i < ROWS; i++) {
            double dot = 0;
            double left = 0;
            double right = 0;
            for (int k = 0; k < depth; k++) {
                double x = a[i + k * ROWS];
                double y = b[k + j * depth];
                dot += x * y;
                left += x * x;
                right += y * y;
            }
            double allowed = fmax(4 * kernel->unit, depth * 0x1p-24) * sqrt(left * right);
            if (!(fabs(dot + c[i + j * ROWS]) <= allowed))
                fail_msg("%s, depth %d, entry (%d, %d): %g, not %g", kernel->name, depth, i, j,
                         -c[i + j * ROWS], dot);
        }
    }
}

/* Line p of either operand. Equal lines meet the Cauchy-Schwarz bound. */
static float pattern(int p, int k, uint64_t *state) {
    static const float scales[] = {1, -1, 3e-17F, 7e16F};
    switch (p % 8) {
    case 0:
        return 0;
    case 1: /* the whole length in one entry */
        return k == 3 ? scales[p / 8 % 4] : 0;
    case 2: /* in the entries that one instruction adds up */
        return k % 4 == 0 && k < 64 ? scales[p / 8 % 4] : 0;
    case 3:
        return k == 0 || k == 4 || k == 8 || k == 16 ? scales[p / 8 % 4] : 0;
    case 4:
        return scales[p / 8 % 4];
    case 5:
        return (k % 2 ? 1.0F : -1.0F) * scales[p / 8 % 4];
    default:
        return (float)test_uniform(state) * scales[p / 8 % 4];
    }
}

static void check_worst_cases(const yoke_update_kernel *kernel) {
    static const int depths[] = {16, 48, 64, 144, 256, 272, 512, DEEPEST};
    uint64_t state = 1;
    for (size_t d = 0; d < sizeof depths / sizeof *depths; d++) {
        for (int k = 0; k < depths[d]; k++) {
            for (int i = 0; i < ROWS; i++)
                a[i + k * ROWS] = pattern(i, k, &state);
            for (int j = 0; j < COLUMNS; j++)
                b[k + j * depths[d]] = pattern(j, k, &state);
        }
        expect_product(kernel, COLUMNS, depths[d]);
    }
}

static void no_product_overflows_or_saturates(void **state) {
    (void)state;
    for (int p = YOKE_PRECISION_FP32; p <= YOKE_PRECISION_INT8; p++)
        on_every_level((yoke_precision)p, check_worst_cases);
}

/* The ends of packed operands give their part of the whole product, and change nothing else. */
static void expect_part(const yoke_update_kernel *kernel, shape part) {
    const int top = ROWS - part.rows;
    const int first = MOST_COLUMNS - part.columns;
    static float found[ROWS * MOST_COLUMNS];
    multiply_part(kernel, MOST_COLUMNS, part, found);
    for (int j = 0; j < MOST_COLUMNS; j++)
        for (int i = 0; i < ROWS; i++)
            if (found[i + j * ROWS] !=
                (i < part.rows && j < part.columns ? c[top + i + (first + j) * ROWS] : 0))
                fail_msg("%s, %d x %d x %d: entry (%d, %d) differs", kernel->name, part.rows,
                         part.columns, part.depth, i, j);
}

static void check_parts(const yoke_update_kernel *kernel) {
    static const int depths[] = {16, 80, 560};
    uint64_t state = 3;
    for (int i = 0; i < ROWS * DEEPEST; i++)
        a[i] = (float)test_uniform(&state);
    for (int i = 0; i < DEEPEST * MOST_COLUMNS; i++)
        b[i] = (float)test_uniform(&state);
    /* A BLAS may order its sums by the shape. */
    for (size_t d = 0; !kernel->library_call && d < sizeof depths / sizeof *depths; d++) {
        expect_product(kernel, MOST_COLUMNS, depths[d]);
        for (int columns = 8; columns < MOST_COLUMNS; columns += depths[d] < 100 ? 8 : 32)
            expect_part(kernel, (shape){16 + columns * 2 % ROWS, columns, depths[d]});
    }
}

static void any_part_of_a_packed_operand_serves(void **state) {
    (void)state;
    for (int p = YOKE_PRECISION_FP32; p <= YOKE_PRECISION_INT8; p++)
        on_every_level((yoke_precision)p, check_parts);
}

/* To nearest, ties to even, with this many digits and no exponent below the given one. */
static double rounded(double value, int digits, int least_exponent) {
    int exponent = ilogb(value) > least_exponent ? ilogb(value) : least_exponent;
    return ldexp(nearbyint(ldexp(value, digits - 1 - exponent)), exponent + 1 - digits);
}

/* Make one operand the identity, so that the product shows the other as it was rounded. Each of
 * its lines holds 2^14, which makes the scale 1. Few digits make many ties. */
static void fill_for_rounding(bool left, int digits, uint64_t *state) {
    for (int line = 0; line < COLUMNS; line++) {
        for (int k = 0; k < COLUMNS; k++) {
            double value = rounded(test_uniform(state) + 0x1p-9, digits, -99);
            value = k == 0 ? 0x1p14 : ldexp(value, (int)(test_random(state) % 40) - 25);
            a[line + k * ROWS] = left ? (float)value : (float)(line == k);
            b[k + line * COLUMNS] = left ? (float)(line == k) : (float)value;
        }
    }
}

static void check_rounding(const yoke_update_kernel *kernel, int digits, int least_exponent) {
    uint64_t state = 2;
    for (int round = 0; round < 200; round++) {
        bool left = round % 2;
        fill_for_rounding(left, digits + round % 7 * 2, &state);
        multiply(kernel, COLUMNS, COLUMNS);
        for (int j = 0; j < COLUMNS; j++) {
            for (int i = 0; i < COLUMNS; i++) {
                double value = left ? a[i + j * ROWS] : b[i + j * COLUMNS];
                if (-c[i + j * ROWS] != rounded(value, digits, least_exponent))
                    fail_msg("%s rounds %a to %a", kernel->name, value, -c[i + j * ROWS]);
            }
        }
    }
}

/* Sums in FP16 take up 8 bits of its range. */
static void check_fp16(const yoke_update_kernel *kernel) {
    check_rounding(kernel, 11, strcmp(kernel->name, "neon-fp16") == 0 ? -6 : -14);
}

static void check_bf16(const yoke_update_kernel *kernel) {
    check_rounding(kernel, 8, -126);
}

static void halves_are_rounded_correctly(void **state) {
    (void)state;
    on_every_level(YOKE_PRECISION_FP16, check_fp16);
    on_every_level(YOKE_PRECISION_BF16, check_bf16);
}

static const yoke_update_kernel *sound;

static void skip_last_rows(const yoke_update_kernel *self, const yoke_product *job) {
    yoke_product part = *job;
    part.rows -= 16;
    sound->multiply(self, &part);
}

static void check_agreement(const yoke_update_kernel *kernel) {
    assert_true(yoke_kernel_agrees(kernel));
    sound = kernel;
    yoke_update_kernel broken = *kernel;
    broken.multiply = skip_last_rows;
    assert_false(yoke_kernel_agrees(&broken));
}

static void only_a_sound_kernel_passes_its_check(void **state) {
    (void)state;
    for (int p = YOKE_PRECISION_FP64; p <= YOKE_PRECISION_INT8; p++)
        on_every_level((yoke_precision)p, check_agreement);
}

/* A kernel that failed its check would be replaced in silence, leaving the other tests green. */
static void the_level_asked_for_is_the_one_used(void **state) {
    (void)state;
    for (const yoke_kernel_row *row = yoke_kernel_rows; row->needs; row++) {
        setenv("YOKE_ISA", row->name, 1);
        yoke_context *context = NULL;
        const bool present = yoke_context_create(NULL, &context) == YOKE_OK;
        if (!present)
            assert_contains(yoke_context_error(context), "which this CPU lacks");
        for (yoke_precision p = YOKE_PRECISION_FP64; present && p <= YOKE_PRECISION_INT8; p++) {
            const yoke_update_kernel *kernel = NULL;
            assert_ok(context, yoke_kernel_select(context, p, &kernel));
            if (row->kernels[p])
                assert_string_equal(kernel->name, row->name);
        }
        yoke_context_destroy(context);
    }
    unsetenv("YOKE_ISA");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_product_overflows_or_saturates),
        cmocka_unit_test(any_part_of_a_packed_operand_serves),
        cmocka_unit_test(halves_are_rounded_correctly),
        cmocka_unit_test(only_a_sound_kernel_passes_its_check),
        cmocka_unit_test(the_level_asked_for_is_the_one_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Which rows serve on each of the Arm CPUs that scripts/test emulates, and what is chosen for them.
 */
#include "dense/support/fixture.h"

typedef struct {
    const char *name; /* as YOKE_TEST_ARM_CPU gives it */
    const char *fp16, *bf16, *integers;
    yoke_precision for_hpl, for_strong_diagonals;
} model;

static const model models[] = {
    {"armv8.0", "neon", "neon", "neon", YOKE_PRECISION_FP32, YOKE_PRECISION_FP32},
    {"a64fx", "neon-fp16", "neon", "neon", YOKE_PRECISION_FP16, YOKE_PRECISION_FP32},
    {"graviton2", "neon-fp16", "neon", "neon-dot", YOKE_PRECISION_FP16, YOKE_PRECISION_FP32},
    {"kunpeng920", "neon-fp16", "neon", "neon-dot", YOKE_PRECISION_FP16, YOKE_PRECISION_FP32},
    {"graviton3", "neon-fhm", "neon-bf16", "neon-i8mm", YOKE_PRECISION_BF16, YOKE_PRECISION_INT16},
};

static const model *this_model(void) {
    const char *name = getenv("YOKE_TEST_ARM_CPU");
    FOR_EACH(known, models)
        if (name && strcmp(name, known->name) == 0)
            return known;
    assert_null(name);
    print_message("YOKE_TEST_ARM_CPU does not name the CPU\n");
    skip();
    return models;
}

/* A solve reports its kernel, and a wrong kernel would make it climb. */
static void each_precision_is_served_by_its_row(void **state) {
    (void)state;
    const model *cpu = this_model();
    const char *const rows[] = {
        [YOKE_PRECISION_FP64] = "neon",         [YOKE_PRECISION_FP32] = "neon",
        [YOKE_PRECISION_FP16] = cpu->fp16,      [YOKE_PRECISION_BF16] = cpu->bf16,
        [YOKE_PRECISION_INT16] = cpu->integers, [YOKE_PRECISION_INT8] = cpu->integers,
    };
    const yoke_matrix a = new_filled(fill_shifted, 200, 1);
    const yoke_matrix b = new_uniform(a.rows, 1, 2);
    const yoke_matrix x = new_zeros(a.rows, 1);
    for (yoke_precision first = YOKE_PRECISION_FP64; yoke_precision_name(first); first++) {
        name_case("%s in %s", cpu->name, yoke_precision_name(first));
        const yoke_solve_options options = {.precision = first, .panel_width = 80};
        yoke_solve_report report;
        assert_ok(context, yoke_solve(context, a, b, x, &options, &report));
        expect(report.precision == first && strcmp(report.kernel, rows[first]) == 0,
               "it ended in %s on %s", yoke_precision_name(report.precision), report.kernel);
        expect_small_residual(a, b, x);
    }
}

static void auto_takes_what_is_fastest(void **state) {
    (void)state;
    const model *cpu = this_model();
    yoke_hpl_result result;
    assert_ok(context,
              yoke_hpl_run(context, &(yoke_hpl_options){.n = 200, .panel_width = 64}, &result));
    assert_int_equal(result.precision, cpu->for_hpl);
    assert_true(result.conforming);

    const yoke_matrix a = new_filled(fill_shifted, 500, 3);
    const yoke_matrix b = new_uniform(a.rows, 1, 4);
    const yoke_matrix x = new_zeros(a.rows, 1);
    yoke_solve_report report;
    assert_ok(context, yoke_solve(context, a, b, x, NULL, &report));
    assert_int_equal(report.precision, cpu->for_strong_diagonals);
    expect_small_residual(a, b, x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(each_precision_is_served_by_its_row),
        dense_test(auto_takes_what_is_fastest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Whole solves and HPL runs on each x86 row. This runs twice: as x86.rows on the real CPU, where a
 * row that it lacks is skipped, and as modelled.rows. */
#include "base/context.h"
#include "base/cpu.h"
#include "dense/kernels/select.h"
#include "dense/support/reference.h"
#include "dense/support/rotations.h"
#include "dense/support/stacks.h"

/* Several panels, none of them a whole number of tiles. */
enum { ORDER = SIZED(331, 171), WIDTH = SIZED(144, 80) };

static void expect_row(const yoke_kernel_row *row, const char *kernel) {
    expect(kernel && strcmp(kernel, row->name) == 0, "the kernel was %s", kernel);
}

/* A faulty kernel still gives a right answer, since the solver climbs. So forbid the climb. */
static void check_solve(const yoke_kernel_row *row, const reference *truth,
                        yoke_precision precision, yoke_method method) {
    name_case("%s, %s", yoke_precision_name(precision), yoke_method_name(method));
    const yoke_solve_report report =
        expect_solved(truth, (yoke_solve_options){.precision = precision, .panel_width = WIDTH});
    expect(report.factorizations == 1 && report.precision == precision && report.method == method,
           "it ended in %s by %s", yoke_precision_name(report.precision),
           yoke_method_name(report.method));
    expect_row(row, report.kernel);
}

/* The error of the factors shows any product that was lost, and refinement would hide it. */
static void check_hpl(const yoke_kernel_row *row, yoke_precision precision) {
    name_case("%s, hpl", yoke_precision_name(precision));
    const yoke_hpl_options options = {.n = ORDER, .panel_width = WIDTH, .precision = precision};
    yoke_hpl_result result = {0};
    expect_status(yoke_hpl_run(context, &options, &result), YOKE_OK);
    expect(result.factor_error < 40 * row->kernels[precision]->unit, "the factors' error is %g",
           result.factor_error);
    expect(result.conforming == (precision < YOKE_PRECISION_INT16), "%s", result.nonconformance);
    expect_row(row, result.kernel);
}

static void check_stack(const yoke_kernel_row *row, yoke_field field) {
    enum { COUNT = 19, SMALL = 7 };
    name_case("a stack in field %d", field);
    const yoke_stack a = new_uniform_stack(field, COUNT, SMALL, SMALL, 7);
    const yoke_stack b = new_uniform_stack(field, COUNT, SMALL, 1, 8);
    const yoke_stack x = new_stack_like(b, COUNT);
    yoke_stack_report report = {0};
    expect_status(yoke_solve_stack(context, COUNT, a, b, x, NULL, &report), YOKE_OK);
    expect(report.solved_singly == 0, "its own kernel left %" PRId64, report.solved_singly);
    expect_row(row, report.kernel);
    for (int64_t k = 0; k < COUNT; k++)
        expect_small_residual(yoke_stack_at(a, k), yoke_stack_at(b, k), yoke_stack_at(x, k));
}

static void run_row(void **state) {
    const yoke_kernel_row *row = *state;
    if ((context->cpu_features & row->needs) != row->needs) {
        print_message("this CPU lacks it; modelled.rows runs it by model\n");
        skip();
    }
    setenv("YOKE_ISA", row->name, 1);
    replace_context((yoke_context_options){.threads = 2});
    unsetenv("YOKE_ISA");
    const yoke_matrix b = new_uniform(ORDER, 2, 1);
    const yoke_matrix a = new_zeros(ORDER, ORDER);
    fill_definite(a, SPECTRUM_GEOMETRIC, 4, 2);
    const reference definite = new_reference(a, b);
    const reference shifted = new_reference(new_filled(fill_shifted, ORDER, 3), b);
    const reference complex_shifted =
        new_reference(new_phased(new_filled(fill_shifted, ORDER / 2, 4), 5),
                      new_uniform_in(YOKE_COMPLEX, ORDER / 2, 1, 6));
    for (yoke_precision precision = YOKE_PRECISION_FP64; yoke_precision_name(precision);
         precision++) {
        if (!row->kernels[precision])
            continue;
        check_solve(row, &shifted, precision, YOKE_METHOD_LU);
        check_solve(row, &definite, precision, YOKE_METHOD_CHOLESKY);
        check_solve(row, &complex_shifted, precision, YOKE_METHOD_LU);
        check_hpl(row, precision);
    }
    if (row->kernels[YOKE_PRECISION_FP64]) {
        check_stack(row, YOKE_REAL);
        check_stack(row, YOKE_COMPLEX);
    }
}

int main(void) {
    struct CMUnitTest tests[32];
    size_t count = 0;
    for (const yoke_kernel_row *row = yoke_kernel_rows; row->needs != YOKE_CPU_AVX2; row++)
        tests[count++] =
            (struct CMUnitTest){row->name, run_row, start_test, finish_test, (void *)row};
    return _cmocka_run_group_tests("rows", tests, count, NULL, NULL);
}

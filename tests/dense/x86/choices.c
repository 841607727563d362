/* What Yoke chooses on made-up CPUs, and how it treats a process that has AMX. */
#include <errno.h>
#include <stdio.h>

#include "base/context.h"
#include "dense/kernels/select.h"
#include "dense/solver.h"
#include "dense/support/fixture.h"
#include "dense/x86/models/cpu.h"
#include "dense/x86/models/tiles.h"

enum {
    ZEN_3 = YOKE_CPU_AVX2,
    ALDER_LAKE = ZEN_3 | YOKE_CPU_AVX_VNNI,
    SKYLAKE = ZEN_3 | YOKE_CPU_AVX512,
    CASCADE_LAKE = SKYLAKE | YOKE_CPU_AVX512_VNNI,
    COOPER_LAKE = CASCADE_LAKE | YOKE_CPU_AVX512_BF16,
    ZEN_4 = COOPER_LAKE | YOKE_CPU_FAST_BF16,
    ZEN_5 = ZEN_4 | YOKE_CPU_AVX_VNNI,
    SAPPHIRE_RAPIDS = COOPER_LAKE | YOKE_CPU_AVX_VNNI | YOKE_CPU_AMX,
    GRANITE_RAPIDS = SAPPHIRE_RAPIDS | YOKE_CPU_AMX_FP16,
};

static int warnings;
static char warning[YOKE_MESSAGE_SIZE];

static void note_warning(void *user, const char *text) {
    (void)user;
    warnings++;
    snprintf(warning, sizeof warning, "%s", text);
}

static void start_on(unsigned features, const char *level, int threads) {
    name_case("features %#x, YOKE_ISA '%s'", features, level);
    model_reset(features);
    warnings = 0;
    setenv("YOKE_ISA", level, 1);
    replace_context((yoke_context_options){.threads = threads, .warning = note_warning});
    unsetenv("YOKE_ISA");
}

static void expect_kernel(const char *found, const char *wanted) {
    expect(found && strcmp(found, wanted) == 0, "the kernel is %s, not %s", found, wanted);
}

static void each_precision_takes_the_best_row_allowed(void **state) {
    (void)state;
    static const struct {
        unsigned features;
        const char *level, *fp32, *fp16, *bf16, *integers;
    } cases[] = {
        {ZEN_3, "", "avx2", "avx2", "avx2", "avx2"},
        {ALDER_LAKE, "", "avx2", "avx2", "avx2", "avx-vnni"},
        {ALDER_LAKE, "avx2", "avx2", "avx2", "avx2", "avx2"},
        {SKYLAKE, "", "avx512", "avx512", "avx512", "avx512"},
        {ZEN_5, "", "avx512", "avx512", "avx512-bf16", "avx512-vnni"},
        {SAPPHIRE_RAPIDS, "", "avx512", "avx512", "amx", "amx"},
        {GRANITE_RAPIDS, "", "avx512", "amx-fp16", "amx", "amx"},
        {GRANITE_RAPIDS, "amx", "avx512", "avx512", "amx", "amx"},
        {GRANITE_RAPIDS, "avx512-bf16", "avx512", "avx512", "avx512-bf16", "avx512-vnni"},
        {GRANITE_RAPIDS, "avx512-vnni", "avx512", "avx512", "avx512", "avx512-vnni"},
        {GRANITE_RAPIDS, "avx512", "avx512", "avx512", "avx512", "avx512"},
        {GRANITE_RAPIDS, "avx-vnni", "avx2", "avx2", "avx2", "avx-vnni"},
    };
    FOR_EACH(cpu, cases) {
        start_on(cpu->features, cpu->level, 1);
        const char *const wanted[] = {NULL,      cpu->fp32,     cpu->fp32,    cpu->fp16,
                                      cpu->bf16, cpu->integers, cpu->integers};
        for (yoke_precision p = YOKE_PRECISION_FP64; yoke_precision_name(p); p++) {
            const yoke_update_kernel *kernel = NULL;
            assert_ok(context, yoke_kernel_select(context, p, &kernel));
            expect_kernel(kernel->name, wanted[p]);
        }
        expect(model_cpu.amx_granted == (strcmp(cpu->bf16, "amx") == 0), "AMX's request is wrong");
    }
}

static void expect_hpl(yoke_precision precision, const char *kernel) {
    yoke_hpl_result result = {0};
    expect_status(yoke_hpl_run(context, &(yoke_hpl_options){.n = 150}, &result), YOKE_OK);
    expect(result.conforming && result.precision == precision, "it ran in %s",
           yoke_precision_name(result.precision));
    expect_kernel(result.kernel, kernel);
}

static void hpl_leaves_fp32_where_a_half_is_faster(void **state) {
    (void)state;
    static const struct {
        unsigned features;
        yoke_precision precision;
        const char *kernel;
    } cases[] = {
        {ALDER_LAKE, YOKE_PRECISION_FP32, "avx2"},
        {CASCADE_LAKE, YOKE_PRECISION_FP32, "avx512"},
        {COOPER_LAKE, YOKE_PRECISION_FP32, "avx512"},
        {ZEN_4, YOKE_PRECISION_BF16, "avx512-bf16"},
        {SAPPHIRE_RAPIDS, YOKE_PRECISION_BF16, "amx"},
        {GRANITE_RAPIDS, YOKE_PRECISION_BF16, "amx"},
    };
    FOR_EACH(cpu, cases) {
        start_on(cpu->features, "", 2);
        expect_hpl(cpu->precision, cpu->kernel);
    }
}

static void auto_follows_the_speeds(void **state) {
    (void)state;
    static const struct {
        unsigned features;
        int n, right_hand_sides;
        bool clustered;
        yoke_precision precision;
    } cases[] = {
        {ZEN_3, 2000, 1, false, YOKE_PRECISION_FP32},
        {ZEN_3, 2000, 1, true, YOKE_PRECISION_INT16},
        {ZEN_3, 8000, 1, true, YOKE_PRECISION_INT8},
        {ALDER_LAKE, 2000, 1, false, YOKE_PRECISION_INT16},
        {ALDER_LAKE, 2000, 1, true, YOKE_PRECISION_INT8},
        {ZEN_4, 2000, 1, true, YOKE_PRECISION_INT8},
        {SAPPHIRE_RAPIDS, 400, 1, true, YOKE_PRECISION_FP32},
        {SAPPHIRE_RAPIDS, 2000, 1, false, YOKE_PRECISION_INT16},
        {SAPPHIRE_RAPIDS, 4000, 1, true, YOKE_PRECISION_INT16},
        {SAPPHIRE_RAPIDS, 8000, 1, true, YOKE_PRECISION_INT8},
        {SAPPHIRE_RAPIDS, 8000, 500, true, YOKE_PRECISION_FP64},
    };
    FOR_EACH(row, cases) {
        start_on(row->features, "", 1);
        yoke_demand demand = {
            .n = row->n, .right_hand_sides = row->right_hand_sides, .clustered = row->clustered};
        assert_ok(context, yoke_plan_cpu_precision(context, &demand));
        expect(demand.cpu_precision == row->precision, "n = %d takes %s", row->n,
               yoke_precision_name(demand.cpu_precision));
        expect(model_cpu.amx_requests == 0, "weighing AMX asked for it");
    }
}

static void amx_has_wider_panels_within_the_promised_memory(void **state) {
    (void)state;
    start_on(SAPPHIRE_RAPIDS, "", 64);
    static const int64_t orders[] = {2000, 4500, 9000, 30000, 100000};
    FOR_EACH(n, orders) {
        const yoke_factor_options options = {.n = *n, .precision = YOKE_PRECISION_INT16};
        yoke_need need;
        assert_ok(context, yoke_factors_need(context, &options, &need));
        expect(need.host_bytes <= 4.5 * (double)(*n * *n) + 64e6, "n = %" PRId64 " needs %g bytes",
               *n, need.host_bytes);
    }
    start_on(SAPPHIRE_RAPIDS, "", 1);
    yoke_factors factors;
    const yoke_factor_options options = {.n = 4500, .precision = YOKE_PRECISION_BF16};
    assert_ok(context, yoke_factors_create(context, &options, &factors));
    expect(factors.options.panel_width == 512, "the width is %" PRId64,
           factors.options.panel_width);
    yoke_factors_destroy(&factors);
}

static yoke_solve_report solve(int64_t n, yoke_solve_options options) {
    const yoke_matrix a = new_filled(fill_shifted, n, 1);
    const yoke_matrix b = new_uniform(n, 1, 2);
    const yoke_matrix x = new_zeros(n, 1);
    yoke_solve_report report = {0};
    expect_status(yoke_solve(context, a, b, x, &options, &report), YOKE_OK);
    expect(report.factorizations == 1, "it climbed");
    expect_small_residual(a, b, x);
    return report;
}

/* More than 256 columns of B are packed at once. */
static void amx_takes_a_wide_panel(void **state) {
    (void)state;
    start_on(SAPPHIRE_RAPIDS, "", 2);
    const yoke_solve_options options = {.precision = YOKE_PRECISION_BF16, .panel_width = 288};
    expect_kernel(solve(SIZED(700, 576), options).kernel, "amx");
}

static void amx_is_asked_for_only_when_it_is_used(void **state) {
    (void)state;
    start_on(GRANITE_RAPIDS, "", 2);
    solve(20, (yoke_solve_options){0});
    solve(200, (yoke_solve_options){0});
    expect(model_cpu.amx_requests == 0, "FP64 or FP32 asked for it");
    expect_kernel(solve(100, (yoke_solve_options){.precision = YOKE_PRECISION_INT8}).kernel, "amx");
}

static void a_refusal_costs_one_warning(void **state) {
    (void)state;
    start_on(GRANITE_RAPIDS, "", 2);
    model_cpu.amx_error = ENOSPC;
    expect_hpl(YOKE_PRECISION_FP32, "avx512");
    expect_kernel(solve(100, (yoke_solve_options){.precision = YOKE_PRECISION_INT16}).kernel,
                  "avx512-vnni");
    expect_kernel(solve(100, (yoke_solve_options){.precision = YOKE_PRECISION_FP16}).kernel,
                  "avx512");
    expect(warnings == 1 && model_cpu.amx_requests == 1, "%d warnings after %d requests", warnings,
           model_cpu.amx_requests);
    assert_contains(warning, "signal stack");
}

static void threads_keep_their_configuration_of_tiles(void **state) {
    (void)state;
    start_on(SAPPHIRE_RAPIDS, "", 3);
    const yoke_solve_options options = {.precision = YOKE_PRECISION_INT16, .panel_width = 64};
    solve(200, options);
    expect(model_cpu.configured_threads == 0, "tiles were not released");
    const uint8_t own[64] = {[0] = 1, [16] = 12, [48] = 5};
    uint8_t found[64];
    model_ldtilecfg(own);
    start_on(SAPPHIRE_RAPIDS, "", 1);
    solve(200, options);
    model_sttilecfg(found);
    assert_memory_equal(found, own, sizeof own);
    model_tilerelease();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(each_precision_takes_the_best_row_allowed),
        dense_test(hpl_leaves_fp32_where_a_half_is_faster),
        dense_test(auto_follows_the_speeds),
        dense_test(amx_has_wider_panels_within_the_promised_memory),
        dense_test(amx_takes_a_wide_panel),
        dense_test(amx_is_asked_for_only_when_it_is_used),
        dense_test(a_refusal_costs_one_warning),
        dense_test(threads_keep_their_configuration_of_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

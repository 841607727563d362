/* The choice of instruction set, and the floating-point mode. */
#include "base/cpu.h"

#include <float.h>
#include <stdlib.h>

#include "base/context.h"
#include "base/numbers.h"
#include "support/support.h"

static void each_level_keeps_the_features_up_to_its_own(void **state) {
    (void)state;
    yoke_context *context = &(yoke_context){0};
    setenv("YOKE_ISA", "", 1);
    assert_ok(context, yoke_cpu_select(context));
    unsigned present = context->cpu_features;
    assert_true(present & YOKE_CPU_BLAS);
    const struct {
        const char *name;
        unsigned needs;
    } levels[] = {{"portable", 0},
                  {"blas", YOKE_CPU_BLAS},
                  {"AVX2", YOKE_CPU_AVX2},
                  {"avx512", YOKE_CPU_AVX512},
                  {"avx512-vnni", YOKE_CPU_AVX512_VNNI}};
    unsigned allowed = 0;
    for (size_t i = 0; i < YOKE_COUNT(levels); i++) {
        setenv("YOKE_ISA", levels[i].name, 1);
        allowed |= levels[i].needs;
        if (levels[i].needs & ~present) {
            assert_fails(context, yoke_cpu_select(context), YOKE_ERR_ARGUMENT, "this CPU lacks");
        } else {
            assert_ok(context, yoke_cpu_select(context));
            assert_int_equal(context->cpu_features, allowed & present);
        }
    }
    setenv("YOKE_ISA", "mmx", 1);
    assert_fails(context, yoke_cpu_select(context), YOKE_ERR_ARGUMENT, "'mmx'; use portable");
}

static void flushing_denormals_can_be_undone(void **state) {
    (void)state;
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip();
#endif
    volatile float least = FLT_MIN;
    uint64_t mode = yoke_cpu_flush_denormals();
    yoke_cpu_restore_mode(yoke_cpu_flush_denormals());
    volatile float flushed = least / 4;
    yoke_cpu_restore_mode(mode);
    assert_true(flushed == 0);
    assert_true(least / 4 > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_level_keeps_the_features_up_to_its_own),
        cmocka_unit_test(flushing_denormals_can_be_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "dense/x86/models/cpu.h"

#include <stdio.h>
#include <stdlib.h>

model_machine model_cpu = {.features = YOKE_CPU_AVX2 | YOKE_CPU_AVX_VNNI | YOKE_CPU_AVX512 |
                                       YOKE_CPU_AVX512_VNNI | YOKE_CPU_AVX512_BF16 |
                                       YOKE_CPU_FAST_BF16 | YOKE_CPU_AMX | YOKE_CPU_AMX_FP16};

void model_reset(unsigned features) {
    model_cpu.features = features;
    model_cpu.amx_error = 0;
    model_cpu.amx_requests = 0;
    model_cpu.amx_granted = false;
}

void model_require(bool condition, const char *cause) {
    if (condition)
        return;
    model_cpu.fault = cause;
    if (model_cpu.handler)
        longjmp(*model_cpu.handler, 1);
    fprintf(stderr, "the modelled CPU faults: %s\n", cause);
    abort();
}

void model_require_feature(unsigned feature) {
    model_require(model_cpu.features & feature, "an instruction that the CPU lacks");
}

/* The linker gives these to the library in the place of its own. */
unsigned model_detect(void) __asm__("__wrap_yoke_cpu_detect");
int model_request_amx(void) __asm__("__wrap_yoke_cpu_request_amx");

unsigned model_detect(void) {
    return model_cpu.features;
}

int model_request_amx(void) {
    model_cpu.amx_requests++;
    if (!model_cpu.amx_error && !model_cpu.amx_granted)
        model_cpu.amx_granted = true;
    return model_cpu.amx_error;
}

/* What the models leave to the real CPU. */
__attribute__((constructor, target("arch=x86-64"))) static void skip_without_avx2(void) {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return;
    puts("the models need a CPU with AVX2");
    exit(77);
}

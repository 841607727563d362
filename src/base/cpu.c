/* The levels of YOKE_ISA. */
#include "base/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/context.h"
#include "base/variable.h"

/* What a level allows: its own features, and those of the levels that it builds on. */
enum {
    UP_TO_AVX2 = YOKE_CPU_BLAS | YOKE_CPU_AVX2,
    UP_TO_AVX512 = UP_TO_AVX2 | YOKE_CPU_AVX512,
    UP_TO_AVX512_VNNI = UP_TO_AVX512 | YOKE_CPU_AVX512_VNNI,
    UP_TO_AVX512_BF16 = UP_TO_AVX512_VNNI | YOKE_CPU_AVX512_BF16 | YOKE_CPU_FAST_BF16,
    UP_TO_AMX = UP_TO_AVX512_BF16 | YOKE_CPU_AMX,
    UP_TO_NEON = YOKE_CPU_BLAS | YOKE_CPU_NEON,
    UP_TO_NEON_DOT = UP_TO_NEON | YOKE_CPU_NEON_DOT,
    UP_TO_NEON_FHM = UP_TO_NEON_DOT | YOKE_CPU_NEON_FHM,
    UP_TO_NEON_FP16 = UP_TO_NEON_FHM | YOKE_CPU_NEON_FP16,
    UP_TO_NEON_BF16 = UP_TO_NEON_FP16 | YOKE_CPU_NEON_BF16,
    UP_TO_NEON_I8MM = UP_TO_NEON_BF16 | YOKE_CPU_NEON_I8MM,
};

const yoke_cpu_level yoke_cpu_levels[] = {
    {"portable", 0, 0},
    {"blas", YOKE_CPU_BLAS, YOKE_CPU_BLAS},
    {"avx2", YOKE_CPU_AVX2, UP_TO_AVX2},
    {"avx-vnni", YOKE_CPU_AVX_VNNI, UP_TO_AVX2 | YOKE_CPU_AVX_VNNI},
    {"avx512", YOKE_CPU_AVX512, UP_TO_AVX512},
    {"avx512-vnni", YOKE_CPU_AVX512_VNNI, UP_TO_AVX512_VNNI},
    {"avx512-bf16", YOKE_CPU_AVX512_BF16, UP_TO_AVX512_BF16},
    {"amx", YOKE_CPU_AMX, UP_TO_AMX},
    {"amx-fp16", YOKE_CPU_AMX_FP16, UP_TO_AMX | YOKE_CPU_AMX_FP16},
    {"neon", YOKE_CPU_NEON, UP_TO_NEON},
    {"neon-dot", YOKE_CPU_NEON_DOT, UP_TO_NEON_DOT},
    {"neon-fhm", YOKE_CPU_NEON_FHM, UP_TO_NEON_FHM},
    {"neon-fp16", YOKE_CPU_NEON_FP16, UP_TO_NEON_FP16},
    {"neon-bf16", YOKE_CPU_NEON_BF16, UP_TO_NEON_BF16},
    {"neon-i8mm", YOKE_CPU_NEON_I8MM, UP_TO_NEON_I8MM},
    {NULL, 0, 0},
};

static bool has_level(unsigned features, const yoke_cpu_level *level) {
    return (features & level->needs) == level->needs;
}

static yoke_status refuse(yoke_context *context, const char *name, bool known) {
    char names[256] = "";
    int used = 0;
    for (const yoke_cpu_level *level = yoke_cpu_levels; level->name; level++)
        if (has_level(context->cpu_features, level))
            used += snprintf(names + used, sizeof names - (size_t)used, "%s%s", used ? ", " : "",
                             level->name);
    if (known)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "YOKE_ISA is %s, which this CPU lacks; it has %s", name, names);
    return yoke_fail(context, YOKE_ERR_ARGUMENT, "YOKE_ISA is '%s'; use %s", name, names);
}

yoke_status yoke_cpu_select(yoke_context *context) {
    context->cpu_features = yoke_cpu_detect() | YOKE_CPU_BLAS;
    const char *name = yoke_setting(context, "YOKE_ISA");
    if (!name)
        return YOKE_OK;
    const yoke_cpu_level *level = yoke_cpu_levels;
    while (level->name && strcasecmp(name, level->name) != 0)
        level++;
    if (!level->name || !has_level(context->cpu_features, level))
        return refuse(context, name, level->name != NULL);
    context->cpu_features &= level->allows;
    return YOKE_OK;
}

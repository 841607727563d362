/* The instruction sets that a test can run on. */
#ifndef YOKE_TESTS_DENSE_LEVELS_H
#define YOKE_TESTS_DENSE_LEVELS_H

#include "base/cpu.h"
#include "dense/support/fixture.h"

/* Run check under each YOKE_ISA level that this CPU has. */
static inline void for_each_level(void (*check)(const char *level)) {
    for (const yoke_cpu_level *level = yoke_cpu_levels; level->name; level++) {
        setenv("YOKE_ISA", level->name, 1);
        yoke_context_destroy(context);
        yoke_status status = yoke_context_create(&(yoke_context_options){.threads = 2}, &context);
        unsetenv("YOKE_ISA");
        if (status == YOKE_OK)
            check(level->name);
        else
            expect_error(status, YOKE_ERR_ARGUMENT, "lacks");
        free_matrices();
    }
}

#endif

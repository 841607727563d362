/* A made-up x86 CPU. A test that links these models runs the library's own kernel sources on it,
 * with plain C in the place of every instruction beyond AVX2. */
#ifndef YOKE_TESTS_MODELS_CPU_H
#define YOKE_TESTS_MODELS_CPU_H

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/cpu.h"

typedef struct {
    unsigned features; /* at first, every one */
    int amx_error;     /* Linux's answer to a request */
    int amx_requests;
    bool amx_granted;
    atomic_int configured_threads;
    /* If set, a fault leaves its cause and jumps here. Otherwise it aborts. */
    jmp_buf *handler;
    const char *fault;
} model_machine;

extern model_machine model_cpu;

/* Start again, as a new process on a CPU with these features. */
void model_reset(unsigned features);

/* Fault, as the hardware would, unless the condition holds. */
void model_require(bool condition, const char *cause);
void model_require_feature(unsigned feature);

#endif

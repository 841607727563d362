/* Single instructions, as the kernels name them. probes.inc is compiled for the real ones and for
 * their models, at each width. */
#ifndef YOKE_TESTS_X86_PROBES_H
#define YOKE_TESTS_X86_PROBES_H

#include <stdint.h>

typedef union {
    uint32_t words[16][16];
    float floats[16][16];
} probe_tile;

/* A vector instruction takes the first row of each. */
typedef struct {
    probe_tile sum, a, b;
    uint8_t configuration[64];
} probe_operands;

typedef enum { PROBE_BITS, PROBE_FP32, PROBE_FP64, PROBE_BF16, PROBE_FP16 } probe_kind;

typedef struct {
    const char *name;
    unsigned needs;
    probe_kind inputs;
    void (*run)(probe_operands *operands); /* leaves its result in the sum */
} probe;

/* Each ends with a probe that has no name. */
extern const probe real_512[], modelled_512[], real_256[], modelled_256[];

#endif

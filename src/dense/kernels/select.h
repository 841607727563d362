/* Choosing kernels for the CPU at hand. */
#ifndef YOKE_DENSE_SELECT_H
#define YOKE_DENSE_SELECT_H

#include "dense/kernels/kernels.h"

enum { YOKE_PRECISIONS = YOKE_PRECISION_INT8 + 1 };

/* An instruction set, and the precisions that it has kernels for. */
typedef struct {
    const char *name;
    unsigned needs; /* from base/cpu.h */
    const yoke_update_kernel *kernels[YOKE_PRECISIONS];
    /* Optional: make a copy of one of them ready to run, or return false to do without
     * all that the row needs. */
    bool (*attach)(yoke_context *context, yoke_update_kernel *kernel);
} yoke_kernel_row;

/* Best first. The last row needs nothing and has every precision, so a search always ends. */
extern const yoke_kernel_row yoke_kernel_rows[];

/* The best kernel for a precision other than auto. It lives as long as the context.
 * Errors: YOKE_ERR_MEMORY. */
yoke_status yoke_kernel_select(yoke_context *context, yoke_precision precision,
                               const yoke_update_kernel **out);

/* That kernel's speed, for weighing it. This does not yet ask for AMX, which changes the process,
 * so the answer can fall once the kernel is selected. Errors: YOKE_ERR_MEMORY. */
yoke_status yoke_kernel_speed(yoke_context *context, yoke_precision precision, double *speed);

/* Whether a small product by this kernel agrees with plain arithmetic. */
bool yoke_kernel_agrees(const yoke_update_kernel *kernel);

#endif

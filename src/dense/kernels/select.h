/* Choosing kernels for the CPU at hand. */
#ifndef YOKE_DENSE_SELECT_H
#define YOKE_DENSE_SELECT_H

#include "dense/kernels/kernels.h"

/* The best kernel for a precision other than auto. It lives as long as the context.
 * Errors: YOKE_ERR_MEMORY. */
yoke_status yoke_kernel_select(yoke_context *context, yoke_precision precision,
                               const yoke_update_kernel **out);

/* Whether a small product by this kernel agrees with plain arithmetic. */
bool yoke_kernel_agrees(const yoke_update_kernel *kernel);

#endif

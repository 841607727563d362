/* FP64 and FP32 updates by the BLAS, for a CPU that has no tuned kernels. */
#ifndef YOKE_DENSE_BLAS_H
#define YOKE_DENSE_BLAS_H

#include "dense/kernels/kernels.h"

/* Turn a copy of the portable FP64 or FP32 kernel into one that calls the BLAS. False, with a
 * warning, if the module cannot be loaded. */
bool yoke_blas_attach(yoke_context *context, yoke_update_kernel *kernel);

/* The module's entries. The product is C -= A^T B, with A and B packed as lines of job->depth. */
YOKE_API void yoke_blas_start(void);
YOKE_API void yoke_blas_multiply(int element_size, const yoke_product *job);

#endif

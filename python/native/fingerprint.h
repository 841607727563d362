/* A 64-bit hash of a matrix, which tells whether its owner has changed it. */
#ifndef YOKE_PYTHON_FINGERPRINT_H
#define YOKE_PYTHON_FINGERPRINT_H

#include <yoke/matrix.h>

/* The matrix's leading dimension must be filled in. It needs no GIL. */
yoke_status fingerprint(yoke_context *context, yoke_matrix matrix, uint64_t *out);

#endif

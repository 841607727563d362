/* The kernels want whole granules of rows, in columns, and write above a diagonal. The caller's
 * matrix may be ragged, stored by rows, or share its array with other data. So it is worked on
 * through windows: padded copies of a few block columns. */
#ifndef YOKE_DENSE_DIRECT_WINDOW_H
#define YOKE_DENSE_DIRECT_WINDOW_H

#include <yoke/direct.h>

#include "dense/factors.h"
#include "dense/steps.h"

/* Some entries of a matrix of the caller's. The others read as zeros and are never written. */
typedef struct {
    yoke_matrix entries; /* with its leading dimension filled in */
    yoke_stored part;
    bool conjugate;
    bool real_diagonal;
} yoke_operand;

/* The matrix of an LU, or the lower triangle of a Cholesky factorisation however it is stored. */
yoke_operand yoke_operand_of(yoke_direct factors);
yoke_operand yoke_operand_transposed(yoke_operand operand);

/* Rows top to bottom - 1 of some columns, and their copy. */
typedef struct {
    const yoke_operand *operand;
    const yoke_columns *columns;
    int64_t top, bottom;
} yoke_window;

/* Past the operand's edges a window holds the identity. */
yoke_status yoke_window_load(yoke_team team, yoke_window window);
yoke_status yoke_window_store(yoke_team team, yoke_window window);

/* All that a factorisation or a solve through windows needs. */
typedef struct {
    /* Only the sizes, the method and the engine: it holds no values. */
    yoke_factors shape;
    yoke_steps steps;
    /* Both have shape.padded rows. The source is one panel wide, and the target run_length. */
    yoke_view source, target;
    int64_t run_length;
    int32_t *no_pivots; /* for Cholesky's columns to point into; never read or written */
    yoke_workspace memory;
} yoke_windows;

/* Check the factors and fill in their leading dimension. */
yoke_status yoke_direct_validate(yoke_context *context, yoke_direct *factors);

/* Take the memory and start the threads, so that nothing later fails for want of them. On failure
 * there is nothing to destroy. */
yoke_status yoke_windows_create(yoke_context *context, yoke_direct factors, yoke_windows *windows);
void yoke_windows_destroy(yoke_windows *windows);

static inline yoke_team yoke_windows_team(const yoke_windows *windows) {
    return (yoke_team){yoke_context_worker(windows->shape.context), &windows->shape.engine};
}

#endif

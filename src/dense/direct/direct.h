/* What the files of this folder share. */
#ifndef YOKE_DENSE_DIRECT_H
#define YOKE_DENSE_DIRECT_H

#include "dense/direct/window.h"

static inline yoke_factor_options yoke_direct_options(yoke_direct factors) {
    return (yoke_factor_options){
        .n = factors.a.rows,
        .field = factors.a.field,
        .precision = YOKE_PRECISION_FP64,
        .method = factors.stored == YOKE_STORED_FULL ? YOKE_METHOD_LU : YOKE_METHOD_CHOLESKY};
}

/* careful.c */

/* Fill in and return the host's FP64 steps, made to cope with any pivot that LAPACK copes with. */
const yoke_steps *yoke_careful_steps(yoke_steps *steps);

/* factor.c */

/* Factor the caller's matrix. A breakdown of Cholesky sets windows->shape.broken_column. */
yoke_status yoke_direct_compute(yoke_windows *windows, yoke_direct factors);

/* Instead, overwrite it with unscaled FP64 factors that the host already holds, of the matrix or of
 * its conjugate. That spoils them. */
yoke_status yoke_direct_adopt(yoke_windows *windows, const yoke_factors *held, bool conjugated,
                              yoke_direct factors);

/* The public outcome of either, given its status. */
yoke_status yoke_direct_judge(const yoke_windows *windows, yoke_direct factors, yoke_status status,
                              int64_t *broken_column);

/* solve.c */

/* Refuse right-hand sides and answers of the wrong size or field. */
yoke_status yoke_direct_validate_sides(yoke_context *context, yoke_matrix a, yoke_matrix *b,
                                       yoke_matrix *x);

yoke_status yoke_direct_substitute(const yoke_windows *windows, yoke_direct factors,
                                   yoke_operation operation, yoke_matrix b, yoke_matrix x);

#endif

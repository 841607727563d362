/* Plain FP64 factors in the caller's memory, laid out as LAPACK lays them out.
 *
 * Nothing here is scaled, refined or verified, and NaN and infinity pass through the arithmetic.
 * The work is done on the CPU. For answers that are verified, see solve.h. */
#ifndef YOKE_DIRECT_H
#define YOKE_DIRECT_H

#include <yoke/solve.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A square matrix, real or complex and in either order, and later its factors.
 *
 *     YOKE_STORED_FULL    P A = L U, as from dgetrf: L has ones on its diagonal, not stored
 *     YOKE_STORED_LOWER   A = L L^H, as from dpotrf
 *     YOKE_STORED_UPPER   A = U^H U
 *
 * The other triangle, and any gap between columns, is neither read nor written. */
typedef struct {
    yoke_matrix a;
    yoke_stored stored;
    /* For LU, a.rows entries: step i exchanged row i with row pivots[i], counting from 0. */
    int32_t *pivots;
} yoke_direct;

/* Replace the matrix by its factors. It needs at most about 8 KB for each row (16 KB if complex),
 * and does with less if it must.
 *
 * YOKE_ERR_SINGULAR means a pivot of LU that is exactly zero, after which the factors are completed
 * all the same, or one of Cholesky that is not positive, at which they stop. *broken_column is the
 * first such column, counting from 0, or -1. It may be NULL.
 * YOKE_ERR_ARGUMENT, YOKE_ERR_MEMORY and YOKE_ERR_SYSTEM leave the matrix unchanged.
 * YOKE_ERR_CANCELLED may not. */
YOKE_API yoke_status yoke_direct_factor(yoke_context *context, yoke_direct factors,
                                        int64_t *broken_column);

typedef enum {
    YOKE_OPERATION_PLAIN = 0, /* A X = B */
    YOKE_OPERATION_TRANSPOSE, /* A^T X = B */
    YOKE_OPERATION_ADJOINT,   /* A^H X = B */
} yoke_operation;

/* Solve with such factors, Yoke's or LAPACK's. b and x are of their field, in any order. x may be
 * b itself, and must not otherwise overlap it or the factors.
 * Errors: YOKE_ERR_ARGUMENT, YOKE_ERR_MEMORY, YOKE_ERR_SYSTEM, YOKE_ERR_CANCELLED. */
YOKE_API yoke_status yoke_direct_solve(yoke_context *context, yoke_direct factors,
                                       yoke_operation operation, yoke_matrix b, yoke_matrix x);

typedef enum {
    YOKE_FALL_BACK_NONE = 0,
    YOKE_FALL_BACK_BREAKDOWN,       /* the first factorisation met a pivot that it could not use */
    YOKE_FALL_BACK_ILL_CONDITIONED, /* refinement from low precision failed, or was bound to */
    YOKE_FALL_BACK_MEMORY,          /* there was no room for low-precision factors */
} yoke_fall_back;

typedef struct {
    yoke_fall_back fall_back;
    yoke_precision precision; /* of the factors that gave the answer */
    int iterations;           /* of refinement with them */
    int64_t broken_column;    /* as from yoke_direct_factor() */
} yoke_direct_report;

/* Solve A X = B as LAPACK's dsgesv or dsposv does.
 *
 * If low precision is enough for the matrix, this is yoke_solve(): x is verified, at worst to
 * dsgesv's normwise bound, the matrix is unchanged, and the pivots are those of the factors that
 * were used; if those are Cholesky's, they exchange nothing. Otherwise it falls back on
 * yoke_direct_factor() and yoke_direct_solve(), and the report says why. A triangle that is not
 * positive definite gives YOKE_ERR_SINGULAR.
 *
 * x must not overlap b. options may be NULL; their method, stored, transpose, conjugate and device
 * must be zero. NaN and infinity are refused as by yoke_solve(), with nothing changed.
 * Errors: as for yoke_direct_factor(), and YOKE_ERR_DEVICE, which leaves the matrix unchanged. */
YOKE_API yoke_status yoke_solve_or_factor(yoke_context *context, yoke_direct system, yoke_matrix b,
                                          yoke_matrix x, const yoke_solve_options *options,
                                          yoke_direct_report *report);

#ifdef __cplusplus
}
#endif
#endif

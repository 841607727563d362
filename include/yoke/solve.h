/* Dense linear systems, factored in low precision and refined to FP64 accuracy.
 *
 * Success means that an FP64 residual has verified every column of the answer. */
#ifndef YOKE_SOLVE_H
#define YOKE_SOLVE_H

#include <yoke/device.h>
#include <yoke/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The type to which the operands of the factorisation's updates are rounded. */
typedef enum {
    YOKE_PRECISION_AUTO = 0,
    YOKE_PRECISION_FP64,
    YOKE_PRECISION_FP32,
    YOKE_PRECISION_FP16,
    YOKE_PRECISION_BF16,
    YOKE_PRECISION_INT16,
    YOKE_PRECISION_INT8,
} yoke_precision;

/* "auto", "fp64" and so on; NULL past the last precision. */
YOKE_API const char *yoke_precision_name(yoke_precision precision);

typedef enum {
    YOKE_METHOD_AUTO = 0,
    YOKE_METHOD_LU,
    YOKE_METHOD_CHOLESKY, /* as an option: tried first, with LU if it breaks down */
} yoke_method;

/* "auto", "lu" or "cholesky"; NULL past the last method. */
YOKE_API const char *yoke_method_name(yoke_method method);

/* Whether rows and columns are scaled by powers of two before they are rounded. */
typedef enum {
    YOKE_SCALING_AUTO = 0, /* only if the range of the entries calls for it */
    YOKE_SCALING_ON,       /* always, by a pass over the matrix on the host */
    YOKE_SCALING_OFF,      /* never, except that a solve's FP64 factors are as under auto */
} yoke_scaling;

/* "auto", "on" or "off"; NULL past the last. */
YOKE_API const char *yoke_scaling_name(yoke_scaling scaling);

/* Which entries of the matrix are read. With one triangle, the matrix is symmetric or Hermitian:
 * the other triangle and the imaginary parts of the diagonal may hold anything. */
typedef enum { YOKE_STORED_FULL = 0, YOKE_STORED_LOWER, YOKE_STORED_UPPER } yoke_stored;

/* Room for a list of devices' names. One that does not fit ends in "...". */
#define YOKE_DEVICES_SIZE 128

/* Zero means the default for every field. */
typedef struct {
    /* The first precision to try. If it cannot reach FP64 accuracy the solver still climbs. */
    yoke_precision precision;
    yoke_method method;
    /* Solve A^T X = B. With a yoke_lu it is yoke_lu_solve() that chooses. */
    bool transpose;
    /* For yoke_lu_create(): how many right-hand sides are expected in all. Default: 1. */
    int64_t right_hand_sides;
    /* Columns in a panel, rounded up to a multiple of 16; at most 4096. Default: tuned. */
    int64_t panel_width;
    /* Consecutive block columns dealt to one owner. Default: tuned. */
    int64_t interval;
    /* Of the random right-hand side that tests the factors. */
    uint64_t seed;
    yoke_scaling scaling;
    /* The data of a, b and x are addresses on this device, and no work on them is pending. Default:
     * they are on the host. */
    yoke_device *device;
    /* Use the complex conjugate of A. With transpose, that solves A^H X = B. */
    bool conjugate;
    yoke_stored stored;
} yoke_solve_options;

typedef struct {
    yoke_precision precision; /* of the factors that gave the answer */
    /* The share of the updates that were in int8. Under auto, an int16 Cholesky takes it for
     * steps that change the matrix little. */
    double int8_share;
    yoke_method method;
    const char *kernel; /* of the updates: an instruction set such as "avx2", or a kind of device */
    int factorizations; /* more than 1 if the solver climbed */
    int iterations;     /* refinement steps with the final factors; the most over the columns */
    bool equilibrated;
    double backward_error; /* the largest |b - Ax| / (|A||x| + |b|), entry by entry */
    /* In the infinity norm, without scaling, of A; under options.transpose, of A^T. */
    double condition_estimate;
    double seconds;
    char devices[YOKE_DEVICES_SIZE]; /* that hold the factors, such as "cuda:0,cpu" */
} yoke_solve_report;

/* Solve A X = B for a square a. b and x have a column for each system, in any order.
 * Each of a and b is real or complex; x is complex if either is, and otherwise real.
 *
 * a and b are left unchanged, except that x may be b itself; x must not otherwise overlap them.
 * Bad input and a singular matrix leave x alone; after another error some columns may be written.
 * options and report may be NULL.
 * Errors: YOKE_ERR_ARGUMENT (sizes, NaN, infinity), YOKE_ERR_MEMORY, YOKE_ERR_SINGULAR,
 * YOKE_ERR_NOT_CONVERGED (as when the answer overflows), YOKE_ERR_DEVICE, YOKE_ERR_CANCELLED. */
YOKE_API yoke_status yoke_solve(yoke_context *context, yoke_matrix a, yoke_matrix b, yoke_matrix x,
                                const yoke_solve_options *options, yoke_solve_report *report);

/* A factorisation, LU or Cholesky, for repeated solves. */
typedef struct yoke_lu yoke_lu;

/* Factor the square matrix a.
 *
 * a and the context are borrowed until yoke_lu_destroy(): refinement reads a, so it must not
 * change. On failure *out is NULL. Errors: as for yoke_solve(). */
YOKE_API yoke_status yoke_lu_create(yoke_context *context, yoke_matrix a,
                                    const yoke_solve_options *options, yoke_lu **out);

/* Solve A X = B, or A^T X = B. If the factors prove too coarse for b, they are replaced by ones
 * of a higher precision. Arguments and errors: as for yoke_solve(). */
YOKE_API yoke_status yoke_lu_solve(yoke_lu *lu, bool transpose, yoke_matrix b, yoke_matrix x,
                                   yoke_solve_report *report);

/* Solve A^H X = B likewise. */
YOKE_API yoke_status yoke_lu_solve_adjoint(yoke_lu *lu, yoke_matrix b, yoke_matrix x,
                                           yoke_solve_report *report);

/* Describe the factors. iterations and backward_error are 0; seconds is the time to make them. */
YOKE_API yoke_solve_report yoke_lu_report(const yoke_lu *lu);

/* Accepts NULL. */
YOKE_API void yoke_lu_destroy(yoke_lu *lu);

#ifdef __cplusplus
}
#endif
#endif

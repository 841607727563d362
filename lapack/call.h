/* One call of dsgesv, zcgesv, dsposv or zcposv, under any of its names. */
#ifndef YOKE_LAPACK_CALL_H
#define YOKE_LAPACK_CALL_H

#include <yoke/direct.h>

/* LAPACKE's constants. */
enum { LAPACK_BY_ROWS = 101, LAPACK_BY_COLUMNS = 102, LAPACK_NO_MEMORY = -1010 };

typedef struct {
    const char *name;         /* "dsgesv" */
    const char *fortran_name; /* "DSGESV" */
    yoke_field field;
    bool definite;
} lapack_routine;

typedef enum { LAPACK_FORTRAN, LAPACK_C, LAPACK_C_WORK } lapack_interface;

typedef struct {
    const lapack_routine *routine;
    lapack_interface interface;
    bool suffixed; /* the name has "64" in it */
    bool wide;     /* integers in memory have 64 bits */
    int layout;
    char uplo;
    int64_t n, nrhs;
    double *a;
    int64_t lda;
    void *ipiv;
    double *b;
    int64_t ldb;
    double *x;
    int64_t ldx;
    void *iter;
} lapack_call;

typedef struct {
    yoke_direct system;
    yoke_matrix b, x;
} lapack_problem;

/* A function of the program's, or of its LAPACK or BLAS, that is NULL if there is none. */
#define LAPACK_OPTIONAL extern __attribute__((weak, visibility("default")))

/* integers.c */

/* Whether the names without a suffix take 64-bit integers, for the code at this address. */
bool lapack_plain_names_are_wide(const void *caller);

int64_t lapack_integer(const void *address, bool wide);
void lapack_set_integer(void *address, bool wide, int64_t value);

/* Turn count 32-bit pivots that count from 0 into IPIV, in place. */
void lapack_finish_pivots(void *ipiv, bool wide, int64_t count);

/* checks.c */

/* Check the arguments, and tell the program's error handler of a bad one. Returns INFO. */
int64_t lapack_check(const lapack_call *call);

/* Report that there was no memory, and return the INFO for that. */
int64_t lapack_refuse_memory(const lapack_call *call);

/* The INFO of a LAPACKE call that refuses NaN and has met some, or 0. */
int64_t lapack_check_nan(const lapack_call *call, yoke_direct system, yoke_matrix b);

/* The same for the only entries that LAPACKE checks and the solver does not read. */
int64_t lapack_check_diagonal(const lapack_call *call, yoke_direct system);

/* Whether the system has an entry that is too large for FP32. */
bool lapack_overflows(yoke_direct system, yoke_matrix b);

/* tiny.c */

/* Move the last bits of a tiny system's verified answers, where LAPACK's test needs that. False if
 * they still fail it. */
bool lapack_settle_tiny(lapack_problem job);

/* solve.c */

/* Do all that the routine does, and return INFO. */
int64_t lapack_solve(const lapack_call *call);

#endif

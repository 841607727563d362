/* Every exported name. For dsgesv, and likewise for the other three:
 *
 *     dsgesv_       LAPACKE_dsgesv       LAPACKE_dsgesv_work       integers as in integers.c
 *     dsgesv_64_    LAPACKE_dsgesv_64    LAPACKE_dsgesv_work_64    reference LAPACK and MKL
 *                   LAPACKE_dsgesv64_    LAPACKE_dsgesv_work64_    OpenBLAS
 *
 * Work arrays are not used, nor is the length that Fortran passes after a string. Integers that
 * are passed or returned by value take a whole register or slot whatever their width, so a plain
 * name reads 32 bits of each and returns 64. */
#include "call.h"

static const lapack_routine dsgesv = {"dsgesv", "DSGESV", YOKE_REAL, false};
static const lapack_routine zcgesv = {"zcgesv", "ZCGESV", YOKE_COMPLEX, false};
static const lapack_routine dsposv = {"dsposv", "DSPOSV", YOKE_REAL, true};
static const lapack_routine zcposv = {"zcposv", "ZCPOSV", YOKE_COMPLEX, true};

/* What the routines do not have in common, as parameters and as fields of a call. */
#define GENERAL_UPLO(type)
#define GENERAL_IPIV void *ipiv,
#define GENERAL_FIELD(uplo_value) .ipiv = ipiv
#define DEFINITE_UPLO(type) type uplo,
#define DEFINITE_IPIV
#define DEFINITE_FIELD(uplo_value) .uplo = (uplo_value)

#define UNUSED __attribute__((unused))
#define NO_WORK
#define REAL_WORK void *work UNUSED, void *swork UNUSED,
#define COMPLEX_WORK REAL_WORK void *rwork UNUSED,

#define IS_WIDE(suffixed) ((suffixed) || lapack_plain_names_are_wide(__builtin_return_address(0)))

/* NOLINTBEGIN(bugprone-macro-parentheses): they are parts of declarations. */
#define DEFINE(signature)                                                                          \
    YOKE_API signature;                                                                            \
    signature

#define FORTRAN_NAME(symbol, which, KIND, WORK, has_suffix)                                        \
    DEFINE(void symbol(KIND##_UPLO(const char *) const void *n, const void *nrhs, double *a,       \
                       const void *lda, KIND##_IPIV double *b, const void *ldb, double *x,         \
                       const void *ldx, WORK##_WORK void *iter, void *info)) {                     \
        const bool wide = IS_WIDE(has_suffix);                                                     \
        const lapack_call call = {.routine = &which,                                               \
                                  .interface = LAPACK_FORTRAN,                                     \
                                  .suffixed = has_suffix,                                          \
                                  .wide = wide,                                                    \
                                  .layout = LAPACK_BY_COLUMNS,                                     \
                                  .n = lapack_integer(n, wide),                                    \
                                  .nrhs = lapack_integer(nrhs, wide),                              \
                                  .a = a,                                                          \
                                  .lda = lapack_integer(lda, wide),                                \
                                  .b = b,                                                          \
                                  .ldb = lapack_integer(ldb, wide),                                \
                                  .x = x,                                                          \
                                  .ldx = lapack_integer(ldx, wide),                                \
                                  .iter = iter,                                                    \
                                  KIND##_FIELD(*uplo)};                                            \
        lapack_set_integer(info, wide, lapack_solve(&call));                                       \
    }

#define C_NAME(symbol, which, KIND, WORK, level, integer)                                          \
    DEFINE(int64_t symbol(int layout, KIND##_UPLO(char) integer n, integer nrhs, double *a,        \
                          integer lda, KIND##_IPIV double *b, integer ldb, double *x, integer ldx, \
                          WORK##_WORK void *iter)) {                                               \
        const bool suffixed = sizeof(integer) == sizeof(int64_t);                                  \
        return lapack_solve(&(lapack_call){.routine = &which,                                      \
                                           .interface = level,                                     \
                                           .suffixed = suffixed,                                   \
                                           .wide = IS_WIDE(suffixed),                              \
                                           .layout = layout,                                       \
                                           .n = n,                                                 \
                                           .nrhs = nrhs,                                           \
                                           .a = a,                                                 \
                                           .lda = lda,                                             \
                                           .b = b,                                                 \
                                           .ldb = ldb,                                             \
                                           .x = x,                                                 \
                                           .ldx = ldx,                                             \
                                           .iter = iter,                                           \
                                           KIND##_FIELD(uplo)});                                   \
    }

#define C_NAMES(name, suffix, KIND, WORK, integer)                                                 \
    C_NAME(LAPACKE_##name##suffix, name, KIND, NO, LAPACK_C, integer)                              \
    C_NAME(LAPACKE_##name##_work##suffix, name, KIND, WORK, LAPACK_C_WORK, integer)

#define ALL_NAMES(name, KIND, WORK)                                                                \
    FORTRAN_NAME(name##_, name, KIND, WORK, false)                                                 \
    FORTRAN_NAME(name##_64_, name, KIND, WORK, true)                                               \
    C_NAMES(name, , KIND, WORK, int32_t)                                                           \
    C_NAMES(name, _64, KIND, WORK, int64_t)                                                        \
    C_NAMES(name, 64_, KIND, WORK, int64_t)
/* NOLINTEND(bugprone-macro-parentheses) */

ALL_NAMES(dsgesv, GENERAL, REAL)
ALL_NAMES(zcgesv, GENERAL, COMPLEX)
ALL_NAMES(dsposv, DEFINITE, REAL)
ALL_NAMES(zcposv, DEFINITE, COMPLEX)

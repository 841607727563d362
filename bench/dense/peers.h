/* The LAPACK libraries that Yoke is compared with, loaded at run time.
 *
 * YOKE_BENCH_OPENBLAS and YOKE_BENCH_MKL name the files. Without them the system's are tried. */
#ifndef YOKE_BENCH_DENSE_PEERS_H
#define YOKE_BENCH_DENSE_PEERS_H

#include <stdbool.h>
#include <stddef.h>

enum { PEER_COUNT = 2 };

/* Fortran passes the length of each string after the other arguments. The complex routines take
 * one more work array, of real numbers. */
typedef void (*gesv_routine)(const int *n, const int *nrhs, double *a, const int *lda, int *pivots,
                             double *b, const int *ldb, int *info);
typedef struct {
    char name[32]; /* with the version, if loaded */
    bool loaded;
    void *handle; /* for dlsym() */
    void (*set_threads)(int threads);
    gesv_routine dgesv, zgesv;
    void (*dsgesv)(const int *n, const int *nrhs, double *a, const int *lda, int *pivots,
                   const double *b, const int *ldb, double *x, const int *ldx, double *work,
                   float *single_work, int *iterations, int *info);
    void (*zcgesv)(const int *n, const int *nrhs, double *a, const int *lda, int *pivots,
                   const double *b, const int *ldb, double *x, const int *ldx, double *work,
                   float *single_work, double *real_work, int *iterations, int *info);
    void (*dsposv)(const char *triangle, const int *n, const int *nrhs, double *a, const int *lda,
                   const double *b, const int *ldb, double *x, const int *ldx, double *work,
                   float *single_work, int *iterations, int *info, size_t);
    void (*zcposv)(const char *triangle, const int *n, const int *nrhs, double *a, const int *lda,
                   const double *b, const int *ldb, double *x, const int *ldx, double *work,
                   float *single_work, double *real_work, int *iterations, int *info, size_t);
    void (*dgemm)(const char *, const char *, const int *m, const int *n, const int *k,
                  const double *alpha, const double *a, const int *lda, const double *b,
                  const int *ldb, const double *beta, double *c, const int *ldc, size_t, size_t);
    void (*sgemm)(const char *, const char *, const int *m, const int *n, const int *k,
                  const float *alpha, const float *a, const int *lda, const float *b,
                  const int *ldb, const float *beta, float *c, const int *ldc, size_t, size_t);
} peer_library;

/* Load OpenBLAS and MKL. A file that is named but does not load is an error. */
void peers_load(peer_library peers[PEER_COUNT]);

#endif

/* The module that holds the BLAS. Its calls are declared here, since CBLAS headers differ in name
 * and place but not in these. */
#include "dense/kernels/blas.h"

enum { COLUMN_MAJOR = 102, AS_STORED = 111, TRANSPOSED = 112 };

void cblas_sgemm(int order, int a_form, int b_form, int m, int n, int k, float alpha,
                 const float *a, int a_leading, const float *b, int b_leading, float beta, float *c,
                 int c_leading);
void cblas_dgemm(int order, int a_form, int b_form, int m, int n, int k, double alpha,
                 const double *a, int a_leading, const double *b, int b_leading, double beta,
                 double *c, int c_leading);
void openblas_set_num_threads(int threads);

void yoke_blas_start(void) {
#ifdef YOKE_PRIVATE_OPENBLAS
    openblas_set_num_threads(1);
#endif
}

void yoke_blas_multiply(int element_size, const yoke_product *job) {
    int m = (int)job->rows;
    int n = (int)job->columns;
    int k = (int)job->depth;
    if (element_size == sizeof(float))
        cblas_sgemm(COLUMN_MAJOR, TRANSPOSED, AS_STORED, m, n, k, -1, job->a, k, job->b, k, 1,
                    job->c, (int)job->c_leading);
    else
        cblas_dgemm(COLUMN_MAJOR, TRANSPOSED, AS_STORED, m, n, k, -1, job->a, k, job->b, k, 1,
                    job->c, (int)job->c_leading);
}

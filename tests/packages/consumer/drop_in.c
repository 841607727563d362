/* A program that knows only LAPACK. */
#include <stdio.h>

void dsgesv_(const int *n, const int *count, double *a, const int *a_leading, int *pivots,
             const double *b, const int *b_leading, double *x, const int *x_leading, double *work,
             float *single_work, int *iterations, int *info);

enum { N = 200 };

int main(void) {
    static double a[N][N];
    static float single_work[N * (N + 1)];
    double b[N];
    for (int i = 0; i < N; i++) {
        a[i][i] = 2;
        b[i] = 2 * (i + 1);
    }
    double x[N];
    double work[N];
    int pivots[N];
    int n = N;
    int iterations;
    int info;
    dsgesv_(&n, &(int){1}, a[0], &n, pivots, b, &n, x, &n, work, single_work, &iterations, &info);
    printf("x = (%g, %g, %g)\n", x[0], x[1], x[2]);
    return info != 0;
}

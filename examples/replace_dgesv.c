/* From dgesv to dsgesv, which libyoke_lapack provides.
 *
 *     cc replace_dgesv.c -lyoke_lapack -llapacke -lm */
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 400 };

static double a[N * N], b[N], x[N];
static lapack_int ipiv[N];

int main(void) {
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < N; i++) {
            a[i + j * N] = cos(i * j + i) + (i == j ? N : 0);
            b[i] += a[i + j * N];
        }
    }

    /* It was:  info = LAPACKE_dgesv(LAPACK_COL_MAJOR, N, 1, a, N, ipiv, b, N);
     * The answer is now in x, not b, and a holds factors only if iter < 0. */
    lapack_int iter;
    lapack_int info = LAPACKE_dsgesv(LAPACK_COL_MAJOR, N, 1, a, N, ipiv, b, N, x, N, &iter);

    double error = 0;
    for (int i = 0; i < N; i++)
        error = fmax(error, fabs(x[i] - 1));
    printf("info %d, iter %d, error %.1e\n", (int)info, (int)iter, error);
    return info == 0 && iter >= 0 && error < 1e-13 ? EXIT_SUCCESS : EXIT_FAILURE;
}

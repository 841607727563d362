/* The drop-in, linked with no other LAPACK, under many callers and across fork(). */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dense/support/fixture.h"

typedef int64_t general(int layout, int64_t n, int64_t nrhs, double *a, int64_t lda, void *ipiv,
                        double *b, int64_t ldb, double *x, int64_t ldx, void *iter);
typedef int64_t definite(int layout, char uplo, int64_t n, int64_t nrhs, double *a, int64_t lda,
                         double *b, int64_t ldb, double *x, int64_t ldx, void *iter);
general LAPACKE_dsgesv_64, LAPACKE_zcgesv_64;
definite LAPACKE_dsposv_64, LAPACKE_zcposv_64;

enum { BY_ROWS = 101, CALLERS = 4, COLUMNS = 2, LARGE = 710 };

/* As much of a BLAS as dsgesv tests a tiny system with. */
YOKE_API void dgemm_(const char *, const char *, const int *m, const int *n, const int *k,
                     const double *alpha, const double *a, const int *lda, const double *b,
                     const int *ldb, const double *beta, double *c, const int *ldc);

void dgemm_(const char *first, const char *second, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc) {
    if (*first != 'N' || *second != 'N' || *beta != 1)
        abort();
    for (int j = 0; j < *n; j++)
        for (int step = 0; step < *k; step++)
            for (int i = 0; i < *m; i++)
                c[i + j * *ldc] += *alpha * b[step + j * *ldb] * a[i + step * *lda];
}

static yoke_matrix new_by_rows(yoke_field field, int64_t rows, int64_t columns) {
    double *data = allocate(rows * columns * yoke_parts(field), sizeof *data);
    return (yoke_matrix){data, rows, columns, columns, YOKE_ROW_MAJOR, field};
}

/* Bit 0 of the kind makes it complex, bit 1 definite, and bit 2 singular in its last column. */
static bool solves(int64_t n, int kind, uint64_t seed) {
    const yoke_field field = kind & 1;
    const yoke_matrix a = new_by_rows(field, n, n);
    const yoke_matrix b = new_by_rows(field, n, COLUMNS);
    const yoke_matrix x = new_by_rows(field, n, COLUMNS);
    int64_t *ipiv = allocate(n, sizeof *ipiv);
    fill_uniform(transposed(b), seed);
    for (int64_t i = 0; i < n - (kind >> 2); i++)
        for (int64_t j = 0; j <= i; j++)
            *yoke_matrix_at(a, i, j) = *yoke_matrix_at(a, j, i) =
                test_uniform(&seed) + (double)(i == j ? n : 0);
    int64_t iter = 0;
    const int64_t info =
        kind & 2 ? (field ? LAPACKE_zcposv_64 : LAPACKE_dsposv_64)(
                       BY_ROWS, 'U', n, COLUMNS, a.data, n, b.data, COLUMNS, x.data, COLUMNS, &iter)
                 : (field ? LAPACKE_zcgesv_64 : LAPACKE_dsgesv_64)(BY_ROWS, n, COLUMNS, a.data, n,
                                                                   ipiv, b.data, COLUMNS, x.data,
                                                                   COLUMNS, &iter);
    const bool right = kind & 4 ? info == n && iter == -3
                                : info == 0 && iter >= 0 && backward_error(a, b, x) < 1e-15;
    free(a.data);
    free(b.data);
    free(x.data);
    free(ipiv);
    return right;
}

static atomic_int wrong;
static atomic_bool stopping;

static void *call_each_size(void *argument) {
    static const int64_t orders[] = {1, 3, 20, 130, 3, 270, 50, 9};
    const int caller = *(const int *)argument;
    for (int round = 0; round < SIZED(32, 8); round++)
        wrong += !solves(orders[round % 8], (round / 8 + round + 2 * caller) % 8, (uint64_t)round);
    wrong += !solves(LARGE, 2, (uint64_t)caller);
    return NULL;
}

static void many_threads_call_at_once(void **state) {
    (void)state;
    pthread_t threads[CALLERS];
    int callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, call_each_size, &callers[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong, 0);
}

static void *keep_calling(void *unused) {
    while (!stopping)
        wrong += !solves(400, 1, 1);
    return unused;
}

static void a_child_goes_on_whatever_the_parent_was_doing(void **state) {
    (void)state;
#ifdef YOKE_SANITIZED
    skip(); /* a sanitizer's own locks may be held across the fork */
#endif
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_calling, NULL), 0);
    for (int round = 0; round < 12; round++) {
        const pid_t child = fork();
        if (child == 0)
            _exit(!(solves(LARGE, 2, 1) && solves(9, 0, 1)));
        int status = -1;
        waitpid(child, &status, 0);
        wrong += status != 0;
    }
    stopping = true;
    pthread_join(thread, NULL);
    assert_int_equal(wrong, 0);
}

int main(void) {
    setenv("YOKE_THREADS", "2", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_threads_call_at_once),
        cmocka_unit_test(a_child_goes_on_whatever_the_parent_was_doing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Cholesky is used for symmetric positive definite matrices, and for no others. */
#include "dense/support/reference.h"

static const int64_t sizes[] = {2, 17, 100, SCALED(257), SIZED(777, 300)};

static void expect_method(yoke_matrix a, yoke_method asked, yoke_method wanted, const char *name) {
    reference truth = new_reference(a, new_uniform(a.rows, 2, 1));
    FOR_EACH_PRECISION(precision) {
        name_case("%s, n=%" PRId64 ", from %s", name, a.rows, yoke_precision_name(precision));
        yoke_solve_options options = {.precision = precision, .method = asked};
        yoke_method used = expect_solved(&truth, options).method;
        expect(!wanted || used == wanted, "the method was %s", yoke_method_name(used));
    }
}

/* For a tiny matrix LU may be the quicker, so only an explicit request must be met. */
static void definite_matrices_use_cholesky(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_method wanted = *n >= 100 ? YOKE_METHOD_CHOLESKY : YOKE_METHOD_AUTO;
        yoke_matrix a = new_filled(fill_kernel, *n, 2);
        expect_method(a, YOKE_METHOD_AUTO, wanted, "kernel");
        expect_method(transposed(a), YOKE_METHOD_AUTO, wanted, "kernel, row-major");
        expect_method(a, YOKE_METHOD_CHOLESKY, YOKE_METHOD_CHOLESKY, "kernel, Cholesky asked for");
        expect_method(a, YOKE_METHOD_LU, YOKE_METHOD_LU, "kernel, LU asked for");
        fill_laplacian(a, 3);
        a.data[0] += 1;
        expect_method(a, YOKE_METHOD_AUTO, wanted, "grounded Laplacian");
    }
}

/* Rounding makes these indefinite in any low precision. */
static void barely_definite_matrices(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        for (spectrum kind = 0; kind < SPECTRUM_COUNT; kind++) {
            yoke_matrix a = new_zeros(*n, *n);
            fill_definite(a, kind, 1e6, 4);
            expect_method(a, YOKE_METHOD_AUTO, YOKE_METHOD_AUTO, "definite, condition 1e6");
            fill_definite(a, kind, 1e12, 5);
            expect_method(a, YOKE_METHOD_AUTO, YOKE_METHOD_AUTO, "definite, condition 1e12");
        }
    }
}

static void indefinite_matrices_use_lu(void **state) {
    (void)state;
    FOR_EACH(n, sizes) {
        yoke_matrix a = new_uniform(*n, *n, 6);
        mirror_lower(a);
        for (int64_t i = 0; i < *n; i++)
            *yoke_matrix_at(a, i, i) = 1e-3;
        expect_method(a, YOKE_METHOD_AUTO, YOKE_METHOD_LU, "indefinite, positive diagonal");
        expect_method(a, YOKE_METHOD_CHOLESKY, YOKE_METHOD_LU, "indefinite, Cholesky asked for");
        fill_kernel(a, 7);
        *yoke_matrix_at(a, *n - 1, *n - 1) = 1e-3;
        expect_method(a, YOKE_METHOD_AUTO, YOKE_METHOD_LU, "indefinite at the last pivot");
        fill_kernel(a, 8);
        scale_matrix(a, -1);
        expect_method(a, YOKE_METHOD_AUTO, YOKE_METHOD_AUTO, "negative definite");
    }
}

/* Whichever method runs, the answer must be for the matrix as it is, and not for one triangle. */
static void nearly_symmetric_matrices(void **state) {
    (void)state;
    static const double changes[] = {1e-15, 1e-9, 0.3};
    FOR_EACH(n, sizes) {
        FOR_EACH(change, changes) {
            yoke_matrix a = new_filled(fill_kernel, *n, 9);
            *yoke_matrix_at(a, *n / 3, *n - 1) += *change;
            expect_method(a, YOKE_METHOD_AUTO, YOKE_METHOD_AUTO, "one upper entry changed");
            expect_method(transposed(a), YOKE_METHOD_CHOLESKY, YOKE_METHOD_AUTO,
                          "one lower entry changed, Cholesky asked for");
        }
        expect_method(new_filled(fill_shifted, *n, 10), YOKE_METHOD_CHOLESKY, YOKE_METHOD_AUTO,
                      "unsymmetric, Cholesky asked for");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(definite_matrices_use_cholesky),
        dense_test(barely_definite_matrices),
        dense_test(indefinite_matrices_use_lu),
        dense_test(nearly_symmetric_matrices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

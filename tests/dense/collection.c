/* Matrices from applications, out of the Harwell-Boeing and SuiteSparse collections. */
#include <glob.h>
#include <stdio.h>

#include "dense/support/reference.h"

static void check_file(const char *path, yoke_matrix a) {
    const char *name = strrchr(path, '/') + 1;
    yoke_matrix ones = new_zeros(a.rows, 1);
    fill_constant(ones, 1);
    reference truth = new_reference(a, new_product(a, ones));
    name_case("%s, x of ones", name);
    expect_solved(&truth, (yoke_solve_options){0});
    if (a.rows > SIZED(2100, 500))
        return;
    FOR_EACH_PRECISION(precision) {
        name_case("%s, x of ones, from %s", name, yoke_precision_name(precision));
        if (precision && a.rows <= 1100)
            expect_solved(&truth, (yoke_solve_options){.precision = precision});
    }
    check_system(a, new_uniform(a.rows, 1, 1), "%s, random b", name);
    check_system(transposed(a), new_uniform(a.rows, 1, 2), "%s, transposed", name);
}

static void every_matrix_solves(void **state) {
    (void)state;
    char pattern[4200];
    snprintf(pattern, sizeof pattern, "%s/*.mtx", test_data_path("matrices"));
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t index = 0; index < files.gl_pathc; index++) {
        yoke_matrix a;
        assert_ok(context, yoke_matrix_read(context, files.gl_pathv[index], &a));
        if (a.rows <= SIZED(5000, 1400))
            check_file(files.gl_pathv[index], a);
        yoke_matrix_destroy(&a);
    }
    globfree(&files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(every_matrix_solves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Making, checking and viewing matrices. */
#include "base/matrix.h"

#include "base/context.h"
#include "support/support.h"

static yoke_status use_matrices(void *context) {
    for (yoke_order order = YOKE_COLUMN_MAJOR; order <= YOKE_ROW_MAJOR; order++) {
        yoke_matrix matrix;
        YOKE_TRY(yoke_matrix_create(context, 2, 3, order, &matrix));
        assert_int_equal(matrix.leading, order == YOKE_ROW_MAJOR ? 3 : 2);
        for (int i = 0; i < 6; i++)
            assert_true(matrix.data[i] == 0);
        assert_ptr_equal(yoke_matrix_at(matrix, 1, 1),
                         matrix.data + (order == YOKE_ROW_MAJOR ? 4 : 3));
        yoke_matrix_destroy(&matrix);
        assert_null(matrix.data);
    }
    return YOKE_OK;
}

static void a_new_matrix_is_zero_in_either_order(void **state) {
    (void)state;
    test_each_allocation_failing(use_matrices, &(yoke_context){0});
    yoke_matrix_destroy(NULL);
}

static void impossible_sizes_are_refused(void **state) {
    (void)state;
    yoke_context *context = &(yoke_context){0};
    yoke_matrix matrix;
    assert_fails(context, yoke_matrix_create(context, -1, 2, YOKE_ROW_MAJOR, &matrix),
                 YOKE_ERR_ARGUMENT, "negative size, -1 x 2");
    assert_fails(context,
                 yoke_matrix_create(context, 1LL << 32, 1LL << 32, YOKE_ROW_MAJOR, &matrix),
                 YOKE_ERR_MEMORY, "4294967296 x 4294967296");
    assert_null(matrix.data);
}

static void validation_names_the_fault(void **state) {
    (void)state;
    yoke_context *context = &(yoke_context){0};
    double data[12] = {0};
    assert_fails(context,
                 yoke_matrix_validate(context, "b", &(yoke_matrix){data, 3, 2, 2, .order = 0}),
                 YOKE_ERR_ARGUMENT, "of b is 2 but must be at least 3");
    assert_fails(context,
                 yoke_matrix_validate(context, "b", &(yoke_matrix){data, 3, 2, 0, .order = 9}),
                 YOKE_ERR_ARGUMENT, "unknown order, 9");
    assert_fails(context,
                 yoke_matrix_validate(context, "b", &(yoke_matrix){NULL, 3, 2, 0, .order = 0}),
                 YOKE_ERR_ARGUMENT, "data of b is NULL");
    assert_ok(context,
              yoke_matrix_validate(context, "b", &(yoke_matrix){NULL, 3, 0, 0, .order = 0}));
    yoke_matrix matrix = {data, 3, 2, 0, .order = YOKE_ROW_MAJOR};
    assert_ok(context, yoke_matrix_validate(context, "b", &matrix));
    assert_int_equal(matrix.leading, 2);
}

static void the_transpose_is_the_same_memory(void **state) {
    (void)state;
    double data[12];
    yoke_matrix matrix = {data, 3, 2, 5, .order = YOKE_COLUMN_MAJOR};
    yoke_matrix transposed = yoke_matrix_transposed(matrix);
    assert_true(transposed.rows == 2 && transposed.columns == 3);
    assert_ptr_equal(yoke_matrix_at(matrix, 2, 1), &data[7]);
    assert_ptr_equal(yoke_matrix_at(transposed, 1, 2), &data[7]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_matrix_is_zero_in_either_order),
        cmocka_unit_test(impossible_sizes_are_refused),
        cmocka_unit_test(validation_names_the_fault),
        cmocka_unit_test(the_transpose_is_the_same_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

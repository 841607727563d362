/* Odd and damaged .npy files. against_scipy.py covers those that NumPy writes. */
#include <stdio.h>
#include <string.h>

#include "cases.h"

#define HEADER(type, shape) "{'descr': '" type "', 'fortran_order': False, 'shape': " shape ", }\n"

static char file[512];

/* Version 1, with no zero among the values. */
static size_t make_file(const char *header, const char *values) {
    return (size_t)snprintf(file, sizeof file, "\x93NUMPY%c%c%c%c%s%s", 1, 0, (int)strlen(header),
                            0, header, values);
}

static void reads_other_writers_headers(void **state) {
    (void)state;
    size_t size =
        make_file("{\"shape\":(2L,2L),\"fortran_order\":True,\"descr\":\"i1\"}", "\1\2\3\377");
    expect_good_bytes(file, size, "1 3; 2 -1", NULL);
}

static void reads_a_stack_only_when_asked(void **state) {
    (void)state;
    const char *values = "\1\2\3\4\5\6\7\10\11\12\13\14";
    size_t size = make_file("{'descr': 'u1', 'fortran_order': True, 'shape': (2, 2, 3)}", values);
    expect_good_bytes(file, size, "1 5 9; 3 7 11 | 2 6 10; 4 8 12", NULL);
    size = make_file(HEADER("|u1", "(2, 2, 3)"), values);
    expect_good_bytes(file, size, "1 2 3; 4 5 6 | 7 8 9; 10 11 12", NULL);
    yoke_context *context = test_context(1);
    yoke_matrix matrix;
    assert_fails(context, yoke_matrix_read(context, test_write("a.npy", file, size), &matrix),
                 YOKE_ERR_FORMAT, "3 dimensions, but a matrix has 2; call yoke_matrices_read()");
    yoke_context_destroy(context);
}

static yoke_status read_stack(void *context) {
    yoke_matrices stack;
    yoke_status status = yoke_matrices_read(context, test_path("stack.npy"), NULL, &stack);
    yoke_matrices_destroy(&stack);
    return status;
}

static void a_stack_survives_failed_allocations(void **state) {
    (void)state;
    size_t size = make_file("{'descr': 'u1', 'fortran_order': True, 'shape': (2, 1, 2)}", "1234");
    test_write("stack.npy", file, size);
    yoke_context *context = test_context(1);
    test_each_allocation_failing(read_stack, context);
    yoke_context_destroy(context);
}

static void reads_complex_values(void **state) {
    (void)state;
    size_t size = make_file(HEADER(">c8", "(1,)"), "\x4b\1\1\1\xcb\2\2\2");
    expect_good_bytes(file, size, "8454401-8520194i", NULL);
}

static void refuses_what_is_not_a_matrix(void **state) {
    (void)state;
    static const struct {
        const char *header;
        const char *values;
        const char *message;
    } cases[] = {
        {HEADER("<c4", "(1,)"), "", "type \"c4\""},
        {HEADER("<c8", "(2,)"), "111122223333", "ends after 1 of its 2 values"},
        {HEADER(">c8", "(1, 2)"), "111122223333\177\377\1\1",
         "the imaginary part in row 1, column 2 is NaN"},
        {HEADER(">f2", "(2, 1, 3)"),
         "111111\x7e\1"
         "1111",
         "row 1, column 1 of matrix 2 is NaN"},
        {"{'descr': '>f2', 'fortran_order': True, 'shape': (2, 1, 3)}",
         "1111\x7e\1"
         "111111",
         "row 1, column 2 of matrix 1 is NaN"},
        {HEADER("|u1", "(0, 2, 2)"), "", "the stack is empty"},
        {HEADER("|u1", "(2, 1, 2)"), "\1\2\3", "ends after 3 of its 4 values"},
        {HEADER("|O", "(1,)"), "", "Python objects"},
        {HEADER("<U3", "(1,)"), "", "type \"U3\""},
        {"{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,), }", "", "structured"},
        {HEADER("|u1", "(1, 1, 1, 1)"), "\1", "4 dimensions"},
        {HEADER("|u1", "(0, 3)"), "", "empty"},
        {HEADER("|u1", "(-1,)"), "", "malformed"},
        {"{'descr': '<f8', 'descr': '<f8', 'shape': (1,)}", "", "malformed"},
        {HEADER("|u1", "(2, 2)"), "\1\2\3", "ends after 3 of its 4 values"},
        {HEADER("|u1", "(1,)"), "\1\2", "more data follows"},
        {HEADER(">f2", "(2, 2)"), "\1\1\1\1\x7e\1\1\1", "row 2, column 1 is NaN"},
    };
    for (size_t index = 0; index < YOKE_COUNT(cases); index++)
        expect_bad_bytes(file, make_file(cases[index].header, cases[index].values), YOKE_ERR_FORMAT,
                         cases[index].message);
    expect_bad_bytes(file, make_file(HEADER("<f8", "(4294967296, 4294967296)"), ""),
                     YOKE_ERR_MEMORY, "not enough memory");
    expect_bad_bytes(file, make_file(HEADER("<f8", "(4294967296, 4294967296, 4294967296)"), ""),
                     YOKE_ERR_MEMORY, "not enough memory");
}

static void refuses_every_truncation(void **state) {
    (void)state;
    size_t size = make_file(HEADER("<i2", "(2,)"), "\1\2\3\4");
    for (size_t cut = strlen("\x93NUMPY"); cut < size; cut++)
        expect_bad_bytes(file, cut, YOKE_ERR_FORMAT, "truncated");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_other_writers_headers),
        cmocka_unit_test(reads_a_stack_only_when_asked),
        cmocka_unit_test(a_stack_survives_failed_allocations),
        cmocka_unit_test(reads_complex_values),
        cmocka_unit_test(refuses_what_is_not_a_matrix),
        cmocka_unit_test(refuses_every_truncation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

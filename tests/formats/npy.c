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

static void refuses_what_is_not_a_real_matrix(void **state) {
    (void)state;
    static const struct {
        const char *header;
        const char *values;
        const char *message;
    } cases[] = {
        {HEADER("<c16", "(1,)"), "", "complex"},
        {HEADER("|O", "(1,)"), "", "Python objects"},
        {HEADER("<U3", "(1,)"), "", "type \"U3\""},
        {"{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,), }", "", "structured"},
        {HEADER("|u1", "(1, 1, 1)"), "\1", "3 dimensions"},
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
        cmocka_unit_test(refuses_what_is_not_a_real_matrix),
        cmocka_unit_test(refuses_every_truncation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

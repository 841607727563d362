/* Matrix Market files, and files of formats that are not supported. */
#include <string.h>

#include "cases.h"

#define ARRAY "%%MatrixMarket matrix array real "
#define COORDINATE "%%MatrixMarket matrix coordinate real "
#define COMPLEX_ARRAY "%%MatrixMarket matrix array complex "
#define COMPLEX_ENTRIES "%%MatrixMarket matrix coordinate complex "

static void reads_every_kind(void **state) {
    (void)state;
    static const good_file files[] = {
        {ARRAY "general\n2 3\n1\n2\n3\n4\n5\n6\n", "1 3 5; 2 4 6", NULL},
        {ARRAY "symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "1 2 3; 2 4 5; 3 5 6", NULL},
        {ARRAY "skew-symmetric\n3 3\n1\n2\n3\n", "0 -1 -2; 1 0 -3; 2 3 0", NULL},
        {ARRAY "skew-symmetric\n1 1\n", "0", NULL},
        {COORDINATE "general\n2 3 2\n2 3 1.5\n1 1 -2\n", "-2 0 0; 0 0 1.5", NULL},
        {COORDINATE "general\n2 3 4\n1 1 1\n1 2 2\n1 3 3\n2 1 4\n", "1 2 3; 4 0 0", NULL},
        {COORDINATE "general\n1 2 0\n", "0 0", NULL},
        {COORDINATE "general\n1 1 3\n1 1 1e17\n1 1 -1e17\n1 1 1\n", "1", NULL},
        {COORDINATE "symmetric\n2 2 2\n1 1 4\n2 1 3\n", "4 3; 3 0", NULL},
        {COORDINATE "symmetric\n3 3 2\n1 2 4\n3 1 3\n", "0 4 3; 4 0 0; 3 0 0", NULL},
        {COORDINATE "symmetric\n2 2 2\n1 2 3\n2 1 3\n", "0 3; 3 0", "both triangles"},
        {COORDINATE "skew-symmetric\n2 2 2\n2 1 3\n1 1 0\n", "0 -3; 3 0", NULL},
        {COORDINATE "skew-symmetric\n2 2 2\n2 1 3\n1 2 -3\n", "0 -3; 3 0", "both triangles"},
        {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", "1 1; 1 0", NULL},
        {"%%MatrixMarket matrix array integer general\n1 1\n-12345678901\n", "-12345678901", NULL},
    };
    expect_good_files(files, YOKE_COUNT(files));
}

static void reads_every_complex_kind(void **state) {
    (void)state;
    static const good_file files[] = {
        {COMPLEX_ARRAY "general\n2 2\n1 2\n3 -4\n\t5  0 % x\n0 1D0\n", "1+2i 5+0i; 3-4i 0+1i",
         NULL},
        {COMPLEX_ARRAY "general\n1 1\n1 0\n", "1+0i", NULL},
        {COMPLEX_ARRAY "symmetric\n2 2\n1 2\n3 4\n5 6\n", "1+2i 3+4i; 3+4i 5+6i", NULL},
        {COMPLEX_ARRAY "skew-symmetric\n2 2\n3 4\n", "0+0i -3-4i; 3+4i 0+0i", NULL},
        {COMPLEX_ARRAY "hermitian\n2 2\n1 0\n0 4\n5 -0\n", "1+0i 0-4i; 0+4i 5+0i", NULL},
        {COMPLEX_ENTRIES "general\n1 2 3\n1 2 1 2\n1 2 3 -5\n1 1 0 7\n", "0+7i 4-3i", NULL},
        {COMPLEX_ENTRIES "general\n2 2 3\n2 1 1 1\n1 1 2 2\n1 2 3 3\n", "2+2i 3+3i; 1+1i 0+0i",
         NULL},
        {COMPLEX_ENTRIES "symmetric\n2 2 2\n1 1 1 2\n2 1 0 3\n", "1+2i 0+3i; 0+3i 0+0i", NULL},
        {COMPLEX_ENTRIES "skew-symmetric\n2 2 1\n1 2 1 3\n", "0+0i 1+3i; -1-3i 0+0i", NULL},
        {COMPLEX_ENTRIES "Hermitian\n2 2 2\n1 1 4 0\n1 2 1 3\n", "4+0i 1+3i; 1-3i 0+0i", NULL},
        {COMPLEX_ENTRIES "hermitian\n2 2 2\n2 1 1 3\n1 2 1 -3\n", "0+0i 1-3i; 1+3i 0+0i",
         "Hermitian file lists both triangles"},
        {COMPLEX_ARRAY "hermitian\n2 2\n1 4e-16\n0 4\n5 -1e-13\n", "1+0i 0-4i; 0+4i 5+0i", NULL},
        {COMPLEX_ENTRIES "hermitian\n1 1 1\n1 1 4 3e-16\n", "4+0i", NULL},
        {ARRAY "hermitian\n2 2\n1\n2\n3\n", "1 2; 2 3", NULL},
    };
    expect_good_files(files, YOKE_COUNT(files));
}

static void refuses_bad_complex_entries(void **state) {
    (void)state;
    static const bad_file files[] = {
        {COMPLEX_ARRAY "general\n2 1\n1 2\n3\n", "line 4: the entry has no imaginary part"},
        {COMPLEX_ARRAY "general\n1 1\n1 % 2\n", "line 3: the entry has no imaginary part"},
        {COMPLEX_ARRAY "general\n1 1\n1 2 3\n", "line 3: \"3\" is extra"},
        {COMPLEX_ARRAY "general\n1 1\n1 nan\n", "line 3: \"nan\" is not a finite"},
        {COMPLEX_ARRAY "general\n1 1\n1+2i\n", "as two plain numbers"},
        {COMPLEX_ARRAY "general\n1 1\n(1,2)\n", "as two plain numbers"},
        {COMPLEX_ARRAY "general\n2 1\n1 2\n", "after 1 of the 2"},
        {COMPLEX_ARRAY "hermitian\n2 2\n1 1\n2 3\n4 0\n",
         "line 3: a Hermitian matrix must be real"},
        {COMPLEX_ARRAY "hermitian\n3 3\n1 0\n2 3\n% x\n4 5\n\n6 1e-11\n7 x\n",
         "line 8: a Hermitian matrix must be real"},
        {COMPLEX_ARRAY "hermitian\n2 2\n1 0\n2 3\n4 5\n", "line 5: a Hermitian"},
        {COMPLEX_ARRAY "hermitian\n2 3\n", "a Hermitian matrix must be square"},
        {COMPLEX_ENTRIES "general\n2 2 1\n1 1 5\n", "line 3: the entry has no imaginary part"},
        {COMPLEX_ENTRIES "general\n2 2 2\n1 2 0 1e308\n1 2 0 1e308\n", "row 1, column 2 add up"},
        {COMPLEX_ENTRIES "hermitian\n2 2 2\n2 1 1 1\n2 2 1 1\n", "line 4: a Hermitian"},
        {COMPLEX_ENTRIES "hermitian\n2 2 2\n2 1 1 3\n1 2 1 3\n", "(2, 1) and (1, 2) disagree"},
        {COMPLEX_ENTRIES "symmetric\n2 2 2\n2 1 1 0\n1 2 0 3\n", "(2, 1) and (1, 2) disagree"},
        {COMPLEX_ENTRIES "skew-symmetric\n2 2 1\n1 1 0 1\n", "line 3: a skew-symmetric"},
    };
    expect_bad_files(files, YOKE_COUNT(files));
}

static void reads_untidy_files(void **state) {
    (void)state;
    static const good_file files[] = {
        {"\xef\xbb\xbf" ARRAY "general\r\n% note\r\n2 1\r\n1\r\n2\r\n", "1; 2", NULL},
        {ARRAY "general\r2 1\r1\r2\r", "1; 2", NULL},
        {"\n  %%matrixmarket MATRIX Array Double General\n\n 2\t1 \n\n 1 \n% x\n2 % y\n\n", "1; 2",
         NULL},
        {"% origin\n%MatrixMarket matrix array float general\n1 1\n7\n", "7", NULL},
        {ARRAY "general\n3 1\n1.2D-02\n+.5d1\n0.1234567890123456789012345\n",
         "0.012; 5; 0.123456789012346", NULL},
        {COORDINATE "general\n2 2 1\n2.000e+00 1.0 3\n", "0 0; 3 0", NULL},
        {ARRAY "general\n1 1\n1.25", "1.25", "line 3: the last line has no line end"},
    };
    expect_good_files(files, YOKE_COUNT(files));
}

static void refuses_bad_headers(void **state) {
    (void)state;
    static const bad_file files[] = {
        {"%%MatrixMarket vector array real general\n1\n1\n", "\"vector\" is not a supported"},
        {"%%MatrixMarket matrix array pattern general\n1 1\n", "cannot be a pattern"},
        {ARRAY "\n1 1\n1\n", "line 1: the banner is incomplete"},
        {ARRAY "symetric\n1 1\n1\n", "\"symetric\" is not a supported symmetry"},
        {"junk\n" COORDINATE "general\n1 1 1\n1 1 1\n", "line 1: a Matrix Market file must start"},
        {ARRAY "general\n% note\n", "ends before the size line"},
        {ARRAY "general\n2 2 4\n", "line 2: the size line must be \"rows columns\""},
        {COORDINATE "general\n2 2\n", "\"rows columns entries\""},
        {ARRAY "general\n-1 2\n", "line 2: the size line"},
        {ARRAY "general\n99999999999999999999 2\n", "line 2: the size line"},
        {ARRAY "general\n0 2\n", "the matrix is empty"},
        {ARRAY "symmetric\n3 2\n", "must be square"},
    };
    expect_bad_files(files, YOKE_COUNT(files));
    const char *huge = COORDINATE "general\n4000000000 4000000000 1\n1 1 1\n";
    expect_bad_bytes(huge, strlen(huge), YOKE_ERR_MEMORY, "not enough memory");
}

static void refuses_bad_entries(void **state) {
    (void)state;
    static const bad_file files[] = {
        {ARRAY "general\n2 2\n1\n2\n3\n",
         "line 5: the file is truncated: it ends after 3 of the 4"},
        {ARRAY "general\n2 1\n1\n2\n\n3\n4\n", "line 6: there are more entries than the 2"},
        {ARRAY "symmetric\n2 2\n1\n2\n2\n3\n", "line 6: there are more entries"},
        {ARRAY "general\n2 2\n1 2\n3 4\n", "line 3: \"2\" is extra"},
        {ARRAY "general\r\n2 1\r\n1\r\nNaN\r\n", "line 4: \"NaN\" is not a finite"},
        {ARRAY "general\n1 1\n-Infinity\n", "is not a finite"},
        {ARRAY "general\n1 1\n1e999\n", "\"1e999\" is too large"},
        {ARRAY "general\n1 1\n1,5\n", "use a decimal point"},
        {ARRAY "general\n1 1\n1.5e", "\"1.5e\" is not a number"},
        {ARRAY "general\n1 1\n1\x1b[0m\n", "\"1\\x1b[0m\""},
        {COORDINATE "general\n2 2 2\n1 1 1\n", "after 1 of the 2"},
        {COORDINATE "general\n2 2 9000000000000\n1 1 1\n", "truncated"},
        {COORDINATE "general\n2 2 1\n1 1", "line 3: the entry has no value"},
        {COORDINATE "general\n2 2 1\n1", "no column"},
        {COORDINATE "general\n2 2 1\n0 1 1\n",
         "the row is \"0\" but must be a whole number from 1 to 2"},
        {COORDINATE "general\n2 2 1\n1 3 1\n", "the column is \"3\""},
        {COORDINATE "general\n2 2 1\n1 1.5\n", "the column is \"1.5\""},
        {COORDINATE "general\n2 2 1\n18446744073709551617 1 1\n", "the row is"},
        {COORDINATE "general\n2 2 1\n1 1 1 0\n", "\"0\" is extra"},
        {COORDINATE "general\n2 2 2\n2 1 1e308\n2 1 1e308\n", "row 2, column 1 add up"},
        {COORDINATE "symmetric\n2 2 2\n1 2 3\n2 1 4\n", "(2, 1) and (1, 2) disagree"},
        {COORDINATE "skew-symmetric\n2 2 1\n2 2 1\n",
         "line 3: a skew-symmetric matrix must be zero"},
    };
    expect_bad_files(files, YOKE_COUNT(files));
}

static void needs_a_banner_in_a_file_named_mtx(void **state) {
    (void)state;
    const char *text = "2 2 2\n1 1 5\n2 2 6\n";
    yoke_context *context = test_context(1);
    yoke_matrix matrix;
    assert_fails(context,
                 yoke_matrix_read(context, test_write("a.MTX", text, strlen(text)), &matrix),
                 YOKE_ERR_FORMAT, "must start with a banner");
    yoke_context_destroy(context);
}

static void names_other_formats(void **state) {
    (void)state;
    static const bad_file files[] = {
        {"", "the file is empty"},
        {"A title    KEY\n 4 1 1 2 0\nRUA   2 2 2 0\n(16I5) (16I5) (5E16.8)\n 1 2 3\n",
         "Harwell-Boeing"},
        {"PK\3\4", ".npz or an .xlsx"},
        {"MATLAB 5.0 MAT-file", "MATLAB"},
        {"\377\3761", "UTF-16"},
        {"BZh91AY&SY", "bzip2"},
        {"<!DOCTYPE html>\n404\n", "web page"},
        {"# name: A\n# type: sparse matrix\n1 1 2\n", "Octave"},
    };
    expect_bad_files(files, YOKE_COUNT(files));
    expect_bad_bytes("1\0,\0002\0", 6, YOKE_ERR_FORMAT, "UTF-16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_kind),
        cmocka_unit_test(reads_every_complex_kind),
        cmocka_unit_test(refuses_bad_complex_entries),
        cmocka_unit_test(reads_untidy_files),
        cmocka_unit_test(refuses_bad_headers),
        cmocka_unit_test(refuses_bad_entries),
        cmocka_unit_test(needs_a_banner_in_a_file_named_mtx),
        cmocka_unit_test(names_other_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* CSV, TSV and plain text. */
#include <string.h>

#include "cases.h"

static void reads_one_matrix_however_it_was_saved(void **state) {
    (void)state;
    static const char *const forms[] = {
        "1.5,2,-3\n4,0.25,6\n",
        "\357\273\2771.5,2,-3\r\n4,0.25,6",
        "1.5,2,-3\r4,0.25,6\r",
        "1.5 , 2,\t-3 \n 4, .25, +6\xc2\xa0\n",
        "1.5\t2\t-3\t\n4\t0.25\t6\t\n",
        "1.5|2|-3\n4|0.25|6\n",
        "   1.5000000e+00   2.0000000e+00  -3.0000000e+00\n   4 2.5D-1\t6\n",
        "1,5;2;-3\n4;0,25;6\n",
        "1.5;2;-3;\n4;0.25;6;\n",
        "1,5\t2\t-3\n4\t0,25\t6\n",
        "1,5 2 -3\n4 2,5E-01 6\n",
        "\"1,5\",2,-3\n4,\"0,25\",6\n",
        "\"1.5\",\"2\",\"-3\"\n\"\",\"\",\"\"\n\"4\",\"0.25\",\"6\"\n",
        "sep=;\n1,5;2;-3\n4;0,25;6\n",
        "# note\n% note\n\n1.5,2,-3 # first\n,,\n\n4,0.25,6,,\n# end\n",
        "Stiffness matrix,,\nExported 2024-01-05,,\n,,\nx1,x2,x3\n1.5,2,-3\n4,0.25,6\n",
        "Report, 2024\n1.5,2,-3\n4,0.25,6\n",
        "Table 1: measured results\n1.5 2 -3\n4 0.25 6\n",
        "Run 7\n1.5 2 -3\n4 0.25 6\n",
        "2x3 matrix\n1.5 2 -3\n4 0.25 6\n",
        "Matrix \xc3\xa4; neu\n1.5,2,-3\n4,0.25,6\n",
        ",,,,\n,,1.5,2,-3\n,,4,0.25,6\n",
        "name,a,b,c\n\"x, \"\"y\"\"\",1.5,2,-3\nz,4,0.25,6\n",
        "V1\tV2\tV3\n1\t1.5\t2\t-3\n2\t4\t0.25\t6\n",
        "\"1\" 1.5 2 -3\n\"2\" 4 0.25 6\n",
        "     a     b  c\n0  1.5  2.00 -3\n1  4.0  0.25  6\n",
        "Unnamed: 0,a,b,c\n0,1.5,2,-3\n1,4,0.25,6\n",
        "ID,a,b,c\n1,1.5,2,-3\n2,4,0.25,6\n",
        "r1 1.5 2 -3\nr2 4 0.25 6\n",
        ",2019,2020,2021\nnorth,1.5,2,-3\nsouth,4,0.25,6\n",
        ",0,1,2\n0,1.5,2.0,-3.0\n1,4.0,0.25,6.0\n",
        "\ta\tb\tc\n0\t1.5\t2\t-3\n1\t4\t0.25\t6\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2,-3\n\"2\",4,0.25,6\n",
        "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1,5;2;-3\n\"2\";4;0,25;6\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 2 -3\n\"2\" 4 0.25 6\n",
    };
    for (size_t index = 0; index < YOKE_COUNT(forms); index++)
        expect_good_bytes(forms[index], strlen(forms[index]), "1.5 2 -3; 4 0.25 6", NULL);
}

static void reads_narrow_tables(void **state) {
    (void)state;
    static const good_file files[] = {
        {"7", "7", NULL},
        {"1,2,3\n", "1 2 3", NULL},
        {"b\n1\n\n2.5\n", "1; 2.5", NULL},
        {"1,\n2,\n", "1; 2", NULL},
        {",0\n0,1.5\n1,2.5\n", "1.5; 2.5", NULL},
        {"Run 12\n1\n2\n", "1; 2", "\"Run 12\" is skipped as a title"},
        {"1,5;\n2,5;\n3,5;\n", "1.5; 2.5; 3.5", NULL},
        {"\"1,5\"\n\"2,5\"\n3\n", "1.5; 2.5; 3", NULL},
        {"1,5\n2,05\n3,5\n", "1.5; 2.05; 3.5", NULL},
        {"3\n-0,5\n", "3; -0.5", NULL},
        {"1,5\n2\n3,25\n", "1.5; 2; 3.25", "one value with a decimal comma"},
        {"b\n1,5\n2,5\n3,5\n", "1.5; 2.5; 3.5", "one value with a decimal comma"},
        {"4,1\n1,3\n", "4 1; 1 3", "two values"},
        {"x,y\n1,2\n3,4\n5,6\n", "1 2; 3 4; 5 6", NULL},
        {"Loads,\n1,2\n3,4\n5,6\n", "1 2; 3 4; 5 6", NULL},
        {"1,10\n3,4\n5,6\n", "1 10; 3 4; 5 6", "two values"},
        {"1,2\n3,-4\n5,6\n", "1 2; 3 -4; 5 6", NULL},
        {"1,2\n3,4\n5,6.0\n", "1 2; 3 4; 5 6", NULL},
        {"1,234;2\n3;4\n", "1.234 2; 3 4", NULL},
        {"1,234\t2\n3\t0,125\n", "1.234 2; 3 0.125", NULL},
        {"0,1,2\n2,0,3\n", "0 1 2; 2 0 3", NULL},
        {"0,1,2\n1.0,0.5,3.0\n", "0 1 2; 1 0.5 3", "header=False"},
    };
    expect_good_files(files, YOKE_COUNT(files));
}

static void keeps_a_first_column_that_may_be_data(void **state) {
    (void)state;
    static const good_file files[] = {
        {"1 5\n2 6\n3 7\n", "1 5; 2 6; 3 7", NULL},
        {"x y\n1 5\n2 6\n3 7\n", "1 5; 2 6; 3 7", NULL},
        {"x\n1 5\n2 6\n4 7\n", "1 5; 2 6; 4 7", NULL},
        {"My matrix\n1 5 2\n2 6 1\n3 7 4\n", "1 5 2; 2 6 1; 3 7 4", "counts up"},
        {"A =\n1 5 2\n2 6 1\n3 7 4\n", "1 5 2; 2 6 1; 3 7 4", "counts up"},
        {"B\n1 5\n2 6\n3 7\n", "1 5; 2 6; 3 7", "the first column counts up"},
        {"0,1.5\n1,2.5\n2,3.5\n", "0 1.5; 1 2.5; 2 3.5", "index=False"},
        {"0 1 2\n1 0 1\n2 1 0\n", "0 1 2; 1 0 1; 2 1 0", "index=False"},
        {"0,1.5\n1,2.5\n", "0 1.5; 1 2.5", "index=False"},
        {"0,1.5,2,3\n1,2.5,4,5\n", "0 1.5 2 3; 1 2.5 4 5", "index=False"},
        {"0.0,1.5\n1.0,2.5\n", "0 1.5; 1 2.5", NULL},
    };
    expect_good_files(files, YOKE_COUNT(files));
}

static void never_takes_a_faulty_row_for_a_title(void **state) {
    (void)state;
    static const bad_file files[] = {
        {"1,2.O,3\n4,5,6\n", "line 1: \"2.O\" in column 2"},
        {"x,2,3\n4,5,6\n7,8,9\n",
         "line 1: \"x\" in column 1 is not a number; if the line is not data"},
        {"a,b,c\n1,oops,3\n4,5,6\n", "line 2: \"oops\""},
        {"1,2,3,oops\n4,5,6\n", "line 1: \"oops\" in column 4"},
        {"1;2;3\n4,5,6\n", "line 2"},
        {",2,3\n4,5,6\n7,8,9\n", "line 1: column 1 is empty"},
        {"x,y,z\n,1,2\n1,3,0\n2,0,5\n", "line 2: column 1 is empty"},
        {"NA,NA,NA\n4,5,6\n", "line 1: \"NA\""},
        {"#N/A,2,3\n4,5,6\n", "line 1: \"#N/A\""},
        {"A = [1 2 3\n4 5 6\n", "line 1"},
        {"r1,1\nr2,3,4\nr3,5,6\n", "line 1: the row has 1 value, but line 2 has 2"},
        {"r1,1.O\nr2,3\nr3,5\n", "line 1: \"1.O\""},
        {"l.5\n2\n", "line 1: \"l.5\""},
        {"1.5kN\n2\n", "line 1: \"1.5kN\""},
        {"about 1.5\n2\n", "line 1: \"about\""},
        {"nan\n2\n", "line 1: \"nan\" in column 1 is not a finite"},
        {"\xe2\x88\x92"
         "1\n2\n",
         "typographic minus"},
        {"\xef\xbc\x91\n2\n", "line 1"},
    };
    expect_bad_files(files, YOKE_COUNT(files));
}

static void refuses_bad_and_ambiguous_tables(void **state) {
    (void)state;
    static const bad_file files[] = {
        {"# type: double_range\n# base, limit, increment\n1 3 1\n", "Octave range"},
        {"a,b\n", "no rows of numbers"},
        {"1,2,3\n\n4,5\n", "line 3: the row has 2 values, but line 1 has 3"},
        {"1 2\n3 4 5\n", "line 2: the row has 3 values"},
        {"1,2,3\n4,,6\n", "line 2: column 2 is empty"},
        {"1\t\t3\n4\t\t6\n", "line 1: column 2 is empty"},
        {"1\n\"\"\n3\n", "line 2: column 1 is empty"},
        {"1,2,3\n#DIV/0!,5,6\n", "line 2: \"#DIV/0!\""},
        {"1,2,3\n4,5,1e400\n", "too large"},
        {"1,2,3\n4,5,6 %\n", "\"6 %\""},
        {"a,1,2\nb,3,4\n5,6,7\n", "line 3: the row starts with the number \"5\""},
        {",1,2\n,3,4\n5,6,7\n", "line 3: \"5\" is in column 1"},
        {",a,b\n7,1,2\n3,4,5\n", "line 1: the first cell is empty"},
        {"1,5\n2,5\n3,5\n", "line 1: \"1,5\" may be two values or one"},
        {"1,2\n3\n", "the last row has one value"},
        {"1,234\t2\n3\t4,500\n", "\"1,234\" may mark decimals or thousands"},
        {"1.234;2\n3;4\n", "\"1.234\" may mark decimals or thousands"},
        {"1,5;2\n1.234;4\n", "line 2: \"1.234\" in column 1 is not a number; use a decimal comma"},
        {"1.5,\"1,200\"\n", "no thousands separators"},
    };
    expect_bad_files(files, YOKE_COUNT(files));
}

static void reads_one_complex_matrix_however_it_was_saved(void **state) {
    (void)state;
    static const char *const forms[] = {
        "3.0+0.0j,-4.0+0.0j\n0.0+2.0j,1.5-0.25j\n",
        " (3.0e+00+0.0e+00j)  (-4.0e+00+0.0e+00j)\n (0.0e+00+2.0e+00j)  (1.5e+00-2.5e-01j)\n",
        " (3+0j), (-4+0j)\r\n (0+2j), (1.5-0.25j)\r\n",
        ",0,1\n0,(3+0j),(-4+0j)\n1,2j,(1.5-0.25j)\n",
        "3,-4\n0+2i,1.5-0.25i\n",
        "3 -4\n2I 1.5+-0.25J",
        "\"\",\"V1\",\"V2\"\n\"1\",3+0i,-4+0i\n\"2\",0+2i,1.5-0.25i\n",
        "3+0i;-4+0i\n0+2i;1,5-0,25i\n",
        "3+0i;-4+0i\n0+2i;1.500-0.250i\n",
        "\"3\",\"-4\"\n\"2i\",\"1,5-0,25i\"\n",
        "3.0 + 0.0im\t-4.0 + 0.0im\n0.0 + 2.0im\t1.5 - 0.25im\n",
        "Z =\n\n   3.0000 + 0.0000i  -4.0000 + 0.0000i\n   0 +  2i   1.5000 - 0.2500i # last\n",
        "Impedance\nport,i,j\nleft,3,-4\nright, 2i ,1.5 - 0.25i\n",
    };
    for (size_t index = 0; index < YOKE_COUNT(forms); index++)
        expect_good_bytes(forms[index], strlen(forms[index]), "3+0i -4+0i; 0+2i 1.5-0.25i", NULL);
}

static void reads_narrow_complex_tables(void **state) {
    (void)state;
    static const good_file files[] = {
        {"1+0i", "1+0i", NULL},
        {"-0-0j\n", "-0-0i", NULL},
        {"1e+2+3e-1j\n1e+2j\n", "100+0.3i; 0+100i", NULL},
        {"1.0 + 2.0im\n3.0 - 4.0im\n", "1+2i; 3-4i", NULL},
        {"1,5+2,5i\n2,5+3i\n4,5+1i\n", "1.5+2.5i; 2.5+3i; 4.5+1i", NULL},
        {"1,5+2i\n2+3,5i\n4,5+1i\n", "1.5+2i; 2+3.5i; 4.5+1i", NULL},
        {"1,2j\n-2j,3\n", "1+0i 0+2i; 0-2i 3+0i", NULL},
        {"2,1-1i\n1+1i,3\n", "2+0i 1-1i; 1+1i 3+0i", NULL},
        {"1 2j\n3 4\n", "1+0i 0+2i; 3+0i 4+0i", NULL},
    };
    expect_good_files(files, YOKE_COUNT(files));
}

static void never_misreads_a_complex_table(void **state) {
    (void)state;
    static const bad_file files[] = {
        {"1 +2i\n3 -4i\n", "line 1: \"1 +2i\" may be two values or the parts of one"},
        {"re\tim\tre\tim\n1\t2i\t3\t4i\n", "line 2: \"1\\x092i\" may be two values or the parts"},
        {"1.5,2.5j\n", "may be two values or the parts"},
        {"1,5+2i\n2,5+3i\n3,5+4i\n", "may be two values or one with a decimal comma"},
        {"1+ 2i\n", "line 1"},
        {"1 + 2 i\n", "line 1"},
        {"(1,2) (3,4)\n", "write a complex one as 1+2i"},
        {" (1.0,2.0)\n (3.0,4.0)\n", "write a complex one as 1+2i"},
        {"(1,2);(3,4)\n", "write a complex one as 1+2i"},
        {"1,(2)\n", "\"(2)\" in column 2 is not a number"},
        {"1+i,2\n", "write a complex one as 1+2i"},
        {"1+2*I,2\n", "write a complex one as 1+2i"},
        {"1+2,3\n4i,5\n", "line 1"},
        {"1i,(2+3j\n", "\"(2+3j\" in column 2"},
        {"1i,2+3j)\n", "\"2+3j)\" in column 2"},
        {"1--2i\n", "line 1"},
        {"2i+1\n", "line 1"},
        {"1i+2i\n", "line 1"},
        {"1+1e999i\n", "fit a 64-bit float"},
        {"1.5+2i;3\n1,5+2i;4\n", "line 2: \"1,5+2i\" in column 1 is not a number; use decimal po"},
        {" (nan+nanj)\n (1+2j)\n", "line 1: \"(nan+nanj)\" in column 1 is not a finite"},
        {"NaN+NaNi,Inf+0i\n1+2i,3+4i\n", "line 1: \"NaN+NaNi\" in column 1 is not a finite"},
        {"infj,(1+2j)\ninfj,(3+4j)\n", "line 1: \"infj\" in column 1 is not a finite"},
        {"1+2i,3\n4\n", "line 2: the row has 1 value"},
    };
    expect_bad_files(files, YOKE_COUNT(files));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_one_matrix_however_it_was_saved),
        cmocka_unit_test(reads_narrow_tables),
        cmocka_unit_test(keeps_a_first_column_that_may_be_data),
        cmocka_unit_test(never_takes_a_faulty_row_for_a_title),
        cmocka_unit_test(refuses_bad_and_ambiguous_tables),
        cmocka_unit_test(reads_one_complex_matrix_however_it_was_saved),
        cmocka_unit_test(reads_narrow_complex_tables),
        cmocka_unit_test(never_misreads_a_complex_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

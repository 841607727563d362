#include <stdio.h>
#include <string.h>

#include "cases.h"

static const char *const lines[] = {
    "A title",
    "",
    "run.out   where results go",
    "8   device",
    "2   how many Ns",
    "1000\t24000 35  Ns",
    "1   how many NBs",
    "  256 2 3   NBs",
    "1   PMAP",
    "2   how many grids",
    "2 1 4   Ps",
    "3 4 1   Qs",
    "16.0   threshold",
    "not read",
};

/* The first count lines, with the one that has that number replaced. */
static const char *write_input(size_t count, size_t number, const char *replacement) {
    char text[1024];
    size_t size = 0;
    for (size_t index = 0; index < count; index++)
        size += (size_t)snprintf(text + size, sizeof text - size, "%s\r\n",
                                 index + 1 == number ? replacement : lines[index]);
    return test_write("HPL.dat", text, size);
}

static void reads_with_or_without_the_tuning_lines(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    for (size_t count = 13; count <= YOKE_COUNT(lines); count++) {
        yoke_hpl_input input;
        assert_ok(context, yoke_hpl_input_read(context, write_input(count, 0, ""), &input));
        assert_string_equal(input.output_path, "run.out");
        assert_int_equal(input.output_device, 8);
        assert_int_equal(input.size_count, 2);
        assert_memory_equal(input.sizes, ((int64_t[]){1000, 24000, 0}), 3 * sizeof(int64_t));
        assert_int_equal(input.panel_width_count, 1);
        assert_int_equal(input.panel_widths[0], 256);
        assert_int_equal(input.process_order, YOKE_COLUMN_MAJOR);
        assert_int_equal(input.grid_count, 2);
        assert_memory_equal(input.grid_rows, ((int[]){2, 1}), 2 * sizeof(int));
        assert_memory_equal(input.grid_columns, ((int[]){3, 4}), 2 * sizeof(int));
        assert_true(input.threshold == 16);
    }
    yoke_context_destroy(context);
}

static void takes_the_word_file_for_a_device(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    yoke_hpl_input input;
    assert_ok(context, yoke_hpl_input_read(context, write_input(13, 4, "file  device"), &input));
    assert_int_equal(input.output_device, 0);
    yoke_context_destroy(context);
}

static void names_the_faulty_line(void **state) {
    (void)state;
    static const struct {
        size_t number;
        const char *line;
        const char *message;
    } cases[] = {
        {3, "", "line 3: the output file has no name"},
        {4, "stdout", "line 4: the output device"},
        {5, "65", "line 5: the number of problem sizes must be a whole number from 1 to 64"},
        {6, "1000  Ns", "line 6: the count above asks for 2 values of N, but there is 1"},
        {6, "1000 -5", "line 6: N must be"},
        {6, "10,000 20,000", "not \"10,000\""},
        {8, "0", "line 8: NB must be"},
        {9, "", "not blank"},
        {12, "1 99999999999", "line 12: Q must be"},
        {13, "nan", "line 13: the threshold"},
    };
    yoke_context *context = test_context(1);
    yoke_hpl_input input;
    for (size_t index = 0; index < YOKE_COUNT(cases); index++) {
        const char *path = write_input(13, cases[index].number, cases[index].line);
        assert_fails(context, yoke_hpl_input_read(context, path, &input), YOKE_ERR_FORMAT,
                     cases[index].message);
    }
    for (size_t count = 0; count < 13; count++)
        assert_fails(context, yoke_hpl_input_read(context, write_input(count, 0, ""), &input),
                     YOKE_ERR_FORMAT, "truncated");
    yoke_context_destroy(context);
}

static yoke_status read_input(void *context) {
    yoke_hpl_input input;
    return yoke_hpl_input_read(context, test_path("HPL.dat"), &input);
}

static void survives_failed_allocations(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    write_input(13, 0, "");
    test_each_allocation_failing(read_input, context);
    yoke_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_with_or_without_the_tuning_lines),
        cmocka_unit_test(takes_the_word_file_for_a_device),
        cmocka_unit_test(names_the_faulty_line),
        cmocka_unit_test(survives_failed_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

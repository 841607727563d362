/* Writing and reading back; large files, pipes, gzip, and failures. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/matrix.h"
#include "cases.h"

static const char *const names[] = {"m.mtx", "m.npy",    "m.csv",    "m.TSV",
                                    "m.txt", "m.mtx.gz", "m.Npy.GZ", "m.csv.gz"};

static const yoke_read_options either_field = {.allow_complex = true};

static yoke_matrix random_matrix(yoke_context *context, yoke_field field, int64_t rows,
                                 int64_t columns, yoke_order order) {
    yoke_matrix matrix;
    assert_ok(context, yoke_matrix_create_in(context, field, rows, columns, order, &matrix));
    uint64_t seed = 1;
    for (int64_t index = 0; index < rows * columns * yoke_parts(field); index++) {
        double value = test_uniform(&seed);
        matrix.data[index] =
            index % 3 ? ldexp(value, (int)(index % 2100) - 1076) : round(4 * value);
    }
    return matrix;
}

static void expect_same_bits(yoke_matrix found, yoke_matrix expected) {
    assert_int_equal(found.field, expected.field);
    assert_int_equal(found.rows, expected.rows);
    assert_int_equal(found.columns, expected.columns);
    for (int64_t row = 0; row < found.rows; row++) {
        for (int64_t column = 0; column < found.columns; column++)
            assert_memory_equal(yoke_matrix_at(found, row, column),
                                yoke_matrix_at(expected, row, column),
                                yoke_entry_bytes(found.field));
    }
}

static void expect_file(yoke_context *context, const char *path, yoke_matrix expected) {
    yoke_matrix found;
    assert_ok(context, yoke_matrix_read_with(context, path, &either_field, &found));
    expect_same_bits(found, expected);
    yoke_matrix_destroy(&found);
}

static void expect_round_trips(yoke_context *context, yoke_matrix matrix) {
    for (size_t index = 0; index < YOKE_COUNT(names); index++) {
        assert_ok(context, yoke_matrix_check_output(context, test_path(names[index])));
        assert_ok(context, yoke_matrix_write(context, test_path(names[index]), matrix));
        expect_file(context, test_path(names[index]), matrix);
    }
}

static void small_matrices_read_back_exactly(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    for (int kind = 0; kind < 4; kind++) {
        yoke_matrix whole = random_matrix(context, kind / 2, 5, 5, kind % 2);
        yoke_matrix part = whole;
        for (part.rows = 1; part.rows <= 3; part.rows++) {
            for (part.columns = 1; part.columns <= 3; part.columns++)
                expect_round_trips(context, part);
        }
        yoke_matrix_destroy(&whole);
    }
    /* Whole numbers in two columns must not pass for decimal commas. */
    expect_round_trips(
        context, (yoke_matrix){(double[]){1, 2, 3, 4, 5, 6}, 3, 2, 0, .order = YOKE_ROW_MAJOR});
    yoke_context_destroy(context);
}

/* The rows are longer than a block of text. */
static void large_matrices_read_back_exactly(void **state) {
    (void)state;
    yoke_context *context = test_context(2);
    yoke_matrix matrix = random_matrix(context, YOKE_REAL, 2, 300000, YOKE_COLUMN_MAJOR);
    expect_round_trips(context, matrix);
    matrix = (yoke_matrix){matrix.data, 2, 40000, .field = YOKE_COMPLEX};
    expect_round_trips(context, matrix);
    yoke_matrix_destroy(&matrix);
    yoke_context_destroy(context);
}

/* No number is longer than these, so they fill the writer's room. */
static void the_longest_complex_values_fit(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    yoke_matrix matrix = random_matrix(context, YOKE_COMPLEX, 17000, 1, YOKE_COLUMN_MAJOR);
    for (int64_t index = 0; index < 2 * matrix.rows; index++)
        matrix.data[index] = -2.2250738585072014e-308;
    expect_round_trips(context, matrix);
    yoke_matrix_destroy(&matrix);
    yoke_context_destroy(context);
}

/* Real blocks come before it and after it. */
static void one_complex_value_makes_a_table_complex(void **state) {
    (void)state;
    enum { ROWS = 700000, ODD_ROW = 350001 };
    yoke_context *context = test_context(1);
    yoke_matrix matrix;
    assert_ok(context, yoke_matrix_create_in(context, YOKE_COMPLEX, ROWS, 1, 0, &matrix));
    FILE *file = fopen(test_path("late.txt"), "w");
    assert_non_null(file);
    for (int64_t row = 0; row < ROWS; row++) {
        matrix.data[2 * row] = (double)-(row + 1);
        fprintf(file, "%d%s\n", (int)-(row + 1), row == ODD_ROW ? "+2i" : "");
    }
    matrix.data[2 * ODD_ROW + 1] = 2;
    assert_int_equal(fclose(file), 0);
    expect_file(context, test_path("late.txt"), matrix);
    yoke_matrix_destroy(&matrix);
    assert_fails(context, yoke_matrix_read(context, test_path("late.txt"), &matrix),
                 YOKE_ERR_FORMAT, "line 350002: \"-350002+2i\" in column 1 is complex");
    yoke_context_destroy(context);
}

static void expect_stack_round_trip(yoke_context *context, yoke_matrices written) {
    yoke_matrices found;
    assert_ok(context, yoke_matrices_write(context, test_path("stack.npy"), written));
    assert_ok(context, yoke_matrices_read(context, test_path("stack.npy"), &either_field, &found));
    assert_true(found.stacked && !found.vectors);
    assert_int_equal(found.count, written.count);
    for (int64_t index = 0; index < found.count; index++)
        expect_same_bits(yoke_stack_at(found.stack, index), yoke_stack_at(written.stack, index));
    yoke_matrices_destroy(&found);
}

static void stacks_read_back_exactly(void **state) {
    (void)state;
    enum { COUNT = 6001, STRIDE = 16 };
    yoke_context *context = test_context(2);
    for (int kind = 0; kind < 4; kind++) {
        yoke_matrix all = random_matrix(context, kind / 2, COUNT, STRIDE, YOKE_ROW_MAJOR);
        yoke_matrices stack = {
            {{all.data, 2, 3, 4, kind % 2, all.field}, STRIDE}, COUNT, true, false};
        expect_stack_round_trip(context, stack);
        stack.stack = (yoke_stack){yoke_stack_at(stack.stack, COUNT - 1), -STRIDE};
        stack.stack.first.columns = 1;
        expect_stack_round_trip(context, stack);
        yoke_matrix_destroy(&all);
    }
    yoke_context_destroy(context);
}

static void refuses_stacks_that_cannot_be_written(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    double values[] = {1, 2, 3, 4, 5, 6, 7, INFINITY};
    yoke_stack stack = {{values, 1, 2, .field = YOKE_COMPLEX}, 2};
    const struct {
        const char *name;
        yoke_matrices what;
        const char *message;
    } cases[] = {
        {"s.mtx", {stack, 1, true, false}, "only a .npy or .npy.gz file can hold a stack"},
        {"s.npy", {stack, 2, true, false}, "row 1, column 2 of matrix 2 is not finite"},
        {"s.npy", {stack, 2, false, false}, "count must be 1"},
        {"s.npy", {stack, 0, true, false}, "count must be 1"},
        {"s.npy", {stack, 1, true, true}, "one column"},
        {"s.npy", {{stack.first, 0}, INT64_MAX, true, false}, "more than 2^58 entries"},
    };
    for (size_t index = 0; index < YOKE_COUNT(cases); index++) {
        const char *path = test_path(cases[index].name);
        assert_fails(context, yoke_matrices_write(context, path, cases[index].what),
                     YOKE_ERR_ARGUMENT, cases[index].message);
        assert_int_not_equal(access(path, F_OK), 0);
    }
    yoke_context_destroy(context);
}

enum { SIDE = 400, ENTRIES = 300000 };

/* A symmetric file with many duplicates and CR LF. Two lines from faulty_line on have a fault. */
static const char *write_coordinates(yoke_matrix sums, int faulty_line) {
    const char *path = test_path("sums.mtx");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%%%%MatrixMarket matrix coordinate real symmetric\r\n%d %d %d\r\n", SIDE, SIDE,
            ENTRIES);
    uint64_t seed = 2;
    for (int line = 3; line < 3 + ENTRIES; line++) {
        int row = (int)(test_random(&seed) % SIDE);
        int column = (int)(test_random(&seed) % (unsigned)(row + 1));
        double value = test_uniform(&seed);
        bool faulty = faulty_line && (line == faulty_line || line == faulty_line + 9000);
        fprintf(file, "%d %d %.17g%s\r\n", row + 1, column + 1, value, faulty ? "x" : "");
        *yoke_matrix_at(sums, row, column) += value;
        *yoke_matrix_at(sums, column, row) = *yoke_matrix_at(sums, row, column);
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

static void sums_and_line_numbers_do_not_depend_on_threads(void **state) {
    (void)state;
    for (int threads = 1; threads <= 5; threads += 2) {
        yoke_context *context = test_context(threads);
        yoke_matrix sums;
        assert_ok(context, yoke_matrix_create(context, SIDE, SIDE, YOKE_ROW_MAJOR, &sums));
        expect_file(context, write_coordinates(sums, 0), sums);
        yoke_matrix unread;
        assert_fails(context, yoke_matrix_read(context, write_coordinates(sums, 271828), &unread),
                     YOKE_ERR_FORMAT, "line 271828:");
        yoke_matrix_destroy(&sums);
        yoke_context_destroy(context);
    }
}

typedef struct {
    yoke_context *context;
    const char *path;
    yoke_matrix matrix;
    yoke_status status;
} transfer;

static void *write_matrix(void *argument) {
    transfer *job = argument;
    job->status = yoke_matrix_write(job->context, job->path, job->matrix);
    return NULL;
}

static void pipes_carry_every_format(void **state) {
    (void)state;
    static const char *const pipes[] = {"pipe", "pipe.mtx", "pipe.npy", "pipe.csv.gz"};
    yoke_context *context = test_context(2);
    transfer job = {.context = test_context(1),
                    .matrix = random_matrix(context, YOKE_REAL, 150, 100, YOKE_ROW_MAJOR)};
    for (size_t index = 0; index < YOKE_COUNT(pipes); index++) {
        job.path = test_path(pipes[index]);
        assert_int_equal(mkfifo(job.path, 0600), 0);
        assert_ok(context, yoke_matrix_check_output(context, job.path));
        pthread_t writer;
        assert_int_equal(pthread_create(&writer, NULL, write_matrix, &job), 0);
        expect_file(context, job.path, job.matrix);
        assert_int_equal(pthread_join(writer, NULL), 0);
        assert_ok(job.context, job.status);
    }
    yoke_matrix_destroy(&job.matrix);
    yoke_context_destroy(job.context);
    yoke_context_destroy(context);
}

static void refuses_cut_and_damaged_gzip(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    yoke_matrix matrix = {(double[]){1, 2, 3}, 3, 1, 0, .order = YOKE_COLUMN_MAJOR};
    assert_ok(context, yoke_matrix_write(context, test_path("b.csv.gz"), matrix));
    char bytes[256] = {0};
    FILE *file = fopen(test_path("b.csv.gz"), "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_int_equal(fclose(file), 0);
    for (size_t cut = 2; cut < size; cut++)
        expect_bad_bytes(bytes, cut, YOKE_ERR_FORMAT, "truncated");
    expect_good_bytes(bytes, size + 9, "1; 2; 3", NULL);
    bytes[size - 5] ^= 1;
    expect_bad_bytes(bytes, size, YOKE_ERR_FORMAT, "damaged");
    yoke_context_destroy(context);
}

static void failures_name_the_cause_and_keep_the_old_file(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    yoke_matrix old = {(double[]){7}, 1, 1, 0, .order = YOKE_COLUMN_MAJOR};
    yoke_matrix bad = {(double[]){1, 2, NAN, 4}, 2, 2, 0, .order = YOKE_COLUMN_MAJOR};
    for (size_t index = 0; index < YOKE_COUNT(names); index++) {
        const char *path = test_path(names[index]);
        assert_ok(context, yoke_matrix_write(context, path, old));
        assert_fails(context, yoke_matrix_write(context, path, bad), YOKE_ERR_ARGUMENT,
                     "row 1, column 2");
        expect_file(context, path, old);
    }
    assert_fails(context, yoke_matrix_check_output(context, test_path("x.xlsx")), YOKE_ERR_ARGUMENT,
                 "extension");
    assert_fails(context, yoke_matrix_check_output(context, test_path("no/x.csv")), YOKE_ERR_FILE,
                 "folder");
    assert_fails(context, yoke_matrix_read(context, test_path("absent"), &bad), YOKE_ERR_FILE,
                 "absent");
    assert_fails(context, yoke_matrix_read(context, test_path("."), &bad), YOKE_ERR_FILE,
                 "cannot read");
    yoke_context_cancel(context);
    assert_int_equal(yoke_matrix_read(context, test_path("m.csv"), &bad), YOKE_ERR_CANCELLED);
    assert_int_equal(yoke_matrix_write(context, test_path("new.csv"), old), YOKE_ERR_CANCELLED);
    assert_int_not_equal(access(test_path("new.csv"), F_OK), 0);
    yoke_context_destroy(context);
}

static yoke_status write_and_read(void *argument) {
    transfer *job = argument;
    yoke_matrix copy = {0};
    write_matrix(job);
    if (job->status == YOKE_OK)
        job->status = yoke_matrix_read_with(job->context, job->path, &either_field, &copy);
    yoke_matrix_destroy(&copy);
    return job->status;
}

static void survives_failed_allocations(void **state) {
    (void)state;
    transfer job = {.context = test_context(1)};
    job.matrix = random_matrix(job.context, YOKE_COMPLEX, 100, 100, YOKE_ROW_MAJOR);
    for (size_t index = 0; index < YOKE_COUNT(names); index++) {
        job.path = test_path(names[index]);
        job.matrix.field = index % 2 ? YOKE_REAL : YOKE_COMPLEX;
        test_each_allocation_failing(write_and_read, &job);
    }
    yoke_matrix_destroy(&job.matrix);
    yoke_context_destroy(job.context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_matrices_read_back_exactly),
        cmocka_unit_test(large_matrices_read_back_exactly),
        cmocka_unit_test(the_longest_complex_values_fit),
        cmocka_unit_test(one_complex_value_makes_a_table_complex),
        cmocka_unit_test(stacks_read_back_exactly),
        cmocka_unit_test(refuses_stacks_that_cannot_be_written),
        cmocka_unit_test(sums_and_line_numbers_do_not_depend_on_threads),
        cmocka_unit_test(pipes_carry_every_format),
        cmocka_unit_test(refuses_cut_and_damaged_gzip),
        cmocka_unit_test(failures_name_the_cause_and_keep_the_old_file),
        cmocka_unit_test(survives_failed_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

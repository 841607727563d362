#include "cases.h"

#include <stdio.h>
#include <string.h>

#include "formats/read.h"

typedef struct {
    yoke_status status;
    char result[1024]; /* the matrix or the error */
    char warning[1024];
} outcome;

static void keep_warning(void *user, const char *message) {
    outcome *seen = user;
    snprintf(seen->warning, sizeof seen->warning, "%s", message);
}

static void print_matrix(yoke_matrix matrix, FILE *text) {
    for (int64_t row = 0; row < matrix.rows; row++) {
        for (int64_t column = 0; column < matrix.columns; column++) {
            const char *gap = row ? "; " : "";
            const double *value = yoke_matrix_at(matrix, row, column);
            fprintf(text, "%s%.15g", column ? " " : gap, value[0]);
            if (matrix.field == YOKE_COMPLEX)
                fprintf(text, "%+.15gi", value[1]);
        }
    }
}

static void print_array(yoke_matrices array, outcome *seen) {
    FILE *text = fmemopen(seen->result, sizeof seen->result, "w");
    assert_non_null(text);
    for (int64_t index = 0; index < array.count; index++) {
        fputs(index ? " | " : "", text);
        print_matrix(yoke_stack_at(array.stack, index), text);
    }
    assert_int_equal(fclose(text), 0);
}

static outcome read_once(const char *path, yoke_read_options reading, bool line_by_line) {
    outcome seen = {0};
    yoke_context *context = NULL;
    yoke_context_options options = {.threads = 1, .warning = keep_warning, .user = &seen};
    assert_ok(context, yoke_context_create(&options, &context));
    yoke_matrices array = {0};
    if (line_by_line) {
        yoke_scanner *scanner = NULL;
        seen.status = yoke_scanner_create(context, path, &scanner);
        if (scanner) {
            scanner->piece_bytes = 1;
            scanner->options = reading;
            scanner->allow_stack = true;
            seen.status = yoke_read_any(scanner, &array);
        }
        yoke_scanner_destroy(scanner);
    } else {
        seen.status = yoke_matrices_read(context, path, &reading, &array);
        assert_true(seen.status == YOKE_OK || !array.stack.first.data);
    }
    if (seen.status == YOKE_OK)
        print_array(array, &seen);
    else
        snprintf(seen.result, sizeof seen.result, "%s", yoke_context_error(context));
    /* The memory that is available changes from one reading to the next. */
    char *available = strstr(seen.result, "GB needed,");
    if (available)
        available[strlen("GB needed")] = '\0';
    yoke_matrices_destroy(&array);
    yoke_context_destroy(context);
    return seen;
}

static outcome read_both_ways(const void *bytes, size_t size) {
    const char *path = test_write("case", bytes, size);
    outcome usual = read_once(path, (yoke_read_options){.allow_complex = true}, false);
    outcome piecemeal = read_once(path, (yoke_read_options){.allow_complex = true}, true);
    assert_string_equal(usual.result, piecemeal.result);
    /* A caller that takes only real matrices gets the same one, or an error. */
    outcome real = read_once(path, (yoke_read_options){0}, false);
    if (usual.status != YOKE_OK) {
        assert_int_not_equal(real.status, YOKE_OK);
    } else if (strchr(usual.result, 'i')) {
        assert_int_equal(real.status, YOKE_ERR_FORMAT);
        assert_contains(real.result, "yoke_matrix_read_with() with allow_complex");
    } else {
        assert_string_equal(usual.result, real.result);
    }
    return usual;
}

void expect_good_bytes(const void *bytes, size_t size, const char *matrix, const char *warning) {
    outcome seen = read_both_ways(bytes, size);
    bool warned_rightly = warning ? strstr(seen.warning, warning) != NULL : !seen.warning[0];
    if (strcmp(seen.result, matrix) != 0 || !warned_rightly)
        fail_msg("%.*s\ngave \"%s\" with the warning \"%s\"", (int)size, (const char *)bytes,
                 seen.result, seen.warning);
}

void expect_bad_bytes(const void *bytes, size_t size, yoke_status status, const char *message) {
    outcome seen = read_both_ways(bytes, size);
    if (seen.status != status || !strstr(seen.result, message))
        fail_msg("%.*s\ngave \"%s\", not \"%s\"", (int)size, (const char *)bytes, seen.result,
                 message);
    assert_contains(seen.result, test_path("case"));
}

void expect_good_files(const good_file *files, size_t count) {
    for (const good_file *file = files; file < files + count; file++)
        expect_good_bytes(file->contents, strlen(file->contents), file->matrix, file->warning);
}

void expect_bad_files(const bad_file *files, size_t count) {
    for (const bad_file *file = files; file < files + count; file++)
        expect_bad_bytes(file->contents, strlen(file->contents), YOKE_ERR_FORMAT, file->message);
}

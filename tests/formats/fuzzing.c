#include "fuzzing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/context.h"

/* Comparing larger matrices would slow the search and find nothing more. */
#define MOST_COMPARED 4096

/* The linker sends Yoke's question here, so that large declared sizes are refused. */
double __wrap_yoke_memory_available(const char *root);

double __wrap_yoke_memory_available(const char *root) {
    (void)root;
    return 0;
}

void fuzz_require(bool condition) {
    if (!condition)
        abort();
}

yoke_context *fuzz_context(void) {
    static yoke_context *context;
    if (!context)
        fuzz_require(yoke_context_create(&(yoke_context_options){.threads = 1}, &context) ==
                     YOKE_OK);
    return context;
}

const char *fuzz_file(const char *prefix, const uint8_t *bytes, size_t size) {
    static char path[32];
    static int descriptor;
    if (!path[0]) {
        descriptor = memfd_create("fuzz", 0);
        snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    }
    size_t length = strlen(prefix);
    fuzz_require(ftruncate(descriptor, 0) == 0 &&
                 pwrite(descriptor, prefix, length, 0) == (ssize_t)length &&
                 pwrite(descriptor, bytes, size, (off_t)length) == (ssize_t)size);
    return path;
}

/* Give back all but the first byte of a plain file's first window. */
static void narrow(yoke_scanner *scanner) {
    scanner->piece_bytes = 1;
    off_t unread = (off_t)yoke_span_length(scanner->window) - 1;
    if (scanner->input.gzipped || unread <= 0 || !scanner->exhausted)
        return;
    fuzz_require(lseek(scanner->input.descriptor, -unread, SEEK_END) >= 0);
    scanner->window.end -= unread;
    memset((char *)scanner->window.end, '\n', YOKE_TEXT_PADDING);
    scanner->exhausted = scanner->input.ended = false;
}

static void require_same(yoke_matrices one, yoke_matrices other) {
    yoke_matrix first = one.stack.first;
    fuzz_require(one.count == other.count && first.field == other.stack.first.field);
    fuzz_require(first.rows == other.stack.first.rows &&
                 first.columns == other.stack.first.columns);
    int64_t entries = first.rows * first.columns;
    for (int64_t index = 0; index < one.count * entries && index < MOST_COMPARED; index++) {
        int64_t row = index % first.rows;
        int64_t column = index % entries / first.rows;
        const double *value =
            yoke_matrix_at(yoke_stack_at(one.stack, index / entries), row, column);
        const double *twin =
            yoke_matrix_at(yoke_stack_at(other.stack, index / entries), row, column);
        for (int part = 0; part < yoke_parts(first.field); part++)
            fuzz_require(isfinite(value[part]) && value[part] == twin[part]);
    }
}

typedef enum { USUAL, NARROW, REAL_MATRIX } reading;

/* The message is empty after a success. */
static yoke_matrices read_once(const char *path, fuzz_reader reader, reading how, char *message) {
    yoke_context *context = fuzz_context();
    yoke_matrices found = {0};
    yoke_scanner *scanner = NULL;
    yoke_status status = yoke_scanner_create(context, path, &scanner);
    /* Telling the format needs the whole first window. */
    if (scanner && how == NARROW && reader != yoke_read_any)
        narrow(scanner);
    if (scanner) {
        scanner->options.allow_complex = scanner->allow_stack = how != REAL_MATRIX;
        status = reader(scanner, &found);
    }
    snprintf(message, YOKE_MESSAGE_SIZE, "%s", status == YOKE_OK ? "" : context->error);
    yoke_scanner_destroy(scanner);
    return found;
}

void fuzz_read(const char *path, fuzz_reader reader) {
    char expected[YOKE_MESSAGE_SIZE];
    char message[YOKE_MESSAGE_SIZE];
    yoke_matrices usual = read_once(path, reader, USUAL, expected);
    yoke_matrices other = read_once(path, reader, NARROW, message);
    fuzz_require(strcmp(expected, message) == 0);
    if (!expected[0]) {
        require_same(usual, other);
        yoke_matrices_destroy(&other);
        other = read_once(path, reader, REAL_MATRIX, message);
        bool plain = !usual.stacked && usual.stack.first.field == YOKE_REAL;
        fuzz_require(plain == !message[0]);
        if (plain)
            require_same(usual, other);
    }
    yoke_matrices_destroy(&usual);
    yoke_matrices_destroy(&other);
}

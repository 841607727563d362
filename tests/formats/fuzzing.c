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

static void require_same(yoke_matrix one, yoke_matrix other) {
    fuzz_require(one.rows == other.rows && one.columns == other.columns);
    for (int64_t index = 0; index < one.rows * one.columns && index < MOST_COMPARED; index++) {
        double value = *yoke_matrix_at(one, index % one.rows, index / one.rows);
        fuzz_require(isfinite(value) &&
                     value == *yoke_matrix_at(other, index % one.rows, index / one.rows));
    }
}

void fuzz_read(const char *path, yoke_status (*reader)(yoke_scanner *scanner, yoke_matrix *out)) {
    yoke_context *context = fuzz_context();
    yoke_matrix matrices[2] = {0};
    char errors[2][YOKE_MESSAGE_SIZE] = {""};
    for (int pass = 0; pass < 2; pass++) {
        yoke_scanner *scanner = NULL;
        yoke_status status = yoke_scanner_create(context, path, &scanner);
        /* Telling the format needs the whole first window. */
        if (scanner && pass == 1 && reader != yoke_read_any)
            narrow(scanner);
        if (scanner)
            status = reader(scanner, &matrices[pass]);
        if (status != YOKE_OK)
            memcpy(errors[pass], context->error, YOKE_MESSAGE_SIZE);
        yoke_scanner_destroy(scanner);
    }
    fuzz_require(strcmp(errors[0], errors[1]) == 0);
    if (!errors[0][0])
        require_same(matrices[0], matrices[1]);
    yoke_matrix_destroy(&matrices[0]);
    yoke_matrix_destroy(&matrices[1]);
}

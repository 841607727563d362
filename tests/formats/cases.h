/* Files given as text, with what should come of reading them. */
#ifndef YOKE_TESTS_FORMATS_CASES_H
#define YOKE_TESTS_FORMATS_CASES_H

#include "base/numbers.h"
#include "support/support.h"

typedef struct {
    const char *contents;
    const char *matrix;  /* as "%.15g" prints it, by rows: "1 2; 3 4", "1+2i", a stack "1 | 2" */
    const char *warning; /* part of the warning; NULL if there must be none */
} good_file;

typedef struct {
    const char *contents;
    const char *message; /* part of it */
} bad_file;

/* Each file is read as usual, with every line a piece of its own, and as a real matrix. */
void expect_good_files(const good_file *files, size_t count);
void expect_bad_files(const bad_file *files, size_t count);

/* The same for bytes that may include zeros. */
void expect_good_bytes(const void *bytes, size_t size, const char *matrix, const char *warning);
void expect_bad_bytes(const void *bytes, size_t size, yoke_status status, const char *message);

#endif

/* What the libFuzzer targets share. */
#ifndef YOKE_TESTS_FORMATS_FUZZING_H
#define YOKE_TESTS_FORMATS_FUZZING_H

#include "formats/read.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Abort unless it holds. */
void fuzz_require(bool condition);

yoke_context *fuzz_context(void);

/* The path of a file in memory with that prefix and then those bytes. */
const char *fuzz_file(const char *prefix, const uint8_t *bytes, size_t size);

typedef yoke_status (*fuzz_reader)(yoke_scanner *scanner, yoke_matrices *out);

/* Read the file as usual, then through a tiny window in tiny pieces. Both must give the same finite
 * array or the same error. A caller that takes only real matrices must get no other. */
void fuzz_read(const char *path, fuzz_reader reader);

#endif

/* Unpacking, and telling the format of what comes out or was never packed. */
#include "fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_read(fuzz_file("", bytes, size), yoke_read_any);
    return 0;
}

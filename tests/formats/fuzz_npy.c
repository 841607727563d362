#include "formats/npy.h"
#include "fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_read(fuzz_file(YOKE_NPY_MAGIC, bytes, size), yoke_read_npy);
    return 0;
}

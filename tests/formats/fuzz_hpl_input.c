#include <yoke/hpl.h>

#include "fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    yoke_hpl_input input;
    if (yoke_hpl_input_read(fuzz_context(), fuzz_file("", bytes, size), &input) == YOKE_OK)
        fuzz_require(input.size_count >= 1 && input.size_count <= YOKE_HPL_MAX_VALUES &&
                     input.sizes[input.size_count - 1] >= 1);
    return 0;
}

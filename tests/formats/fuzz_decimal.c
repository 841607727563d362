/* A number must parse as strtod() parses it, and print so that strtod() gives it back. */
#include <math.h>
#include <stdlib.h>

#include "fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static yoke_powers powers;
    if (!powers.bits[0])
        yoke_powers_fill(&powers);
    char *text = calloc(size + YOKE_TEXT_PADDING, 1);
    if (!text)
        return 0;
    /* The characters that both read alike. */
    static const char alphabet[] = "0123456789.+-eE,";
    for (size_t index = 0; index < size; index++)
        text[index] =
            strchr(alphabet, bytes[index]) ? (char)bytes[index] : alphabet[bytes[index] % 16];
    char *end = NULL;
    double expected = strtod(text, &end);
    double value = 0;
    const char *stop = yoke_parse_double(&powers, text, '.', &value);
    fuzz_require(end == text || isinf(expected) ? !stop : stop == end && value == expected);
    if (stop) {
        char printed[YOKE_DOUBLE_TEXT_SIZE];
        *yoke_print_double(&powers, value, printed) = '\0';
        fuzz_require(strtod(printed, NULL) == value);
    }
    free(text);
    return 0;
}

/* Exact conversion between decimal text and doubles, whatever the locale. */
#ifndef YOKE_FORMATS_DECIMAL_H
#define YOKE_FORMATS_DECIMAL_H

#include <stdint.h>

#include "formats/text.h"

/* The parsers load whole words, so this many bytes after a number must be readable. */
#define YOKE_TEXT_PADDING 16

/* Room for yoke_print_double(), which may scribble beyond the text that it leaves. */
#define YOKE_DOUBLE_TEXT_SIZE 48
#define YOKE_LONGEST_DOUBLE_TEXT 24

#define YOKE_LEAST_POWER (-342)
#define YOKE_GREATEST_POWER 324

typedef unsigned __int128 yoke_uint128;

/* The leading 128 bits of each power of ten, rounded down. Filling it takes microseconds. */
typedef struct {
    yoke_uint128 bits[YOKE_GREATEST_POWER - YOKE_LEAST_POWER + 1];
} yoke_powers;

void yoke_powers_fill(yoke_powers *powers);

static inline yoke_uint128 yoke_power_bits(const yoke_powers *powers, int exponent) {
    return powers->bits[exponent - YOKE_LEAST_POWER];
}

/* floor(log2(10^exponent)), for the exponents in the table. */
static inline int yoke_power_log2(int exponent) {
    return (exponent * 1741647) >> 19;
}

/* Read  [sign] digits [mark digits] [(e | d) [sign] digits]  to the nearest double, and return
 * where it ends. NULL if text does not start with a number, or the number overflows. */
const char *yoke_parse_double(const yoke_powers *powers, const char *text, char mark, double *out);

/* Whether the whole span is such a number. */
bool yoke_span_to_double(const yoke_powers *powers, yoke_span span, char mark, double *out);

/* Whether the whole span is a whole number below 2^53 in size, however it is spelled. */
bool yoke_span_to_integer(const yoke_powers *powers, yoke_span span, int64_t *out);

/* Read 1 to 18 digits and return where they end; NULL if there are none or more. */
static inline const char *yoke_parse_digits(const char *text, int64_t *out) {
    uint64_t number = 0;
    const char *end = text;
    for (; yoke_is_digit(*end); end++)
        number = number * 10 + (uint64_t)(*end - '0');
    *out = (int64_t)number;
    return end > text && end - text <= 18 ? end : NULL;
}

/* Why yoke_span_to_double() refused a span, as in "is not a number". */
const char *yoke_number_problem(yoke_span span, char mark);

/* Write the shortest text that reads back as the finite value, and return where it ends. It always
 * has a point or an exponent, and no terminator. */
char *yoke_print_double(const yoke_powers *powers, double value, char *text);

#endif

/* Complex numbers in one cell of text, as NumPy, pandas, MATLAB, R and Julia write them. */
#ifndef YOKE_FORMATS_COMPLEX_TEXT_H
#define YOKE_FORMATS_COMPLEX_TEXT_H

#include "formats/decimal.h"

typedef enum {
    YOKE_SPELLED_WRONG,
    YOKE_SPELLED_REAL,      /* 1 */
    YOKE_SPELLED_IMAGINARY, /* 2i */
    YOKE_SPELLED_WHOLE,     /* 1+2i, or anything in brackets */
} yoke_spelling;

/* Read a real or complex number into two doubles, and move *cursor past it unless it is wrong. */
yoke_spelling yoke_parse_complex(const yoke_powers *powers, const char **cursor, char mark,
                                 double *out);

/* The same for a span, all of which must be the number. */
yoke_spelling yoke_span_to_complex(const yoke_powers *powers, yoke_span span, char mark,
                                   double *out);

/* If text starts as " + 2i" does, with a space on each side of the sign, return where that word
 * ends. Otherwise return text. */
const char *yoke_skip_spaced_imaginary(const char *text);

/* Whether a span seems to be meant as a complex number, valid or not. */
bool yoke_looks_complex(yoke_span span);

/* Why yoke_span_to_complex() refused a span, as in "is not a number". */
const char *yoke_complex_problem(yoke_span span, char mark);

/* Write a finite value as 1.0+2.0j, with the room and result of yoke_print_double() for each part.
 */
char *yoke_print_complex(const yoke_powers *powers, const double *value, char *text);

#endif

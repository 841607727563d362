/* value     = number | complex | "(" complex ")"
 * complex   = [number sign] number unit
 * sign      = "+" | "-" | "+-" | " + " | " - "
 * unit      = "i" | "j" | "im"
 *
 * A real number in brackets is refused: it is a negative one in accounts, and "(1,2)" is a pair. */
#include "formats/complex_text.h"

#include <math.h>

static bool is_sign(char character) {
    return (character == '+') | (character == '-');
}

static bool starts_magnitude(char character) {
    return yoke_is_digit(character) || character == '.';
}

static const char *skip_spaces(const char *text) {
    while (*text == ' ')
        text++;
    return text;
}

/* NULL if there is none. */
static const char *skip_unit(const char *text) {
    char letter = (char)(*text | 0x20);
    if (letter != 'i' && letter != 'j')
        return NULL;
    return text + 1 + (text[0] == 'i' && text[1] == 'm');
}

/* The number after a sign that has a space on each side, or NULL. */
static const char *after_spaced_sign(const char *text) {
    const char *sign = skip_spaces(text);
    if (sign == text || !is_sign(*sign) || sign[1] != ' ')
        return NULL;
    const char *number = skip_spaces(sign + 1);
    return starts_magnitude(*number) ? number : NULL;
}

/* From the end of the real part to the end of the unit; NULL if no imaginary part follows. */
static const char *parse_imaginary(const yoke_powers *powers, const char *text, char mark,
                                   double *out) {
    /* Older releases of MATLAB write 1+-2i. */
    const char *number =
        is_sign(*text) ? text + ((text[0] == '+') & (text[1] == '-')) : after_spaced_sign(text);
    const char *end = number ? yoke_parse_double(powers, number, mark, out) : NULL;
    if (!end)
        return NULL;
    if (*text == ' ' && *skip_spaces(text) == '-')
        *out = -*out;
    return skip_unit(end);
}

yoke_spelling yoke_parse_complex(const yoke_powers *powers, const char **cursor, char mark,
                                 double *out) {
    bool bracketed = **cursor == '(';
    const char *first_end = yoke_parse_double(powers, *cursor + bracketed, mark, out);
    if (!first_end)
        return YOKE_SPELLED_WRONG;
    yoke_spelling spelling = YOKE_SPELLED_WHOLE;
    const char *end = parse_imaginary(powers, first_end, mark, out + 1);
    if (!end) {
        end = skip_unit(first_end);
        spelling = end ? YOKE_SPELLED_IMAGINARY : YOKE_SPELLED_REAL;
        out[1] = end ? out[0] : 0;
        out[0] = end ? 0 : out[0];
    }
    if (bracketed && (!end || *end != ')'))
        return YOKE_SPELLED_WRONG;
    *cursor = end ? end + bracketed : first_end;
    return bracketed ? YOKE_SPELLED_WHOLE : spelling;
}

yoke_spelling yoke_span_to_complex(const yoke_powers *powers, yoke_span span, char mark,
                                   double *out) {
    yoke_spelling spelling = yoke_parse_complex(powers, &span.begin, mark, out);
    return span.begin == span.end ? spelling : YOKE_SPELLED_WRONG;
}

static bool ends_with_unit(yoke_span span) {
    yoke_span_drop(&span, ")");
    return yoke_span_drop(&span, "i") || yoke_span_drop(&span, "j") || yoke_span_drop(&span, "im");
}

const char *yoke_skip_spaced_imaginary(const char *text) {
    const char *number = after_spaced_sign(text);
    if (!number)
        return text;
    yoke_span word = yoke_next_word(number);
    return ends_with_unit(word) ? word.end : text;
}

static bool starts_infinite(yoke_span span) {
    return yoke_span_starts(span, "nan") || yoke_span_starts(span, "inf");
}

bool yoke_looks_complex(yoke_span span) {
    bool bracketed = yoke_span_starts(span, "(");
    span.begin += bracketed;
    span.begin += span.begin < span.end && is_sign(*span.begin);
    if (span.begin == span.end)
        return false;
    /* "nanj" and "Inf+0i", but not "Nanaji". */
    if (starts_infinite(span))
        return ends_with_unit(span) && (span.begin[3] == 'j' || !yoke_is_letter(span.begin[3]));
    return starts_magnitude(*span.begin) &&
           (ends_with_unit(span) || (bracketed && yoke_span_has(span, ',')));
}

const char *yoke_complex_problem(yoke_span span, char mark) {
    /* A separating comma may have cut a pair in two. */
    bool unclosed = yoke_span_starts(span, "(") && !yoke_span_has(span, ')');
    if (!unclosed && !yoke_looks_complex(span))
        return yoke_number_problem(span, mark);
    for (yoke_span rest = span; rest.begin < rest.end; rest.begin++) {
        if (starts_infinite(rest))
            return "is not a finite number";
    }
    if (ends_with_unit(span) && yoke_span_has(span, mark == '.' ? ',' : '.'))
        return mark == '.' ? "is not a number; use decimal points"
                           : "is not a number; use decimal commas, as other values here do";
    return "is not a number; write a complex one as 1+2i or (1+2j), with parts that fit a 64-bit "
           "float";
}

char *yoke_print_complex(const yoke_powers *powers, const double *value, char *text) {
    text = yoke_print_double(powers, value[0], text);
    *text = '+';
    text = yoke_print_double(powers, value[1], text + !signbit(value[1]));
    *text = 'j';
    return text + 1;
}

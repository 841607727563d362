#include "formats/text.h"

#include <stdio.h>

yoke_span yoke_next_word(const char *text) {
    yoke_span word = {.begin = yoke_skip_blanks(text)};
    word.end = word.begin;
    while (!yoke_ends_word(*word.end))
        word.end++;
    return word;
}

static int lower_case(char character) {
    return yoke_is_letter(character) ? character | 0x20 : character;
}

bool yoke_span_starts(yoke_span span, const char *prefix) {
    for (size_t index = 0; prefix[index]; index++) {
        if (index == yoke_span_length(span) ||
            lower_case(span.begin[index]) != lower_case(prefix[index]))
            return false;
    }
    return true;
}

bool yoke_span_is(yoke_span span, const char *word) {
    return yoke_span_starts(span, word) && yoke_span_length(span) == strlen(word);
}

bool yoke_span_drop(yoke_span *span, const char *suffix) {
    size_t length = strlen(suffix);
    if (yoke_span_length(*span) < length ||
        !yoke_span_is((yoke_span){span->end - length, span->end}, suffix))
        return false;
    span->end -= length;
    return true;
}

yoke_quoted yoke_quote(yoke_span span) {
    yoke_quoted quoted = {"\""};
    size_t length = 1;
    for (; span.begin < span.end && length + sizeof "\\x00...\"" < sizeof quoted.text;
         span.begin++) {
        unsigned char byte = (unsigned char)*span.begin;
        bool printable = byte >= ' ' && byte <= '~';
        length += (size_t)snprintf(quoted.text + length, sizeof quoted.text - length,
                                   printable ? "%c" : "\\x%02x", byte);
    }
    snprintf(quoted.text + length, sizeof quoted.text - length,
             span.begin < span.end ? "...\"" : "\"");
    return quoted;
}

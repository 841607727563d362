#include "formats/cells.h"

#include "base/numbers.h"

#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_spreadsheet_error(const char *text) {
    if (*text++ != '#')
        return false;
    if (strncmp(text, "N/A", 3) == 0)
        return true;
    /* #DIV/0!, #NAME?, and their translations. */
    const char *end = text;
    while ((*end >= 'A' && *end <= 'Z') || *end == '/' || *end == '0')
        end++;
    return end > text && (*end == '!' || *end == '?');
}

static bool is_comment(const char *text) {
    return *text == '#' && !is_spreadsheet_error(text);
}

bool yoke_is_filler_line(const char *line) {
    line = yoke_skip_blanks(line);
    if (*line == '%' || is_comment(line))
        return true;
    while (*line && strchr(" \t,;|\"", *line))
        line++;
    return yoke_is_line_end(*line);
}

static bool ends_cell(const char *text, char separator) {
    if (*text == separator || yoke_is_line_end(*text))
        return true;
    return yoke_is_blank(*text) && (separator == YOKE_BLANKS || is_comment(text + 1));
}

/* The quote that closes the one at text, or NULL. A doubled quote stands for itself. */
static const char *closing_quote(const char *text) {
    for (text++; !yoke_is_line_end(*text); text++) {
        if (*text == '"' && *++text != '"')
            return text - 1;
    }
    return NULL;
}

static yoke_span trim(yoke_span text) {
    for (;;) {
        if (text.begin < text.end && yoke_is_blank(*text.begin))
            text.begin++;
        else if (text.begin < text.end && yoke_is_blank(text.end[-1]))
            text.end--;
        else if (yoke_span_starts(text, NO_BREAK_SPACE))
            text.begin += strlen(NO_BREAK_SPACE);
        else if (!yoke_span_drop(&text, NO_BREAK_SPACE))
            return text;
    }
}

bool yoke_next_cell(const char **cursor, char separator, yoke_cell *cell) {
    const char *begin = yoke_skip_padding(*cursor, separator);
    if (yoke_is_line_end(*begin) || is_comment(begin)) {
        *cursor = yoke_line_end(begin);
        return false;
    }
    const char *quote = *begin == '"' ? closing_quote(begin) : NULL;
    const char *end = quote ? quote : begin;
    while (!ends_cell(end, separator))
        end++;
    if (separator == YOKE_BLANKS)
        end = yoke_skip_spaced_imaginary(end);
    *cursor = end + (*end == separator);
    cell->text = trim((yoke_span){begin, end});
    cell->quoted = quote && cell->text.end == quote + 1;
    if (cell->quoted)
        cell->text = trim((yoke_span){begin + 1, quote});
    return true;
}

static bool means_no_value(yoke_span text) {
    static const char *const words[] = {"na", "n/a",     "<na>",     "nan", "inf",  "null", "none",
                                        "-",  "missing", "infinity", "?",   "true", "false"};
    text.begin += yoke_span_length(text) > 1 && (*text.begin == '-' || *text.begin == '+');
    for (size_t index = 0; index < YOKE_COUNT(words); index++) {
        if (yoke_span_is(text, words[index]))
            return true;
    }
    return is_spreadsheet_error(text.begin);
}

/* The first byte of a UTF-8 character counts, except for symbols and full-width forms. */
static int64_t count_letters(yoke_span text) {
    int64_t letters = 0;
    for (const char *next = text.begin; next < text.end; next++) {
        unsigned char byte = (unsigned char)*next;
        bool exponent = (byte | 0x20) == 'e' && next > text.begin && yoke_is_digit(next[-1]);
        letters +=
            (yoke_is_letter(*next) && !exponent) || (byte > 0xc2 && byte != 0xe2 && byte != 0xef);
    }
    return letters;
}

static bool has_digit(yoke_span text) {
    for (const char *next = text.begin; next < text.end; next++) {
        bool full_width = next[0] == '\xef' && next[1] == '\xbc' && yoke_is_digit(next[2] ^ '\xa0');
        if (full_width || yoke_is_digit(*next))
            return true;
    }
    return false;
}

static bool starts_like_number(yoke_span text) {
    while (text.begin < text.end && strchr("+-.,([", *text.begin))
        text.begin++;
    return text.begin < text.end && yoke_is_digit(*text.begin);
}

yoke_cell_kind yoke_classify_cell(const yoke_powers *powers, yoke_span text) {
    double value[2];
    if (text.begin == text.end)
        return YOKE_CELL_EMPTY;
    if (yoke_span_to_complex(powers, text, '.', value) ||
        yoke_span_to_complex(powers, text, ',', value))
        return YOKE_CELL_NUMBER;
    int64_t letters = count_letters(text);
    /* "O.5" is a slip, but "x1" is a name. */
    int64_t letters_in_slip = yoke_span_has(text, '.') || yoke_span_has(text, ',');
    if (means_no_value(text) || starts_like_number(text) || yoke_looks_complex(text) ||
        (has_digit(text) && letters <= letters_in_slip))
        return YOKE_CELL_FAULTY;
    return letters >= 3 ? YOKE_CELL_WORD : YOKE_CELL_NAME;
}

/* HPL.dat. A line's position gives its meaning, and what follows its values is a comment. Lines 14
 * and on tune HPL's own algorithm and are not read. */
#include <inttypes.h>

#include <yoke/hpl.h>

#include "base/context.h"
#include "formats/scanner.h"

#define TITLE_LINES 2
#define STANDARD_OUTPUT 6
#define STANDARD_ERROR 7

typedef struct {
    yoke_scanner *scanner;
    int64_t line_number;
    const char *rest; /* of the line */
} reader;

static yoke_status next_line(reader *file, const char *what) {
    yoke_line line;
    YOKE_TRY(yoke_scanner_next(file->scanner, &line));
    file->line_number = line.number;
    file->rest = line.text.begin ? line.text.begin : "\n";
    if (!line.text.begin)
        return yoke_scanner_fail(file->scanner, line.number,
                                 "the file is truncated: this line should hold %s", what);
    if (yoke_span_has(line.text, '\0'))
        return yoke_scanner_fail(file->scanner, line.number,
                                 "this is binary data or UTF-16 text; save HPL.dat as UTF-8");
    return YOKE_OK;
}

static yoke_span next_word(reader *file) {
    yoke_span word = yoke_next_word(file->rest);
    file->rest = word.end;
    return word;
}

static yoke_status read_integer(reader *file, const char *what, int64_t least, int64_t most,
                                int64_t *out) {
    yoke_span word = next_word(file);
    /* HPL would read 1e4 and 1.000 as 1. */
    const char *digits = yoke_skip_sign(word.begin);
    if (yoke_parse_digits(digits, out) == word.end) {
        *out = *word.begin == '-' ? -*out : *out;
        if (*out >= least && *out <= most)
            return YOKE_OK;
    }
    return yoke_scanner_fail(file->scanner, file->line_number,
                             "%s must be a whole number from %" PRId64 " to %" PRId64 ", not %s",
                             what, least, most,
                             word.begin < word.end ? yoke_quote(word).text : "blank");
}

static yoke_status read_setting(reader *file, const char *what, int least, int most, int *out) {
    int64_t value = 0;
    YOKE_TRY(next_line(file, what));
    YOKE_TRY(read_integer(file, what, least, most, &value));
    *out = (int)value;
    return YOKE_OK;
}

/* The line may hold more values than count. */
static yoke_status read_list(reader *file, const char *what, int count, int64_t *values) {
    YOKE_TRY(next_line(file, what));
    for (int index = 0; index < count; index++) {
        char first = *yoke_skip_blanks(file->rest);
        if (index > 0 && !yoke_is_digit(first) && first != '-' && first != '+')
            return yoke_scanner_fail(file->scanner, file->line_number,
                                     "the count above asks for %d values of %s, but there %s %d",
                                     count, what, index == 1 ? "is" : "are", index);
        YOKE_TRY(read_integer(file, what, 1, INT32_MAX, &values[index]));
    }
    return YOKE_OK;
}

static yoke_status read_grid_sides(reader *file, const char *what, int count, int *sides) {
    int64_t values[YOKE_HPL_MAX_VALUES] = {0};
    YOKE_TRY(read_list(file, what, count, values));
    for (int index = 0; index < count; index++)
        sides[index] = (int)values[index];
    return YOKE_OK;
}

static yoke_status read_output(reader *file, yoke_hpl_input *out) {
    YOKE_TRY(next_line(file, "the output file's name"));
    int64_t name_line = file->line_number;
    yoke_span name = next_word(file);
    if (yoke_span_length(name) >= sizeof out->output_path)
        return yoke_scanner_fail(file->scanner, name_line, "the output file's name is too long");
    memcpy(out->output_path, name.begin, yoke_span_length(name));
    YOKE_TRY(next_line(file, "the output device"));
    /* The stock file's comment offers "file", which HPL reads as 0. */
    int64_t device = 0;
    if (!yoke_span_is(yoke_next_word(file->rest), "file"))
        YOKE_TRY(read_integer(file, "the output device", INT32_MIN, INT32_MAX, &device));
    out->output_device = (int)device;
    if (!out->output_path[0] && out->output_device != STANDARD_OUTPUT &&
        out->output_device != STANDARD_ERROR)
        return yoke_scanner_fail(file->scanner, name_line,
                                 "the output file has no name; give one, or use device 6");
    return YOKE_OK;
}

static yoke_status read_threshold(reader *file, double *out) {
    YOKE_TRY(next_line(file, "the threshold"));
    yoke_span word = next_word(file);
    if (yoke_span_to_double(&file->scanner->powers, word, '.', out))
        return YOKE_OK;
    return yoke_scanner_fail(file->scanner, file->line_number,
                             "the threshold must be a number such as 16.0, not %s",
                             yoke_quote(word).text);
}

static yoke_status read_lines(reader *file, yoke_hpl_input *out) {
    const int most = YOKE_HPL_MAX_VALUES;
    for (int index = 0; index < TITLE_LINES; index++)
        YOKE_TRY(next_line(file, "a title"));
    YOKE_TRY(read_output(file, out));
    YOKE_TRY(read_setting(file, "the number of problem sizes", 1, most, &out->size_count));
    YOKE_TRY(read_list(file, "N", out->size_count, out->sizes));
    YOKE_TRY(read_setting(file, "the number of NBs", 1, most, &out->panel_width_count));
    YOKE_TRY(read_list(file, "NB", out->panel_width_count, out->panel_widths));
    int mapping = 0;
    YOKE_TRY(read_setting(file, "the process mapping (PMAP)", 0, 1, &mapping));
    out->process_order = mapping ? YOKE_COLUMN_MAJOR : YOKE_ROW_MAJOR;
    YOKE_TRY(read_setting(file, "the number of process grids", 1, most, &out->grid_count));
    YOKE_TRY(read_grid_sides(file, "P", out->grid_count, out->grid_rows));
    YOKE_TRY(read_grid_sides(file, "Q", out->grid_count, out->grid_columns));
    return read_threshold(file, &out->threshold);
}

yoke_status yoke_hpl_input_read(yoke_context *context, const char *path, yoke_hpl_input *out) {
    *out = (yoke_hpl_input){0};
    reader file = {0};
    YOKE_TRY(yoke_scanner_create(context, path, &file.scanner));
    yoke_status status = read_lines(&file, out);
    yoke_scanner_destroy(file.scanner);
    return status;
}

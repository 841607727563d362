/* The rows of a table. Nothing declares its field, so a piece is parsed as real until a row fails,
 * and from that row on as complex. */
#include "formats/table.h"

#include <inttypes.h>

#include "base/context.h"
#include "base/matrix.h"
#include "formats/read.h"

#define IS_COMPLEX "is complex, but " YOKE_HOW_TO_READ_COMPLEX

typedef struct {
    yoke_table_layout layout;
    bool allow_complex;
    yoke_table_store store;
} reader;

/* Returns where the value ends, or NULL. */
YOKE_INLINE const char *parse_value(const yoke_powers *powers, const char *text, char mark,
                                    yoke_field field, double *value) {
    if (field == YOKE_REAL)
        return yoke_parse_double(powers, text, mark, value);
    return yoke_parse_complex(powers, &text, mark, value) ? text : NULL;
}

/* Read as many cells as are bare numbers, which is nearly always all of them. */
YOKE_INLINE const char *parse_bare_values(const yoke_table_layout *layout, yoke_piece *piece,
                                          const char *text, yoke_field field) {
    char separator = layout->separator;
    /* A decimal comma beside separating commas needs quotes. */
    char mark = layout->mark;
    if (mark == separator)
        return text;
    double *first = piece->records;
    double *value = first + piece->count * yoke_parts(field);
    for (;;) {
        const char *number = yoke_skip_padding(text, separator);
        const char *end = parse_value(piece->powers, number, mark, field, value);
        if (!end || (*end != separator && !yoke_is_line_end(*end)))
            break;
        value += yoke_parts(field);
        text = end + (*end == separator);
    }
    piece->count = (value - first) / yoke_parts(field);
    return text;
}

/* Whether only empty cells are left. If so, move to the line end. */
static bool skip_empty_rest(const char **cursor, char separator) {
    const char *text = *cursor;
    yoke_cell cell;
    while (yoke_next_cell(&text, separator, &cell)) {
        if (cell.text.begin < cell.text.end)
            return false;
    }
    *cursor = text;
    return true;
}

static const char *skip_margin_and_label(const yoke_table_layout *layout, yoke_piece *piece,
                                         const char *text) {
    yoke_cell cell = {0};
    for (int64_t index = 0; index < layout->margin; index++) {
        if (yoke_next_cell(&text, layout->separator, &cell) && cell.text.begin < cell.text.end)
            return yoke_piece_fail(piece,
                                   "%s is in column %" PRId64 ", which is empty on line %" PRId64,
                                   yoke_quote(cell.text).text, index + 1, layout->model_line);
    }
    if (layout->labels == YOKE_LABELS_NONE || !yoke_next_cell(&text, layout->separator, &cell))
        return text;
    if (layout->labels == YOKE_LABELS_TEXT &&
        yoke_classify_cell(piece->powers, cell.text) == YOKE_CELL_NUMBER)
        return yoke_piece_fail(piece,
                               "the row starts with the number %s, but line %" PRId64
                               " starts with text; give every row a label, or none",
                               yoke_quote(cell.text).text, layout->model_line);
    return text;
}

static const char *refuse_cell(const yoke_table_layout *layout, yoke_piece *piece, yoke_span cell,
                               int64_t index) {
    int64_t column = layout->margin + (layout->labels != YOKE_LABELS_NONE) + index + 1;
    double value[2];
    /* A real parser takes the 1 of "1 + 2i" and stops at the sign. */
    if (piece->field == YOKE_REAL && index > 0 &&
        yoke_skip_spaced_imaginary(cell.begin - 1) > cell.end)
        return yoke_piece_fail(piece, "column %" PRId64 " " IS_COMPLEX, column - 1);
    const char *problem = yoke_span_to_complex(piece->powers, cell, layout->mark, value)
                              ? IS_COMPLEX
                              : yoke_complex_problem(cell, layout->mark);
    if (cell.begin == cell.end)
        return yoke_piece_fail(piece, "column %" PRId64 " %s", column, problem);
    bool may_be_text = index == 0 && yoke_classify_cell(piece->powers, cell) >= YOKE_CELL_NAME;
    return yoke_piece_fail(piece, "%s in column %" PRId64 " %s%s", yoke_quote(cell).text, column,
                           problem,
                           may_be_text ? "; if the line is not data, start it with #" : "");
}

YOKE_INLINE const char *parse_values(const yoke_table_layout *layout, yoke_piece *piece,
                                     const char *text, yoke_field field) {
    int64_t first = piece->count;
    for (;;) {
        text = parse_bare_values(layout, piece, text, field);
        yoke_cell cell;
        if (!yoke_next_cell(&text, layout->separator, &cell))
            break;
        if (cell.text.begin == cell.text.end && piece->count - first >= layout->columns &&
            skip_empty_rest(&text, layout->separator))
            break;
        double *value = (double *)piece->records + piece->count * yoke_parts(field);
        if (parse_value(piece->powers, cell.text.begin, layout->mark, field, value) !=
            cell.text.end)
            return refuse_cell(layout, piece, cell.text, piece->count - first);
        piece->count++;
    }
    int64_t count = piece->count - first;
    if (count != layout->columns)
        return yoke_piece_fail(piece,
                               "the row has %" PRId64 " value%s, but line %" PRId64 " has %" PRId64,
                               count, count == 1 ? "" : "s", layout->model_line, layout->columns);
    return text;
}

static const char *parse_in_either_field(const reader *job, yoke_piece *piece, const char *text) {
    if (piece->field == YOKE_REAL) {
        int64_t first = piece->count;
        const char *end = parse_values(&job->layout, piece, text, YOKE_REAL);
        if (end || !job->allow_complex)
            return end;
        piece->count = first;
        piece->problem[0] = '\0';
        piece->field = YOKE_COMPLEX;
        yoke_table_widen(piece->records, first, piece->records);
    }
    return parse_values(&job->layout, piece, text, YOKE_COMPLEX);
}

static const char *parse_row(const void *state, yoke_piece *piece, const char *text) {
    const yoke_table_layout *layout = &((const reader *)state)->layout;
    if (!yoke_is_digit(*text) && *text != '-') {
        /* pandas writes a missing value in a single column as a pair of quotes. */
        bool missing =
            layout->columns == 1 && text[0] == '"' && text[1] == '"' && yoke_is_line_end(text[2]);
        if (!missing && yoke_is_filler_line(text))
            return yoke_line_end(text);
    }
    text = skip_margin_and_label(layout, piece, text);
    return text ? parse_in_either_field(state, piece, text) : NULL;
}

static yoke_status store_block(void *state, const yoke_block *block) {
    return yoke_table_set_aside(&((reader *)state)->store, block);
}

yoke_status yoke_read_table(yoke_scanner *scanner, yoke_matrices *out) {
    reader job = {.allow_complex = scanner->options.allow_complex, .store.scanner = scanner};
    YOKE_TRY(yoke_table_find_layout(scanner, &job.layout));
    yoke_line_format format = {
        .parse = parse_row,
        .store = store_block,
        .state = &job,
        .record_bytes = yoke_entry_bytes(job.allow_complex ? YOKE_COMPLEX : YOKE_REAL),
        .least_text = strlen("1,"),
        .declared = -1,
    };
    yoke_status status = yoke_parse_lines(scanner, &format);
    if (status == YOKE_OK)
        status = yoke_table_make_matrix(&job.store, job.layout.columns, out);
    yoke_table_store_release(&job.store);
    return status;
}

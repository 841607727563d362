/* The rows of a table. Their number is known only at the end, so the values are set aside
 * in chunks, which are freed one by one as the matrix fills. */
#include "formats/table.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "formats/lines.h"
#include "formats/parallel.h"
#include "formats/read.h"

#define PART_VALUES (1 << 15)
/* Large enough for huge pages, which are much cheaper to touch. */
#define CHUNK_VALUES (1 << 22)

typedef struct chunk {
    struct chunk *earlier;
    int64_t first;
    int64_t count;
    int64_t room;
    double values[];
} chunk;

typedef struct {
    yoke_scanner *scanner;
    yoke_table_layout layout;
    chunk *latest;
    const yoke_block *block;
    double *data; /* of the matrix */
} reader;

/* Read as many cells as are bare numbers, which is nearly always all of them. */
static const char *parse_bare_values(const yoke_table_layout *layout, yoke_piece *piece,
                                     const char *text) {
    char separator = layout->separator;
    /* A decimal comma beside separating commas needs quotes. */
    char mark = layout->mark;
    if (mark == separator)
        return text;
    double *first = piece->records;
    double *value = first + piece->count;
    for (;;) {
        const char *number = yoke_skip_padding(text, separator);
        const char *end = yoke_parse_double(piece->powers, number, mark, value);
        if (!end || (*end != separator && !yoke_is_line_end(*end)))
            break;
        value++;
        text = end + (*end == separator);
    }
    piece->count = value - first;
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
    const char *problem = yoke_number_problem(cell, layout->mark);
    if (cell.begin == cell.end)
        return yoke_piece_fail(piece, "column %" PRId64 " %s", column, problem);
    bool may_be_text = index == 0 && yoke_classify_cell(piece->powers, cell) >= YOKE_CELL_NAME;
    return yoke_piece_fail(piece, "%s in column %" PRId64 " %s%s", yoke_quote(cell).text, column,
                           problem,
                           may_be_text ? "; if the line is not data, start it with #" : "");
}

static const char *parse_values(const yoke_table_layout *layout, yoke_piece *piece,
                                const char *text) {
    int64_t first = piece->count;
    for (;;) {
        text = parse_bare_values(layout, piece, text);
        yoke_cell cell;
        if (!yoke_next_cell(&text, layout->separator, &cell))
            break;
        if (cell.text.begin == cell.text.end && piece->count - first >= layout->columns &&
            skip_empty_rest(&text, layout->separator))
            break;
        double *value = (double *)piece->records + piece->count;
        if (!yoke_span_to_double(piece->powers, cell.text, layout->mark, value))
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
    return text ? parse_values(layout, piece, text) : NULL;
}

static yoke_status gather_pieces(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const reader *job = argument;
    for (int64_t index = begin; index < end; index++) {
        const yoke_piece *piece = &job->block->pieces[index];
        memcpy(job->latest->values + (piece->first - job->latest->first), piece->records,
               (size_t)piece->count * sizeof(double));
    }
    return YOKE_OK;
}

static yoke_status add_chunk(reader *job, const yoke_block *block) {
    yoke_context *context = job->scanner->context;
    int64_t room = yoke_max(block->count, yoke_min(block->first, CHUNK_VALUES));
    /* Stop as soon as the rows so far would not fit as a matrix. */
    YOKE_TRY(yoke_memory_check(context, (double)block->first * sizeof(double), "its rows"));
    void *memory = NULL;
    YOKE_TRY(
        yoke_allocate(context, sizeof(chunk) + (double)room * sizeof(double), "its rows", &memory));
    *(chunk *)memory = (chunk){.earlier = job->latest, .first = block->first, .room = room};
    job->latest = memory;
    return YOKE_OK;
}

static yoke_status set_aside(void *state, const yoke_block *block) {
    reader *job = state;
    if (!job->latest || job->latest->count + block->count > job->latest->room) {
        yoke_status status = add_chunk(job, block);
        if (status != YOKE_OK)
            return yoke_scanner_blame(job->scanner, status);
    }
    job->latest->count += block->count;
    job->block = block;
    return yoke_for_parts(job->scanner->context, "store values", block->piece_count,
                          block->text_bytes, gather_pieces, job);
}

static yoke_status copy_parts(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const reader *job = argument;
    int64_t start = begin * PART_VALUES;
    int64_t count = yoke_min(end * PART_VALUES, job->latest->count) - start;
    memcpy(job->data + job->latest->first + start, job->latest->values + start,
           (size_t)count * sizeof(double));
    return YOKE_OK;
}

static void drop_latest(reader *job) {
    chunk *earlier = job->latest->earlier;
    yoke_free(job->latest);
    job->latest = earlier;
}

static yoke_status read_rows(reader *job, yoke_matrix *out) {
    yoke_line_format format = {parse_row, set_aside, job, sizeof(double), strlen("1,"), -1};
    YOKE_TRY(yoke_parse_lines(job->scanner, &format));
    int64_t columns = job->layout.columns;
    int64_t rows = job->latest ? (job->latest->first + job->latest->count) / columns : 0;
    YOKE_TRY(yoke_read_create_matrix(job->scanner, rows, columns,
                                     columns == 1 ? YOKE_COLUMN_MAJOR : YOKE_ROW_MAJOR, out));
    job->data = out->data;
    for (; job->latest; drop_latest(job)) {
        int64_t count = job->latest->count;
        YOKE_TRY(yoke_for_parts(job->scanner->context, "store values",
                                yoke_divide_up(count, PART_VALUES), (size_t)count * sizeof(double),
                                copy_parts, job));
    }
    return YOKE_OK;
}

yoke_status yoke_read_table(yoke_scanner *scanner, yoke_matrix *out) {
    reader job = {.scanner = scanner};
    YOKE_TRY(yoke_table_find_layout(scanner, &job.layout));
    yoke_status status = read_rows(&job, out);
    while (job.latest)
        drop_latest(&job);
    return status;
}

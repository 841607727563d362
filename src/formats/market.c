/* The body of a Matrix Market file, into a dense matrix. Entries go where the file lists them, and
 * a symmetric matrix is completed afterwards. */
#include "formats/market.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "formats/parallel.h"
#include "formats/read.h"
#include "formats/symmetry.h"

/* Each owner looks at every entry, so more would gain nothing. */
#define MOST_OWNERS 8

typedef struct {
    int32_t row;
    int32_t column;
    double value;
} entry;

typedef struct {
    yoke_scanner *scanner;
    yoke_market_header header;
    yoke_matrix *matrix;
    const yoke_block *block;
    int64_t owners;           /* a power of two */
    _Atomic int64_t overflow; /* the least row * columns + column whose sum overflowed */
} reader;

static bool is_spent(const char *text) {
    return yoke_is_line_end(*text) || yoke_starts_comment(*text);
}

static const char *refuse_value(yoke_piece *piece, const char *text) {
    yoke_span word = yoke_next_word(text);
    if (word.begin == word.end)
        return yoke_piece_fail(piece, "the entry has no value; is the file truncated?");
    return yoke_piece_fail(piece, "%s %s", yoke_quote(word).text, yoke_number_problem(word, '.'));
}

static inline const char *parse_value(yoke_piece *piece, const char *text, double *value) {
    const char *end = yoke_parse_double(piece->powers, text, '.', value);
    return end && yoke_ends_word(*end) ? end : refuse_value(piece, text);
}

static const char *skip_comment(yoke_piece *piece, const char *text, const char *form) {
    text = yoke_skip_blanks(text);
    if (!is_spent(text))
        return yoke_piece_fail(piece, "%s is extra: the banner calls for %s on each line",
                               yoke_quote(yoke_next_word(text)).text, form);
    return yoke_line_end(text);
}

/* Count the record, if nothing but a comment follows it. */
static inline const char *end_entry(yoke_piece *piece, const char *text, const char *form) {
    const char *end = yoke_is_line_end(*text) ? text : skip_comment(piece, text, form);
    piece->count += end != NULL;
    return end;
}

static const char *parse_array_line(const void *state, yoke_piece *piece, const char *text) {
    (void)state;
    text = yoke_skip_blanks(text);
    if (is_spent(text))
        return yoke_line_end(text);
    text = parse_value(piece, text, (double *)piece->records + piece->count);
    return text ? end_entry(piece, text, "one value") : NULL;
}

static const char *parse_odd_index(yoke_piece *piece, const char *text, const char *name,
                                   int64_t size, int32_t *index) {
    yoke_span word = yoke_next_word(text);
    int64_t number = 0;
    if (word.begin == word.end)
        return yoke_piece_fail(piece, "the entry has no %s; is the file truncated?", name);
    if (!yoke_span_to_integer(piece->powers, word, &number) || number < 1 || number > size)
        return yoke_piece_fail(piece, "the %s is %s but must be a whole number from 1 to %" PRId64,
                               name, yoke_quote(word).text, size);
    *index = (int32_t)(number - 1);
    return word.end;
}

static inline const char *parse_index(yoke_piece *piece, const char *text, const char *name,
                                      int64_t size, int32_t *index) {
    int64_t number = 0;
    const char *end = yoke_parse_digits(text, &number);
    if (!end || !yoke_ends_word(*end) || number < 1 || number > size)
        return parse_odd_index(piece, text, name, size, index);
    *index = (int32_t)(number - 1);
    return end;
}

static const char *parse_coordinate_line(const void *state, yoke_piece *piece, const char *text) {
    const yoke_market_header *header = &((const reader *)state)->header;
    text = yoke_skip_blanks(text);
    if (is_spent(text))
        return yoke_line_end(text);
    entry *next = (entry *)piece->records + piece->count;
    next->value = 1;
    text = parse_index(piece, text, "row", header->rows, &next->row);
    if (text)
        text = parse_index(piece, yoke_skip_blanks(text), "column", header->columns, &next->column);
    if (text && !header->pattern)
        text = parse_value(piece, yoke_skip_blanks(text), &next->value);
    if (!text)
        return NULL;
    if (header->symmetry == YOKE_SKEW && next->row == next->column && next->value != 0)
        return yoke_piece_fail(piece, "a skew-symmetric matrix must be zero on its diagonal");
    return end_entry(piece, text,
                     header->pattern ? "a row and a column" : "a row, a column and a value");
}

/* An array lists each column from this row down. */
static int64_t first_row(const yoke_market_header *header, int64_t column) {
    return header->symmetry == YOKE_GENERAL ? 0 : column + (header->symmetry == YOKE_SKEW);
}

static int64_t values_before(const yoke_market_header *header, int64_t column) {
    return column * header->rows -
           column * (first_row(header, 0) + first_row(header, column - 1)) / 2;
}

static int64_t column_of(const yoke_market_header *header, int64_t position) {
    int64_t column = 0;
    for (int64_t step = (int64_t)1 << 30; step > 0; step /= 2) {
        if (column + step < header->columns && values_before(header, column + step) <= position)
            column += step;
    }
    return column;
}

static yoke_status copy_pieces(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const reader *job = argument;
    const yoke_market_header *header = &job->header;
    for (const yoke_piece *piece = job->block->pieces + begin; begin < end; begin++, piece++) {
        int64_t column = column_of(header, piece->first);
        for (int64_t done = 0; done < piece->count; column++) {
            int64_t row =
                first_row(header, column) + piece->first + done - values_before(header, column);
            int64_t count = yoke_min(header->rows - row, piece->count - done);
            memcpy(yoke_matrix_at(*job->matrix, row, column), (double *)piece->records + done,
                   (size_t)count * sizeof(double));
            done += count;
        }
    }
    return YOKE_OK;
}

static yoke_status store_array(void *state, const yoke_block *block) {
    reader *job = state;
    job->block = block;
    return yoke_for_parts(job->scanner->context, "store values", block->piece_count,
                          block->text_bytes, copy_pieces, job);
}

/* Columns (or rows) are dealt to the owners in turn. An owner adds its entries in the file's
 * order, so sums do not depend on the number of threads. */
static void add_piece(reader *job, const yoke_piece *piece, int64_t begin, int64_t end) {
    yoke_matrix matrix = *job->matrix;
    int64_t owner_mask = job->owners - 1;
    const entry *last = (const entry *)piece->records + piece->count;
    for (const entry *next = piece->records; next < last; next++) {
        int64_t owner = (matrix.order == YOKE_ROW_MAJOR ? next->row : next->column) & owner_mask;
        if (owner < begin || owner >= end)
            continue;
        double *sum = yoke_matrix_at(matrix, next->row, next->column);
        *sum += next->value;
        if (isinf(*sum))
            yoke_keep_least(&job->overflow, next->row * matrix.columns + next->column);
    }
}

static yoke_status add_entries(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    reader *job = argument;
    for (int64_t index = 0; index < job->block->piece_count; index++)
        add_piece(job, &job->block->pieces[index], begin, end);
    return YOKE_OK;
}

/* While the matrix is all zeros, lay it out as the file runs. */
static void follow_order(yoke_matrix *matrix, const yoke_piece *piece) {
    const entry *entries = piece->records;
    if (piece->count >= 3 && entries[1].row == entries[2].row) {
        matrix->order = YOKE_ROW_MAJOR;
        matrix->leading = matrix->columns;
    }
}

static yoke_status store_entries(void *state, const yoke_block *block) {
    reader *job = state;
    job->block = block;
    if (block->first == 0)
        follow_order(job->matrix, block->pieces);
    return yoke_for_parts(job->scanner->context, "store entries", job->owners, block->text_bytes,
                          add_entries, job);
}

static yoke_status read_coordinates(reader *job) {
    job->overflow = INT64_MAX;
    job->owners = 1;
    while (2 * job->owners <= yoke_min(job->scanner->context->threads, MOST_OWNERS))
        job->owners *= 2;
    yoke_line_format format = {parse_coordinate_line, store_entries,   job,
                               sizeof(entry),         strlen("1 1\n"), job->header.entries};
    YOKE_TRY(yoke_parse_lines(job->scanner, &format));
    if (job->overflow == INT64_MAX)
        return YOKE_OK;
    return yoke_scanner_fail(job->scanner, 0,
                             "the entries for row %" PRId64 ", column %" PRId64
                             " add up to more than a 64-bit float can hold",
                             job->overflow / job->header.columns + 1,
                             job->overflow % job->header.columns + 1);
}

static yoke_status read_array(reader *job) {
    yoke_line_format format = {
        parse_array_line, store_array,   job,
        sizeof(double),   strlen("1\n"), values_before(&job->header, job->header.columns)};
    return yoke_parse_lines(job->scanner, &format);
}

/* A cut inside the last value leaves a valid file, and this is its only trace. */
static void warn_of_open_end(const yoke_scanner *scanner) {
    if (scanner->window.end > scanner->buffer && !yoke_ends_word(scanner->window.end[-1]))
        yoke_warn(scanner->context,
                  "%s, line %" PRId64 ": the last line has no line end; if the file was cut short, "
                  "its last value is wrong",
                  scanner->path, scanner->lines_done);
}

yoke_status yoke_read_market(yoke_scanner *scanner, yoke_matrix *out) {
    reader job = {.scanner = scanner, .matrix = out};
    YOKE_TRY(yoke_market_read_header(scanner, &job.header));
    YOKE_TRY(yoke_read_create_matrix(scanner, job.header.rows, job.header.columns,
                                     YOKE_COLUMN_MAJOR, out));
    YOKE_TRY(job.header.coordinate ? read_coordinates(&job) : read_array(&job));
    warn_of_open_end(scanner);
    if (job.header.symmetry == YOKE_GENERAL)
        return YOKE_OK;
    return yoke_complete_symmetry(scanner, *out, job.header.symmetry == YOKE_SKEW ? -1 : 1);
}

/* Decide what a table's commas and points mean, from the first value that leaves no doubt. */
#include <inttypes.h>

#include "base/context.h"
#include "formats/table.h"

/* Longer than the second of two integers plausibly is. */
#define LONG_FRACTION 10

/* The first value that could be read in two ways. */
typedef struct {
    int64_t line_number; /* 0 for none */
    yoke_quoted value;
    char mark;
} doubt;

static void note_doubt(doubt *first, int64_t line_number, yoke_span value, char mark) {
    if (!first->line_number)
        *first = (doubt){line_number, yoke_quote(value), mark};
}

/* What rows such as "1,5" say about being one value or two. */
typedef struct {
    bool two_columns; /* some row is not one number */
    bool one_column;  /* some row would be odd as two numbers */
    bool hint;        /* the same, less surely */
    bool padded;      /* some fraction ends in 0 */
    bool uneven;      /* the fractions differ in length */
    size_t digits;    /* of the latest fraction */
    int64_t rows;
    int64_t short_rows; /* without a comma */
    bool ends_short;
    doubt first;
} evidence;

/* Whether "1,5+2i" is two numbers as well, which "1+2,5i" and "1,5+2,5i" are not. */
static bool splits_at(const yoke_powers *powers, yoke_span text, const char *comma) {
    double value[2];
    return yoke_span_to_complex(powers, (yoke_span){text.begin, comma}, '.', value) &&
           yoke_span_to_complex(powers, (yoke_span){comma + 1, text.end}, '.', value);
}

static void weigh_row(const yoke_powers *powers, yoke_line line, evidence *found) {
    yoke_cell cell = {0};
    double value[2];
    yoke_next_cell(&line.text.begin, ';', &cell);
    yoke_spelling spelling = yoke_span_to_complex(powers, cell.text, ',', value);
    if (cell.quoted || !spelling) {
        found->two_columns = true;
        return;
    }
    const char *comma = memchr(cell.text.begin, ',', yoke_span_length(cell.text));
    found->rows++;
    found->short_rows += !comma;
    found->ends_short = !comma;
    if (!comma)
        return;
    note_doubt(&found->first, line.number, cell.text, ',');
    size_t digits = yoke_count_digits(comma + 1);
    found->padded |= comma[digits] == '0';
    found->uneven |= found->digits && found->digits != digits;
    found->digits = digits;
    found->one_column |= (comma[1] == '0' && digits > 1) || yoke_span_starts(cell.text, "-0,");
    found->hint |= digits >= LONG_FRACTION;
    if (spelling == YOKE_SPELLED_REAL)
        found->hint |= comma + 1 + digits < cell.text.end;
    else
        found->one_column |= !splits_at(powers, cell.text, comma);
}

static void warn_of_reading(const yoke_scanner *scanner, const doubt *first, const char *reading) {
    yoke_warn(scanner->context,
              "%s, line %" PRId64 ": %s is read as %s; if that is wrong, use decimal points",
              scanner->path, first->line_number, first->value.text, reading);
}

/* A single column has no separator to show that its commas are decimal. */
static yoke_status settle_pairs(yoke_scanner *scanner, int64_t header_cells,
                                yoke_table_layout *layout) {
    evidence found = {0};
    yoke_line line = {0};
    do {
        YOKE_TRY(yoke_table_search_on(scanner, &line));
        if (line.text.begin)
            weigh_row(&scanner->powers, line, &found);
    } while (line.text.begin && !found.two_columns && !found.one_column);
    if (found.two_columns || !found.first.line_number)
        return YOKE_OK;

    if (!found.one_column) {
        if ((scanner->options.square && found.rows == 2) ||
            (header_cells == 2 && layout->columns == 2))
            return YOKE_OK;
        /* Programs write decimals either to one length or without trailing zeros. */
        bool integers = found.padded && found.uneven && !found.hint && header_cells != 1;
        if ((found.rows == 2 || integers) && found.short_rows == 0) {
            warn_of_reading(scanner, &found.first, "two values");
            return YOKE_OK;
        }
        /* A short last row alone may be a truncated one. */
        if (!found.hint && header_cells != 1 && found.short_rows == found.ends_short)
            return yoke_scanner_fail(
                scanner, found.first.line_number,
                "%s may be two values or one with a decimal comma%s; for two, add a header such as "
                "\"a,b\", and for one, use decimal points",
                found.first.value.text, found.ends_short ? ", and the last row has one value" : "");
        warn_of_reading(scanner, &found.first, "one value with a decimal comma");
    }
    layout->separator = YOKE_BLANKS;
    layout->columns = 1;
    return YOKE_OK;
}

/* As in 1,234 and 12.345, but not 0,123. */
static bool could_group_thousands(yoke_span text, const char *mark) {
    text.begin = yoke_skip_sign(text.begin);
    return mark > text.begin && mark - text.begin <= 3 && *text.begin != '0' &&
           text.end - mark == 4 && yoke_count_digits(mark + 1) == 3;
}

/* The mark in a complex number, or 0. No program groups the thousands in one. */
static char mark_of_complex(const yoke_powers *powers, yoke_span text) {
    char mark = yoke_span_has(text, '.') ? '.' : ',';
    double value[2];
    if (yoke_span_has(text, mark) &&
        yoke_span_to_complex(powers, text, mark, value) > YOKE_SPELLED_REAL)
        return mark;
    return 0;
}

/* The decimal mark that the row proves, or 0. */
static char mark_of_row(const yoke_powers *powers, const yoke_table_layout *layout, yoke_line line,
                        doubt *first) {
    int64_t skipped = layout->margin + (layout->labels != YOKE_LABELS_NONE);
    char usual = layout->separator == ';' ? ',' : '.';
    yoke_cell cell;
    for (int64_t index = 0; yoke_next_cell(&line.text.begin, layout->separator, &cell); index++) {
        if (index < skipped)
            continue;
        char proved = mark_of_complex(powers, cell.text);
        if (proved)
            return proved;
        const char *mark = yoke_skip_sign(cell.text.begin);
        mark += yoke_count_digits(mark);
        double value = 0;
        if (mark >= cell.text.end || (*mark != '.' && *mark != ',') ||
            !yoke_span_to_double(powers, cell.text, *mark, &value))
            continue;
        if (*mark == usual || !could_group_thousands(cell.text, mark))
            return *mark;
        note_doubt(first, line.number, cell.text, *mark);
    }
    return 0;
}

static bool may_have_mark(yoke_span line, char separator) {
    return yoke_span_has(line, '.') || yoke_span_has(line, separator == ',' ? '"' : ',');
}

yoke_status yoke_table_find_mark(yoke_scanner *scanner, int64_t header_cells,
                                 yoke_table_layout *layout) {
    bool pairs = layout->separator == ',' && layout->columns == 2;
    bool singles = layout->separator == YOKE_BLANKS && layout->columns == 1;
    if ((pairs || singles) && layout->margin == 0 && layout->labels == YOKE_LABELS_NONE)
        YOKE_TRY(settle_pairs(scanner, header_cells, layout));

    doubt first = {0};
    yoke_line line = {0};
    do {
        YOKE_TRY(yoke_table_search_on(scanner, &line));
        if (line.text.begin && may_have_mark(line.text, layout->separator))
            layout->mark = mark_of_row(&scanner->powers, layout, line, &first);
    } while (line.text.begin && !layout->mark);
    if (layout->mark)
        return YOKE_OK;
    if (first.line_number)
        return yoke_scanner_fail(
            scanner, first.line_number,
            "the \"%c\" in %s may mark decimals or thousands; remove thousands "
            "separators, or give one value a fourth decimal",
            first.mark, first.value.text);
    layout->mark = layout->separator == ';' ? ',' : '.';
    return YOKE_OK;
}

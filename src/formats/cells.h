/* The cells of a line of delimited text. */
#ifndef YOKE_FORMATS_CELLS_H
#define YOKE_FORMATS_CELLS_H

#include "formats/complex_text.h"

/* As a separator, a space stands for any run of spaces and tabs. */
#define YOKE_BLANKS ' '

typedef struct {
    yoke_span text; /* without quotes and padding */
    bool quoted;
} yoke_cell;

typedef enum {
    YOKE_CELL_EMPTY,
    YOKE_CELL_NUMBER, /* real or complex, with either decimal mark */
    YOKE_CELL_FAULTY, /* meant as a number, it seems: a typo, NaN, a spreadsheet's error */
    YOKE_CELL_NAME,   /* such as x1 */
    YOKE_CELL_WORD,   /* a name with three letters or more */
} yoke_cell_kind;

static inline const char *yoke_skip_padding(const char *text, char separator) {
    while (*text == ' ' || (*text == '\t' && separator != '\t'))
        text++;
    return text;
}

/* Read the cell at *cursor and move past its separator. At the end of the line, or at a comment,
 * return false and move to the line end. */
bool yoke_next_cell(const char **cursor, char separator, yoke_cell *cell);

yoke_cell_kind yoke_classify_cell(const yoke_powers *powers, yoke_span text);

/* Whether the line is a comment, or has only empty cells. #N/A and its like are not comments. */
bool yoke_is_filler_line(const char *line);

#endif

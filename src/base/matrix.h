/* Checks and views of a yoke_matrix. */
#ifndef YOKE_BASE_MATRIX_H
#define YOKE_BASE_MATRIX_H

#include <yoke/matrix.h>

/* Refuse a malformed matrix, calling it name, and fill in its leading dimension. */
yoke_status yoke_matrix_validate(yoke_context *context, const char *name, yoke_matrix *matrix);

static inline size_t yoke_entry_bytes(yoke_field field) {
    return (size_t)yoke_parts(field) * sizeof(double);
}

/* The same memory seen as the transpose. */
static inline yoke_matrix yoke_matrix_transposed(yoke_matrix matrix) {
    yoke_order other = matrix.order == YOKE_ROW_MAJOR ? YOKE_COLUMN_MAJOR : YOKE_ROW_MAJOR;
    return (yoke_matrix){matrix.data,    matrix.columns, matrix.rows,
                         matrix.leading, other,          matrix.field};
}

#endif

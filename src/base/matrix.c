#include "base/matrix.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/context.h"
#include "base/memory.h"

static yoke_status validate_shape(yoke_context *context, const char *name, yoke_matrix *matrix) {
    if (matrix->rows < 0 || matrix->columns < 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "%s has a negative size, %" PRId64 " x %" PRId64, name, matrix->rows,
                         matrix->columns);
    if (matrix->order != YOKE_COLUMN_MAJOR && matrix->order != YOKE_ROW_MAJOR)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "%s has an unknown order, %d", name,
                         (int)matrix->order);
    if (matrix->field != YOKE_REAL && matrix->field != YOKE_COMPLEX)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "%s has an unknown field, %d", name,
                         (int)matrix->field);
    int64_t least = matrix->order == YOKE_ROW_MAJOR ? matrix->columns : matrix->rows;
    if (matrix->leading == 0)
        matrix->leading = least;
    if (matrix->leading < least)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "the leading dimension of %s is %" PRId64 " but must be at least %" PRId64,
                         name, matrix->leading, least);
    return YOKE_OK;
}

yoke_status yoke_matrix_validate(yoke_context *context, const char *name, yoke_matrix *matrix) {
    YOKE_TRY(validate_shape(context, name, matrix));
    if (!matrix->data && matrix->rows > 0 && matrix->columns > 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "the data of %s is NULL", name);
    return YOKE_OK;
}

yoke_status yoke_matrix_create_in(yoke_context *context, yoke_field field, int64_t rows,
                                  int64_t columns, yoke_order order, yoke_matrix *out) {
    *out = (yoke_matrix){0};
    yoke_matrix matrix = {.rows = rows, .columns = columns, .order = order, .field = field};
    YOKE_TRY(validate_shape(context, "the matrix", &matrix));
    char what[80];
    snprintf(what, sizeof what, "a %" PRId64 " x %" PRId64 "%s matrix", rows, columns,
             field == YOKE_COMPLEX ? " complex" : "");
    const double bytes = (double)rows * (double)columns * yoke_parts(field) * sizeof(double);
    void *data = NULL;
    YOKE_TRY(yoke_allocate_zeroed(context, bytes, what, &data));
    matrix.data = data;
    *out = matrix;
    return YOKE_OK;
}

yoke_status yoke_matrix_create(yoke_context *context, int64_t rows, int64_t columns,
                               yoke_order order, yoke_matrix *out) {
    return yoke_matrix_create_in(context, YOKE_REAL, rows, columns, order, out);
}

void yoke_matrix_destroy(yoke_matrix *matrix) {
    if (!matrix)
        return;
    yoke_free(matrix->data);
    *matrix = (yoke_matrix){0};
}

yoke_status yoke_matrix_row_sums(yoke_context *context, yoke_matrix a, double *sums) {
    YOKE_TRY(yoke_matrix_validate(context, "the matrix", &a));
    const int parts = yoke_parts(a.field);
    for (int64_t i = 0; i < a.rows * parts; i++)
        sums[i] = 0;
    const bool by_rows = a.order == YOKE_ROW_MAJOR;
    for (int64_t line = 0; line < (by_rows ? a.rows : a.columns); line++)
        for (int64_t i = 0; i < (by_rows ? a.columns : a.rows) * parts; i++)
            sums[by_rows ? line * parts + (i & (parts - 1)) : i] +=
                a.data[i + line * a.leading * parts];
    return YOKE_OK;
}

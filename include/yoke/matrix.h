/* A dense FP64 matrix, real or complex. */
#ifndef YOKE_MATRIX_H
#define YOKE_MATRIX_H

#include <yoke/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { YOKE_COLUMN_MAJOR = 0, YOKE_ROW_MAJOR } yoke_order;

/* A complex entry is two doubles, the real part first, as in C, C++, Fortran and NumPy. */
typedef enum { YOKE_REAL = 0, YOKE_COMPLEX } yoke_field;

/* Entry (i, j) is entry i + j * leading of data in column-major order, and i * leading + j in
 * row-major order. leading 0 means no gap between columns (or rows). */
typedef struct {
    double *data;
    int64_t rows;
    int64_t columns;
    int64_t leading;
    yoke_order order;
    yoke_field field;
} yoke_matrix;

/* The doubles in an entry. */
static inline int yoke_parts(yoke_field field) {
    return field == YOKE_COMPLEX ? 2 : 1;
}

/* Allocate a real matrix of zeros, with leading filled in. On failure out->data is NULL.
 * Errors: YOKE_ERR_ARGUMENT, YOKE_ERR_MEMORY. */
YOKE_API yoke_status yoke_matrix_create(yoke_context *context, int64_t rows, int64_t columns,
                                        yoke_order order, yoke_matrix *out);

/* The same in either field. */
YOKE_API yoke_status yoke_matrix_create_in(yoke_context *context, yoke_field field, int64_t rows,
                                           int64_t columns, yoke_order order, yoke_matrix *out);

/* Free a matrix from yoke_matrix_create() or yoke_matrix_read(), and zero the struct. */
YOKE_API void yoke_matrix_destroy(yoke_matrix *matrix);

/* Set the a.rows entries of sums, which are of a's field, to A times a vector of ones. */
YOKE_API yoke_status yoke_matrix_row_sums(yoke_context *context, yoke_matrix a, double *sums);

/* The address of entry (row, column), counted from 0. */
static inline double *yoke_matrix_at(yoke_matrix matrix, int64_t row, int64_t column) {
    const int64_t entry = matrix.order == YOKE_ROW_MAJOR
                              ? row * (matrix.leading ? matrix.leading : matrix.columns) + column
                              : row + column * (matrix.leading ? matrix.leading : matrix.rows);
    return matrix.data + entry * yoke_parts(matrix.field);
}

#ifdef __cplusplus
}
#endif
#endif

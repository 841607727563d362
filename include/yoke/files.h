/* Matrices in files: Matrix Market, NumPy .npy and delimited text, each optionally gzipped. */
#ifndef YOKE_FILES_H
#define YOKE_FILES_H

#include <yoke/matrix.h>
#include <yoke/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Read a real matrix, in the order that is fastest for the file. Free it with
 * yoke_matrix_destroy().
 *
 * The contents decide the format. A vector becomes one column. NaN and infinity are refused.
 * Errors: YOKE_ERR_FILE, YOKE_ERR_FORMAT, YOKE_ERR_MEMORY; the message names the file and line. */
YOKE_API yoke_status yoke_matrix_read(yoke_context *context, const char *path, yoke_matrix *out);

/* Zero means the default for every field. */
typedef struct {
    /* Take a complex file too. The matrix has the file's field, which the caller must look at. */
    bool allow_complex;
    /* The caller expects a square matrix, so "4,1" over "1,3" cannot be a column with decimal
     * commas. Any other shape is still returned. */
    bool square;
} yoke_read_options;

/* yoke_matrix_read() with options, which may be NULL. */
YOKE_API yoke_status yoke_matrix_read_with(yoke_context *context, const char *path,
                                           const yoke_read_options *options, yoke_matrix *out);

/* The same with options.square alone. */
YOKE_API yoke_status yoke_matrix_read_square(yoke_context *context, const char *path,
                                             yoke_matrix *out);

/* Write a real or complex matrix so that it reads back exactly. The extension decides the format.
 *
 * The file appears whole or not at all; on failure an older one is untouched.
 * Errors: YOKE_ERR_ARGUMENT, YOKE_ERR_FILE, YOKE_ERR_MEMORY. */
YOKE_API yoke_status yoke_matrix_write(yoke_context *context, const char *path, yoke_matrix matrix);

/* Check, before a long computation, that path has a known extension and can be written. */
YOKE_API yoke_status yoke_matrix_check_output(yoke_context *context, const char *path);

/* A matrix or a stack of them, as a file holds it. In NumPy its shape is (count, rows, columns),
 * less the first unless it is stacked, and less the last if it holds vectors. */
typedef struct {
    yoke_stack stack;
    int64_t count; /* 1 unless it is stacked */
    bool stacked;
    bool vectors; /* each matrix is one column */
} yoke_matrices;

/* yoke_matrix_read_with(), but a .npy file with three dimensions is taken too, as a stack. One with
 * fewer than two, or text with one column, holds a vector. Free it with yoke_matrices_destroy(). */
YOKE_API yoke_status yoke_matrices_read(yoke_context *context, const char *path,
                                        const yoke_read_options *options, yoke_matrices *out);

/* Free the result of yoke_matrices_read(), and zero the struct. */
YOKE_API void yoke_matrices_destroy(yoke_matrices *matrices);

/* As yoke_matrix_write() and yoke_matrix_check_output(). Only .npy can hold a stack. */
YOKE_API yoke_status yoke_matrices_write(yoke_context *context, const char *path,
                                         yoke_matrices matrices);
YOKE_API yoke_status yoke_matrices_check_output(yoke_context *context, const char *path,
                                                bool stacked);

/* Write any bytes to a file that appears whole or not at all. Errors: YOKE_ERR_FILE. */
YOKE_API yoke_status yoke_file_replace(yoke_context *context, const char *path, const void *bytes,
                                       size_t size);

/* Check that path can be written, without changing anything or opening a pipe. */
YOKE_API yoke_status yoke_file_check(yoke_context *context, const char *path);

#ifdef __cplusplus
}
#endif
#endif

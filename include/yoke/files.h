/* Matrices in files: Matrix Market, NumPy .npy and delimited text, each optionally gzipped. */
#ifndef YOKE_FILES_H
#define YOKE_FILES_H

#include <yoke/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Read a matrix, in the order that is fastest for the file. Free it with yoke_matrix_destroy().
 *
 * The contents decide the format. A vector becomes one column. NaN and infinity are refused.
 * Errors: YOKE_ERR_FILE, YOKE_ERR_FORMAT, YOKE_ERR_MEMORY; the message names the file and line. */
YOKE_API yoke_status yoke_matrix_read(yoke_context *context, const char *path, yoke_matrix *out);

/* The same for a caller that expects a square matrix, so that "4,1" over "1,3" cannot be a column
 * with decimal commas. Any other shape is still returned. */
YOKE_API yoke_status yoke_matrix_read_square(yoke_context *context, const char *path,
                                             yoke_matrix *out);

/* Write a matrix so that it reads back exactly. The extension decides the format.
 *
 * The file appears whole or not at all; on failure an older one is untouched.
 * Errors: YOKE_ERR_ARGUMENT, YOKE_ERR_FILE, YOKE_ERR_MEMORY. */
YOKE_API yoke_status yoke_matrix_write(yoke_context *context, const char *path, yoke_matrix matrix);

/* Check, before a long computation, that path has a known extension and can be written. */
YOKE_API yoke_status yoke_matrix_check_output(yoke_context *context, const char *path);

/* Write any bytes to a file that appears whole or not at all. Errors: YOKE_ERR_FILE. */
YOKE_API yoke_status yoke_file_replace(yoke_context *context, const char *path, const void *bytes,
                                       size_t size);

/* Check that path can be written, without changing anything or opening a pipe. */
YOKE_API yoke_status yoke_file_check(yoke_context *context, const char *path);

#ifdef __cplusplus
}
#endif
#endif

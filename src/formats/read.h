/* The readers of dense matrices. After a failure the caller still destroys *out. */
#ifndef YOKE_FORMATS_READ_H
#define YOKE_FORMATS_READ_H

#include <yoke/matrix.h>

#include "formats/scanner.h"

#define YOKE_LARGEST_DIMENSION INT32_MAX

/* Pick one of the readers below from the contents. */
yoke_status yoke_read_any(yoke_scanner *scanner, yoke_matrix *out);

yoke_status yoke_read_market(yoke_scanner *scanner, yoke_matrix *out);
yoke_status yoke_read_npy(yoke_scanner *scanner, yoke_matrix *out);
yoke_status yoke_read_table(yoke_scanner *scanner, yoke_matrix *out);

/* yoke_matrix_create() for a size that came from the file. */
yoke_status yoke_read_create_matrix(const yoke_scanner *scanner, int64_t rows, int64_t columns,
                                    yoke_order order, yoke_matrix *out);

#endif

/* The header of NumPy's .npy format. */
#ifndef YOKE_FORMATS_NPY_H
#define YOKE_FORMATS_NPY_H

#include <yoke/matrix.h>

#include "formats/scanner.h"

#define YOKE_NPY_MAGIC "\x93NUMPY"

/* What yoke_npy_print_header() writes, whatever the shape. */
#define YOKE_NPY_HEADER_BYTES 128

typedef struct {
    char type[16]; /* without its byte order, as in "f8" */
    bool swapped;  /* the byte order is not this machine's */
    yoke_order order;
    int64_t rows;
    int64_t columns;
} yoke_npy_header;

/* Consume everything before the values. */
yoke_status yoke_npy_read_header(yoke_scanner *scanner, yoke_npy_header *header);

/* The header for the matrix as doubles in its own order. One column becomes a vector. */
size_t yoke_npy_print_header(yoke_matrix matrix, char *text);

#endif

/* The parts of NumPy's .npy format beside its values. */
#ifndef YOKE_FORMATS_NPY_H
#define YOKE_FORMATS_NPY_H

#include "formats/scanner.h"

#define YOKE_NPY_MAGIC "\x93NUMPY"

/* What yoke_npy_print_header() writes, whatever the shape. */
#define YOKE_NPY_HEADER_BYTES 128

typedef struct {
    char type[16]; /* without its byte order, as in "f8" */
    bool swapped;  /* the byte order is not this machine's */
    yoke_order order;
    int dimensions;
    int64_t count; /* of matrices; 1 with fewer than three dimensions */
    int64_t rows;
    int64_t columns;
} yoke_npy_header;

/* Consume everything before the values. */
yoke_status yoke_npy_read_header(yoke_scanner *scanner, yoke_npy_header *header);

/* The header for the array as doubles, in that order. */
size_t yoke_npy_print_header(const yoke_matrices *array, yoke_order order, char *text);

/* Make room for the values of a file with three dimensions. */
yoke_status yoke_npy_create_stack(const yoke_scanner *scanner, const yoke_npy_header *header,
                                  yoke_field field, yoke_matrices *out);

/* Rearrange a stack whose values are in Fortran's order, where the matrix's index runs fastest. */
yoke_status yoke_npy_separate_matrices(const yoke_scanner *scanner, yoke_matrices *array);

#endif

/* Matrix products on the host, shared with idle workers.
 *
 * Sizes are whole granules, except that the columns of B are a multiple of 8 or fewer than 8. No
 * result depends on the number of threads. */
#ifndef YOKE_DENSE_MULTIPLY_H
#define YOKE_DENSE_MULTIPLY_H

#include "dense/engine.h"

/* An A with no more numbers than this is read where it lies, without packing. */
#define YOKE_LARGEST_IN_PLACE 12288

/* C -= A B, where A is rows x depth and C is not transposed. */
typedef struct {
    int64_t rows, columns, depth;
    yoke_view a, b, c;
    const char *packed_a; /* if set, stands for a: from yoke_pack_left() */
    bool lower;           /* entries above the diagonal of C may be left as they are */
} yoke_update;

yoke_status yoke_multiply(yoke_team team, const yoke_update *update);

/* Pack A once for many updates, in yoke_packed_line_bytes() for each row. */
yoke_status yoke_pack_left(yoke_team team, yoke_view a, int64_t rows, int64_t depth, char *packed);
int64_t yoke_packed_line_bytes(const yoke_engine *engine, int64_t depth);

/* An update of a few columns, as a thin product. */
static inline yoke_thin_product yoke_thin_update(const yoke_update *update) {
    const bool transposed = update->a.transposed;
    return (yoke_thin_product){.a = update->a.data,
                               .leading = update->a.leading,
                               .rows = transposed ? update->depth : update->rows,
                               .columns = transposed ? update->rows : update->depth,
                               .transposed = transposed,
                               .count = (int)update->columns,
                               .x = update->b.data,
                               .x_leading = update->b.leading,
                               .y = update->c.data,
                               .y_leading = update->c.leading};
}

/* The kernel of the same name, on all workers. */
yoke_status yoke_multiply_thin(yoke_team team, const yoke_thin_product *product);

/* The part of a thin product that reads one block of A. The block starts on a granule. */
yoke_thin_product yoke_thin_block(const yoke_thin_product *product, int size, int64_t row,
                                  int64_t column, int64_t rows, int64_t columns);

/* How many entries of y one piece of a thin product should cover. */
int64_t yoke_thin_grain(const yoke_engine *engine, const yoke_thin_product *product);

/* Where a recursion divides a length of several granules: about halfway. */
static inline int64_t yoke_split(int64_t length, int64_t granule) {
    return (length / 2 + granule - 1) & -granule;
}

#endif

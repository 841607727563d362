/* A block off the diagonal is either stored, or the transpose of one that is. A tile on the
 * diagonal is filled in on the stack. */
#include "dense/hermitian.h"

#include <stdalign.h>

#include "base/numbers.h"
#include "dense/multiply.h"

enum { TILE = 32 };

/* Entries of y in one piece. It is fixed, since it decides the order of the sums. */
#define PIECE 256

typedef struct {
    alignas(YOKE_GRANULE_BYTES) double numbers[2 * TILE * TILE];
} tile;

/* The tile of A whose first entry is (first, first). */
static yoke_view fill_tile(const yoke_operator *a, int64_t first, tile *room) {
    const yoke_view view = yoke_view_of(a->fp64.real, room->numbers, TILE);
    const int64_t order = yoke_min(TILE, a->n - first);
    const int parts = a->fp64.real->parts;
    const double sign = a->stored.transposed ? -1 : 1;
    for (int64_t j = 0; j < order; j++) {
        for (int64_t i = j; i < order; i++) {
            const double *entry = (double *)yoke_view_at(a->stored, first + i, first + j).data;
            double *below = room->numbers + parts * (i + j * TILE);
            double *above = room->numbers + parts * (j + i * TILE);
            below[0] = above[0] = entry[0];
            if (parts == 2) {
                below[1] = i == j ? 0 : sign * entry[1];
                above[1] = -below[1];
            }
        }
    }
    return view;
}

typedef struct {
    const yoke_operator *a;
    yoke_thin_product plain, transposed; /* the same product, from the memory and its transpose */
} two_ways;

/* y(rows) -= A(rows, columns) x(columns), for a block off the diagonal. */
static void multiply_block(const two_ways *job, int64_t top, int64_t bottom, int64_t left,
                           int64_t right) {
    const yoke_real_kernels *real = job->a->fp64.real;
    if (top == bottom || left == right)
        return;
    const yoke_thin_product block =
        (top > left) != job->a->stored.transposed
            ? yoke_thin_block(&job->plain, real->size, top, left, bottom - top, right - left)
            : yoke_thin_block(&job->transposed, real->size, left, top, right - left, bottom - top);
    real->multiply_thin(&block);
}

static void multiply_tile(const two_ways *job, int64_t first, int64_t order) {
    const yoke_real_kernels *real = job->a->fp64.real;
    tile room;
    yoke_thin_product block = yoke_thin_block(&job->plain, real->size, first, first, order, order);
    block.a = fill_tile(job->a, first, &room).data;
    block.leading = TILE;
    real->multiply_thin(&block);
}

static void multiply_diagonal(const two_ways *job, int64_t begin, int64_t end) {
    if (end - begin <= TILE) {
        multiply_tile(job, begin, end - begin);
        return;
    }
    const int64_t middle = begin + yoke_split(end - begin, TILE);
    multiply_diagonal(job, begin, middle);
    multiply_block(job, begin, middle, middle, end);
    multiply_block(job, middle, end, begin, middle);
    multiply_diagonal(job, middle, end);
}

static yoke_status multiply_piece(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)team;
    const two_ways *job = argument;
    multiply_block(job, begin, end, 0, begin);
    multiply_diagonal(job, begin, end);
    multiply_block(job, begin, end, end, job->a->n);
    return YOKE_OK;
}

yoke_status yoke_hermitian_multiply(yoke_team team, const yoke_operator *a,
                                    const yoke_thin_product *product) {
    yoke_thin_product twin = *product;
    twin.transposed = !product->transposed;
    twin.row_scale = product->column_scale;
    twin.column_scale = product->row_scale;
    two_ways job = {a, twin.transposed ? *product : twin, twin.transposed ? twin : *product};
    return yoke_team_for(team, "multiply vectors", a->n, PIECE, multiply_piece, &job);
}

/* A strip of columns within one tile's width: above the tile, in it, and below it. */
static void copy_strip(const yoke_operator *a, const yoke_real_kernels *real, int64_t row,
                       int64_t column, const yoke_conversion *job) {
    const int64_t first = column - column % TILE;
    const int64_t end = row + job->rows;
    const int64_t tops[] = {row, yoke_min(yoke_max(first, row), end),
                            yoke_min(yoke_max(first + TILE, row), end), end};
    for (int i = 0; i < 3; i++) {
        yoke_conversion part = yoke_conversion_at(job, real, tops[i] - row, 0);
        part.rows = tops[i + 1] - tops[i];
        if (part.rows == 0)
            continue;
        tile room;
        const yoke_view source =
            i == 1 ? yoke_view_at(fill_tile(a, first, &room), tops[i] - first, column - first)
                   : yoke_view_at(i == 0 ? yoke_view_transposed(a->stored) : a->stored, tops[i],
                                  column);
        yoke_convert_view(a->fp64.real, real, source, &part);
    }
}

void yoke_hermitian_copy(const yoke_operator *a, const yoke_real_kernels *real, int64_t row,
                         int64_t column, const yoke_conversion *job) {
    for (int64_t j = 0; j < job->columns;) {
        yoke_conversion strip = yoke_conversion_at(job, real, 0, j);
        strip.columns = yoke_min(TILE - (column + j) % TILE, job->columns - j);
        copy_strip(a, real, row, column + j, &strip);
        j += strip.columns;
    }
}

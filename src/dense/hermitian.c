/* A block off the diagonal is either stored, or the transpose of one that is. A tile on the
 * diagonal is filled in on the stack.
 *
 * A product reads each stored block from memory once, and uses it both ways. That changes two
 * groups of y, so the blocks go in rounds: round r has those whose groups add up to r, modulo the
 * number of groups, and no two of them share one. */
#include "dense/hermitian.h"

#include <stdalign.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/multiply.h"

enum { TILE = 32 };

/* Numbers of y in a group. It is fixed, since it decides the order of the sums. */
#define GROUP 512

/* Columns of a block that stay in the cache between their two uses. */
#define STRIP 32

typedef struct {
    alignas(YOKE_GRANULE_BYTES) double numbers[2 * TILE * TILE];
} tile;

/* The tile of A whose first entry is (first, first). */
static yoke_view fill_tile(const yoke_operator *a, int64_t first, tile *room) {
    const yoke_view view = yoke_view_of(a->fp64.arithmetic, room->numbers, TILE);
    const int64_t order = yoke_min(TILE, a->n - first);
    const int parts = a->fp64.arithmetic->parts;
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
    int64_t group_size, groups, round;
} two_ways;

/* Use a block below the diagonal, and its mirror image. */
static void multiply_pair(const two_ways *job, int64_t top, int64_t bottom, int64_t left,
                          int64_t right) {
    const yoke_arithmetic *arithmetic = job->a->fp64.arithmetic;
    const bool upper = job->a->stored.transposed;
    const int64_t row = upper ? left : top;
    const int64_t rows = upper ? right - left : bottom - top;
    const int64_t end = upper ? bottom : right;
    for (int64_t column = upper ? top : left; column < end; column += STRIP) {
        const int64_t columns = yoke_min(STRIP, end - column);
        yoke_thin_product strip =
            yoke_thin_block(&job->plain, arithmetic->size, row, column, rows, columns);
        arithmetic->multiply_thin(&strip);
        strip = yoke_thin_block(&job->transposed, arithmetic->size, row, column, rows, columns);
        arithmetic->multiply_thin(&strip);
    }
}

static void multiply_tile(const two_ways *job, int64_t first, int64_t order) {
    const yoke_arithmetic *arithmetic = job->a->fp64.arithmetic;
    tile room;
    yoke_thin_product block =
        yoke_thin_block(&job->plain, arithmetic->size, first, first, order, order);
    block.a = fill_tile(job->a, first, &room).data;
    block.leading = TILE;
    arithmetic->multiply_thin(&block);
}

static void multiply_diagonal(const two_ways *job, int64_t begin, int64_t end) {
    if (end - begin <= TILE) {
        multiply_tile(job, begin, end - begin);
        return;
    }
    const int64_t middle = begin + yoke_split(end - begin, TILE);
    multiply_diagonal(job, begin, middle);
    multiply_pair(job, middle, end, begin, middle);
    multiply_diagonal(job, middle, end);
}

/* Block k of a round is the kth from the diagonal. */
static yoke_status multiply_blocks(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)team;
    const two_ways *job = argument;
    const int64_t size = job->group_size;
    for (int64_t k = begin; k < end; k++) {
        const int64_t one = ((job->round + 1) / 2 + k) % job->groups;
        const int64_t other = (job->round + job->groups - one) % job->groups;
        const int64_t top = size * yoke_max(one, other);
        const int64_t left = size * yoke_min(one, other);
        const int64_t bottom = yoke_min(top + size, job->a->n);
        if (one == other)
            multiply_diagonal(job, top, bottom);
        else
            multiply_pair(job, top, bottom, left, left + size);
    }
    return YOKE_OK;
}

yoke_status yoke_hermitian_multiply(yoke_team team, const yoke_operator *a,
                                    const yoke_thin_product *product) {
    yoke_thin_product twin = *product;
    twin.transposed = !product->transposed;
    twin.row_scale = product->column_scale;
    twin.column_scale = product->row_scale;
    two_ways job = {a, twin.transposed ? *product : twin, twin.transposed ? twin : *product,
                    .group_size = GROUP / a->fp64.arithmetic->parts};
    job.groups = yoke_divide_up(a->n, job.group_size);
    for (; job.round < job.groups; job.round++) {
        const int64_t blocks = (job.groups + 2 - job.round % 2) / 2;
        YOKE_TRY(yoke_team_for(team, "multiply vectors", blocks, 1, multiply_blocks, &job));
    }
    return YOKE_OK;
}

/* A strip of columns within one tile's width: above the tile, in it, and below it. */
static void copy_strip(const yoke_operator *a, const yoke_arithmetic *arithmetic, int64_t row,
                       int64_t column, const yoke_conversion *job) {
    const int64_t first = column - column % TILE;
    const int64_t end = row + job->rows;
    const int64_t tops[] = {row, yoke_min(yoke_max(first, row), end),
                            yoke_min(yoke_max(first + TILE, row), end), end};
    for (int i = 0; i < 3; i++) {
        yoke_conversion part = yoke_conversion_at(job, arithmetic, tops[i] - row, 0);
        part.rows = tops[i + 1] - tops[i];
        if (part.rows == 0)
            continue;
        tile room;
        const yoke_view source =
            i == 1 ? yoke_view_at(fill_tile(a, first, &room), tops[i] - first, column - first)
                   : yoke_view_at(i == 0 ? yoke_view_transposed(a->stored) : a->stored, tops[i],
                                  column);
        yoke_convert_view(a->fp64.arithmetic, arithmetic, source, &part);
    }
}

void yoke_hermitian_copy(const yoke_operator *a, const yoke_arithmetic *arithmetic, int64_t row,
                         int64_t column, const yoke_conversion *job) {
    for (int64_t j = 0; j < job->columns;) {
        yoke_conversion strip = yoke_conversion_at(job, arithmetic, 0, j);
        strip.columns = yoke_min(TILE - (column + j) % TILE, job->columns - j);
        copy_strip(a, arithmetic, row, column + j, &strip);
        j += strip.columns;
    }
}

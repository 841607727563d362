/* A .npy file with three dimensions, as a stack of matrices that lie one after another. */
#include <inttypes.h>
#include <stdio.h>

#include "base/matrix.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "formats/npy.h"
#include "formats/parallel.h"

#define TILE 64

typedef struct {
    const double *source;
    const yoke_matrices *target;
} transposition;

/* The array's data is replaced, and is NULL after a failure. */
static yoke_status allocate(const yoke_scanner *scanner, yoke_matrices *array) {
    yoke_matrix *first = &array->stack.first;
    char what[96];
    snprintf(what, sizeof what, "%" PRId64 " matrices of %" PRId64 " x %" PRId64, array->count,
             first->rows, first->columns);
    double entries = (double)array->count * (double)first->rows * (double)first->columns;
    void *data = NULL;
    yoke_status status = yoke_allocate(
        scanner->context, entries * (double)yoke_entry_bytes(first->field), what, &data);
    first->data = data;
    return yoke_scanner_blame(scanner, status);
}

yoke_status yoke_npy_create_stack(const yoke_scanner *scanner, const yoke_npy_header *header,
                                  yoke_field field, yoke_matrices *out) {
    if (header->count == 0 || header->rows == 0 || header->columns == 0)
        return yoke_scanner_fail(scanner, 0,
                                 "the stack is empty: %" PRId64 " x %" PRId64 " x %" PRId64,
                                 header->count, header->rows, header->columns);
    int64_t leading = header->order == YOKE_ROW_MAJOR ? header->columns : header->rows;
    *out = (yoke_matrices){
        .stack.first = {NULL, header->rows, header->columns, leading, header->order, field},
        .count = header->count,
        .stacked = true,
    };
    YOKE_TRY(allocate(scanner, out));
    out->stack.stride = header->rows * header->columns;
    return YOKE_OK;
}

/* A tile is a few entries of a few matrices, so that both sides stay in the cache. */
static yoke_status copy_tiles(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const transposition *job = argument;
    const yoke_stack stack = job->target->stack;
    const int64_t count = job->target->count;
    const int parts = yoke_parts(stack.first.field);
    const int64_t across = yoke_divide_up(stack.stride, TILE);
    for (int64_t tile = begin; tile < end; tile++) {
        int64_t first_matrix = tile / across * TILE;
        int64_t first_entry = tile % across * TILE;
        int64_t entries = yoke_min(TILE, stack.stride - first_entry);
        for (int64_t matrix = first_matrix; matrix < yoke_min(first_matrix + TILE, count);
             matrix++) {
            const double *from = job->source + (first_entry * count + matrix) * parts;
            double *to = stack.first.data + (matrix * stack.stride + first_entry) * parts;
            for (int64_t entry = 0; entry < entries; entry++, from += count * parts, to += parts) {
                to[0] = from[0];
                to[parts - 1] = from[parts - 1];
            }
        }
    }
    return YOKE_OK;
}

yoke_status yoke_npy_separate_matrices(const yoke_scanner *scanner, yoke_matrices *array) {
    double *source = array->stack.first.data;
    yoke_status status = allocate(scanner, array);
    int64_t entries = array->stack.stride;
    if (status == YOKE_OK)
        status = yoke_for_parts(scanner->context, "separate matrices",
                                yoke_divide_up(array->count, TILE) * yoke_divide_up(entries, TILE),
                                (size_t)(array->count * entries) *
                                    yoke_entry_bytes(array->stack.first.field),
                                copy_tiles, &(transposition){source, array});
    yoke_free(source);
    return status;
}

/* The memory of a batch, and loops over its columns. */
#include "base/context.h"
#include "base/numbers.h"
#include "dense/refine.h"

/* Entries that are worth handing to another worker. */
#define SMALLEST_PIECE 32768

yoke_status yoke_batch_create(const yoke_system *system, int capacity, yoke_batch *batch) {
    const yoke_factors *factors = system->factors;
    batch->system = *system;
    batch->condition_bound = 0;
    batch->leading = factors->fp64->parts *
                     yoke_leading_for(factors->padded, factors->engine.arithmetic->granule);
    int64_t entries = yoke_solve_scratch_vectors(capacity) * batch->leading;
    double bytes = 6.0 * (double)entries * sizeof(double) + (double)capacity * sizeof(yoke_column);
    YOKE_TRY(yoke_workspace_take(factors->context, bytes, "refinement", &batch->memory));
    batch->b = batch->memory.data;
    batch->x = batch->b + entries;
    batch->r = batch->x + entries;
    batch->magnitudes = batch->r + entries;
    batch->scratch = batch->magnitudes + entries;
    batch->best = batch->scratch + entries;
    batch->columns = (yoke_column *)(batch->best + entries);
    return YOKE_OK;
}

void yoke_batch_destroy(yoke_batch *batch) {
    if (batch->memory.data)
        yoke_workspace_return(batch->system.factors->context, &batch->memory);
}

typedef struct {
    yoke_batch *batch;
    yoke_column_function visit;
    const void *argument;
} column_loop;

static yoke_status visit_columns(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const column_loop *loop = argument;
    for (int64_t j = begin; j < end; j++)
        loop->visit(loop->batch, (int)j, loop->argument);
    return YOKE_OK;
}

yoke_status yoke_batch_for_each(yoke_batch *batch, int count, yoke_column_function visit,
                                const void *argument) {
    column_loop loop = {batch, visit, argument};
    if (count < YOKE_COLUMN_GROUP || count * batch->leading <= SMALLEST_PIECE)
        return visit_columns(NULL, 0, count, &loop);
    return yoke_parallel_for(yoke_context_worker(batch->system.factors->context), "columns", count,
                             yoke_divide_up(SMALLEST_PIECE, batch->leading), visit_columns, &loop);
}

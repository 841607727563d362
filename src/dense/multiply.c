/* B is packed once, in the caller's scratch. The rows of A then go in pieces that fit the cache,
 * each packed by the worker that takes it. Small products skip the packing.
 *
 * A packed complex product is a real one of twice the rows and depth; see kernels/complex.c. */
#include "dense/multiply.h"

#include "base/context.h"
#include "base/numbers.h"

/* Along the diagonal of a lower update, this many columns start at the same row. */
#define DIAGONAL_STEP 48

typedef struct {
    const yoke_update *update;
    const yoke_update_kernel *kernel;
    int64_t left_line_bytes, right_line_bytes;
    const char *packed_b;
} packed_product;

static char *right_scratch(yoke_team team) {
    return team.engine->scratch +
           team.engine->worker_bytes * (size_t)yoke_worker_index(team.worker);
}

static char *left_scratch(yoke_team team) {
    return right_scratch(team) + team.engine->right_bytes;
}

static char *staging(yoke_team team) {
    return left_scratch(team) + team.engine->left_bytes;
}

static void pack_left(yoke_team team, const yoke_update_kernel *kernel, yoke_view a, int64_t rows,
                      int64_t depth, char *packed) {
    const yoke_arithmetic *arithmetic = team.engine->arithmetic;
    if (!a.transposed && !a.is_complex) {
        kernel->pack_left(kernel, a.data, a.leading, rows, depth, packed);
        return;
    }
    const int64_t height = (int64_t)arithmetic->parts * arithmetic->granule;
    const int64_t line_bytes =
        arithmetic->parts * kernel->line_bytes(kernel, arithmetic->parts * depth);
    char *expanded = staging(team) + depth * arithmetic->granule * arithmetic->size;
    for (int64_t i = 0; i < rows; i += arithmetic->granule) {
        yoke_view strip = yoke_view_at(a, i, 0);
        if (a.transposed) {
            arithmetic->transpose(strip.data, a.leading, depth, arithmetic->granule, staging(team),
                                  arithmetic->granule);
            strip = yoke_view_of(arithmetic, staging(team), arithmetic->granule);
        }
        if (a.is_complex)
            arithmetic->expand(strip.data, strip.leading, depth, expanded);
        kernel->pack_left(kernel, a.is_complex ? expanded : strip.data, height, height,
                          arithmetic->parts * depth, packed + i * line_bytes);
    }
}

static void pack_right(yoke_team team, const yoke_update_kernel *kernel, yoke_view b, int64_t depth,
                       int64_t columns, char *packed) {
    const yoke_arithmetic *arithmetic = team.engine->arithmetic;
    const int64_t numbers = arithmetic->parts * depth;
    if (!b.transposed) {
        kernel->pack_right(kernel, b.data, arithmetic->parts * b.leading, numbers, columns, packed);
        return;
    }
    for (int64_t j = 0; j < columns; j += arithmetic->granule) {
        int64_t width = yoke_min(arithmetic->granule, columns - j);
        arithmetic->transpose(yoke_view_at(b, 0, j).data, b.leading, width, depth, staging(team),
                              depth);
        kernel->pack_right(kernel, staging(team), numbers, numbers, width,
                           packed + j * kernel->line_bytes(kernel, numbers));
    }
}

static yoke_status multiply_packed_rows(yoke_team team, int64_t begin, int64_t end,
                                        void *argument) {
    const packed_product *product = argument;
    const yoke_update *update = product->update;
    const char *packed_a = left_scratch(team);
    if (update->packed_a)
        packed_a = update->packed_a + begin * product->left_line_bytes;
    else
        pack_left(team, product->kernel, yoke_view_at(update->a, begin, 0), end - begin,
                  update->depth, left_scratch(team));

    const int parts = team.engine->arithmetic->parts;
    bool on_diagonal = update->lower && begin < update->columns;
    int64_t step = on_diagonal ? DIAGONAL_STEP : update->columns;
    for (int64_t j = 0; j < update->columns && (!on_diagonal || j < end); j += step) {
        int64_t top = on_diagonal ? yoke_max(begin, j) : begin;
        yoke_product job = {.rows = parts * (end - top),
                            .columns = yoke_min(step, update->columns - j),
                            .depth = parts * update->depth,
                            .a = packed_a + (top - begin) * product->left_line_bytes,
                            .b = product->packed_b + j * product->right_line_bytes,
                            .c = yoke_view_at(update->c, top, j).data,
                            .c_leading = parts * update->c.leading};
        product->kernel->multiply(product->kernel, &job);
    }
    return YOKE_OK;
}

static yoke_status multiply_packed(yoke_team team, const yoke_update *update) {
    const yoke_update_kernel *kernel = yoke_engine_kernel(team.engine, update->depth);
    const int parts = team.engine->arithmetic->parts;
    const int64_t line_bytes = kernel->line_bytes(kernel, parts * update->depth);
    packed_product product = {update, kernel, parts * line_bytes, line_bytes, right_scratch(team)};
    pack_right(team, kernel, update->b, update->depth, update->columns, right_scratch(team));
    return yoke_team_for(team, "multiply", update->rows,
                         yoke_engine_cached_rows(team.engine, product.left_line_bytes),
                         multiply_packed_rows, &product);
}

/* In parts whose B fits the scratch. */
static yoke_status multiply_in_parts(yoke_team team, const yoke_update *update) {
    const yoke_engine *engine = team.engine;
    const bool all_narrow = update->depth <= engine->most_depth &&
                            yoke_engine_kernel(engine, update->depth) != engine->exact;
    const int64_t most_columns = all_narrow ? engine->most_narrow_columns : engine->most_columns;
    for (int64_t j = 0; j < update->columns; j += most_columns) {
        for (int64_t k = 0; k < update->depth; k += engine->most_depth) {
            int64_t top = update->lower ? j : 0;
            yoke_update part = {.rows = update->rows - top,
                                .columns = yoke_min(most_columns, update->columns - j),
                                .depth = yoke_min(engine->most_depth, update->depth - k),
                                .b = yoke_view_at(update->b, k, j),
                                .c = yoke_view_at(update->c, top, j),
                                .lower = update->lower};
            if (update->packed_a)
                part.packed_a = update->packed_a + top * yoke_packed_line_bytes(engine, part.depth);
            else
                part.a = yoke_view_at(update->a, top, k);
            YOKE_TRY(multiply_packed(team, &part));
        }
    }
    return YOKE_OK;
}

static yoke_status multiply_rows_in_place(yoke_team team, int64_t begin, int64_t end,
                                          void *argument) {
    const yoke_update *update = argument;
    const yoke_view b = update->b;
    yoke_product job = {.rows = end - begin,
                        .columns = update->columns,
                        .depth = update->depth,
                        .a = yoke_view_at(update->a, begin, 0).data,
                        .b = b.data,
                        .c = yoke_view_at(update->c, begin, 0).data,
                        .c_leading = update->c.leading};
    team.engine->arithmetic->multiply(&job, update->a.leading, b.transposed ? b.leading : 1,
                                      b.transposed ? 1 : b.leading);
    return YOKE_OK;
}

static bool worth_packing(const yoke_engine *engine, const yoke_update *update) {
    if (update->packed_a || update->a.transposed ||
        yoke_engine_kernel(engine, update->depth) != engine->exact)
        return true;
    return engine->arithmetic->parts * update->depth > 32 &&
           engine->arithmetic->parts * update->rows * update->depth > YOKE_LARGEST_IN_PLACE;
}

yoke_status yoke_multiply(yoke_team team, const yoke_update *update) {
    if (update->rows == 0)
        return YOKE_OK;
    if (update->columns < YOKE_COLUMN_GROUP) {
        const yoke_thin_product product = yoke_thin_update(update);
        return yoke_multiply_thin(team, &product);
    }
    if (worth_packing(team.engine, update))
        return multiply_in_parts(team, update);
    int64_t grain = update->rows <= 256
                        ? update->rows
                        : yoke_engine_cached_rows(team.engine, 2 * update->depth * update->a.size);
    return yoke_team_for(team, "multiply", update->rows, grain, multiply_rows_in_place,
                         (void *)update);
}

int64_t yoke_packed_line_bytes(const yoke_engine *engine, int64_t depth) {
    const yoke_update_kernel *kernel = yoke_engine_kernel(engine, depth);
    return engine->arithmetic->parts *
           kernel->line_bytes(kernel, engine->arithmetic->parts * depth);
}

typedef struct {
    yoke_view a;
    int64_t depth;
    char *packed;
} packing;

static yoke_status pack_rows(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const packing *job = argument;
    pack_left(team, yoke_engine_kernel(team.engine, job->depth), yoke_view_at(job->a, begin, 0),
              end - begin, job->depth,
              job->packed + begin * yoke_packed_line_bytes(team.engine, job->depth));
    return YOKE_OK;
}

yoke_status yoke_pack_left(yoke_team team, yoke_view a, int64_t rows, int64_t depth, char *packed) {
    packing job = {.a = a, .depth = depth};
    job.packed = packed;
    return yoke_team_for(team, "pack", rows, yoke_engine_cached_rows(team.engine, depth * a.size),
                         pack_rows, &job);
}

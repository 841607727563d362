#include "dense/engine.h"

#include "base/context.h"
#include "base/cpu.h"
#include "base/numbers.h"
#include "dense/kernels/select.h"
#include "dense/steps.h"

/* Half of the smallest second-level cache among current server CPUs. */
#define CACHED_BYTES (256 << 10)

/* Packing narrow costs about as much as an FP32 product of half this depth. */
#define NARROW_DEPTH 64

/* A whole number of tiles for every kernel. */
#define ROW_GROUP 48

yoke_status yoke_engine_init(yoke_context *context, yoke_precision precision, yoke_field field,
                             yoke_engine *engine) {
    yoke_precision stored = precision == YOKE_PRECISION_FP64 ? precision : YOKE_PRECISION_FP32;
    engine->steps = &yoke_host_steps;
    engine->threads = context->threads;
    YOKE_TRY(yoke_kernel_select(context, stored, &engine->exact));
    engine->arithmetic =
        field == YOKE_COMPLEX ? engine->exact->arithmetic->for_complex : engine->exact->arithmetic;
    engine->narrow = engine->exact;
    engine->narrow_depth = 0;
    if (precision == stored)
        return YOKE_OK;
    YOKE_TRY(yoke_kernel_select(context, precision, &engine->narrow));
    /* A precision that is no faster was chosen to be studied, so it rounds every product. */
    if (engine->narrow->speed > 1)
        engine->narrow_depth = NARROW_DEPTH;
    return YOKE_OK;
}

int64_t yoke_engine_cached_rows(const yoke_engine *engine, int64_t line_bytes) {
    return yoke_max(CACHED_BYTES / line_bytes * engine->arithmetic->parts / ROW_GROUP, 1) *
           (engine->arithmetic->parts == 2 ? ROW_GROUP / 2 : ROW_GROUP);
}

size_t yoke_engine_plan_scratch(yoke_engine *engine, int64_t rows, int64_t depth) {
    const int parts = engine->arithmetic->parts;
    const int64_t narrow_line = engine->narrow->line_bytes(engine->narrow, parts * depth);
    const int64_t line =
        yoke_max(engine->exact->line_bytes(engine->exact, parts * depth), narrow_line);
    engine->most_depth = depth;
    engine->most_columns = 256;
    /* A is read from the last cache, or beyond, once for each of these. */
    engine->most_narrow_columns = engine->narrow->speed >= YOKE_MEMORY_BOUND_SPEED ? 512 : 256;
    engine->right_bytes =
        (size_t)yoke_max(engine->most_columns * line, engine->most_narrow_columns * narrow_line);
    engine->left_bytes =
        (size_t)yoke_min(yoke_max(CACHED_BYTES, ROW_GROUP * line), parts * rows * line);
    engine->left_bytes = (size_t)yoke_round_up((int64_t)engine->left_bytes, YOKE_GRANULE_BYTES);
    /* The rest is for one granule of lines: transposed, and if complex, also expanded. */
    const int64_t granule_bytes = depth * engine->arithmetic->granule * engine->arithmetic->size;
    engine->worker_bytes =
        engine->right_bytes + engine->left_bytes + (size_t)((2 * parts - 1) * granule_bytes);
    return engine->worker_bytes * (size_t)engine->threads;
}

yoke_status yoke_team_call(yoke_team team, yoke_team_function body, int64_t begin, int64_t end,
                           void *argument) {
    if (team.engine->exact->arithmetic->size == sizeof(double))
        return body(team, begin, end, argument);
    uint64_t mode = yoke_cpu_flush_denormals();
    yoke_status status = body(team, begin, end, argument);
    yoke_cpu_restore_mode(mode);
    return status;
}

typedef struct {
    const yoke_engine *engine;
    yoke_team_function body;
    void *argument;
} team_loop;

static yoke_status run_piece(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    const team_loop *loop = argument;
    return yoke_team_call((yoke_team){worker, loop->engine}, loop->body, begin, end,
                          loop->argument);
}

yoke_status yoke_team_spread(yoke_team team, const char *name, int64_t count, int64_t grain,
                             yoke_team_function body, void *argument) {
    team_loop loop = {team.engine, body, argument};
    return yoke_parallel_for(team.worker, name, count, grain, run_piece, &loop);
}

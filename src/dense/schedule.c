/* The right-looking factorisation as a graph of tasks on block columns.
 *
 * Step k factors and packs panel k, then updates each run of block columns to its right. The next
 * panel and its update come first, so they overlap the rest of the step. Inside a task on the host,
 * idle workers share the loops over rows, so neither a panel nor the last few columns are serial.
 *
 * The host packs a panel into a buffer. An accelerator packs it into a message, the diagonal block
 * and then the narrow rows below, which is all that travels to the others. An owner of the other
 * kind reads the panel's block column instead. */
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/elimination.h"
#include "dense/jobs.h"
#include "dense/pivots.h"
#include "dense/steps.h"

enum { URGENT = 1, WATCHING = 2 };

/* A panel task's further accesses, and an update's. */
enum { PACKED = YOKE_JOB_OTHERS, DIAGONAL, WATCHED, PANEL = DIAGONAL };

static bool same_kind(const yoke_factors *factors, int64_t block, int64_t other) {
    return !yoke_block_accelerator(factors, block) == !yoke_block_accelerator(factors, other);
}

/* NULL if the matrix is small enough to be read in place. */
static char *panel_buffer(const yoke_factors *factors, int64_t step) {
    size_t offset = (size_t)(step % YOKE_PANEL_BUFFERS) * factors->panel_buffer_bytes;
    return factors->panel_buffer_bytes ? factors->panel_buffers + offset : NULL;
}

/* The share of the operations that remains once this many columns are done. */
static double work_left(const yoke_factors *factors, int64_t done) {
    double side = 1 - (double)done / (double)factors->padded;
    return side * side * side;
}

/* Look at the pivots so far, and report progress. */
static yoke_status review(yoke_factors *factors, int64_t step) {
    if (step + 1 == factors->blocks)
        return YOKE_OK;
    const int64_t done = yoke_min(yoke_block_start(factors, step + 1), factors->options.n);
    if (factors->options.watch && yoke_pivots_hopeless(factors, done))
        return YOKE_ERR_SINGULAR;
    yoke_progress(factors->context, "factoring",
                  1 - work_left(factors, yoke_block_start(factors, step)));
    return YOKE_OK;
}

static yoke_status pack(yoke_team team, const yoke_factors *factors, const yoke_columns *panel,
                        char *packed) {
    return yoke_steps_of(team)->pack_left(team, yoke_view_at(panel->values, panel->end, 0),
                                          factors->padded - panel->end, panel->end - panel->begin,
                                          packed);
}

static yoke_status publish_on_host(yoke_team team, yoke_factors *factors, int64_t step,
                                   const yoke_columns *panel) {
    if (!factors->on_devices)
        YOKE_TRY(review(factors, step));
    if (step + 1 == factors->blocks)
        return YOKE_OK;
    if (factors->options.lighten && yoke_updates_are_small(factors, panel->begin, panel->end)) {
        team.engine = &factors->light;
        factors->light_share += work_left(factors, panel->begin) - work_left(factors, panel->end);
    }
    factors->buffer_engines[step % YOKE_PANEL_BUFFERS] = team.engine;
    char *buffer = panel_buffer(factors, step);
    return buffer ? pack(team, factors, panel, buffer) : YOKE_OK;
}

static yoke_panel panel_in_message(const yoke_factors *factors, yoke_panel panel, char *message) {
    const int64_t width = panel.end - panel.begin;
    panel.diagonal = yoke_view_of(factors->engine.arithmetic, message, width);
    panel.packed = yoke_view_at(panel.diagonal, 0, width).data;
    return panel;
}

static yoke_status publish_on_device(yoke_team team, const yoke_factors *factors,
                                     const yoke_columns *columns, void *const *data) {
    const int64_t width = columns->end - columns->begin;
    const yoke_panel panel = yoke_panel_of(columns);
    yoke_view diagonal = panel.diagonal;
    diagonal.leading++;
    YOKE_TRY(yoke_device_copy_block(team, diagonal, 1, width, data[DIAGONAL]));
    if (columns->end == factors->padded)
        return YOKE_OK;
    YOKE_TRY(yoke_device_copy_block(team, panel.diagonal, width, width, data[PACKED]));
    return pack(team, factors, columns,
                (char *)panel_in_message(factors, panel, data[PACKED]).packed);
}

static yoke_status run_panel(yoke_team team, const yoke_job *job, void *const *data) {
    yoke_factors *factors = job->factors;
    const yoke_columns panel = yoke_job_columns(team, job, data);
    yoke_status status = yoke_factor_panel(team, factors, &panel);
    if (!team.worker)
        return status == YOKE_OK ? publish_on_device(team, factors, &panel, data) : status;
    for (int64_t j = panel.begin; factors->on_devices && j < panel.end; j++)
        memcpy(yoke_view_at(factors->diagonal, 0, j).data, yoke_view_at(factors->values, j, j).data,
               (size_t)factors->values.size);
    return status == YOKE_OK ? publish_on_host(team, factors, job->step, &panel) : status;
}

static yoke_status run_update(yoke_team team, const yoke_job *job, void *const *data) {
    const yoke_factors *factors = job->factors;
    const yoke_columns target = yoke_job_columns(team, job, data);
    const bool packed = same_kind(factors, job->step, job->begin);
    const yoke_columns source =
        yoke_columns_seen(team, factors, job->step, job->step + 1, data[packed ? PACKED : PANEL],
                          data[YOKE_JOB_PIVOTS]);
    yoke_panel panel = yoke_panel_of(&source);
    if (packed && team.worker) {
        team.engine = factors->buffer_engines[job->step % YOKE_PANEL_BUFFERS];
        panel.packed = panel_buffer(factors, job->step);
    } else if (packed) {
        panel = panel_in_message(factors, panel, data[PACKED]);
    }
    return yoke_apply_panel(team, factors, &panel, &target);
}

/* The buffer or the message that a step's panel is packed into. */
static yoke_access packed_access(const yoke_factors *factors, yoke_access_mode mode, int64_t step) {
    const int64_t slot = step % YOKE_PANEL_BUFFERS;
    if (!yoke_block_accelerator(factors, step))
        return (yoke_access){factors->arrays.buffers, mode, slot, slot + 1};
    const int64_t begin = yoke_message_start(factors, step % factors->offload.messages);
    const int64_t bytes = step + 1 < factors->blocks ? yoke_message_bytes(factors, step) : 0;
    return (yoke_access){factors->arrays.messages, mode, begin, begin + bytes};
}

static yoke_access diagonal_access(const yoke_factors *factors, yoke_access_mode mode,
                                   int64_t begin, int64_t end) {
    yoke_access access = yoke_values_access(factors, mode, begin, end);
    access.array = factors->arrays.diagonal;
    return access;
}

static yoke_access watch_access(const yoke_factors *factors, yoke_access_mode mode) {
    return (yoke_access){factors->arrays.buffers, mode, YOKE_PANEL_BUFFERS, YOKE_PANEL_BUFFERS + 1};
}

/* The host's panel follows the watch of earlier ones, so that the first breakdown is the one told.
 */
static yoke_status submit_panel(yoke_factors *factors, int64_t step) {
    const yoke_access accesses[] = {
        [YOKE_JOB_VALUES] = yoke_values_access(factors, YOKE_READ_WRITE, step, step + 1),
        [YOKE_JOB_PIVOTS] = yoke_pivots_access(factors, YOKE_WRITE, step, step + 1),
        [PACKED] = packed_access(factors, YOKE_WRITE, step),
        [DIAGONAL] = diagonal_access(factors, YOKE_WRITE, step, step + 1),
        [WATCHED] = watch_access(factors, YOKE_READ),
    };
    const int64_t width = accesses[0].end - accesses[0].begin;
    const int64_t rows = factors->padded - accesses[0].begin;
    yoke_task task = {.name = "panel",
                      .accesses = accesses,
                      .access_count = !factors->on_devices                    ? DIAGONAL
                                      : yoke_block_accelerator(factors, step) ? WATCHED
                                                                              : WATCHED + 1,
                      .priority = URGENT,
                      .urgent = true,
                      .flops = yoke_flops_per_term(factors) / 2 * (double)rows *
                               (double)(width * width)};
    if (factors->on_devices)
        task.scratch_bytes =
            yoke_device_scratch(&factors->offload.engine, rows + width, yoke_split(width, 16));
    return yoke_job_submit(&(yoke_job){run_panel, factors, NULL, step, step, step + 1}, &task);
}

/* Earlier steps go first, to free their buffers. If every message is kept, earlier columns do, so
 * that the panels run ahead. */
static int update_priority(const yoke_factors *factors, int64_t step, int64_t begin) {
    if (begin == step + 1)
        return URGENT;
    return (int)(factors->on_devices && factors->offload.streams ? -begin : -step);
}

static yoke_status submit_update(yoke_factors *factors, int64_t step, int64_t begin, int64_t end) {
    yoke_access accesses[] = {
        [YOKE_JOB_VALUES] = yoke_values_access(factors, YOKE_READ_WRITE, begin, end),
        [YOKE_JOB_PIVOTS] = yoke_pivots_access(factors, YOKE_READ, step, step + 1),
        [PACKED] = packed_access(factors, YOKE_READ, step),
        [PANEL] = yoke_values_access(factors, YOKE_READ, step, step + 1),
    };
    const bool cholesky = factors->options.method == YOKE_METHOD_CHOLESKY;
    const int64_t width = factors->options.panel_width;
    const int64_t columns = accesses[0].end - accesses[0].begin;
    const int64_t rows = factors->padded - (cholesky ? accesses[0].begin : accesses[PANEL].begin);
    yoke_task task = {
        .name = factors->on_devices ? yoke_update_name(factors->options.precision) : "update",
        .accesses = accesses,
        .access_count = YOKE_COUNT(accesses),
        .priority = update_priority(factors, step, begin),
        .urgent = begin == step + 1,
        .flops = yoke_flops_per_term(factors) * (double)rows * (double)(columns * width)};
    const bool packed = same_kind(factors, step, begin);
    if (!packed)
        accesses[PACKED].end = accesses[PACKED].begin;
    if (yoke_block_accelerator(factors, begin)) {
        task.scratch_bytes =
            yoke_device_scratch(&factors->offload.engine, columns + (packed ? width : rows), width);
        if (packed)
            accesses[PANEL].end = accesses[PANEL].begin;
    }
    return yoke_job_submit(&(yoke_job){run_update, factors, NULL, step, begin, end}, &task);
}

/* An accelerator goes on past an unusable pivot, so the host looks at each panel's diagonal. */
static yoke_status watch(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    (void)data;
    const yoke_job *job = argument;
    yoke_factors *factors = job->factors;
    const int64_t broken = yoke_first_unusable_pivot(factors, yoke_block_start(factors, job->step),
                                                     yoke_block_start(factors, job->step + 1));
    if (broken < 0)
        return review(factors, job->step);
    factors->broken_column = broken;
    return YOKE_ERR_SINGULAR;
}

static yoke_status submit_watch(yoke_factors *factors, int64_t step) {
    const yoke_job job = {.factors = factors, .step = step};
    const yoke_access accesses[] = {
        diagonal_access(factors, YOKE_READ, step, step + 1),
        watch_access(factors, YOKE_READ_WRITE),
    };
    return yoke_task_submit(factors->context, &(yoke_task){.name = "watch",
                                                           .run = watch,
                                                           .argument = &job,
                                                           .argument_size = sizeof job,
                                                           .accesses = accesses,
                                                           .access_count = YOKE_COUNT(accesses),
                                                           .priority = WATCHING});
}

static yoke_status submit_step(yoke_factors *factors, int64_t step) {
    YOKE_TRY(submit_panel(factors, step));
    if (factors->on_devices)
        YOKE_TRY(submit_watch(factors, step));
    /* The next block column goes alone; the others, in their owners' runs. */
    for (int64_t begin = step + 1, end; begin < factors->blocks; begin = end) {
        end = begin == step + 1 ? begin + 1
                                : yoke_run_end(factors->ownership, begin, factors->blocks);
        YOKE_TRY(submit_update(factors, step, begin, end));
    }
    return YOKE_OK;
}

/* The same steps one after another, for a matrix too small to gain from tasks. */
static yoke_status run_in_order(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)begin;
    (void)end;
    yoke_factors *factors = argument;
    void *const unused[PANEL + 1] = {0};
    for (int64_t step = 0; step < factors->blocks; step++) {
        yoke_job job = {.factors = factors, .step = step, .begin = step, .end = step + 1};
        YOKE_TRY(run_panel(team, &job, unused));
        job.begin = step + 1;
        job.end = factors->blocks;
        if (job.begin < job.end)
            YOKE_TRY(run_update(team, &job, unused));
    }
    return YOKE_OK;
}

yoke_status yoke_factors_compute(yoke_factors *factors) {
    yoke_context *context = factors->context;
    if (factors->computed)
        return YOKE_OK;
    if (!factors->in_tasks)
        return yoke_team_spread((yoke_team){yoke_context_worker(context), &factors->engine},
                                "factor", 1, 1, run_in_order, factors);
    yoke_status submitted = YOKE_OK;
    for (int64_t step = 0; step < factors->blocks && submitted == YOKE_OK; step++)
        submitted = submit_step(factors, step);
    yoke_status status = yoke_task_wait(context);
    return status != YOKE_OK ? status : submitted;
}

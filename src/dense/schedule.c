/* The right-looking factorisation as a graph of tasks on block columns.
 *
 * Step k factors and packs panel k, then updates each run of block columns to its right. The next
 * panel and its update come first, so they overlap the rest of the step. Inside a task, idle
 * workers share the loops over rows, so neither a panel nor the last few columns are serial. */
#include "base/context.h"
#include "base/numbers.h"
#include "dense/elimination.h"
#include "dense/multiply.h"
#include "dense/pivots.h"

enum { URGENT = 1 };

typedef struct {
    yoke_factors *factors;
    yoke_array *blocks;
    yoke_array *buffers;
    int64_t step;
} schedule;

/* A panel task works on the step's own block; an update, on blocks begin to end - 1. */
typedef struct {
    yoke_factors *factors;
    yoke_team_function body;
    int64_t step, begin, end;
} step_task;

static yoke_columns columns_of(const yoke_factors *factors, int64_t begin, int64_t end) {
    return (yoke_columns){yoke_block_start(factors, begin), yoke_block_start(factors, end)};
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

static yoke_status run_panel(yoke_team team, int64_t begin, int64_t end, void *argument) {
    yoke_factors *factors = ((const step_task *)argument)->factors;
    yoke_columns panel = columns_of(factors, begin, end);
    YOKE_TRY(yoke_factor_panel(team, factors, panel));
    if (end == factors->blocks)
        return YOKE_OK;
    if (factors->options.watch && yoke_pivots_hopeless(factors, panel.end))
        return YOKE_ERR_SINGULAR;
    yoke_progress(factors->context, "factoring", 1 - work_left(factors, panel.begin));
    if (factors->options.lighten && yoke_updates_are_small(factors, panel.begin, panel.end)) {
        team.engine = &factors->light;
        factors->light_share += work_left(factors, panel.begin) - work_left(factors, panel.end);
    }
    factors->buffer_engines[begin % YOKE_PANEL_BUFFERS] = team.engine;
    if (!panel_buffer(factors, begin))
        return YOKE_OK;
    return yoke_pack_left(team, yoke_view_at(factors->values, panel.end, panel.begin),
                          factors->padded - panel.end, panel.end - panel.begin,
                          panel_buffer(factors, begin));
}

static yoke_status run_update(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const step_task *task = argument;
    const yoke_factors *factors = task->factors;
    team.engine = factors->buffer_engines[task->step % YOKE_PANEL_BUFFERS];
    return yoke_apply_panel(team, factors, columns_of(factors, task->step, task->step + 1),
                            panel_buffer(factors, task->step), columns_of(factors, begin, end));
}

static yoke_status run_task(yoke_worker *worker, void *const *data, const void *argument) {
    (void)data;
    step_task task = *(const step_task *)argument;
    return yoke_team_call((yoke_team){worker, &task.factors->engine}, task.body, task.begin,
                          task.end, &task);
}

static yoke_status submit(const schedule *graph, int64_t begin, int64_t end) {
    const int64_t step = graph->step;
    const int64_t buffer = step % YOKE_PANEL_BUFFERS;
    const bool panel = begin == step;
    step_task argument = {graph->factors, panel ? run_panel : run_update, step, begin, end};
    yoke_access accesses[] = {
        {graph->blocks, YOKE_READ_WRITE, begin, end},
        {graph->buffers, panel ? YOKE_WRITE : YOKE_READ, buffer, buffer + 1},
        {graph->blocks, YOKE_READ, step, step + 1},
    };
    yoke_task task = {.name = panel ? "panel" : "update",
                      .run = run_task,
                      .argument = &argument,
                      .argument_size = sizeof argument,
                      .accesses = accesses,
                      .access_count = panel ? 2 : 3,
                      .priority = begin <= step + 1 ? URGENT : (int)-step,
                      .place = yoke_task_place(graph->factors->ownership, begin)};
    return yoke_task_submit(graph->factors->context, &task);
}

static yoke_status submit_all(schedule *graph) {
    const yoke_factors *factors = graph->factors;
    YOKE_TRY(yoke_array_create(factors->context, NULL, factors->blocks, 1, NULL, &graph->blocks));
    YOKE_TRY(
        yoke_array_create(factors->context, NULL, YOKE_PANEL_BUFFERS, 1, NULL, &graph->buffers));
    for (graph->step = 0; graph->step < factors->blocks; graph->step++) {
        /* The panel and the next block column go alone; the others, in their owners' runs. */
        for (int64_t begin = graph->step, end; begin < factors->blocks; begin = end) {
            end = begin <= graph->step + 1
                      ? begin + 1
                      : yoke_min(yoke_run_end(factors->ownership, begin), factors->blocks);
            YOKE_TRY(submit(graph, begin, end));
        }
    }
    return YOKE_OK;
}

/* The same steps one after another, for a matrix too small to gain from tasks. */
static yoke_status run_in_order(yoke_team team, int64_t begin, int64_t end, void *argument) {
    (void)begin;
    (void)end;
    step_task task = {.factors = argument};
    const int64_t blocks = task.factors->blocks;
    for (; task.step < blocks; task.step++) {
        YOKE_TRY(run_panel(team, task.step, task.step + 1, &task));
        if (task.step + 1 < blocks)
            YOKE_TRY(run_update(team, task.step + 1, blocks, &task));
    }
    return YOKE_OK;
}

yoke_status yoke_factors_compute(yoke_factors *factors) {
    yoke_context *context = factors->context;
    if (!factors->in_tasks)
        return yoke_team_spread((yoke_team){yoke_context_worker(context), &factors->engine},
                                "factor", 1, 1, run_in_order, factors);
    schedule graph = {.factors = factors};
    yoke_status submitted = submit_all(&graph);
    yoke_status status = yoke_task_wait(context);
    yoke_array_destroy(graph.buffers);
    yoke_array_destroy(graph.blocks);
    return status != YOKE_OK ? status : submitted;
}

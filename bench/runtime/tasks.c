/* The cost of a task, submission included, in a chain and in a stencil, beside StarPU and OpenMP.
 * All use Yoke's default number of threads, which YOKE_THREADS sets. */
#include "tasks.h"

#include <stdio.h>

#include <yoke/task.h>

#ifndef OPENMP_NAME
#define OPENMP_NAME "OpenMP"
#define run_openmp NULL
#endif

#ifndef STARPU_FOLDER
#define prepare_starpu NULL
#define run_starpu NULL
#define check_starpu NULL
#endif

void reset_cells(void *argument) {
    task_graph *graph = argument;
    for (int i = 0; i < 2 * WIDTH; i++)
        graph->cells[i].value = (uint64_t)i * (uint64_t)i;
}

void check_cells(void *argument) {
    const task_graph *graph = argument;
    for (int i = 0; i < 2 * WIDTH; i++)
        if (graph->cells[i].value != graph->expected[i])
            bench_fail("cell %d differs from that of a serial run", i);
}

static void run_serially(task_graph *graph) {
    cell *cells = graph->cells;
    reset_cells(graph);
    for (int task = 0; task < graph->tasks; task++) {
        stencil_cells at = stencil_task(task);
        if (graph->is_stencil)
            blend(&cells[at.left], &cells[at.middle], &cells[at.right], &cells[at.out]);
        else
            advance(cells);
    }
    for (int i = 0; i < 2 * WIDTH; i++)
        graph->expected[i] = cells[i].value;
}

static yoke_status run_task(yoke_worker *worker, void *const *data, const void *argument) {
    (void)worker;
    if (argument)
        blend(data[0], data[1], data[2], data[3]);
    else
        advance(data[0]);
    return YOKE_OK;
}

static void submit_stencil_task(yoke_context *context, yoke_array *array, stencil_cells at) {
    yoke_access accesses[] = {{array, YOKE_READ, at.left, at.left + 1},
                              {array, YOKE_READ, at.middle, at.middle + 1},
                              {array, YOKE_READ, at.right, at.right + 1},
                              {array, YOKE_WRITE, at.out, at.out + 1}};
    yoke_task task = {.run = run_task, .argument = "", .accesses = accesses, .access_count = 4};
    yoke_task_submit(context, &task);
}

static void run_yoke(void *argument) {
    task_graph *graph = argument;
    yoke_context *context = graph->state;
    yoke_array *array = NULL;
    bench_require(context,
                  yoke_array_create(context, graph->cells, 2 * WIDTH, sizeof(cell), NULL, &array));
    yoke_access access = {array, YOKE_READ_WRITE, 0, 1};
    yoke_task link = {.run = run_task, .accesses = &access, .access_count = 1};
    for (int task = 0; task < graph->tasks; task++) {
        if (graph->is_stencil)
            submit_stencil_task(context, array, stencil_task(task));
        else
            yoke_task_submit(context, &link);
    }
    bench_require(context, yoke_task_wait(context));
    yoke_array_destroy(array);
}

static void print_row(const task_graph *graph, const bench_side *yoke, const bench_side *peer,
                      double must, double aim) {
    char name[80];
    snprintf(name, sizeof name, "task in a %s of %d", graph->is_stencil ? "stencil" : "chain",
             graph->tasks);
    bench_print((bench_row){.name = name,
                            .peer = peer->name,
                            .yoke_figure = yoke->seconds * 1e9 / graph->tasks,
                            .peer_figure = peer->seconds * 1e9 / graph->tasks,
                            .unit = "ns",
                            .must = must,
                            .aim = aim});
}

static void compare(yoke_context *context, bool is_stencil, int tasks) {
    task_graph graph = {is_stencil, tasks, .threads = yoke_context_threads(context)};
    run_serially(&graph);
    task_graph for_yoke = graph;
    for_yoke.state = context;
    /* StarPU's submitting thread runs no tasks, so it is tried with and without a core of its own.
     */
    task_graph one_fewer = graph;
    one_fewer.threads -= graph.threads > 1;
    bench_side sides[] = {
        {"Yoke", run_yoke, reset_cells, check_cells, .argument = &for_yoke},
        {OPENMP_NAME, run_openmp, reset_cells, check_cells, .argument = &graph},
        {"StarPU lws", run_starpu, prepare_starpu, check_starpu, .argument = &graph},
        {"StarPU lws", run_starpu, prepare_starpu, check_starpu, .argument = &one_fewer},
    };
    bench_measure(sides, 4, &(bench_options){.least_repeats = 7});
    print_row(&graph, &sides[0], &sides[1], 1, 2);
    print_row(&graph, &sides[0], bench_fastest(&sides[2], 2), 3, 8);
}

int main(void) {
    yoke_context *context = NULL;
    yoke_status status = yoke_context_create(NULL, &context);
    bench_require(context, status);
    /* One graph fits in the caches, and the other is larger than Yoke's window. */
    for (int tasks = 1000; tasks <= 100000; tasks *= 100) {
        compare(context, false, tasks);
        compare(context, true, tasks);
    }
    yoke_context_destroy(context);
    return 0;
}

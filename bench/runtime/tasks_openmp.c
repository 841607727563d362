#include "tasks.h"

static void submit_stencil_task(cell *cells, stencil_cells at) {
    cell *left = &cells[at.left];
    cell *middle = &cells[at.middle];
    cell *right = &cells[at.right];
    cell *out = &cells[at.out];
#pragma omp task depend(in : left[0], middle[0], right[0]) depend(out : out[0])
    blend(left, middle, right, out);
}

static void submit_chain_task(cell *only) {
#pragma omp task depend(inout : only[0])
    advance(only);
}

void run_openmp(void *argument) {
    task_graph *graph = argument;
#pragma omp parallel num_threads(graph->threads)
#pragma omp single nowait
    for (int task = 0; task < graph->tasks; task++) {
        if (graph->is_stencil)
            submit_stencil_task(graph->cells, stencil_task(task));
        else
            submit_chain_task(graph->cells);
    }
}

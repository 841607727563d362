/* A linear system, and the sides that solve it: Yoke, and each routine of each peer. */
#ifndef YOKE_BENCH_DENSE_SIDES_H
#define YOKE_BENCH_DENSE_SIDES_H

#include "cases.h"

typedef struct {
    yoke_matrix a;
    yoke_matrix b;
    yoke_matrix x;
    /* The peers' work arrays, which they share. */
    double *factors;
    double *work, *real_work;
    float *single_work;
    int *pivots;
} problem;

/* Generate the case's system, with work arrays for the routines. All its pages are touched. */
problem problem_create(const bench_case *work, int64_t n, unsigned routines);
void problem_destroy(problem *system);

typedef struct {
    const problem *system;
    yoke_context *context;
    yoke_solve_options options;
    yoke_solve_report report;
    double error;
} yoke_solver;

/* Fill in solver, and return the side that runs it. */
bench_side yoke_side(yoke_solver *solver, const settings *chosen, const problem *system);

typedef struct {
    const problem *system;
    const peer_library *library;
    routine called;
    int threads;
    char name[96];
    int info;
    int iterations;
    double error;
    bool wrong; /* dsgesv can return NaN as a success when its refinement diverges */
} peer_solver;

/* The side that runs a solver whose first four fields are set. */
bench_side peer_side(peer_solver *solver);

/* The order of sgemm's matrices for a problem of order n. Its rate is level beyond the cap. */
int sgemm_order(int64_t n);

#endif

#include "cases.h"

#include <math.h>
#include <stdlib.h>

#define ANY INT64_MAX

static void fill_geometric(yoke_matrix a, uint64_t seed) {
    fill_spectrum(a, SPECTRUM_GEOMETRIC, 1e12, seed);
}

static void fill_one_small(yoke_matrix a, uint64_t seed) {
    fill_spectrum(a, SPECTRUM_ONE_SMALL, 1e12, seed);
}

static void fill_arithmetic(yoke_matrix a, uint64_t seed) {
    fill_spectrum(a, SPECTRUM_ARITHMETIC, 1e12, seed);
}

void fill_definite_kernel(yoke_matrix a, uint64_t seed) {
    const int64_t n = a.rows;
    fill_kernel((yoke_matrix){a.data, n, .columns = n}, seed);
    if (a.field == YOKE_REAL)
        return;
    double *phases = allocate(n, sizeof *phases);
    fill_uniform((yoke_matrix){phases, n, .columns = 1}, seed);
    for (int64_t entry = n * n - 1; entry >= 0; entry--) {
        const double size = a.data[entry];
        const double angle = 2 * M_PI * (phases[entry % n] - phases[entry / n]);
        a.data[2 * entry] = size * cos(angle);
        a.data[2 * entry + 1] = size * sin(angle);
    }
    free(phases);
}

static const target uniform[] = {
    {1, 7, DGESV, 0, 0},
    {8, 31, DGESV, 0.5, 1},
    {32, 500, DGESV, 1, 2},
    {500, 4000, DGESV | DSGESV, 1.2, 2},
    {4001, 11999, DGESV | DSGESV, 0, 0},
    {12000, ANY, DSGESV, 1.1, 1.6},
    {12000, ANY, DGESV, 2.2, 3.3},
    {0},
};
static const target shifted[] = {{1, 11999, DSGESV, 0, 0}, {12000, ANY, DSGESV, 2, 3}, {0}};
static const target kernel[] = {
    {1, 7999, DSPOSV_LOWER | DSPOSV_UPPER, 0, 0},
    {8000, ANY, DSPOSV_LOWER | DSPOSV_UPPER, 1.2, 2},
    {0},
};
static const target needs_fp64[] = {{1, ANY, DSGESV, 1, 0}, {1, ANY, DGESV, 0, 0.9}, {0}};
static const target either[] = {{1, ANY, DGESV | DSGESV, 0, 0}, {0}};
static const target n_columns[] = {{1, ANY, DGESV_DGEMM, 0.7, 1}, {0}};
static const target complex_shifted[] = {{1, 5999, DSGESV, 0, 0}, {6000, ANY, DSGESV, 2, 3}, {0}};
static const target complex_kernel[] = {{1, ANY, DSPOSV_LOWER | DSPOSV_UPPER, 0, 0}, {0}};
static const target hpl[] = {{1, 11999, SGEMM, 0, 0}, {12000, ANY, SGEMM, 0.95, 1.02}, {0}};
static const target hpl_int8[] = {{1, 11999, DSGESV, 0, 0}, {12000, ANY, DSGESV, 2.6, 3.5}, {0}};

const bench_case bench_cases[] = {
    {"uniform", run_solve, fill_uniform, .targets = uniform,
     .sizes = {8, 13, 24, 31, 32, 50, 64, 100, 150, 200, 333, 500, 777, 1000, 1500, 2000, 3001,
               4000, 12000}},
    {"row-major", run_solve, fill_uniform, .order = YOKE_ROW_MAJOR, .targets = uniform,
     .sizes = {32, 100, 500, 2000}},
    {"shifted", run_solve, fill_shifted, .targets = shifted, .sizes = {2000, 12000}},
    {"kernel", run_solve, fill_definite_kernel, .targets = kernel, .sizes = {2000, 8000}},
    {"fp64-geometric", run_solve, fill_geometric, .targets = needs_fp64, .sizes = {2000, 6000}},
    {"fp64-one-small", run_solve, fill_one_small, .targets = needs_fp64, .sizes = {2000, 6000}},
    {"fp64-arithmetic", run_solve, fill_arithmetic, .targets = needs_fp64, .sizes = {2000, 6000}},
    {"rhs-4", run_solve, fill_uniform, .right_hand_sides = 4, .targets = either,
     .sizes = {500, 2000}},
    {"rhs-16", run_solve, fill_uniform, .right_hand_sides = 16, .targets = either,
     .sizes = {500, 2000}},
    {"rhs-64", run_solve, fill_uniform, .right_hand_sides = 64, .targets = either,
     .sizes = {500, 2000}},
    {"rhs-n", run_solve, fill_uniform, .right_hand_sides = N_COLUMNS, .targets = n_columns,
     .sizes = {500, 2000, 4000}},
    {"complex-uniform", run_solve, fill_uniform, YOKE_COMPLEX, .targets = either,
     .sizes = {4, 8, 16, 32, 64, 100, 200, 500, 1000, 2000, 6000}},
    {"complex-shifted", run_solve, fill_shifted, YOKE_COMPLEX, .targets = complex_shifted,
     .sizes = {1000, 6000, 9000}},
    {"complex-kernel", run_solve, fill_definite_kernel, YOKE_COMPLEX, .targets = complex_kernel,
     .sizes = {1000, 6000}},
    {"complex-rhs-64", run_solve, fill_uniform, YOKE_COMPLEX, .right_hand_sides = 64,
     .targets = either, .sizes = {500, 2000}},
    {"hpl", run_hpl, fill_shifted, .targets = hpl, .sizes = {12000}},
    {"hpl-fp32", run_hpl, fill_shifted, .precision = YOKE_PRECISION_FP32, .targets = hpl,
     .sizes = {12000}},
    {"hpl-int8", run_hpl, fill_shifted, .precision = YOKE_PRECISION_INT8, .targets = hpl_int8,
     .sizes = {12000}},
    {"memory", run_memory, fill_uniform, .sizes = {4000, 12000}},
    {"command", run_command, fill_uniform, .sizes = {100}},
    {0},
};

/* The kernels that solve a group of small systems at once, one in each lane of the vectors. */
#ifndef YOKE_DENSE_STACK_LANES_H
#define YOKE_DENSE_STACK_LANES_H

#include "dense/kernels/kernels.h"

#define YOKE_LARGEST_IN_LANES 64

/* A stack as the kernels see it: entry (i, j) of matrix k starts at
 * data[k next + i down + j across]. */
typedef struct {
    double *data;
    int64_t next, down, across;
} yoke_stack_view;

typedef struct {
    const yoke_arithmetic *fp64;
    int64_t count, n, columns;
    yoke_stack_view a, b, x; /* a is already transposed, and one of its lines has no gaps */
    bool conjugate;
    yoke_stored stored;
    yoke_field b_field;
    const double *probe; /* n random entries of a's field */
} yoke_lane_job;

/* What a worker carries from one group to the next. Zero at first, but for the scratch. */
typedef struct {
    void *scratch;
    bool factored;  /* a.next is 0, and the scratch holds the factors */
    unsigned sound; /* the lanes whose factors passed the probe */
    int iterations; /* the most, and the largest, over the systems that were solved */
    double backward_error;
} yoke_lane_state;

typedef struct yoke_lane_kernel {
    int lanes;
    size_t (*scratch_bytes)(const yoke_lane_job *job); /* whole cache lines */
    /* Solve count systems, at most one for each lane, from the index first on. Bit k of the result
     * says that system first + k is not solved, and that nothing of it was written. */
    unsigned (*solve)(const yoke_lane_job *job, int64_t first, int count, yoke_lane_state *state);
} yoke_lane_kernel;

/* The name of the lanes that are compiled with an FP64 update kernel. */
#define YOKE_LANES_OF(kernel, field) YOKE_LANES_NAMED(kernel, field)
#define YOKE_LANES_NAMED(kernel, field) kernel##_##field##_lanes

#endif

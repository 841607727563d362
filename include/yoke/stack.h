/* Many dense systems of one size, solved in one call. Every answer is verified as yoke_solve()
 * verifies it. */
#ifndef YOKE_STACK_H
#define YOKE_STACK_H

#include <yoke/solve.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Matrices of one shape at even steps in memory. */
typedef struct {
    yoke_matrix first;
    /* The entries from one matrix to the next. It may be negative, and 0 repeats the first. */
    int64_t stride;
} yoke_stack;

/* The matrix at an index, counted from 0. */
static inline yoke_matrix yoke_stack_at(yoke_stack stack, int64_t index) {
    if (stack.first.data)
        stack.first.data += index * stack.stride * yoke_parts(stack.first.field);
    return stack.first;
}

typedef struct {
    int64_t failed;        /* the index of the first system that failed, or -1 if none did */
    int64_t solved_singly; /* systems that the stack's own kernels left to yoke_solve() */
    const char *kernel;    /* the instruction set of those kernels, or "none" */
    int iterations;        /* refinement steps; the most over the systems */
    double backward_error; /* the largest over the systems */
    double seconds;
} yoke_stack_report;

/* Solve A_k X_k = B_k for k from 0 to count - 1. Shapes, fields and options are as for
 * yoke_solve(), and so is what counts as singular.
 *
 * x may be b itself. Otherwise no matrix of x may overlap another, or any of a or b.
 * The call ends with the first system that fails: the message and report->failed name it, those
 * before it are solved, and each of those after it is either solved or left alone.
 * options and report may be NULL. Errors: as for yoke_solve(). */
YOKE_API yoke_status yoke_solve_stack(yoke_context *context, int64_t count, yoke_stack a,
                                      yoke_stack b, yoke_stack x, const yoke_solve_options *options,
                                      yoke_stack_report *report);

#ifdef __cplusplus
}
#endif
#endif

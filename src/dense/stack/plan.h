/* A call of yoke_solve_stack(), and how it is to be carried out. */
#ifndef YOKE_DENSE_STACK_PLAN_H
#define YOKE_DENSE_STACK_PLAN_H

#include <yoke/stack.h>

#include "dense/stack/lanes.h"

typedef struct {
    yoke_context *context;
    int64_t count; /* at least 1 */
    yoke_stack a, b, x;
    yoke_solve_options options;

    const yoke_lane_kernel *kernel; /* NULL if the systems are solved singly */
    const char *kernel_name;
    yoke_lane_job job;
    double probe[2 * YOKE_LARGEST_IN_LANES];
    int64_t grain; /* the systems in a piece of work */
    bool spread;   /* workers take whole pieces, rather than share each system */
} yoke_stack_plan;

/* Check the arguments, which are the first group of fields, and fill in the second. What is wrong
 * with every system alike is left for yoke_solve() to find in the first. */
yoke_status yoke_stack_plan_make(yoke_stack_plan *plan);

#endif

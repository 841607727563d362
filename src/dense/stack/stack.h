/* What the ordinary solver asks of the stacks. */
#ifndef YOKE_DENSE_STACK_STACK_H
#define YOKE_DENSE_STACK_STACK_H

#include <yoke/stack.h>

#include "dense/solver.h"

/* Whether the lanes can do what the options ask. */
bool yoke_options_suit_lanes(const yoke_solve_options *options);

/* yoke_solve_stack(), with its progress under that stage. */
yoke_status yoke_stack_run(yoke_context *context, const char *stage, int64_t count, yoke_stack a,
                           yoke_stack b, yoke_stack x, const yoke_solve_options *options,
                           yoke_stack_report *report);

/* Whether the lanes may be faster for a request, and whether the solver's tested factors show that
 * they will take its matrix. */
bool yoke_columns_suit_lanes(const yoke_lu *solver, const yoke_request *request);
bool yoke_factors_suit_lanes(const yoke_lu *solver);

/* Solve such a request, and complete the report. If a column fails, the request is cut to it. */
yoke_status yoke_columns_solve_in_lanes(yoke_lu *solver, yoke_request *request);

#endif

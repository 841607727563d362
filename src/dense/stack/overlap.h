/* Whether stacks share memory. The answers are exact, so that blocks of one array may interleave.
 * The stacks are valid and not empty, and lie within 2^56 doubles. */
#ifndef YOKE_DENSE_STACK_OVERLAP_H
#define YOKE_DENSE_STACK_OVERLAP_H

#include <yoke/stack.h>

bool yoke_stacks_overlap(int64_t count, yoke_stack one, yoke_stack other);
bool yoke_stack_overlaps_itself(int64_t count, yoke_stack stack);

/* Whether every entry of one is the same entry of the other. */
bool yoke_stacks_coincide(int64_t count, yoke_stack one, yoke_stack other);

#endif

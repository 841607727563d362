/* Stacks for the tests, freed with the matrices. */
#ifndef YOKE_TESTS_DENSE_STACKS_H
#define YOKE_TESTS_DENSE_STACKS_H

#include "dense/support/fixture.h"

typedef struct {
    yoke_order order;
    int64_t line_gap, matrix_gap; /* in entries */
    bool backward;                /* the stride is negative */
    bool interleaved;             /* the matrices' first lines come first, then their second */
} stack_layout;

stack_layout random_layout(random_stream *stream);

/* Every entry and every gap is NaN, and the memory ends with the last entry. */
yoke_stack new_stack(yoke_field field, int64_t count, int64_t rows, int64_t columns,
                     stack_layout layout);

/* By rows and without gaps, as NumPy lays them out. */
yoke_stack new_uniform_stack(yoke_field field, int64_t count, int64_t rows, int64_t columns,
                             uint64_t seed);

/* A stack without gaps, of that shape and field. */
yoke_stack new_stack_like(yoke_stack other, int64_t count);

/* The stack from an index on. */
yoke_stack stack_from(yoke_stack stack, int64_t index);

bool same_stack_bits(int64_t count, yoke_stack one, yoke_stack other);

#endif

#include "dense/support/stacks.h"

stack_layout random_layout(random_stream *stream) {
    stack_layout layout = {.order = (yoke_order)random_below(stream, 2)};
    layout.line_gap = random_below(stream, 2) ? 0 : random_below(stream, 10);
    layout.matrix_gap = random_below(stream, 2) ? 0 : random_below(stream, 10);
    layout.backward = random_below(stream, 4) == 0;
    layout.interleaved = random_below(stream, 4) == 0;
    return layout;
}

yoke_stack new_stack(yoke_field field, int64_t count, int64_t rows, int64_t columns,
                     stack_layout layout) {
    const int64_t length = layout.order == YOKE_ROW_MAJOR ? columns : rows;
    const int64_t lines = layout.order == YOKE_ROW_MAJOR ? rows : columns;
    int64_t leading = length + layout.line_gap;
    int64_t stride = lines * leading + layout.matrix_gap;
    if (layout.interleaved) {
        stride = length + layout.matrix_gap;
        leading = count * stride + layout.line_gap;
    }
    const int64_t span = (count - 1) * stride + (lines - 1) * leading + length;
    const yoke_matrix memory = new_zeros(span * yoke_parts(field), 1);
    for (int64_t i = 0; i < memory.rows; i++)
        memory.data[i] = NAN;
    const yoke_stack stack = {{memory.data, rows, columns, leading, layout.order, field}, stride};
    return layout.backward ? (yoke_stack){yoke_stack_at(stack, count - 1), -stride} : stack;
}

yoke_stack new_uniform_stack(yoke_field field, int64_t count, int64_t rows, int64_t columns,
                             uint64_t seed) {
    const yoke_matrix all = new_uniform_in(field, count * rows * columns, 1, seed);
    return (yoke_stack){{all.data, rows, columns, 0, YOKE_ROW_MAJOR, field}, rows * columns};
}

yoke_stack new_stack_like(yoke_stack other, int64_t count) {
    return new_stack(other.first.field, count, other.first.rows, other.first.columns,
                     (stack_layout){0});
}

yoke_stack stack_from(yoke_stack stack, int64_t index) {
    return (yoke_stack){yoke_stack_at(stack, index), stack.stride};
}

bool same_stack_bits(int64_t count, yoke_stack one, yoke_stack other) {
    for (int64_t k = 0; k < count; k++)
        if (!same_bits(yoke_stack_at(one, k), yoke_stack_at(other, k)))
            return false;
    return true;
}

/* A stack's lines, its columns or its rows as stored, start on a lattice with two axes: the
 * matrices, and the lines of each. */
#include "dense/stack/overlap.h"

#include <stdlib.h>

#include "base/numbers.h"

typedef struct {
    int64_t step, count; /* the step is positive */
} axis;

/* In doubles. */
typedef struct {
    int64_t start, length;
    axis matrices, lines;
} lattice;

static lattice lattice_of(int64_t count, yoke_stack stack) {
    const yoke_matrix m = stack.first;
    const int64_t parts = yoke_parts(m.field);
    const bool by_rows = m.order == YOKE_ROW_MAJOR;
    const int64_t stride = count > 1 ? parts * stack.stride : 0;
    const int64_t lines = by_rows ? m.rows : m.columns;
    return (lattice){.start = (int64_t)((uintptr_t)m.data / sizeof(double)) +
                              yoke_min(stride * (count - 1), 0),
                     .length = parts * (by_rows ? m.columns : m.rows),
                     .matrices = stride ? (axis){llabs(stride), count} : (axis){1, 1},
                     .lines = lines > 1 ? (axis){parts * m.leading, lines} : (axis){1, 1}};
}

static int64_t reach(axis along) {
    return along.step * (along.count - 1);
}

static int64_t end_of(const lattice *l) {
    return l->start + reach(l->matrices) + reach(l->lines) + l->length;
}

typedef struct {
    int64_t begin, end;
} range;

/* The points of an axis from low to high, both included. */
static range points_between(axis along, int64_t low, int64_t high) {
    return (range){low <= 0 ? 0 : yoke_divide_up(low, along.step),
                   high < 0 ? 0 : yoke_min(high / along.step + 1, along.count)};
}

/* Whether a point of one axis plus a point of the other lies from low to high. */
static bool has_point(axis one, axis other, int64_t low, int64_t high) {
    const range near = points_between(one, low - reach(other), high);
    const range other_near = points_between(other, low - reach(one), high);
    if (other_near.end - other_near.begin < near.end - near.begin)
        return has_point(other, one, low, high);
    for (int64_t i = near.begin; i < near.end; i++) {
        const range found = points_between(other, low - i * one.step, high - i * one.step);
        if (found.begin < found.end)
            return true;
    }
    return false;
}

static bool meet(lattice one, lattice other) {
    if (end_of(&one) <= other.start || end_of(&other) <= one.start)
        return false;
    /* With equal strides only the distance between two matrices matters. */
    if (one.matrices.step == other.matrices.step) {
        other.start -= reach(one.matrices);
        other.matrices.count += one.matrices.count - 1;
        one.matrices.count = 1;
    }
    for (int64_t k = 0; k < one.matrices.count; k++) {
        for (int64_t i = 0; i < one.lines.count; i++) {
            const int64_t at = one.start + k * one.matrices.step + i * one.lines.step - other.start;
            if (has_point(other.matrices, other.lines, at - other.length + 1, at + one.length - 1))
                return true;
        }
    }
    return false;
}

bool yoke_stacks_overlap(int64_t count, yoke_stack one, yoke_stack other) {
    return meet(lattice_of(count, one), lattice_of(count, other));
}

bool yoke_stack_overlaps_itself(int64_t count, yoke_stack stack) {
    if (count == 1 || stack.stride == 0)
        return count > 1;
    lattice first = lattice_of(count, stack);
    lattice rest = first;
    first.matrices.count = 1;
    rest.start += rest.matrices.step;
    rest.matrices.count--;
    return meet(first, rest);
}

bool yoke_stacks_coincide(int64_t count, yoke_stack one, yoke_stack other) {
    const yoke_matrix a = one.first;
    const yoke_matrix b = other.first;
    return a.data == b.data && a.field == b.field && (count == 1 || one.stride == other.stride) &&
           (a.rows == 1 || yoke_matrix_at(a, 1, 0) == yoke_matrix_at(b, 1, 0)) &&
           (a.columns == 1 || yoke_matrix_at(a, 0, 1) == yoke_matrix_at(b, 0, 1));
}

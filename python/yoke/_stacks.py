"""Broadcast stacks of systems, as the one row of systems that the library takes.

Along an axis where a is repeated, the matrices of b become further columns of one system. So each
matrix is factored once, and is never copied for the sake of broadcasting.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Array

# It takes (count, n, n) and (count or 1, n, k), or two matrices, and returns x and a report.
Solver = Callable[[Array, Array], tuple[Array, Any]]


def stack_shape(a_shape: tuple[int, ...], b_shape: tuple[int, ...]) -> tuple[int, ...]:
    first, second = a_shape[:-2], b_shape[:-2]
    if first == second or not second:
        return first
    try:
        return np.broadcast_shapes(first, second)
    except ValueError:
        raise ValueError(
            f"b has the shape {b_shape}, which cannot be broadcast against a's {a_shape}"
        ) from None


def _solve_in_a_row(a: Array, b: Array, solver: Solver) -> tuple[Array, Any]:
    """b has a's stack or none."""
    count = math.prod(a.shape[:-2])
    row_of_b = b.reshape(count, *b.shape[-2:]) if b.ndim > 2 else b
    x, report = solver(a.reshape(count, *a.shape[-2:]), row_of_b)
    return x.reshape(*a.shape[:-2], *b.shape[-2:]), report


def solve_broadcast(a: Array, b: Array, solver: Solver) -> tuple[Array, Any]:
    """Both have two dimensions or more."""
    stack = stack_shape(a.shape, b.shape)
    if a.shape[:-2] == stack and 0 not in a.strides and b.shape[:-2] in (stack, ()):
        return _solve_in_a_row(a, b, solver)

    rows, columns = b.shape[-2:]
    a = np.broadcast_to(a, (*stack, rows, rows))
    b = np.broadcast_to(b, (*stack, rows, columns))
    axes = range(len(stack))
    repeated = [axis for axis in axes if a.strides[axis] == 0 and stack[axis] > 1]
    distinct = [axis for axis in axes if axis not in repeated]
    a = a[tuple(0 if axis in repeated else slice(None) for axis in axes)]
    order = [*distinct, len(stack), *repeated, len(stack) + 1]
    moved = b.transpose(order)
    all_columns = math.prod(moved.shape[len(distinct) + 1 :])
    x, report = _solve_in_a_row(a, moved.reshape(*a.shape[:-1], all_columns), solver)
    return np.ascontiguousarray(x.reshape(moved.shape).transpose(np.argsort(order))), report

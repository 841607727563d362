"""yoke.solve. The extension takes arrays that are ready, and the rest is prepared here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _native
from ._arrays import Array, answer_type, as_numbers, check_rows, check_square, usable
from ._dlpack import Resident, upload
from ._operands import PLAIN_TYPES, Operand, give_back, give_back_on_card, on_the_host, take
from ._options import Packed, SolveOptions, pack
from ._reports import Report, StackReport
from ._stacks import solve_broadcast

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from ._typing import SupportsDLPack

# The context's settings, the solver's options, and whether to report.
_Request = tuple[Packed, Packed, bool]
_DEFAULTS: _Request = None, None, False

_solve_if_ready = _native.solve
_numpy_solve = np.linalg.solve
_PLAIN_DISPATCH = np.ndarray.__array_function__


@overload
def solve(
    a: ArrayLike, b: ArrayLike, *, report: Literal[False] = False, **options: Unpack[SolveOptions]
) -> Array: ...
@overload
def solve(
    a: ArrayLike, b: ArrayLike, *, report: Literal[True], **options: Unpack[SolveOptions]
) -> tuple[Array, Report | StackReport]: ...
@overload
def solve(
    a: ArrayLike | SupportsDLPack,
    b: ArrayLike | SupportsDLPack,
    *,
    report: bool = False,
    **options: Unpack[SolveOptions],
) -> Any: ...
def solve(a: Any, b: Any, *, report: bool = False, **options: Any) -> Any:
    """Solve a @ x == b, as numpy.linalg.solve does. An FP64 residual verifies every answer.

    a is (..., n, n). b is (n,) or (..., n, k), and the stacks broadcast. Neither is changed.
    If either is on a CUDA card, so is the answer.

    With report=True the result is (x, yoke.Report), or for a stack (x, yoke.StackReport).

    Options:
        precision: the first to try: "auto", "fp64", "fp32", "fp16", "bf16", "int16" or "int8".
        method: "auto", "lu" or "cholesky".
        stored: "lower" or "upper" reads one triangle of a symmetric or Hermitian matrix.
        threads: by default, one for each core.
        devices: "auto", "all", or names such as "cpu,cuda:0".
        trace: a file in which to record every task.
        scaling, panel_width, interval, seed, policy, device_memory, reproducible, simulate:
            as the command's options of those names.

    Raises:
        numpy.linalg.LinAlgError: a is not square, or is singular to working precision.
        ValueError: b does not fit a, or either holds NaN or infinity.
    """
    request = _DEFAULTS
    if options or report:
        request = (*pack("solve", SolveOptions, options), bool(report))
    else:
        x = _solve_if_ready(a, b)
        if x is not None:
            return x
    is_plain = type(a) in PLAIN_TYPES and type(b) in PLAIN_TYPES
    x, fields = _solve_plain(a, b, request) if is_plain else _solve_anything(a, b, request)
    return (x, _report_from(fields)) if report else x


def _report_from(fields: dict[str, Any]) -> Report | StackReport:
    return StackReport(**fields) if "count" in fields else Report(**fields)


def _has_its_own_solve(value: Any) -> bool:
    """As an array with units has, or a lazy one."""
    dispatch = getattr(type(value), "__array_function__", _PLAIN_DISPATCH)
    if dispatch is _PLAIN_DISPATCH:
        return False
    return isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__")


def _solve_plain(given_a: Any, given_b: Any, request: _Request) -> tuple[Array, Any]:
    """A short cut for lists and ndarrays. A small system takes less time than all the checks."""
    a, b = as_numbers("a", given_a), as_numbers("b", given_b)
    if a.ndim == 2 and b.ndim <= 2:
        result = _solve_if_ready(usable(a), usable(b), *request)
    else:
        result = _solve_if_ready(a, b, *request)
    if result is None:
        return _solve_anything(a, b, request)
    x, fields = result if request[2] else (result, None)
    if a.dtype.char in "fF":
        x = x.astype(answer_type(a.dtype, b.dtype), copy=False)
    return x, fields


def _solve_anything(given_a: Any, given_b: Any, request: _Request) -> tuple[Any, Any]:
    if _has_its_own_solve(given_a) or _has_its_own_solve(given_b):
        if request != _DEFAULTS:
            name = "a" if _has_its_own_solve(given_a) else "b"
            raise TypeError(
                f"{name} has its own numpy.linalg.solve, which takes no options; "
                f"pass numpy.asarray({name})"
            )
        return _numpy_solve(given_a, given_b), None

    a = take("a", given_a)
    check_square(a.shape)
    b = take("b", given_b)
    check_rows(a.shape, b.shape)
    if isinstance(a, Resident):
        return _solve_from_card(a, b, given_a, request)
    x, fields = _solve_on_the_host(a, on_the_host(b), request)
    return give_back(x, answer_type(a.dtype, b.dtype), given_b, b), fields


def _solve_on_the_host(a: Array, b: Array, request: _Request) -> tuple[Array, Any]:
    def solve_ready(a: Array, b: Array) -> tuple[Array, Any]:
        result: Any = _solve_if_ready(usable(a), usable(b), *request)
        return result if request[2] else (result, None)

    if a.ndim == 2 and b.ndim <= 2:
        return solve_ready(a, b)
    if b.ndim > 1:
        return solve_broadcast(a, b, solve_ready)
    x, fields = solve_broadcast(a, b[:, None], solve_ready)
    return x[..., 0], fields


def _solve_from_card(a: Resident, b: Operand, given_a: Any, request: _Request) -> tuple[Any, Any]:
    """A matrix that the library can read stays where it is. Anything else visits the host."""
    if isinstance(b, Resident) and b.card != a.card:
        raise ValueError(f"b is on cuda:{b.card}, but must be with a, on cuda:{a.card}")
    dtype = answer_type(a.dtype, b.dtype)
    matrix = a.as_operand() if len(a.shape) == 2 and len(b.shape) <= 2 else None
    if matrix is None or 0 in b.shape:
        x, fields = _solve_on_the_host(a.download(), on_the_host(b), request)
        return give_back(x, dtype, given_a, a), fields
    answer = upload(a.card, on_the_host(b).astype(dtype, copy=False))
    fields = _native.solve_on_device(matrix, answer.as_operand(), *request)
    return give_back_on_card(answer, given_a), fields

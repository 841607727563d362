"""Factor once and solve many times, with SciPy's calls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NoReturn, overload

from numpy.linalg import LinAlgError

from . import _native
from ._arrays import Array, DType, answer_type, check_rows, check_square, private_copy, usable
from ._dlpack import Resident
from ._operands import give_back, on_the_host, take
from ._options import LuOptions, Packed, pack
from ._reports import Report

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from ._typing import SupportsDLPack

# A program that factors apart from solving solves often, and coarse factors make each solve slow.
_USUAL_RIGHT_HAND_SIDES = 32

_NO_ARRAY = (
    "the factors from yoke.lu_factor() are not an array, and serve only yoke.lu_solve(); "
    "for L and U themselves, use scipy.linalg.lu_factor"
)


class LU:
    """The factors of a matrix, from lu_factor().

    report, precision, iterations and backward_error describe the latest solve. Before the first
    they describe the factorisation, with 0 for the last two.

    `lu, piv = yoke.lu_factor(a)` unpacks, for passing (lu, piv) to lu_solve(). piv is None: the
    factors are not in LAPACK's form. A pickle holds the matrix, and loading it factors again.
    """

    def __init__(
        self, a: Array, dtype: DType, is_shared: bool, settings: Packed, options: Packed
    ) -> None:
        self._a = a
        self._dtype = dtype  # as it was given
        self._shape: tuple[int, ...] = a.shape
        self._how = is_shared, settings, options
        self._factors = _native.factor(a, *self._how)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def report(self) -> Report:
        return Report(**self._factors.report())

    @property
    def precision(self) -> str:
        return self.report.precision

    @property
    def iterations(self) -> int:
        return self.report.iterations

    @property
    def backward_error(self) -> float:
        return self.report.backward_error

    def __repr__(self) -> str:
        report = self.report
        return f"<yoke.LU {self._shape}: {report.method} in {report.precision} on {report.devices}>"

    def __iter__(self) -> Iterator[Any]:
        return iter((self, None))

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        """NumPy would otherwise wrap this object in an array, and fail later and obscurely."""
        raise TypeError(_NO_ARRAY)

    @property
    def dtype(self) -> NoReturn:
        """Older versions of SciPy ask for this first."""
        raise AttributeError(_NO_ARRAY)

    def __reduce__(self) -> tuple[Any, ...]:
        self._factors.check()
        return LU, (self._a, self._dtype, *self._how)

    def _solve(self, b: Array, trans: int, report: bool) -> Any:
        """b is ready, and fits."""
        if self._factors.is_lost():  # in a forked child, to a thread that was using them
            self._factors.check()
            self._factors = _native.factor(self._a, *self._how)
        return self._factors.solve(b, trans, report)


def lu_factor(
    a: ArrayLike | SupportsDLPack,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    copy: bool = False,
    **options: Unpack[LuOptions],
) -> LU:
    """Factor a square matrix for lu_solve(), as scipy.linalg.lu_factor does.

    Every solve refines its answer against a, so the result keeps a, without copying it if it can.
    lu_solve() raises ValueError if a has changed since. With copy=True the result has a copy of its
    own instead, and a may change.

    overwrite_a and check_finite do nothing: a is never written to, and always checked.

    The options are those of yoke.solve(), and right_hand_sides: how many columns you expect to
    solve for in all, which decides the precision. The default is 32.

    Raises:
        numpy.linalg.LinAlgError: a is not square, or is singular to working precision.
        ValueError: a holds NaN or infinity.
    """
    if options.get("right_hand_sides") is None:
        options["right_hand_sides"] = _USUAL_RIGHT_HAND_SIDES
    packed = pack("lu_factor", LuOptions, options)
    operand = take("a", a)
    check_square(operand.shape)
    if len(operand.shape) > 2:
        raise LinAlgError(f"a has the shape {operand.shape}, but must be one matrix, not a stack")
    given = on_the_host(operand)
    is_callers = not isinstance(operand, Resident) and not isinstance(a, list | tuple)
    matrix = private_copy(given) if copy and is_callers else usable(given)
    return LU(matrix, operand.dtype, is_callers and matrix is given, *packed)


@overload
def lu_solve(
    lu_and_piv: LU | tuple[LU, Any],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    report: Literal[False] = False,
) -> Array: ...
@overload
def lu_solve(
    lu_and_piv: LU | tuple[LU, Any],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    report: Literal[True],
) -> tuple[Array, Report]: ...
@overload
def lu_solve(
    lu_and_piv: LU | tuple[LU, Any],
    b: ArrayLike | SupportsDLPack,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    report: bool = False,
) -> Any: ...
def lu_solve(
    lu_and_piv: LU | tuple[LU, Any],
    b: Any,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    report: bool = False,
) -> Any:
    """Solve with the result of lu_factor(a), as scipy.linalg.lu_solve does.

    b is (n,) or (n, k). trans 0 solves a @ x == b, 1 solves a.T @ x == b, and 2 solves
    a.conj().T @ x == b. With report=True the result is (x, yoke.Report).

    overwrite_b and check_finite do nothing: b is never written to, and always checked.

    Raises:
        ValueError: b does not fit or holds NaN or infinity, or a has changed since lu_factor(a).
    """
    lu = lu_and_piv[0] if isinstance(lu_and_piv, tuple) and lu_and_piv else lu_and_piv
    if not isinstance(lu, LU):
        raise TypeError(f"lu_and_piv must come from yoke.lu_factor(), not be {type(lu).__name__}")
    if not hasattr(trans, "__index__") or trans not in (0, 1, 2):
        raise ValueError(f"trans is {trans!r}, but must be 0, 1 or 2")
    result = lu._factors.solve(b, trans, report)
    if result is not None:
        return (result[0], Report(**result[1])) if report else result

    operand = take("b", b)
    check_rows(lu.shape, operand.shape)
    if len(operand.shape) > 2:
        raise ValueError(f"b has the shape {operand.shape}, but must be a vector or a matrix")
    result = lu._solve(usable(on_the_host(operand)), trans, report)
    x = give_back(
        result[0] if report else result, answer_type(lu._dtype, operand.dtype), b, operand
    )
    return (x, Report(**result[1])) if report else x

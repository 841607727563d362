"""Call LAPACK's mixed-precision solvers in any library, under any of their names."""

import ctypes
import os
from dataclasses import dataclass

import numpy as np

ROUTINES = ["dsgesv", "zcgesv", "dsposv", "zcposv"]
SPELLINGS = ["{}_", "{}_64_"] + [
    f"LAPACKE_{{}}{level}{suffix}" for level in ("", "_work") for suffix in ("", "_64", "64_")
]
LAYOUTS = {"C": 101, "F": 102}
EPSILON = 2.0**-53
LIBRARY = os.environ["YOKE_LAPACK_LIBRARY"]
GAP = 2


def is_complex(routine):
    return routine[0] == "z"


def is_definite(routine):
    return "po" in routine


def uniform(routine, *shape, seed=1):
    parts = np.random.default_rng(seed).random((2, *shape)) - 0.5
    return parts[0] + 1j * parts[1] if is_complex(routine) else parts[0]


def conditioned(routine, n, condition):
    """A matrix for the routine, whose singular values fall evenly in their logarithm."""
    left = np.linalg.qr(uniform(routine, n, n, seed=2))[0]
    right = left if is_definite(routine) else np.linalg.qr(uniform(routine, n, n, seed=3))[0]
    a = left * np.geomspace(1, 1 / condition, n) @ right.conj().T
    return (a + a.conj().T) / 2 if is_definite(routine) else a


def embedded(matrix, order, filler):
    """An array with the matrix in its corner, and the filler in the gap after each line."""
    shape = np.add(matrix.shape, (GAP, 0) if order == "F" else (0, GAP))
    whole = np.full(shape, filler, matrix.dtype, order)
    whole[: matrix.shape[0], : matrix.shape[1]] = matrix
    return whole


@dataclass
class Outcome:
    info: int
    iter: int
    a: np.ndarray
    x: np.ndarray
    ipiv: np.ndarray
    unchanged: bool


def call(library, routine, a, b, spelling="{}_", order="F", uplo="L", wide=False, **overrides):
    """Solve, and check that nothing changes that must not. overrides replace arguments."""
    name = spelling.format(routine)
    by_value = name.startswith("LAPACKE")
    integer = ctypes.c_int64 if wide or "64" in name else ctypes.c_int32
    n, nrhs = b.shape
    kind = complex if is_complex(routine) else float
    filler = overrides.get("filler", np.nan)
    a, b = (embedded(matrix.astype(kind), order, filler) for matrix in (a, b))
    x = np.full_like(b, np.nan)
    unread = np.ones(a.shape, bool)
    unread[:n, :n] = False
    if is_definite(routine):
        unread[np.triu_indices(n, 1) if uplo in "Ll" else np.tril_indices(n, -1)] = True
        a[unread] = filler
    before = a.copy(), b.copy()
    # One more than is needed, to catch a write of the wrong width.
    ipiv, results = np.full(n + 1, -77, integer), np.full((2, 2), -77, integer)

    def number(key, value):
        value = integer(overrides.get(key, value))
        return value if by_value else ctypes.byref(value)

    def leading(key, array):
        return number(key, max(1, array.shape[order == "C"]))

    arguments = [overrides.get("layout", LAYOUTS[order])] * by_value
    if is_definite(routine):
        arguments += [ctypes.c_char(uplo.encode()) if by_value else uplo.encode()]
    arguments += [number("n", n), number("nrhs", nrhs), a.ctypes, leading("lda", a)]
    arguments += [ipiv.ctypes] * (not is_definite(routine))
    arguments += [b.ctypes, leading("ldb", b), x.ctypes, leading("ldx", x)]
    if not by_value or "work" in name:
        arguments += [
            np.empty((n + 1) * (n + nrhs), kind).ctypes for _ in range(2 + (kind is complex))
        ]
    function = getattr(library, name)
    function.restype = integer
    if by_value:
        results[1, 0] = function(*arguments, results[0].ctypes)
    else:
        function(*arguments, results[0].ctypes, results[1].ctypes, ctypes.c_size_t(1))

    assert b.tobytes() == before[1].tobytes()
    assert a[unread].tobytes() == before[0][unread].tobytes()
    assert np.isnan(x[n:]).all()
    assert np.isnan(x[:, nrhs:]).all()
    assert [ipiv[n], *results[:, 1]] == [-77] * 3
    unchanged = a.tobytes() == before[0].tobytes()
    return Outcome(
        int(results[1, 0]), int(results[0, 0]), a[:n, :n], x[:n, :nrhs], ipiv[:n], unchanged
    )


def normwise_error(a, b, x):
    """What dsgesv holds under sqrt(n), from a residual in extended precision."""

    def sizes(columns):
        return (abs(columns.real) + abs(columns.imag)).max(axis=0)

    residual = b - a.astype(np.result_type(a, np.longdouble)) @ x
    return float(np.max(sizes(residual) / abs(a).sum(axis=1).max() / sizes(x), initial=0)) / EPSILON


def assert_refined(outcome, a, b):
    assert outcome.info == 0
    assert 0 <= outcome.iter <= 30
    assert outcome.unchanged
    # The bound is on a residual in FP64, whose own rounding is about one unit.
    assert normwise_error(a, b, outcome.x) < len(a) ** 0.5 + 1

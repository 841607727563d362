"""yoke_solve() with nothing of the package around it, in a context of its own."""

import ctypes
from ctypes import byref, c_int, c_int64, c_void_p
from typing import Any

import yoke._native

# A name is also looked for in what the extension links, which is libyoke.
_library = ctypes.CDLL(yoke._native.__file__)
_context = c_void_p()


class _Matrix(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_int64),
        ("columns", c_int64),
        ("leading", c_int64),
        ("order", c_int),
        ("field", c_int),
    )


def solver(a: Any, b: Any) -> Any:
    """A function that solves for the real vector b, and returns the same x each time."""
    if not _context and _library.yoke_context_create(None, byref(_context)) != 0:
        raise RuntimeError("yoke_context_create() failed")
    n, x = len(b), b.copy()
    matrices = [_Matrix(a.ctypes.data, n, n, 0, a.flags.c_contiguous)]
    matrices += [_Matrix(vector.ctypes.data, n, 1) for vector in (b, x)]

    def solve() -> Any:
        if _library.yoke_solve(_context, *matrices, None, None) != 0:
            raise RuntimeError("yoke_solve() failed")
        return x

    return solve

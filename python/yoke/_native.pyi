"""The extension, by its files in python/native. Settings and options are from _options.pack().

An array is ready if it is an ndarray, not of a subclass, that is_usable() accepts.
"""

from typing import Any, TypeAlias, final, overload

from ._arrays import Array
from ._options import Packed

_Fields: TypeAlias = dict[str, Any]
_Region: TypeAlias = tuple[str, int, int]  # the device, an address and a count of bytes
# The region, the shape, the leading dimension, whether it is by rows and whether it is complex.
_Operand: TypeAlias = tuple[_Region, tuple[int, int], int, bool, bool]

version: str

# errors.c
class DeviceError(RuntimeError): ...

# sessions.c
def release() -> None: ...

# arrays.c
def is_usable(array: Array, /) -> bool: ...

# solve.c. solve() returns None unless both are ready and fit; with report, x and its fields.
precisions: tuple[str, ...]
methods: tuple[str, ...]
scalings: tuple[str, ...]

@overload
def solve(a: object, b: object, /) -> Array | None: ...
@overload
def solve(a: object, b: object, settings: Packed, options: Packed, report: bool, /) -> Any: ...

# factors.c. solve() answers likewise, and with None if the factors are lost.
@final
class Factors:
    def solve(self, b: object, trans: int, report: bool, /) -> Any: ...
    def check(self) -> None: ...
    def report(self) -> _Fields: ...
    def is_lost(self) -> bool: ...

def factor(a: Array, is_shared: bool, settings: Packed, options: Packed, /) -> Factors: ...

# hpl.c
hpl_matrices: tuple[str, ...]

def hpl(
    settings: Packed,
    options: Packed,
    n: int,
    memory_share: float,
    matrix: int,
    threshold: float,
    max_iterations: int,
    /,
) -> _Fields: ...

# devices.c
def devices(settings: Packed, measure: bool, /) -> tuple[list[_Fields], list[tuple[str, str]]]: ...
def parse_bytes(text: str, /) -> int | None: ...

# files.c. read_matrix() returns an operand with a buffer of the entries in place of the region.
def read_matrix(
    settings: Packed, path: bytes, /
) -> tuple[Any, tuple[int, int], int, bool, bool]: ...
def write_matrix(settings: Packed, path: bytes, matrix: Array, /) -> None: ...

# device_memory.c. upload() returns the memory's owner and its address.
def wait_for_device(settings: Packed, device: str, /) -> None: ...
def download(settings: Packed, source: _Region, target: Array, /) -> None: ...
def upload(settings: Packed, device: str, source: Array, /) -> tuple[object, int]: ...

# dlpack.c. A description is the address, (type code, bits, lanes), the shape and the strides.
def describe_tensor(
    capsule: object, /
) -> tuple[int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None] | None: ...
def export_tensor(
    owner: object,
    address: int,
    device: tuple[int, int],
    number: tuple[int, int],
    shape: tuple[int, ...],
    is_versioned: bool,
    /,
) -> object: ...

# solve_on_device.c
def solve_on_device(
    a: _Operand, x: _Operand | None, settings: Packed, options: Packed, report: bool, /
) -> _Fields | None: ...

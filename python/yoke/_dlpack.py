"""Arrays on a CUDA card, which come and go through DLPack."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, DType, check_type
from ._options import ContextOptions, pack

# DLPack's kinds of memory, and of number.
_HOST, _CUDA, _CUDA_MANAGED = 1, 2, 13
_ON_THE_HOST = (_HOST, 3, 11)  # the last two are pinned by CUDA and by ROCm
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_CODES = {kind: code for code, kind in _KINDS.items()}
_LEGACY_DEFAULT_STREAM = 1

_FOR_COPIES, _ = pack("", ContextOptions, {"threads": 1})


def card_of(name: str, value: Any) -> int | None:
    """The number of the card that holds the value, or None if the host does."""
    if type(value) is np.ndarray or not hasattr(value, "__dlpack_device__"):
        return None
    kind, number = value.__dlpack_device__()
    if kind in _ON_THE_HOST:
        return None
    if kind not in (_CUDA, _CUDA_MANAGED):
        raise TypeError(
            f"{name} is on a device of DLPack's type {int(kind)}, but must be on the host or on a "
            "CUDA card"
        )
    return int(number)


def _strides_in_c_order(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))


@dataclass(frozen=True)
class Resident:
    """Entries on a card, with no work pending on them."""

    owner: object
    card: int
    address: int
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in entries

    @property
    def region(self) -> tuple[str, int, int]:
        """The device, the lowest address and the bytes up to the highest. It is not empty."""
        reaches = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
        lowest = self.address + self.dtype.itemsize * sum(min(reach, 0) for reach in reaches)
        return f"cuda:{self.card}", lowest, self.dtype.itemsize * (sum(map(abs, reaches)) + 1)

    def as_operand(self) -> _native._Operand | None:
        """A vector or a matrix as the library takes it, or None if it cannot."""
        if self.dtype.char not in "dD" or 0 in self.shape or self.address % self.dtype.itemsize:
            return None
        rows, columns = (*self.shape, 1)[:2]
        down, across = (*self.strides, 1)[:2]
        if across == 1 and down >= columns:
            return self.region, (rows, columns), down, True, self.dtype.kind == "c"
        if down == 1 and across >= rows:
            return self.region, (rows, columns), across, False, self.dtype.kind == "c"
        return None

    def download(self) -> Array:
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        _, lowest, size = self.region
        span = np.empty(size, np.uint8)
        _native.download(_FOR_COPIES, self.region, span)
        strides = [step * self.dtype.itemsize for step in self.strides]
        return np.ndarray(self.shape, self.dtype, span.data, self.address - lowest, strides)


def upload(card: int, array: Array) -> Resident:
    array = np.ascontiguousarray(array)
    owner, address = _native.upload(_FOR_COPIES, f"cuda:{card}", array)
    strides = _strides_in_c_order(array.shape)
    return Resident(owner, card, address, array.dtype, array.shape, strides)


def _capsule_of(value: Any) -> object:
    """The producer makes that stream wait for its work."""
    try:
        return value.__dlpack__(stream=_LEGACY_DEFAULT_STREAM, max_version=(1, 0))
    except TypeError:  # it is from before DLPack 1.0
        return value.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)


def borrow(name: str, value: Any, card: int) -> Resident:
    try:
        capsule = _capsule_of(value)
    except BufferError as error:
        raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error
    description = _native.describe_tensor(capsule)
    if description is None:
        raise TypeError(f"{name}.__dlpack__() did not return a capsule of DLPack 0 or 1")
    address, (code, bits, lanes), shape, strides = description
    if code not in _KINDS or lanes != 1 or bits < (64 if _KINDS[code] == "c" else 8):
        raise TypeError(f"{name} has an unsupported type: DLPack's code {code}, with {bits} bits")
    dtype = np.dtype(f"{_KINDS[code]}{bits // 8}")
    check_type(name, dtype)
    _native.wait_for_device(_FOR_COPIES, f"cuda:{card}")
    return Resident(capsule, card, address, dtype, shape, strides or _strides_in_c_order(shape))


class DeviceArray:
    """An answer on a CUDA card, for any library's from_dlpack(). No work is pending on it."""

    def __init__(self, entries: Resident) -> None:
        self._entries = entries

    @property
    def shape(self) -> tuple[int, ...]:
        return self._entries.shape

    @property
    def dtype(self) -> DType:
        return self._entries.dtype

    @property
    def device(self) -> str:
        return f"cuda:{self._entries.card}"

    def to_numpy(self) -> Array:
        """A copy on the host."""
        _native.wait_for_device(_FOR_COPIES, self.device)
        return self._entries.download()

    def __repr__(self) -> str:
        return f"<yoke.DeviceArray {self.shape} of {self.dtype} on {self.device}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self._entries.card

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        device = self.__dlpack_device__()
        owner: object = self._entries.owner
        address = self._entries.address
        if dl_device is not None and tuple(dl_device) != device:
            if tuple(dl_device) != (_HOST, 0) or copy is False:
                raise BufferError(f"the array is on {self.device}; only a copy can go to the host")
            owner = on_the_host = self.to_numpy()
            device, address = (_HOST, 0), on_the_host.ctypes.data
        elif copy:
            owner = duplicate = upload(self._entries.card, self.to_numpy())
            address = duplicate.address
        number = _CODES[self.dtype.kind], 8 * self.dtype.itemsize
        is_versioned = max_version is not None and max_version[0] >= 1
        return _native.export_tensor(owner, address, device, number, self.shape, is_versioned)


def in_the_library_of(given: Any, answer: Any) -> Any:
    """The answer as the kind of array that was given, if that library has from_dlpack()."""
    if hasattr(given, "__array_namespace__"):
        libraries = [given.__array_namespace__()]
    else:
        names = [kind.__module__.partition(".")[0] for kind in type(given).__mro__]
        libraries = [sys.modules.get(name) for name in names]
    for library in libraries:
        if hasattr(library, "from_dlpack"):
            return library.from_dlpack(answer)
    return answer

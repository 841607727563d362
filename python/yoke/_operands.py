"""An argument, wherever it lies, and an answer that goes back to the same kind of place."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._arrays import Array, DType, as_numbers, speaks_only_dlpack
from ._dlpack import DeviceArray, Resident, borrow, card_of, in_the_library_of, upload

Operand = Array | Resident

PLAIN_TYPES = (np.ndarray, list, tuple)


def take(name: str, value: Any) -> Operand:
    """Nothing is copied yet, unless the value is no array at all."""
    card = None if type(value) in PLAIN_TYPES else card_of(name, value)
    return as_numbers(name, value) if card is None else borrow(name, value, card)


def on_the_host(operand: Operand) -> Array:
    return operand.download() if isinstance(operand, Resident) else operand


def give_back_on_card(x: Resident, given: Any) -> Any:
    return in_the_library_of(given, DeviceArray(x))


def give_back(x: Array, dtype: DType, given: Any, operand: Operand) -> Any:
    """x in that type, and like the given argument, from which the operand was taken."""
    if x.dtype is not dtype:
        x = x.astype(dtype, copy=False)
    if type(given) in PLAIN_TYPES:
        return x
    if isinstance(operand, Resident):
        return give_back_on_card(upload(operand.card, x), given)
    if speaks_only_dlpack(given):
        return in_the_library_of(given, x)
    return given.__array_wrap__(x) if hasattr(given, "__array_wrap__") else x

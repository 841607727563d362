"""A library of arrays on the CUDA stand-in, in the manner of CuPy.

It fills its arrays on a stream of its own, and the stand-in runs that work only when something
waits for it. NumPy makes and reads the capsules, so the layout of DLPack's structs is NumPy's.
"""

import ctypes
import weakref
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np

HOST, CUDA = 1, 2
driver = ctypes.CDLL("libcuda.so.1")
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0


class Card:
    """Inside `with`, its context is current."""

    def __init__(self, number):
        device, self.context, self.stream = c_int(), c_void_p(), c_void_p()
        call("cuDeviceGet", byref(device), number)
        call("cuDevicePrimaryCtxRetain", byref(self.context), device)
        with self:
            call("cuStreamCreateWithPriority", byref(self.stream), 1, 0)

    def __enter__(self):
        call("cuCtxPushCurrent_v2", self.context)

    def __exit__(self, *error):
        call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def free(self, address):
        with self:
            call("cuMemFree_v2", address)

    def free_bytes(self):
        free = c_size_t()
        with self:
            call("cuMemGetInfo_v2", byref(free), byref(c_size_t()))
        return free.value


cards = [Card(number) for number in range(2)]


def device_field(capsule):
    """The type and the number, which follow the tensor's pointer."""
    is_versioned = "versioned" in repr(capsule)
    start = capsule_pointer(capsule, b"dltensor_versioned" if is_versioned else b"dltensor")
    return (c_int * 2).from_address(start + (40 if is_versioned else 8))


class Array:
    """ghost is an ndarray at the card's addresses, which fault if the host touches them."""

    def __init__(self, ghost, card):
        self.ghost, self.card, self.streams = ghost, card, []

    def view(self, function):
        return type(self)(function(self.ghost), self.card)

    def __array__(self, *arguments, **keywords):
        raise TypeError("the array is on a card")

    def __array_function__(self, *arguments):
        raise AssertionError("the call went to NumPy")

    def __dlpack_device__(self):
        return CUDA, self.card

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        capsule = self.ghost.__dlpack__(max_version=max_version)
        device_field(capsule)[:] = self.__dlpack_device__()
        return capsule

    def get(self):
        assert self.ghost.flags.c_contiguous
        host, card = np.empty_like(self.ghost), cards[self.card]
        if host.size:
            with card:
                ends = c_void_p(host.ctypes.data), c_void_p(self.ghost.ctypes.data)
                call("cuMemcpyDtoHAsync_v2", *ends, c_size_t(host.nbytes), card.stream)
        return host


class OldArray(Array):
    """From before DLPack 1.0."""

    def __dlpack__(self, *, stream=None):
        return super().__dlpack__(stream=stream)


def array(host, card=0, kind=Array):
    host, address, size = np.ascontiguousarray(host), c_void_p(), max(np.asarray(host).nbytes, 1)
    with cards[card]:
        call("cuMemAlloc_v2", byref(address), c_size_t(size))
        if host.size:
            source = c_void_p(host.ctypes.data)
            call("cuMemcpyHtoDAsync_v2", address, source, c_size_t(size), cards[card].stream)
    memory = (ctypes.c_char * size).from_address(address.value)
    weakref.finalize(memory, cards[card].free, address)
    return kind(np.ndarray(host.shape, host.dtype, memory), card)


class Disguise:
    """Shows NumPy a capsule from a card as if it were the host's."""

    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack__(self, **keywords):
        device_field(self.capsule)[:] = HOST, 0
        return self.capsule


def from_dlpack(producer, **keywords):
    kind, card = producer.__dlpack_device__()
    capsule = producer.__dlpack__(stream=cards[card].stream.value, **keywords)
    assert device_field(capsule)[:] == [kind, card] == [CUDA, card]
    return Array(np.from_dlpack(Disguise(capsule)), card)

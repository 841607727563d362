"""Arrays on a card, from a library that runs on the CUDA stand-in."""

import gc
import threading
import tracemalloc

import numpy as np
import pytest
from support import assert_solves, random_array, system

import yoke

try:
    import card_library as gpu
except OSError:
    pytest.skip("there is no libcuda.so.1", allow_module_level=True)


@pytest.fixture(autouse=True)
def _frees_what_it_takes():
    before = [card.free_bytes() for card in gpu.cards]
    yield
    gc.collect()
    yoke.release_memory()
    assert [card.free_bytes() for card in gpu.cards] == before


@pytest.mark.parametrize("kind", [gpu.Array, gpu.OldArray])
@pytest.mark.parametrize("card", [0, 1])
def test_the_answer_is_on_the_same_card_in_the_same_library(card, kind):
    a, b = system(40)
    a_there, b_there = gpu.array(a, card, kind), gpu.array(b, card, kind)
    x = yoke.solve(a_there, b_there, devices="cpu")
    assert (type(x), x.card) == (gpu.Array, card)
    assert_solves(a, x.get(), b)
    assert a_there.streams == b_there.streams == [1]
    assert np.array_equal(b_there.get(), b)


@pytest.mark.parametrize("view", [lambda m: m[:300, :300], lambda m: m[3:303, 5:305].T])
def test_a_card_solves_its_matrix_where_it_lies(view):
    whole, b = random_array((310, 310)), random_array((300, 2))
    a_there, b_there = gpu.array(whole).view(view), gpu.array(b)
    tracemalloc.start()
    x, report = yoke.solve(a_there, b_there, devices="cuda:0", precision="fp32", report=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_solves(view(whole), x.get(), b)
    assert (report.devices, report.precision) == ("cuda:0", "fp32")
    assert peak < whole.nbytes / 8


@pytest.mark.parametrize("b_type", "dfDFi")
@pytest.mark.parametrize("a_type", "dfDFl")
def test_types_follow_numpy(a_type, b_type):
    a, b = (9 * random_array((6, 6), "D")), 9 * random_array(6, "D")
    a = (a if a_type in "DF" else a.real).astype(a_type)
    b = (b if b_type in "DF" else b.real).astype(b_type)
    x, expected = yoke.solve(gpu.array(a), gpu.array(b), devices="cpu").get(), np.linalg.solve(a, b)
    np.testing.assert_allclose(x, expected, rtol=1e4 * np.finfo(expected.dtype).eps, strict=True)


@pytest.mark.parametrize(
    ("a_view", "b_view"),
    [
        (lambda a: a, lambda b: b),
        (lambda a: a[0, ::-2, 1::2], lambda b: b[::-2, 1]),
        (lambda a: a[1], lambda b: b[:, :1]),
        (lambda a: a[1], lambda b: b[:, :0]),
        (lambda a: a[1, :1, :1], lambda b: b[0, :1]),
        (lambda a: a[1, :0, :0], lambda b: b[:0]),
        (lambda a: a[1], lambda b: b.T[..., None]),
    ],
)
def test_shapes_and_strides_follow_numpy(a_view, b_view):
    a, b = random_array((2, 8, 8)), random_array((8, 3))
    x = yoke.solve(gpu.array(a).view(a_view), gpu.array(b).view(b_view), devices="cpu")
    np.testing.assert_allclose(x.get(), np.linalg.solve(a_view(a), b_view(b)), 1e-10, strict=True)


def test_one_argument_on_a_card_is_enough():
    a, b = system(10)
    assert_solves(a, yoke.solve(gpu.array(a), b.tolist(), devices="cpu").get(), b)
    assert_solves(a, yoke.solve(a, gpu.array(b, 1), devices="cpu").get(), b)


def test_factors_of_a_matrix_on_a_card_outlive_it():
    a, b = system(30)
    lu = yoke.lu_factor(gpu.array(a), devices="cpu")
    gc.collect()
    assert_solves(a.T, yoke.lu_solve(lu, gpu.array(b), trans=1).get(), b)
    assert_solves(a, yoke.lu_solve(lu, b), b)


def test_errors_name_the_argument():
    a, b = system(4)
    with pytest.raises(ValueError, match=r"^b is on cuda:1, but must be with a, on cuda:0"):
        yoke.solve(gpu.array(a), gpu.array(b, 1))
    with pytest.raises(ValueError, match=r"^b has the shape \(3,\)"):
        yoke.solve(gpu.array(a), gpu.array(b[:3]))
    with pytest.raises(TypeError, match=r"^a has the type float16"):
        yoke.solve(gpu.array(a.astype("e")), b)
    with pytest.raises(np.linalg.LinAlgError, match=r"^Singular matrix"):
        yoke.solve(gpu.array(0 * a), b, devices="cpu")


class Stranger:
    """Of a library that has no from_dlpack()."""

    def __init__(self, inner):
        self.__dlpack__, self.__dlpack_device__ = inner.__dlpack__, inner.__dlpack_device__


def test_without_from_dlpack_the_answer_is_a_producer():
    a, b = system(7)
    x = yoke.solve(Stranger(gpu.array(a, 1)), b, devices="cpu")
    assert repr(x) == "<yoke.DeviceArray (7,) of float64 on cuda:1>"
    assert_solves(a, x.to_numpy(), b)
    assert_solves(a, np.from_dlpack(x, device="cpu"), b)
    with pytest.raises(BufferError):
        np.from_dlpack(x, device="cpu", copy=False)
    x.__dlpack__()  # a capsule that nobody takes
    again = yoke.solve(a, x, devices="cpu")
    assert_solves(a, again.to_numpy(), x.to_numpy())

    taken = [gpu.from_dlpack(x), gpu.from_dlpack(x, max_version=(1, 1))]
    taken.append(gpu.from_dlpack(x, copy=True))
    assert len({array.ghost.ctypes.data for array in taken}) == 2
    del x
    yoke.release_memory()
    while taken:
        assert_solves(a, taken[-1].get(), b)
        thread = threading.Thread(target=taken.pop)
        thread.start()
        thread.join()

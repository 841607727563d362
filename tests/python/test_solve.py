"""yoke.solve: its options, reports and errors, and the kinds of array that it takes."""

import array
import json
import warnings

import numpy as np
import pytest
import scipy.sparse
from support import assert_solves, random_array, system

import yoke


@pytest.mark.parametrize("precision", ["fp64", "fp32", "fp16", "bf16", "int16", "int8"])
@pytest.mark.parametrize("dtype", [float, complex])
def test_each_precision_gives_an_fp64_answer(precision, dtype):
    a, b = system(300, dtype)
    a += 30 * np.eye(300)
    x, report = yoke.solve(a, b, precision=precision, report=True)
    assert_solves(a, x, b)
    assert (report.precision, report.method, report.devices) == (precision, "lu", "cpu")
    assert report.factorizations == 1
    assert report.iterations > 0 or precision == "fp64"
    assert 0 < report.backward_error < 1e-15
    assert 0.1 < report.condition_estimate / np.linalg.cond(a, np.inf) < 10
    assert report.seconds > 0


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("stored", ["lower", "upper"])
@pytest.mark.parametrize("dtype", [float, complex])
def test_one_triangle_is_enough(stored, order, dtype):
    half, b = system(40, dtype)
    a = half @ half.conj().T + np.eye(40)
    kept = np.tri(40, dtype=bool) if stored == "lower" else np.tri(40, dtype=bool).T
    given = np.array(np.where(kept, a, np.nan), order=order)
    x, report = yoke.solve(given, b, stored=stored, method="cholesky", report=True)
    assert_solves(a, x, b)
    assert report.method == "cholesky"


def test_method_and_scaling_reach_the_solver():
    a, b = np.eye(60) + 1, np.arange(60)
    assert yoke.solve(a, b, report=True)[1].method == "cholesky"
    _, report = yoke.solve(a, b, method="lu", scaling="on", report=True)
    assert (report.method, report.equilibrated) == ("lu", True)


def test_a_stack_has_its_own_report():
    a, b = random_array((2, 50, 5, 5)), random_array((2, 50, 5, 1))
    x, report = yoke.solve(a, b, report=True)
    assert_solves(a, x, b)
    assert isinstance(report, yoke.StackReport)
    assert report.count == 100
    assert 0 < report.backward_error < 1e-15


def test_a_repeated_matrix_is_factored_once():
    a, b = random_array((3, 1, 6, 6)), random_array((3, 20, 6, 2))
    x, report = yoke.solve(a, b, report=True)
    assert_solves(a, x, b)
    assert report.count == 3


def test_a_trace_is_written_by_the_time_the_call_returns(tmp_path):
    for name in ("first.json", "first.json", "second.json"):
        path = tmp_path / name
        path.unlink(missing_ok=True)
        yoke.solve(*system(400), trace=path, threads=3)
        events = json.loads(path.read_text())["traceEvents"]
        assert any(event["name"] == "panel" for event in events)


def test_named_devices_do_the_work():
    if "opencl:0" not in [device.name for device in yoke.devices()]:
        pytest.skip("there is no OpenCL device")
    a, b = system(100)
    x, report = yoke.solve(a, b, devices=["opencl:0"], device_memory="1G", report=True)
    assert_solves(a, x, b)
    assert report.devices == "opencl:0"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"precison": "fp32"}, TypeError, "solve.. got an unexpected keyword argument 'precison'"),
        ({"right_hand_sides": 2}, TypeError, "unexpected keyword"),
        ({"precision": "fp8"}, ValueError, "precision is 'fp8', but must be one of 'auto', 'fp64'"),
        ({"method": 1}, ValueError, "method is 1"),
        ({"threads": -1}, ValueError, "threads is -1"),
        ({"threads": 2**40}, ValueError, "threads is"),
        ({"threads": 1.5}, TypeError, "threads must be an integer"),
        ({"panel_width": 5000}, ValueError, "panel"),
        ({"devices": 0}, TypeError, "devices must be a string"),
        ({"devices": "cuda:99"}, ValueError, "cuda:99"),
        ({"device_memory": "much"}, ValueError, "device_memory is 'much'"),
        ({"policy": "best"}, ValueError, "no policy 'best'"),
        ({"trace": 3}, TypeError, "trace must be a path"),
        ({"trace": "a\0b"}, ValueError, "trace has a null"),
        ({"trace": "/no/such/folder/trace.json"}, OSError, "/no/such/folder"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        yoke.solve(*system(3), **options)


@pytest.mark.parametrize("n", [2, 5, 200])
@pytest.mark.parametrize("dtype", [float, complex, np.float32])
def test_a_singular_matrix_raises_numpys_error(n, dtype):
    a, b = system(n, dtype)
    a[:, -1] = a[:, 0]
    with pytest.raises(np.linalg.LinAlgError, match=r"^Singular matrix"):
        yoke.solve(a, b)
    with pytest.raises(np.linalg.LinAlgError, match=r"^Singular matrix .*system 3 "):
        yoke.solve([np.eye(n), np.eye(n), a], b)


def test_a_pulse_may_decay_to_zero():
    a = 2 * np.eye(6) - np.eye(6, k=1) - np.eye(6, k=-1)
    b = np.exp(-(np.linspace(0, 30, 500) ** 2)) * np.ones((6, 1))
    expected = np.linalg.solve(a, b)
    np.testing.assert_allclose(yoke.solve(a, b), expected, rtol=1e-14, atol=1e-321)
    stacked = yoke.solve(a * np.ones((500, 1, 1)), b.T[..., None])
    np.testing.assert_allclose(stacked[..., 0].T, expected, rtol=1e-14, atol=1e-321)


def test_the_deliberate_differences_from_numpy():
    """docs/python.md lists them."""
    nearly_singular = np.arange(1, 10).reshape(3, 3) / 10
    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
        yoke.solve(nearly_singular, [1, 0, 0])
    with pytest.raises(np.linalg.LinAlgError, match="overflows"):
        yoke.solve([[1e-300]], [1e300])
    with pytest.raises(np.linalg.LinAlgError, match="underflows"):
        yoke.solve([[1e300]], [1e-300])
    with pytest.raises(ValueError, match="the matrix has NaN in row 1, column 2"):
        yoke.solve([[1, np.nan], [0, 1]], [1, 1])
    with pytest.raises(ValueError, match="b has infinity in row 2"):
        yoke.solve(np.eye(2), [1, np.inf])


@pytest.mark.parametrize(
    ("a", "b", "error", "message"),
    [
        ([[1, 2], [3]], [1, 2], ValueError, "^a cannot be made into an array"),
        (np.eye(2), [1, [2, 3]], ValueError, "^b cannot be made into an array"),
        (np.eye(2), None, TypeError, "^b has the type object"),
        ("matrix", [1], TypeError, "^a has the type <U6"),
        (scipy.sparse.eye(2), [1, 2], TypeError, r"^a is sparse.*a\.toarray"),
        (np.ones((5, 2, 2)), np.ones((5, 2)), ValueError, r"^b has the shape.*b\[\.\.\., None\]"),
    ],
)
def test_a_bad_argument_is_named(a, b, error, message):
    with pytest.raises(error, match=message):
        yoke.solve(a, b)


def test_a_matrix_too_large_for_memory_raises_memory_error():
    huge = np.broadcast_to(1.0, (2**22, 2**22))
    with pytest.raises(MemoryError):
        yoke.solve(huge, huge[0])


def test_buffers_memory_maps_and_subclasses_give_what_numpy_gives(tmp_path):
    a, b = system(5)
    np.save(tmp_path / "a.npy", a)
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PendingDeprecationWarning)
        pairs = [(np.matrix(a), b), (a, np.matrix(b).T), (memoryview(a), array.array("d", b))]
    for pair in [*pairs, (mapped, mapped), (a, np.ma.array(b)), (a, range(5)), (tuple(a), b)]:
        x, expected = yoke.solve(*pair), np.linalg.solve(*pair)
        assert type(x) is type(expected)
        np.testing.assert_allclose(x, expected, rtol=0, atol=1e-13)


def test_an_array_with_its_own_solve_keeps_it():
    class WithUnits(np.ndarray):
        def __array_function__(self, function, types, arguments, keywords):
            return function.__name__

    a, b = system(3)
    assert yoke.solve(a.view(WithUnits), b) == "solve"
    with pytest.raises(TypeError, match=r"^b has its own numpy.linalg.solve"):
        yoke.solve(a, b.view(WithUnits), precision="fp32")


class OnlyDLPack:
    """An array of a library that NumPy knows nothing of. This module is that library."""

    def __init__(self, entries, device=(1, 0)):
        self.entries, self.device = entries, device

    def __dlpack__(self, **keywords):
        return self.entries.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.device


def from_dlpack(producer):
    return OnlyDLPack(np.from_dlpack(producer))


def test_dlpack_on_the_host():
    a, b = system(6)
    assert_solves(a, yoke.solve(OnlyDLPack(a), b), b)
    assert_solves(a.T, yoke.solve(OnlyDLPack(a.T), OnlyDLPack(b)).entries, b)
    assert_solves(a, yoke.lu_solve(yoke.lu_factor(OnlyDLPack(a)), OnlyDLPack(b)).entries, b)


def test_a_device_that_yoke_cannot_reach_is_refused():
    a, b = system(3)
    with pytest.raises(TypeError, match=r"^b is on a device of DLPack's type 10"):
        yoke.solve(a, OnlyDLPack(b, device=(10, 0)))
    a_on_a_card = OnlyDLPack(a, device=(2, 99))
    a_on_a_card.__dlpack__ = lambda **_: a.__dlpack__()
    with pytest.raises(yoke.DeviceError, match="cuda:99"):
        yoke.solve(a_on_a_card, b)

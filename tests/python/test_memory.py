"""Nothing is copied that need not be, and nothing is kept."""

import contextlib
import gc
import sys
import tracemalloc

import numpy as np
import pytest
from support import random_array, run_program, system

import yoke

N = 400


def peak_bytes(function):
    """Of Python and NumPy, which make any copy of an argument."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("a", "b"),
    [
        pytest.param(*system(N), id="by rows"),
        pytest.param(system(N)[0].T, [1] * N, id="by columns"),
        pytest.param(read_only(system(N)[0]), np.ones(N, "f"), id="read-only"),
        pytest.param(system(2 * N)[0][5 : N + 5, :N], np.ones(2 * N)[::2], id="a block"),
        pytest.param(system(2 * N)[0][::2, :N], np.ones(N), id="every other row"),
        pytest.param(np.ma.array(system(N)[0]), np.ones(N), id="a subclass"),
        pytest.param(*system(N, complex), id="complex"),
        pytest.param(system(N)[0], np.ones(N, complex), id="real with a complex b"),
        pytest.param(random_array((5, 4, 90, 90))[::-1, ::-1].mT, np.ones(90), id="a stack"),
        pytest.param(random_array((2, 1, 280, 280)), np.ones((5, 280, 1)), id="a broadcast stack"),
    ],
)
def test_the_matrix_is_not_copied(a, b):
    assert peak_bytes(lambda: yoke.solve(a, b)) < a.nbytes / 8
    if a.ndim == 2:
        assert peak_bytes(lambda: yoke.lu_solve(yoke.lu_factor(a), b)) < a.nbytes / 8


def test_a_copy_would_be_seen():
    a, b = system(N)
    assert peak_bytes(lambda: yoke.solve(a[::-1], b)) > a.nbytes


RESIDENT = """
        def resident(field="VmRSS"):
            with open("/proc/self/status") as status:
                return next(int(line.split()[1]) for line in status if field in line) * 1024
"""


def test_a_solve_takes_less_memory_than_a_copy_of_the_matrix():
    run_program(f"""{RESIDENT}
        a = np.empty((3000, 3000))
        np.random.default_rng(0).random(out=a)
        before = resident()
        yoke.solve(a, a[0], threads=2)
        assert resident("VmHWM") - before < a.nbytes
        yoke.release_memory()
        assert resident() - before < a.nbytes / 8
    """)


def test_scratch_memory_does_not_pile_up_over_settings():
    run_program(f"""{RESIDENT}
        a, b = system(1200)
        before = resident()
        for limit in range(30):
            yoke.solve(a, b, precision="fp64", threads=1, device_memory=2**30 + limit)
        assert resident() - before < 10 * a.nbytes
    """)


def test_calls_leave_no_reference_and_no_object_behind(tmp_path):
    a, b = system(5)
    singular, stack = np.zeros((5, 5)), random_array((2, 1, 5, 5))
    lu = yoke.lu_factor(a)
    yoke.write_matrix(tmp_path / "a.npy", a)
    calls = [
        lambda: yoke.solve(a, b),
        lambda: yoke.solve(a, b, threads=1, devices="cpu", report=True),
        lambda: yoke.solve(stack, a[None], report=True),
        lambda: yoke.solve(a.tolist(), b[::-1]),
        lambda: yoke.solve(singular, b),
        lambda: yoke.solve(a, b[:3]),
        lambda: yoke.solve(a, b, policy="none"),
        lambda: yoke.lu_solve(yoke.lu_factor(a), b, report=True),
        lambda: yoke.lu_factor(singular),
        lambda: yoke.lu_solve(lu, b[:3]),
        lambda: lu.__reduce__(),
        lambda: yoke.devices(),
        lambda: yoke.read_matrix(tmp_path / "a.npy"),
        lambda: yoke.read_matrix(tmp_path / "missing.npy"),
    ]
    watched = [a, b, singular, stack, lu, a.dtype, type(lu._factors), None, True, False]

    def counts_after(rounds):
        for call in calls * rounds:
            with contextlib.suppress(ValueError, OSError):
                call()
        gc.collect()
        return np.array([sys.getallocatedblocks(), *map(sys.getrefcount, watched)])

    counts_after(50)
    before = counts_after(50)
    assert np.abs(counts_after(200) - before).max() < 50

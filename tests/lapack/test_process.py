"""The drop-in among other code: preloaded, under each setting, short of memory, and unloaded."""

import collections
import glob
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from drop_in import LIBRARY, ROUTINES, SPELLINGS

WIDE_LIBRARY = os.environ["YOKE_LAPACK64_LIBRARY"]
PROLOGUE = """
import ctypes, os, numpy as np
from drop_in import *
yoke = ctypes.CDLL(LIBRARY)
def solve(n, routine="dsgesv", **options):
    a, b = uniform(routine, n, n), uniform(routine, n, 1)
    a = a + a.conj().T + n * np.eye(n)
    a = a if is_definite(routine) else a[::-1]
    outcome = call(yoke, routine, a, b, **options)
    assert_refined(outcome, a, b)
    assert is_definite(routine) or list(outcome.ipiv[: n // 2]) == list(range(n, n - n // 2, -1))
"""


def run(script, **environment):
    done = subprocess.run(
        [sys.executable, "-B", "-c", PROLOGUE + script],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


def events_in(trace):
    return json.loads(trace.read_text())["traceEvents"]


def calls_in(trace):
    return collections.Counter(e["name"] for e in events_in(trace) if e["name"] in ROUTINES)


@pytest.mark.parametrize("library", [LIBRARY, WIDE_LIBRARY], ids=["plain", "64"])
def test_nothing_else_is_exported(library):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    wanted = [spelling.format(routine) for routine in ROUTINES for spelling in SPELLINGS]
    assert sorted(line.split()[-1] for line in listing.splitlines()) == sorted(wanted)


@pytest.mark.parametrize("pair", ["ds", "zc"])
@pytest.mark.parametrize("blas", ["system", "reference"])
def test_lapacks_own_tests_pass_and_reach_yoke(tmp_path, pair, blas):
    programs = glob.glob(f"/usr/lib/*/lapack/xlintst{pair}")
    if not programs:
        pytest.skip("liblapack-test is not installed")
    folder, trace = Path(programs[0]).parent, tmp_path / "trace.json"
    environment = os.environ | {"LD_PRELOAD": LIBRARY, "YOKE_TRACE": str(trace)}
    if blas == "reference":
        environment["LD_LIBRARY_PATH"] = f"{folder}:{folder.parent}/blas"
    with (folder / f"{pair}test.in").open() as plan:
        output = subprocess.check_output(programs, stdin=plan, env=environment, text=True)
    assert not re.search(r"fail|\*\*\*|error messages", output), output
    assert output.count("passed the tests of the error exits") == 2
    counts = re.findall(r"All tests for (\w+) routines passed the threshold \( *(\d+)", output)
    assert [name.lower() for name, _ in counts] == [pair + "gesv", pair + "posv"]
    # The singular matrices, which it does not count, outnumber the empty ones, which return early.
    for name, count in counts:
        assert calls_in(trace)[name.lower()] >= int(count) > 300


def test_the_trace_outlives_dlclose_and_a_child(tmp_path):
    trace = tmp_path / "trace.json"
    script = """
import _ctypes, threading
thread = threading.Thread(target=solve, args=(400,))
thread.start()
solve(5, "zcposv")
thread.join()
if os.fork() == 0:
    solve(400, "dsposv")
    ctypes.CDLL(None).exit(0)
assert os.wait()[1] == 0 and not os.path.exists(os.environ["YOKE_TRACE"])
_ctypes.dlclose(yoke._handle)
"""
    run(script, YOKE_TRACE=trace, YOKE_THREADS=3)
    assert calls_in(trace) == {"dsgesv": 1, "zcposv": 1}
    assert json.loads(trace.read_text())["metadata"]["threads"] == 3


def test_a_thread_can_end_after_dlclose():
    run("""
import _ctypes, threading
def work():
    solve(5)
    solve(400)
    _ctypes.dlclose(yoke._handle)
thread = threading.Thread(target=work)
thread.start()
thread.join()
""")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("YOKE_DEVICES", "abacus"),
        ("YOKE_DEVICES", "cuda:77"),
        ("YOKE_THREADS", "-3"),
        ("YOKE_ISA", "abacus"),
        ("YOKE_TRACE", "/dev/null/trace.json"),
    ],
)
def test_a_bad_setting_is_told_once_and_left_out(name, value):
    [line] = run("solve(5); solve(300); solve(5, 'dsposv')", **{name: value}).stderr.splitlines()
    assert value in line


def test_a_named_device_gets_the_work_and_a_child_does_without(tmp_path):
    listing = subprocess.check_output([os.environ["YOKE_COMMAND"], "devices", "--json"])
    if "opencl:0" not in [device["name"] for device in json.loads(listing)["devices"]]:
        pytest.skip("there is no OpenCL device")
    script = """
solve(130)
if os.fork() == 0:
    solve(130)
    os._exit(0)
assert os.wait()[1] == 0
"""
    trace = tmp_path / "trace.json"
    run(script, YOKE_DEVICES="opencl:0", YOKE_TRACE=trace)
    assert any(e.get("args", {}).get("target") == "opencl:0" for e in events_in(trace))


def test_plain_names_take_64_bits_where_the_program_does():
    script = """
for spelling in "{}_", "LAPACKE_{}":
    solve(7, spelling=spelling, wide=True)
    assert call(yoke, "dsposv", np.eye(2), np.eye(2), spelling, wide=True, n=-1).info < 0
"""
    run(script, LD_PRELOAD=os.environ["YOKE_WIDE_LAPACK"])
    errors = run(script, YOKE_LAPACK_LIBRARY=WIDE_LIBRARY).stderr
    assert errors.count("argument 2 of DSPOSV") == 2


def test_the_check_for_nan_can_be_turned_off():
    script = "print(call(yoke, 'dsgesv', np.eye(2), np.full((2, 1), np.nan), 'LAPACKE_{}').info)"
    assert run(script, LAPACKE_NANCHECK=0).stdout == "0\n"


@pytest.mark.parametrize("threads", [1, 8])
def test_it_factors_in_place_when_there_is_no_room_for_more(threads):
    script = """
import resource
n = 1500
a, b = np.asfortranarray(uniform("dsgesv", n, n)), np.ones((n, 1))
factors, x = a.copy("F"), np.zeros((n, 1))
ipiv, numbers = np.zeros(n, np.int32), np.zeros(1, np.int32)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2 * n * n, -1))
info = yoke.LAPACKE_dsgesv(102, n, 1, factors.ctypes, n, ipiv.ctypes, b.ctypes, n, x.ctypes, n,
                           numbers.ctypes)
resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
assert (info, numbers[0]) == (0, -1), (info, numbers)
assert normwise_error(a, b, x) < 200
"""
    run(script, YOKE_THREADS=threads)


def test_floating_point_traps_and_flags_are_left_alone():
    run("""
maths = ctypes.CDLL("libm.so.6")
n, every = 20, 0x1f
for a in np.eye(n), np.zeros((n, n)):
    b, x, numbers = np.ones(n), np.ones(n), np.zeros(n + 1, np.int32)
    maths.feclearexcept(every)
    maths.feenableexcept(0x5)
    yoke.LAPACKE_dsgesv(102, n, 1, a.ctypes, n, numbers.ctypes, b.ctypes, n, x.ctypes, n,
                        numbers[n:].ctypes)
    maths.fedisableexcept(every)
    assert maths.fetestexcept(0x5) == 0
""")

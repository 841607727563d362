"""Systems, a check of their answers, and a way to run a program of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np


def random_array(shape, dtype=float, seed=0):
    generator = np.random.default_rng(seed)
    entries = generator.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        entries = entries + 1j * generator.uniform(-1, 1, shape)
    return np.asarray(entries, dtype)


def system(n, dtype=float, seed=0):
    return random_array((n, n), dtype, seed), random_array(n, dtype, seed + 1)


def assert_solves(a, x, b):
    """To the backward error of FP64, with room for the rounding of this check."""
    a, b = np.asarray(a), np.asarray(b)
    assert x.shape[-b.ndim :] == b.shape
    scale = np.abs(a) @ np.abs(x) + np.abs(b)
    assert np.all(np.abs(a @ x - b) <= (8 + a.shape[-1] ** 0.5) * 2**-52 * scale)


def thread_count():
    return len(os.listdir("/proc/self/task"))


def run_program(text, *arguments, **variables):
    """Run it after the usual imports, and return what it printed. It must end cleanly."""
    opening = "import os, signal, sys, threading, time, numpy as np, yoke\nfrom support import *\n"
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    python = [sys.executable, "-B", "-W", "ignore::DeprecationWarning", "-X", "faulthandler"]
    result = subprocess.run(
        [*python, "-c", opening + textwrap.dedent(text), *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path, **variables},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (result.returncode, result.stderr) == (0, ""), (
        f"exit {result.returncode}\n{result.stderr}"
    )
    return result.stdout

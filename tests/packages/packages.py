"""The packages under test, and the checks that every installed Yoke must pass."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DIST = Path(os.environ.get("YOKE_DIST", ROOT / "build/dist"))
VERSION = re.search(r'YOKE_VERSION "(.*)"', (ROOT / "include/yoke/context.h").read_text())[1]
CONSUMER = Path(__file__).with_name("consumer")
# As scripts/test builds, so that the compiler's cache has most of the objects.
CACHED_BUILD = {
    "YOKE_WERROR": "ON",
    "CMAKE_C_COMPILER_LAUNCHER": ROOT / "scripts/lib/compiler-cache",
}


def package(pattern):
    (path,) = DIST.glob(pattern)
    return path


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def output_of(*line, code=0, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(line, env=environment, text=True, capture_output=True, timeout=800)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout if code == 0 else done.stderr


def definitions(options, lead="-D"):
    return [f"{lead}{name}={value}" for name, value in options.items()]


def check_command(*yoke):
    """The command solves a system, and loads each of its modules."""
    Path("A.csv").write_text("0,2,1\n1,-2,-3\n-1,1,2\n")
    Path("b.csv").write_text("7\n-12\n7\n")
    Path("x.csv").unlink(missing_ok=True)
    output_of(*yoke, "solve", "A.csv", "b.csv", "-o", "x.csv")
    assert list(map(float, Path("x.csv").read_text().split())) == pytest.approx([1, 2, 3])

    # A module that is absent or cannot be loaded is named in a warning, or in a reason for a skip.
    rated = json.loads(output_of(*yoke, "hpl", "-n", "400", "--json", YOKE_ISA="blas"))
    assert rated["runs"][0]["passed"]
    assert "warnings" not in rated
    found = json.loads(output_of(*yoke, "devices", "--no-measure", "--json"))
    assert "opencl" in {device["kind"] for device in found["devices"]}
    assert "/cuda.so" not in str(found["skipped"])


def check_program(*line, **variables):
    assert "x = (1, 2, 3)" in output_of(*line, **variables)


def configure_consumer(code=0, **options):
    return output_of("cmake", "-S", CONSUMER, "-B", "consumer", *definitions(options), code=code)


def check_consumer(programs=("solve", "drop_in"), **options):
    configure_consumer(**options)
    output_of("cmake", "--build", "consumer")
    for program in programs:
        check_program(f"consumer/{program}")

"""What cmake --install gives a user."""

import os
import shlex
import subprocess
from pathlib import Path

from driver import COMMAND, ROOT


def output_of(*line, **variables):
    return subprocess.check_output(line, text=True, env={**os.environ, **variables})


def test_the_installed_tree_works_wherever_it_is_moved():
    output_of("cmake", "--install", COMMAND.parents[1], "--prefix", Path("first").resolve())
    prefix = Path("first").rename("moved").resolve()
    (package_file,) = prefix.rglob("yoke.pc")
    libraries = package_file.parents[1]
    assert "/moved/" in output_of("ldd", prefix / "bin/yoke").partition("libyoke")[2].split()[2]
    assert "PASSED" in output_of(prefix / "bin/yoke", "hpl", "-n", "500")

    flags = output_of(
        "pkg-config", "--cflags", "--libs", "yoke", PKG_CONFIG_PATH=package_file.parent
    )
    output_of("cc", ROOT / "examples/solve.c", *shlex.split(flags), "-lm", "-o", "example")
    assert "x = (1, 2, 3)" in output_of("./example", LD_LIBRARY_PATH=libraries)

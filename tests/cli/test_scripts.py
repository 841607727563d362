"""The checks and reports in scripts/lib: each must notice what it is there to notice."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from driver import ROOT

CMOCKA_OUTPUT = """[==========] Running 3 test(s).
[ RUN      ] test_one
[       OK ] test_one
[ RUN      ] test_one_more
data is absent
[  SKIPPED ] test_one_more
[ RUN      ] test_three
[       OK ] test_three
[  PASSED  ] 2 test(s).
[  SKIPPED ] 1 test(s), listed below:
[  SKIPPED ] test_one_more
"""
PYTEST_OUTPUT = """a/test_x.py::test_a[16-0-FAILED] PASSED   [ 33%]
a/test_x.py::test_b[not PASSED yet] FAILED [ 66%]
a/test_x.py::test_c SKIPPED (no data)     [100%]
FAILED a/test_x.py::test_b[not PASSED yet] - assert False
"""
UNITTEST_OUTPUT = """test_a (__main__.Files.test_a) ... ok
test_b (__main__.Files)
A docstring. ... ok
test_c (__main__.Files.test_c) ... skipped 'no data'
"""


def script(name, *arguments, **options):
    line = [sys.executable, ROOT / "scripts/lib" / name, *arguments]
    return subprocess.run(line, text=True, capture_output=True, check=False, **options)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


@pytest.mark.parametrize(
    ("status", "output", "failed_stages", "counts"),
    [
        ("run", CMOCKA_OUTPUT, [], (2, 0, 1)),
        ("fail", CMOCKA_OUTPUT + "LeakSanitizer: detected memory leaks", ["release"], (2, 1, 1)),
        ("fail", PYTEST_OUTPUT, ["release"], (1, 1, 1)),
        ("run", UNITTEST_OUTPUT, [], (2, 0, 1)),
        ("run", "an example's output", [], (1, 0, 0)),
        ("run", "an example's output", ["lint"], (1, 1, 0)),
        ("notrun", "Unable to find executable", [], (0, 1, 0)),
    ],
    ids=["cmocka", "leak", "pytest", "unittest", "program", "lint", "absent"],
)
def test_summary_counts_cases(status, output, failed_stages, counts):
    program = f'<testcase name="t" status="{status}"><system-out>{escape(output)}</system-out>'
    report = write("release/report.xml", f"<testsuite>{program}</testcase></testsuite>")
    done = script("summary.py", "--reports", report, "--failed", *failed_stages)
    assert done.stdout.splitlines()[-1] == "{} passed, {} failed, {} skipped".format(*counts)
    assert done.returncode == counts[1]
    assert done.stdout.count("  skipped: t test_") == counts[2]


def test_summary_shows_a_stage_that_could_not_run():
    done = script("summary.py", "--skipped", "arm")
    assert "arm stage: 0 passed, 0 failed, 1 skipped" in done.stdout
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("src/dense/a.c", "base/low.h", True),
        ("src/dense/kernels/a.c", "../high.h", True),
        ("src/base/a.c", "dense/high.h", False),
        ("src/base/a.c", "../dense/high.h", False),
        ("src/unplaced/a.c", "base/low.h", False),
        ("cli/a.c", "base/low.h", False),
        ("tests/a.c", "dense/high.h", True),
    ],
)
def test_layers(source, header, allowed):
    write("src/base/low.h", "")
    write("src/dense/high.h", "")
    done = script("layers.py", write(source, f'#include <stdio.h>\n#include "{header}"\n'))
    assert (done.returncode, source in done.stdout) == ((0, False) if allowed else (1, True))


def test_ratios_are_listed_worst_first():
    rows = [
        "absent\tX (missing)\t1\t-\ts\t-\t1\t2",
        "best\tX\t1\t10\ts\t10.0\t1\t2",
        "worst\tX\t2\t1\ts\t0.50\t1\t-",
        "middle\tX\t1\t2\ts\t2.00\t-\t3",
    ]
    lines = script("ratios.py", input="\n".join(rows)).stdout.splitlines()[1:5]
    assert [(line.split()[0], line.split()[-1]) for line in lines] == [
        ("worst", "MUST"),
        ("middle", "aim"),
        ("best", "2"),
        ("absent", "compared"),
    ]
    assert script("ratios.py", input="stray text").returncode == 1


def test_missing_packages_are_named_where_they_cannot_be_installed():
    shutil.copytree(ROOT / "scripts", "checkout/scripts")
    Path("bin").mkdir()
    for name in ("bash", "dirname", "readlink", "mkdir", "flock", "cmake"):
        Path("bin", name).symlink_to(shutil.which(name))
    done = subprocess.run(
        ["checkout/scripts/run"],
        env={"PATH": Path("bin").resolve()},
        text=True,
        capture_output=True,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "libhwloc-dev" in done.stderr
    assert "cmake" not in done.stderr


MOCK_STEP = """#!/usr/bin/env bash
case $1 in
build) mkdir -p "$folder/build/bin" && cp "$0" "$folder/build/bin/yoke" ;;
tests) echo "part $part broke" && exit 1 ;;
hpl) printf 'early\\tpeer\\t1\\t2\\ts\\t2\\t-\\t-\\n' >>"$logs/rows.tsv"
    sleep 100 & echo $! >"$logs/sleeper" && wait ;;
esac
"""


def gpu_check(*arguments):
    shutil.copytree(ROOT / "scripts", "scripts", dirs_exist_ok=True)
    write("scripts/lib/gpu-step", MOCK_STEP)
    line = ["scripts/gpu-check", "--logs", "my logs", *arguments]
    return subprocess.run(line, text=True, capture_output=True, check=False)


def test_gpu_check_carries_on_and_keeps_what_a_hung_step_measured():
    result = gpu_check("--seconds", "4", "--part", "a|b", "tests", "trace", "hpl", "cpu")
    assert result.returncode == 1
    assert "part a|b broke" in result.stdout
    steps = [line.split() for line in Path("my logs/steps.txt").read_text().splitlines()]
    assert [(words[0], words[3]) for words in steps] == [
        ("build", "ok"),
        ("tests", "FAILED"),
        ("trace", "ok"),
        ("hpl", "STOPPED"),
        ("cpu", "NOT"),
    ]
    assert "\nearly " in Path("my logs/summary.txt").read_text()
    sleeper = Path("/proc", Path("my logs/sleeper").read_text().strip(), "cmdline")
    assert not sleeper.exists() or not sleeper.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["devices", "cpu"], 0), (["everything"], 2), (["--size"], 2), (["--seconds", "1s"], 2)],
)
def test_gpu_check_checks_its_arguments(arguments, status):
    assert gpu_check(*arguments).returncode == status

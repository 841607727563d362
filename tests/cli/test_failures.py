"""Bad input names its cause, has the right exit code, and leaves every file as it was."""

import gzip
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from driver import fails, run, run_json, save, uniform

BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture(autouse=True)
def old_output(folder):
    """fails() checks that no file changes."""
    (folder / "x.mtx").write_text("an earlier answer")


@pytest.mark.parametrize("n", [2, 300])
@pytest.mark.parametrize("output", ["x.mtx", "new.mtx"])
def test_a_singular_matrix_exits_1_though_the_system_is_consistent(n, output):
    a = uniform(n, n)
    a[:, -1] = a[:, 0]
    save(a=a)
    message = fails("solve", "a.npy", "-o", output, code=1)
    assert message.startswith("a.npy: ")
    assert "singular" in message
    assert run_json("solve", "a.npy", code=1)["status"] == "singular matrix"


def test_an_answer_that_overflows_exits_1():
    save(a=[[1e-300]], b=[1e300])
    assert "a.npy" in fails("solve", "a.npy", "b.npy", "-o", "x.mtx", code=1)


@pytest.mark.parametrize(
    ("name", "text", "pattern"),
    [
        ("nan.csv", "1,2\n3,nan\n", ["2", "nan"]),
        ("infinite.mtx", BANNER + "2 2 2\n1 1 1\n2 2 inf\n", ["4", "inf"]),
        ("ragged.csv", "1,2,3\n4,5,6\n7,8\n", ["3"]),
        ("truncated.mtx", BANNER + "2 2 4\n1 1 1\n2 2 1\n", ["4"]),
        ("outside.mtx", BANNER + "2 2 1\n7 1 1\n", ["3", "7"]),
        ("huge.mtx", BANNER + "9000000 9000000 1\n1 1 1\n", ["memory"]),
        ("empty.txt", "", []),
        ("wide.csv", "1,2,3\n4,5,6\n", ["2 x 3", "square"]),
        ("large.csv", "1,2\n1e308,1e308\n", ["overflows in row 2"]),
    ],
)
def test_a_bad_matrix_is_named(name, text, pattern):
    Path(name).write_text(text)
    message = fails("solve", name, "-o", "x.mtx")
    assert name in message
    for part in pattern:
        assert part in message.lower().replace(name, "")


def test_bad_binary_files():
    save(a=uniform(40, 40), b=np.array([1, 2, np.nan, 4, 5]))
    whole = Path("a.npy").read_bytes()
    Path("cut.npy").write_bytes(whole[:-8])
    Path("cut.npy.gz").write_bytes(gzip.compress(whole)[:-100])
    for name in ("cut.npy", "cut.npy.gz"):
        assert name in fails("solve", name, "-o", "x.mtx")
    assert "b.npy" in fails("solve", "A.mtx", "b.npy", "-o", "x.mtx")


@pytest.mark.parametrize("shape", [(4,), (2, 5), (1, 4)])
def test_mismatched_sizes_name_both_files(shape):
    save(b=np.ones(shape))
    message = fails("solve", "A.mtx", "b.npy", "-o", "x.mtx")
    assert f"b.npy has {shape[0]} row" in message
    assert "A.mtx is 5 x 5" in message


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["absent.mtx"], "absent.mtx: No such file"),
        (["-o", "absent/x.mtx"], "absent/x.mtx"),
        (["-o", "x.docx"], "x.docx"),
        (["--trace", "absent/trace.json"], "absent/trace.json"),
    ],
)
def test_paths_are_checked_before_the_matrix_is_read(options, expected):
    os.mkfifo("never.mtx")  # reading it would wait for ever
    assert expected in fails("solve", "never.mtx", *options)


@pytest.mark.parametrize("option", ["-o", "--trace"])
@pytest.mark.parametrize("path", ["A.mtx", "./b.mtx", "soft.mtx", "hard.mtx"])
def test_an_input_is_never_overwritten(option, path):
    os.symlink("A.mtx", "soft.mtx")
    os.link("b.mtx", "hard.mtx")
    assert "would overwrite the input" in fails("solve", "A.mtx", "b.mtx", option, path)


def test_nor_by_the_trace_variable(monkeypatch):
    monkeypatch.setenv("YOKE_TRACE", "A.mtx")
    assert "would overwrite the input" in fails("solve", "A.mtx")


@pytest.mark.parametrize("name", ["x.mtx", "new.mtx"])
def test_the_output_and_the_trace_differ(name):
    assert "both" in fails("solve", "A.mtx", "-o", name, "--trace", f"./{name}")


def test_bad_input_leaves_an_old_trace():
    Path("trace.json").write_text("an earlier trace")
    assert "square" in fails("solve", "b.mtx", "--trace", "trace.json")


def test_a_trace_that_cannot_be_written_leaves_no_answer():
    assert "/dev/full" in fails("solve", "A.mtx", "-o", "new.mtx", "--trace", "/dev/full")


def test_a_write_that_fails_halfway_leaves_the_old_file():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    save(a=uniform(60, 60), b=uniform(60, 60, seed=2))
    assert "x.mtx" in fails("solve", "a.npy", "b.npy", "-o", "x.mtx", preexec_fn=limit_file_size)


@pytest.mark.parametrize("line", ["--help", "solve A.mtx", "solve A.mtx --json", "hpl -n 50"])
def test_a_failed_write_to_standard_output_is_an_error(line):
    with Path("/dev/full").open("w") as full:
        done = run(*line.split(), stdout=full, code=2)
    assert done.stderr == "yoke: cannot write to standard output: No space left on device\n"

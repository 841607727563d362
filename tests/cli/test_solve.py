"""yoke solve's answers and output, checked against NumPy and SciPy."""

import gzip
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from driver import (
    PRECISIONS,
    ROOT,
    assert_as_good_as_lapack,
    fails,
    run,
    run_json,
    save,
    snapshot,
    solve,
    uniform,
)

DATA = Path(os.environ.get("YOKE_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
READERS = {
    "mtx": scipy.io.mmread,
    "npy": np.load,
    "csv": lambda path: np.loadtxt(path, delimiter=","),
    "tsv": lambda path: np.loadtxt(path, delimiter="\t"),
    "txt": np.loadtxt,
    "mtx.gz": scipy.io.mmread,
}


def test_the_example():
    done = run("solve", "A.mtx", "b.mtx", "-o", "x.mtx")
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), [[1], [2], [3], [4], [5]], rtol=1e-14)
    for word in ("precision", "method", "kernel", "iterations", "backward error", "condition"):
        assert re.search(rf"^  {word}.* \S", done.stdout, re.MULTILINE)
    assert done.stdout.endswith("Wrote x.mtx\n")
    assert done.stderr == ""


def test_json_describes_the_solve():
    a = uniform(150, 150)
    result = solve(a, uniform(150, 3, seed=2), "--precision", "fp32")
    assert (result["n"], result["right_hand_sides"], result["method"]) == (150, 3, "lu")
    assert result["seconds"] > 0
    assert result["iterations"] >= 1
    assert 0 < result["backward_error"] < 1e-14
    assert 0.1 < result["condition_estimate"] / np.linalg.cond(a, np.inf) < 1.1
    assert result["forward_error"] is None


@pytest.mark.parametrize("precision", ["auto", *PRECISIONS])
def test_every_precision_reaches_fp64_accuracy(precision):
    a, b = uniform(301, 301) + 8 * np.eye(301), uniform(301, 2, seed=2)
    result = solve(a, b, "--precision", precision, "--nb", 64, "--interval", 2)
    assert result["precision"] in (PRECISIONS if precision == "auto" else [precision])
    assert_as_good_as_lapack(a, b)


def test_the_output_names_the_precision_that_was_needed():
    left, _, right = np.linalg.svd(uniform(200, 200))
    a, b = left * np.logspace(0, -12, 200) @ right, uniform(200, seed=2)
    result = solve(a, b, "--precision", "int8", "--nb", 32)
    assert result["precision"] == "fp64"
    assert result["factorizations"] > 1
    assert_as_good_as_lapack(a, b)


@pytest.mark.parametrize(("option", "used"), [("auto", "cholesky"), ("LU", "lu")])
def test_method(option, used):
    half = uniform(300, 300)
    a, b = half + half.T + 30 * np.eye(300), uniform(300, seed=2)
    assert solve(a, b, "--method", option)["method"] == used
    assert_as_good_as_lapack(a, b)


@pytest.mark.parametrize("order", "CF")
def test_transpose(order):
    a, b = np.asarray(uniform(70, 70), order=order), uniform(70, 2, seed=2)
    solve(a, b, "--transpose")
    assert_as_good_as_lapack(a.T, b)


@pytest.mark.parametrize("options", [[], ["--transpose"]])
def test_without_b_the_answer_is_ones(options):
    save(a=uniform(70, 70))
    result = run_json("solve", "a.npy", "-o", "x.npy", *options)
    assert result["forward_error"] == np.max(abs(np.load("x.npy") - 1)) < 1e-11
    assert "largest |x - 1|" in run("solve", "a.npy", *options).stdout


def test_a_row_is_taken_as_a_vector():
    Path("b.csv").write_text(",".join(map(str, scipy.io.mmread("b.mtx").ravel())) + "\n")
    run("solve", "A.mtx", "b.csv", "-o", "x.mtx")
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), [[1], [2], [3], [4], [5]], rtol=1e-14)


def test_a_row_is_many_systems_when_n_is_one():
    assert solve([[4.0]], [[1.0, 2.0, 3.0]])["right_hand_sides"] == 3
    assert np.load("x.npy").tolist() == [[0.25, 0.5, 0.75]]


@pytest.mark.parametrize("extension", READERS)
def test_every_format_holds_the_same_bits(extension):
    solve(uniform(20, 20), uniform(20, 3, seed=2))
    run("solve", "a.npy", "b.npy", "-o", f"y.{extension}")
    assert np.array_equal(READERS[extension](f"y.{extension}"), np.load("x.npy"))


def test_a_gzipped_spreadsheet_and_a_pipe():
    Path("a.csv.gz").write_bytes(gzip.compress(b"first;second\r\n0,5;1\r\n2;0,25\r\n"))
    run("solve", "a.csv.gz", "/dev/stdin", "-o", "x.txt", input="2.5\n2.5\n")
    np.testing.assert_allclose(np.loadtxt("x.txt"), [1, 2], rtol=1e-14)


def test_without_an_output_a_short_preview_is_shown():
    before = snapshot()
    values = run("solve", "A.mtx", "b.mtx").stdout.partition("x =\n")[2].split()
    np.testing.assert_allclose(list(map(float, values)), [1, 2, 3, 4, 5], rtol=1e-14)
    assert snapshot() == before
    save(a=uniform(90, 90))
    text = run("solve", "a.npy", "a.npy").stdout
    assert len(text.splitlines()) < 20
    assert "90 x 90 values; -o FILE" in text


def test_quiet_prints_nothing():
    done = run("solve", "A.mtx", "--quiet", "-o", "x.mtx")
    assert done.stdout == done.stderr == ""
    assert Path("x.mtx").exists()


def test_a_run_repeats_bit_for_bit():
    answers = set()
    for _ in range(3):
        solve(uniform(400, 400), uniform(400, seed=2), "--threads", 3, "--seed", 2**64 - 1)
        answers.add(Path("x.npy").read_bytes())
    assert len(answers) == 1


def test_trace():
    solve(uniform(600, 600), uniform(600), "--trace", "trace.json", "--threads", 2)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert any(event["ph"] == "X" and event["dur"] > 0 for event in events)


@pytest.mark.parametrize("name", ["494_bus", "west0479"])
def test_real_matrices(name):
    path = DATA / "matrices" / f"{name}.mtx"
    if not path.exists():
        pytest.skip(f"{path} is absent; set YOKE_TEST_DATA to run this test")
    a = scipy.io.mmread(path).toarray()
    b = a @ uniform(len(a))
    save(b=b)
    run("solve", path, "b.npy", "-o", "x.npy")
    assert_as_good_as_lapack(a, b)


def test_a_two_by_two_table_is_in_doubt_only_as_b():
    Path("a.csv").write_text("4,1\n1,3\n")
    assert run("solve", "a.csv").stderr == ""
    assert run("solve", "a.csv", "a.csv").stderr.count("read as two values") == 1


def test_a_numbered_header_is_named_as_the_likely_cause():
    Path("a.csv").write_text("0,1,2\n4,1,0\n1,3,0\n0,0,1\n")
    Path("b.csv").write_text("0\n1\n2\n3\n4\n5\n")
    assert "header=False" in fails("solve", "a.csv")
    assert "header=False" in fails("solve", "A.mtx", "b.csv")


def test_a_first_column_that_counts_up_is_in_doubt_only_as_b():
    Path("a.csv").write_text("0,1,2\n1,0,1\n2,1,0\n")
    assert run("solve", "a.csv").stderr == ""
    assert run("solve", "a.csv", "a.csv").stderr.count("index=False") == 1


def test_a_piped_answer_is_alone_on_standard_output():
    done = run("solve", "A.mtx", "b.mtx", "-o", "/dev/stdout")
    np.testing.assert_allclose(np.loadtxt(done.stdout.splitlines()), [1, 2, 3, 4, 5], rtol=1e-14)
    assert "JSON" in run_json("solve", "A.mtx", "-o", "/dev/stdout", code=2)["error"]

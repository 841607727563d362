"""yoke hpl: the runs, their table and their JSON."""

import itertools
import json
import os
import re
from pathlib import Path

import pytest
from driver import EXAMPLES, PRECISIONS, fails, run, run_json, write_hpl_input

# The heading and a result as HPL 2.3 prints them, to the column.
HEADING = "T/V                N    NB     P     Q               Time                 Gflops"
RESULT = re.compile(
    rf"^={{80}}\n{HEADING}\n-{{80}}\n"
    r"W(?P<order>[RC])\d\d[LCR]\d[LCR]\d(?P<n>[ \d]{12})(?P<nb>[ \d]{6})(?P<p>[ \d]{6})"
    r"(?P<q>[ \d]{6})[ \d]{16}\.\d\d {13}(?P<gflops>\d\.\d{4}e[+-]\d\d)\n-{80}\n"
    + re.escape("||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   ")
    + r"(?P<residual>\d\.\d{8}e[+-]\d\d) \.{6} (?P<verdict>PASSED|FAILED)$",
    re.MULTILINE,
)


def table(text):
    rows = list(RESULT.finditer(text))
    assert len(rows) == len(re.findall("PASSED|FAILED", text)) == len(re.findall("W[RC]", text))
    return rows


def one_run(*options, **keywords):
    (result,) = run_json("hpl", "-n", 300, *options, **keywords)["runs"]
    return result


def test_json_of_a_default_run():
    result = one_run()
    assert result["n"] == 300
    assert (result["passed"], result["conforming"], result["resumed"]) == (True, True, False)
    assert result["failure"] is result["nonconformance"] is None
    assert result["precision"] in ("fp32", "fp16", "bf16")
    assert 1 <= result["iterations"] <= 50
    assert 0 < result["scaled_residual"] < 16
    operations = 2 / 3 * 300**3 + 3 / 2 * 300**2
    assert result["gflops"] == pytest.approx(operations / result["seconds"] / 1e9)


def test_the_table_is_in_the_layout_of_hpl():
    done = run("hpl", "-n", 300, "--nb", 48)
    (row,) = table(done.stdout)
    assert [int(row[key]) for key in ("n", "nb", "p", "q")] == [300, 48, 1, 1]
    assert float(row["residual"]) == pytest.approx(one_run("--nb", 48)["scaled_residual"])
    assert row["verdict"] == "PASSED"
    assert "conforms to the HPL-MxP rules" in done.stdout
    assert "\n              1 tests completed and passed residual checks,\n" in done.stdout
    assert done.stderr == ""


def test_quiet_keeps_the_result():
    text = run("hpl", "-n", 100, "--quiet").stdout
    assert RESULT.match(text)
    assert "Finished" not in text


@pytest.mark.parametrize("precision", PRECISIONS)
def test_integers_do_not_conform(precision):
    result = one_run("--precision", precision.upper(), "--nb", 64, "--interval", 2)
    assert (result["precision"], result["passed"]) == (precision, True)
    assert result["conforming"] == (not precision.startswith("int"))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--precision", "int8"], "16-bit"),
        (["--matrix", "dominant"], "dominant"),
        (["--threshold", "16.5"], "16"),
        (["--max-iterations", "51"], "50"),
    ],
)
def test_a_run_says_why_it_does_not_conform(options, reason):
    result = one_run(*options)
    assert not result["conforming"]
    assert reason in result["nonconformance"]
    assert f"does not conform: {result['nonconformance']}" in run("hpl", "-n", 300, *options).stdout


def test_the_tunable_matrix_conforms():
    result = one_run("--matrix", "tunable")
    assert (result["matrix"], result["passed"], result["conforming"]) == ("tunable", True, True)


def test_the_seed_chooses_the_matrix():
    residuals = [one_run(*seed)["scaled_residual"] for seed in ([], [], ["--seed", 7])]
    assert residuals[0] == residuals[1] != residuals[2]


def test_failed_exits_1():
    done = run("hpl", "-n", 300, "--threshold", "1e-12", code=1)
    assert [row["verdict"] for row in table(done.stdout)] == ["FAILED"]
    assert " 1 tests completed and failed" in done.stdout
    assert done.stderr.startswith("yoke: 1 of 1 run failed; N = 300: ")
    result = run_json("hpl", "-n", 300, "--threshold", "1e-12", code=1)
    assert not result["runs"][0]["passed"]
    assert result["runs"][0]["failure"] in result["error"]


def test_a_share_of_memory():
    """Four times the memory holds a matrix of about twice the order."""
    share = 16e6 / (os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    small, large = (
        run_json("hpl", "--nb", 16, "--memory", text)["runs"][0]["n"]
        for text in (f"{share / 4}", f"{100 * share}%")
    )
    assert 4 * large**2 < 16e6
    assert large > 1.8 * small


def test_every_combination_runs_in_the_order_of_hpl():
    path = write_hpl_input(sizes=(100, 33), widths=(16, 32), grids=((1, 1), (2, 3)), order=1)
    expected = list(itertools.product(("1x1", "2x3"), (100, 33), (16, 32)))
    runs = run_json("hpl", path)["runs"]
    assert [(r["requested_grid"], r["n"], r["nb"]) for r in runs] == expected
    assert {r["grid"] for r in runs} == {"1x1"}
    text = run("hpl", path).stdout
    assert [(int(r["n"]), int(r["nb"])) for r in table(text)] == [e[1:] for e in expected]
    assert {(r["order"], int(r["p"]), int(r["q"])) for r in table(text)} == {("C", 1, 1)}
    assert text.count("2x3 needs 6 ranks; ran on the one present") == 4


def test_options_override_the_file():
    path = write_hpl_input(sizes=(100, 10**8), widths=(16, 32), grids=((1, 1), (2, 3)), threshold=1)
    result = run_json("hpl", path, "-n", 64, "--nb", 48, "--grid", "4X1", "--threshold", 8)
    assert result["threshold"] == 8
    assert [(r["n"], r["nb"], r["requested_grid"]) for r in result["runs"]] == [(64, 48, "4x1")]


def test_the_threshold_in_the_file_counts():
    assert not run_json("hpl", write_hpl_input(threshold=1e-12), code=1)["runs"][0]["passed"]


def test_the_check_cannot_be_switched_off():
    result = run_json("hpl", write_hpl_input(threshold=-16))
    assert result["threshold"] == 16
    assert "every run is checked" in result["warnings"][0]
    assert run("hpl", "HPL.dat").stderr.startswith("yoke: warning: ")
    assert run("hpl", "HPL.dat", "--quiet").stderr == ""


def test_the_example_file():
    assert len(table(run("hpl", EXAMPLES / "HPL.dat", "-n", 300).stdout)) == 2


def test_all_runs_are_checked_before_the_first():
    message = fails("hpl", write_hpl_input(sizes=(100, 9000000), device=8))
    assert message.startswith("HPL.dat: ")
    assert "memory" in message


def test_a_malformed_file_is_named_with_its_line():
    assert re.search(r"HPL\.dat\D*6\b", fails("hpl", write_hpl_input(sizes=("many",))))


def test_device_7_is_standard_error():
    done = run("hpl", write_hpl_input(device=7))
    assert (done.stdout, len(table(done.stderr))) == ("", 1)


@pytest.mark.parametrize(
    ("threshold", "code", "verdict"), [(16, 0, "PASSED"), (1e-12, 1, "FAILED")]
)
def test_another_device_is_the_file(threshold, code, verdict):
    path = write_hpl_input(device=8, sizes=(50, 60), threshold=threshold)
    Path("HPL.out").write_text("earlier results")
    assert run("hpl", path, code=code).stdout.endswith("Wrote HPL.out\n")
    assert [row["verdict"] for row in table(Path("HPL.out").read_text())] == [verdict] * 2
    Path("HPL.out").unlink()
    assert len(run_json("hpl", path, code=code)["runs"]) == 2
    assert "End of Tests." in Path("HPL.out").read_text()


@pytest.mark.parametrize(
    ("output", "expected"),
    [("absent/HPL.out", "absent/HPL.out"), ("HPL.dat", "would overwrite"), ("trace.json", "both")],
)
def test_a_bad_output_is_refused_before_the_first_run(output, expected):
    assert expected in fails("hpl", write_hpl_input(output, device=8), "--trace", "trace.json")


def test_trace():
    run("hpl", "-n", 600, "--trace", "trace.json")
    assert any(e["ph"] == "X" for e in json.loads(Path("trace.json").read_text())["traceEvents"])


def test_a_rounded_panel_width_is_pointed_out():
    assert "NB = 100 was asked for; ran with 112" in run("hpl", "-n", 300, "--nb", 100).stdout
    assert "asked for" not in run("hpl", "-n", 300, "--nb", 96).stdout

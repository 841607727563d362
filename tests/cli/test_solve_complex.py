"""yoke solve on complex systems, checked against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.io
from driver import EXAMPLES, assert_as_good_as_lapack, fails, run, run_json, save, solve, uniform

CIRCUIT = (EXAMPLES / "impedance.mtx", EXAMPLES / "voltages.csv")
CURRENTS = [1, 2j, 1 - 1j]
READERS = {
    "mtx": scipy.io.mmread,
    "npy": np.load,
    "csv": lambda path: np.loadtxt(path, complex, delimiter=","),
    "tsv": lambda path: np.loadtxt(path, complex, delimiter="\t"),
    "txt.gz": lambda path: np.loadtxt(path, complex),
}


def test_the_example_and_its_preview():
    summary, _, preview = run("solve", *CIRCUIT).stdout.partition("x =\n")
    assert summary.startswith("Solved 3 complex equations for 1 right-hand side")
    values = [complex(line.replace(" ", "").replace("i", "j")) for line in preview.splitlines()]
    np.testing.assert_allclose(values, CURRENTS, rtol=1e-14)


@pytest.mark.parametrize("fields", [(complex, complex), (complex, float), (float, complex)])
def test_x_is_complex_if_either_is(fields):
    a, b = uniform(150, 150, field=fields[0]), uniform(150, 2, seed=2, field=fields[1])
    assert solve(a, b)["field"] == "complex"
    assert_as_good_as_lapack(a, b)


def test_a_real_system_stays_real():
    a, b = uniform(9, 9), uniform(9, seed=2)
    assert solve(a, b, "--adjoint")["field"] == "real"
    assert np.load("x.npy").dtype == float
    assert_as_good_as_lapack(a.T, b)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("option", ["--transpose", "--adjoint"])
def test_transposes(option, order):
    a = np.asarray(uniform(70, 70, field=complex), order=order)
    b = uniform(70, 2, seed=2, field=complex)
    solve(a, b, option)
    assert_as_good_as_lapack(a.conj().T if option == "--adjoint" else a.T, b)


def test_only_one_transpose_may_be_given():
    assert "not both" in fails("solve", "A.mtx", "--transpose", "--adjoint")


@pytest.mark.parametrize("options", [[], ["--transpose"], ["--adjoint"]])
def test_without_b_the_answer_is_ones(options):
    save(a=uniform(70, 70, field=complex))
    error = run_json("solve", "a.npy", "-o", "x.npy", *options)["forward_error"]
    assert error == pytest.approx(np.max(abs(np.load("x.npy") - 1)), rel=1e-12, abs=0)
    assert error < 1e-11


def test_a_hermitian_file_is_factored_by_cholesky():
    half = uniform(200, 200, field=complex)
    a, b = half + half.conj().T + 30 * np.eye(200), uniform(200, seed=2, field=complex)
    scipy.io.mmwrite("a.mtx", a, symmetry="hermitian", precision=17)
    np.savetxt("b.txt", b)
    result = run_json("solve", "a.mtx", "b.txt", "-o", "x.npy", "--method", "cholesky")
    assert result["method"] == "cholesky"
    assert_as_good_as_lapack(a, b)


def test_every_format_holds_the_same_bits():
    solve(uniform(20, 20, field=complex), uniform(20, 3, seed=2))
    for extension, read in READERS.items():
        run("solve", "a.npy", "b.npy", "-o", f"y.{extension}")
        assert np.array_equal(read(f"y.{extension}"), np.load("x.npy"))


def test_a_row_is_taken_as_a_vector_without_conjugation():
    run("solve", CIRCUIT[0], "/dev/stdin", "-o", "x.npy", input="14-3i,8+28i,-8-12i\n")
    np.testing.assert_allclose(np.load("x.npy"), CURRENTS, rtol=1e-14)


def test_failures():
    save(singular=[[1, 1j], [1j, -1]], huge=[[1, 0], [1e308j, 1e308j]])
    assert "singular" in fails("solve", "singular.npy", "-o", "x.npy", code=1)
    assert "overflows in row 2" in fails("solve", "huge.npy")

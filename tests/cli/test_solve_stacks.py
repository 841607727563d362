"""yoke solve on stacks of systems, checked against numpy.linalg.solve."""

import io
import subprocess

import numpy as np
import pytest
from driver import command_line, fails, run, run_json, save, solve, uniform


def matrices(*shape, field=float):
    return uniform(*shape, field=field) + 3 * np.eye(shape[-1])


def assert_as_numpy(a, b):
    x, expected = np.load("x.npy"), np.linalg.solve(a, b)
    assert (x.shape, x.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(x, expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((3000, 4, 4), (3000, 4, 1)),
        ((7, 4, 4), (7, 4, 3)),
        ((7, 4, 4), (1, 4, 3)),
        ((7, 4, 4), (4, 3)),
        ((7, 4, 4), (4, 1)),
        ((7, 4, 4), (4,)),
        ((4, 4), (7, 4, 2)),
        ((1, 4, 4), (7, 4, 2)),
        ((1, 4, 4), (4,)),
        ((7, 1, 1), (1,)),
    ],
)
def test_shapes_are_numpys(a_shape, b_shape):
    a, b = matrices(*a_shape), uniform(*b_shape, seed=2)
    result = solve(a, b)
    assert_as_numpy(a, b)
    assert (result["n"], result["systems"]) == (a_shape[-1], len(np.load("x.npy")))
    assert result["backward_error"] < 1e-15
    assert result["precision"] is result["condition_estimate"] is None
    assert "warnings" not in result


def test_fortran_order_and_the_transpose():
    a, b = np.asfortranarray(matrices(70, 9, 9)), np.asfortranarray(uniform(70, 9, 2, seed=2))
    solve(a, b, "--transpose")
    assert_as_numpy(a.swapaxes(1, 2), b)


@pytest.mark.parametrize("fields", [(complex, complex), (complex, float), (float, complex)])
def test_complex_stacks(fields):
    a, b = matrices(9, 5, 5, field=fields[0]), uniform(9, 5, 2, seed=2, field=fields[1])
    assert solve(a, b, "--adjoint")["field"] == "complex"
    assert_as_numpy(a.conj().swapaxes(1, 2), b)


def test_without_b_each_answer_is_ones():
    save(a=matrices(50, 6, 6))
    result = run_json("solve", "a.npy", "-o", "x.npy")
    assert np.load("x.npy").shape == (50, 6)
    assert result["forward_error"] == np.max(abs(np.load("x.npy") - 1)) < 1e-14
    text = run("solve", "a.npy").stdout
    assert text.startswith("Solved 50 systems of 6 equations for 1 right-hand side")
    assert text.endswith("saves the answers of all 50 systems.\n")


def test_b_from_text_and_x_to_a_pipe():
    a = matrices(5, 3, 3)
    save(a=a)
    command = command_line("solve", "a.npy", "/dev/stdin", "-o", "/dev/stdout")
    x = np.load(io.BytesIO(subprocess.check_output(command, input=b"1,2,3\n")))
    np.testing.assert_allclose(x, np.linalg.solve(a, [1, 2, 3]), rtol=0, atol=1e-14)


def test_a_vector_for_each_system_needs_three_dimensions():
    save(a=matrices(7, 4, 4), b=uniform(7, 4))
    assert "save b[..., None]" in fails("solve", "a.npy", "b.npy")
    a, b = matrices(4, 4, 4), uniform(4, 4, seed=2)
    assert "save b[..., None]" in solve(a, b)["warnings"][0]
    assert_as_numpy(a, b)


def test_the_first_system_that_fails_is_named():
    a = matrices(40, 4, 4)
    a[[16, 30], 2] = 0
    save(a=a)
    message = fails("solve", "a.npy", "-o", "x.npy", code=1)
    assert "system 17" in message
    assert "singular" in message
    assert run_json("solve", "a.npy", code=1)["failed_system"] == 17


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.npy -o x.csv", "only a .npy or .npy.gz file can hold a stack"),
        ("A.mtx b.npy -o x.mtx", "only a .npy or .npy.gz file can hold a stack"),
        ("a.npy b.npy", "b.npy has 6 matrices, but a.npy has 7"),
        (
            "a.npy small.npy",
            "each matrix of small.npy has 4 rows, but each matrix of a.npy is 5 x 5",
        ),
        ("b.npy", "each matrix of b.npy is 5 x 2, but the matrix must be square"),
        ("deep.npy", "4 dimensions, but a stack of matrices has 3"),
    ],
)
def test_refusals(arguments, message):
    save(a=matrices(7, 5, 5), b=uniform(6, 5, 2), small=uniform(7, 4, 1), deep=matrices(2, 2, 2, 2))
    assert message in fails("solve", *arguments.split())

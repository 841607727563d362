"""lu_factor and lu_solve: what they report, and that a change to the matrix is never missed."""

import gc
import itertools
import pickle

import numpy as np
import pytest
import scipy.linalg
from support import assert_solves, random_array, system

import yoke

CHANGED = r"a has changed since lu_factor\(a\).*copy=True"


@pytest.mark.parametrize("dtype", [float, complex])
def test_the_result_reports_on_the_latest_solve(dtype):
    a, b = system(300, dtype)
    lu = yoke.lu_factor(a, precision="fp32")
    assert (lu.shape, lu.precision, lu.iterations, lu.backward_error) == ((300, 300), "fp32", 0, 0)
    assert repr(lu) == "<yoke.LU (300, 300): lu in fp32 on cpu>"
    for trans, matrix in enumerate([a, a.T, a.conj().T]):
        x, report = yoke.lu_solve(lu, b, trans, report=True)
        assert_solves(matrix, x, b)
        assert report == lu.report
        assert lu.iterations > 0
        assert 0 < lu.backward_error <= 2**-51


def test_many_right_hand_sides_choose_fp64():
    a, _ = system(300)
    assert yoke.lu_factor(a, right_hand_sides=1).precision != "fp64"
    assert yoke.lu_factor(a).precision == "fp64"


def test_a_program_for_scipy_runs_unchanged():
    a, b = system(20)
    lu, piv = yoke.lu_factor(a, overwrite_a=True, check_finite=False)
    x = yoke.lu_solve((lu, piv), b, trans=1, overwrite_b=True, check_finite=False)
    assert_solves(a.T, x, b)


@pytest.mark.parametrize(
    "use", [np.asarray, np.diag, np.triu, lambda lu: scipy.linalg.lu_solve((lu, None), np.ones(4))]
)
def test_the_factors_say_that_they_are_no_array(use):
    lu, _ = yoke.lu_factor(system(4)[0])
    with pytest.raises(
        (TypeError, AttributeError), match=r"not an array, and serve only yoke\.lu_solve"
    ):
        use(lu)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n", [4, 5])
def test_a_change_of_any_one_bit_is_seen(n, order, dtype):
    whole = np.array(random_array((n + 2, n + 2), dtype) + 5 * np.eye(n + 2), order=order)
    a, b = whole[1:-1, 1:-1], np.ones(n)
    lu = yoke.lu_factor(a)
    for index, bit in itertools.product(np.ndindex(n, n), range(8 * a.itemsize)):
        entry = a[index[0], index[1], None].view(np.uint8)
        entry[bit // 8] ^= 1 << bit % 8
        with pytest.raises(ValueError, match=CHANGED):
            yoke.lu_solve(lu, b)
        entry[bit // 8] ^= 1 << bit % 8
    whole[[0, -1]] = whole[:, [0, -1]] = 7  # these are not a's
    assert_solves(a, yoke.lu_solve(lu, b), b)


@pytest.mark.parametrize(
    "change",
    [
        lambda a: -a,
        lambda a: a.T,
        lambda a: a[::-1],
        lambda a: np.roll(a, 2, axis=1),
        lambda a: a * np.where(np.arange(600) < 2, -1, 1),
        lambda a: a[[*range(598), 599, 598]],
        lambda a: 0 * a,
    ],
)
@pytest.mark.parametrize("has_zeros", [False, True])
def test_changes_that_a_checksum_misses_are_seen(change, has_zeros):
    a, b = system(600)
    a = np.eye(600) * 2 + np.eye(600, k=1) if has_zeros else a
    lu = yoke.lu_factor(a)
    a[...] = change(a.copy())
    with pytest.raises(ValueError, match=CHANGED):
        yoke.lu_solve(lu, b)


@pytest.mark.parametrize(("dtype", "copy"), [(float, True), (np.float32, False)])
def test_a_copy_lets_the_matrix_change(dtype, copy):
    a, b = random_array((50, 50), dtype), random_array(50)
    original = a.copy()
    lu = yoke.lu_factor(a, copy=copy)
    a[...] = 0
    assert_solves(original, yoke.lu_solve(lu, b), b)


def test_the_factors_keep_the_matrix_alive():
    a, b = system(500)
    lu = yoke.lu_factor(a.copy()[::1])
    gc.collect()
    litter = [np.full((500, 500), np.nan) for _ in range(3)]
    assert_solves(a, yoke.lu_solve(lu, b), b)
    del litter


def test_a_matrix_that_was_resized_is_not_read():
    a, b = system(500)
    lu = yoke.lu_factor(a)
    a.resize((2, 2), refcheck=False)
    with pytest.raises(ValueError, match=CHANGED):
        yoke.lu_solve(lu, b)


def test_a_pickle_factors_again_unless_the_matrix_has_changed():
    a, b = system(200, np.float32)
    a = a.astype(float)
    lu = yoke.lu_factor(a, precision="int16", threads=1)
    loaded = pickle.loads(pickle.dumps(lu))
    assert loaded.precision == lu.precision
    assert np.array_equal(yoke.lu_solve(loaded, b), yoke.lu_solve(lu, b))
    a[3, 4] += 1
    with pytest.raises(ValueError, match=CHANGED):
        pickle.dumps(lu)


@pytest.mark.parametrize(
    ("a", "error", "message"),
    [
        (np.ones((3, 3)), np.linalg.LinAlgError, "^Singular matrix"),
        (np.ones((3, 2)), np.linalg.LinAlgError, r"^a has the shape \(3, 2\)"),
        (np.ones((2, 3, 3)), np.linalg.LinAlgError, "^a has the shape.*not a stack"),
        (np.full((3, 3), np.nan), ValueError, "has NaN"),
        (np.eye(3, dtype=np.float16), TypeError, "^a has the type float16"),
    ],
)
def test_a_bad_matrix_is_named(a, error, message):
    with pytest.raises(error, match=message):
        yoke.lu_factor(a)


def test_a_bad_solve_is_named_and_spoils_nothing():
    a, b = system(4)
    lu = yoke.lu_factor(a)
    for bad in (np.ones(3), np.ones((2, 4, 1)), 1.0):
        with pytest.raises(ValueError, match=r"^b has the shape"):
            yoke.lu_solve(lu, bad)
    with pytest.raises(ValueError, match="b has NaN"):
        yoke.lu_solve(lu, b * np.nan)
    for trans in (3, "T", 1.0):
        with pytest.raises(ValueError, match=r"^trans is"):
            yoke.lu_solve(lu, b, trans)
    with pytest.raises(TypeError, match=r"^lu_and_piv must come from yoke"):
        yoke.lu_solve(scipy.linalg.lu_factor(a), b)
    assert_solves(a, yoke.lu_solve(lu, b), b)

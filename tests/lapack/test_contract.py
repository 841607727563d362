"""LAPACK's contract, against the system's own LAPACKE and SciPy's dgetrs and dpotrs."""

import ctypes
import itertools
import os

import numpy as np
import pytest
import scipy.linalg
from drop_in import (
    LIBRARY,
    ROUTINES,
    SPELLINGS,
    assert_refined,
    call,
    conditioned,
    is_definite,
    normwise_error,
    uniform,
)

HANDLERS = ctypes.CDLL(os.environ["YOKE_LAPACK_HANDLERS"], ctypes.RTLD_GLOBAL)
YOKE = ctypes.CDLL(LIBRARY)
FORMS = [
    {"spelling": "{}_", "uplo": "U"},
    {"spelling": "{}_64_", "uplo": "l"},
    {"spelling": "LAPACKE_{}_work", "order": "C", "uplo": "u"},
    {"spelling": "LAPACKE_{}_work_64", "order": "C", "uplo": "L"},
]

general_only = pytest.mark.parametrize("routine", ["dsgesv", "zcgesv"])


@pytest.fixture(params=ROUTINES)
def routine(request):
    return request.param


@pytest.fixture(scope="module")
def lapack():
    try:
        return ctypes.CDLL("liblapacke.so.3")
    except OSError:
        pytest.skip("LAPACKE is not installed")


def take_error():
    error = (ctypes.c_char * 64).in_dll(HANDLERS, "last_error")
    text, error.value = error.value.decode(), b""
    return text


def assert_factors(routine, outcome, a, uplo):
    """The factors multiply out to a, and LAPACK's own routines can use them."""
    b = uniform(routine, len(a), 1, seed=9)
    if is_definite(routine):
        lower = uplo in "Ll"
        left = np.tril(outcome.a if lower else outcome.a.conj().T)
        product = left @ left.conj().T
        x = scipy.linalg.cho_solve((outcome.a, lower), b, check_finite=False)
    else:
        left = np.tril(outcome.a, -1) + np.eye(len(a))
        assert abs(left).max() < (1.5 if np.iscomplexobj(a) else 1 + 1e-9)
        product = left @ np.triu(outcome.a)
        for i, other in reversed(list(enumerate(outcome.ipiv - 1))):
            product[[i, other]] = product[[other, i]]
        x = scipy.linalg.lu_solve((outcome.a, outcome.ipiv - 1), b)
    assert (abs(product - a).max(axis=1) <= 1e-13 * abs(a).max()).all()
    assert outcome.info > 0 or normwise_error(a, b, x) < 100


def test_every_name_in_both_layouts(routine):
    a, b = conditioned(routine, 9, 10), uniform(routine, 9, 2)
    for spelling, order, uplo in itertools.product(SPELLINGS, "FC", "UL"):
        if order == "F" or spelling.startswith("LAPACKE"):
            assert_refined(call(YOKE, routine, a, b, spelling, order, uplo), a, b)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 13, 48, 49, 111, 150, 300])
def test_a_well_conditioned_matrix_is_left_alone(routine, n):
    a = conditioned(routine, n, 1e4)
    for form, nrhs in zip(FORMS, [1, 5, 0, 20], strict=True):
        b = uniform(routine, n, nrhs)
        outcome = call(YOKE, routine, a, b, **form)
        assert_refined(outcome, a, b)
        assert is_definite(routine) or all(i < p <= n for i, p in enumerate(outcome.ipiv))


def test_every_small_order_meets_lapacks_bound(routine):
    for seed, n in enumerate([*range(4, 20)] * 6):
        a = conditioned(routine, n, 3) + np.eye(n) * (seed % 3) * n
        b = uniform(routine, n, 8, seed=seed)
        assert_refined(call(YOKE, routine, a, b), a, b)


def test_an_answer_that_is_mostly_zeros_is_no_reason_to_fall_back(routine):
    for seed in range(118, 122):
        a = np.triu(np.tril(uniform(routine, 288, 288, seed=seed) + 0.5, 1), -1) + 2 * np.eye(288)
        a = a + a.conj().T + np.eye(288) if is_definite(routine) else a
        assert_refined(call(YOKE, routine, a, a[:, :3]), a, a[:, :3])


@pytest.mark.parametrize("n", [3, 5, 40, 70, 130])
@general_only
def test_the_pivots_are_lapacks_where_rounding_cannot_matter(routine, n):
    a = uniform(routine, n, n) + n * np.eye(n)
    a = (a + a.conj().T)[np.random.default_rng(n).permutation(n)]
    for form in FORMS:
        outcome = call(YOKE, routine, a, uniform(routine, n, 1), **form)
        assert list(outcome.ipiv - 1) == list(scipy.linalg.lu_factor(a)[1])


@general_only
def test_a_large_symmetric_matrix_gets_pivots_too(routine):
    a, b = conditioned(routine.replace("ge", "po"), 260, 10), uniform(routine, 260, 1)
    outcome = call(YOKE, routine, a, b)
    assert_refined(outcome, a, b)
    assert all(i < p <= 260 for i, p in enumerate(outcome.ipiv))


@pytest.mark.parametrize("n", [2, 30, 150, 301])
@pytest.mark.parametrize("scaled", [False, True])
def test_a_fall_back_leaves_unscaled_factors(routine, n, scaled):
    scales = np.geomspace(1, 1e6, n) if scaled else np.ones(n)
    a = conditioned(routine, n, 1e13) * np.outer(scales, scales)
    for form, nrhs in zip(FORMS, [1, 20, 3, 0], strict=True):
        b = uniform(routine, n, nrhs)
        outcome = call(YOKE, routine, a, b, **form)
        assert outcome.info == 0
        assert outcome.iter in (-3, -31)
        assert_factors(routine, outcome, a, form["uplo"])
        assert normwise_error(a, b, outcome.x) < 30


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize(("n", "column"), [(1, 0), (20, 0), (20, 19), (150, 77), (300, 290)])
def test_info_is_the_first_bad_pivot(routine, n, column):
    a = conditioned(routine, n, 10)
    if is_definite(routine):
        a[column, column] -= 1.001 / np.linalg.inv(a[: column + 1, : column + 1])[-1, -1].real
    else:
        a[:, column::7] = 0
    for form in FORMS:
        outcome = call(YOKE, routine, a, uniform(routine, n, 1), **form)
        assert (outcome.info, outcome.iter) == (column + 1, -3)
        if not is_definite(routine):
            assert_factors(routine, outcome, a, "")


def test_a_matrix_that_is_singular_to_working_precision_is_answered(routine):
    a = np.array([[1, 1], [1, 1 + 2.0**-52]])
    outcome = call(YOKE, routine, a, a[:, 1:])
    assert (outcome.info, outcome.iter) == (0, -31)
    assert list(outcome.x[:, 0]) == [0, 1]


@pytest.mark.parametrize("scale", [1e-300, 1e-60, 1e60, 1e300])
def test_entries_beyond_fp32_are_scaled(routine, scale):
    for n in (10, 150):
        a, b = conditioned(routine, n, 10) * scale, uniform(routine, n, 1) * scale
        assert_refined(call(YOKE, routine, a, b), a, b)


def test_the_imaginary_part_of_a_hermitian_diagonal_is_not_read(lapack):
    routine = "zcposv"
    for condition, n in itertools.product([10, 1e12], [2, 20, 150]):
        a, b = conditioned(routine, n, condition), uniform(routine, n, 1)
        spoilt = a.copy()
        spoilt.imag[np.diag_indices(n)] = np.nan
        assert normwise_error(a, b, call(YOKE, routine, spoilt, b).x) < 30
        for library in (YOKE, lapack):
            assert call(library, routine, spoilt, b, "LAPACKE_{}").info == -5


def spoilt_systems(routine, n):
    """NaN and infinity in each part of a system, and answers that leave FP64's range."""
    a, b = conditioned(routine, n, 10), uniform(routine, n, 2)
    for value, place in itertools.product([np.nan, np.inf], [(0, 0), (n - 1, 1)]):
        bad_a, bad_b = a.copy(), b.copy()
        bad_a[place] = bad_a[place[::-1]] = bad_b[place] = value
        yield from ((bad_a, b), (a, bad_b), (bad_a, bad_b))
    yield a * 1e-200, b * 1e200
    yield a * 1e200, b * 1e-200


@pytest.mark.parametrize("n", [5, 130])
def test_what_the_solver_refuses_is_answered_as_by_lapack(routine, lapack, n):
    for a, b in spoilt_systems(routine, n):
        ours, theirs = (call(library, routine, a, b) for library in (YOKE, lapack))
        assert ours.iter < 0
        if np.isinf(a).any() or np.isinf(b).any():
            assert ours.iter == theirs.iter == -2
        if is_definite(routine) and not np.isfinite(a[1:, 1:]).all():
            assert ours.info == n  # OpenBLAS's dpotrf misses a NaN that the reference finds
        elif is_definite(routine) and np.isnan(a[0, 0]):
            assert ours.info == 1
        else:
            assert ours.info == theirs.info == 0
            good = np.isfinite(theirs.x).all(axis=0)
            assert list(np.isfinite(ours.x).all(axis=0)) == list(good)
            assert np.allclose(ours.x[:, good], theirs.x[:, good], rtol=0, atol=1e-5)
        assert is_definite(routine) or all(i < p <= n for i, p in enumerate(ours.ipiv))


@pytest.mark.parametrize("order", "FC")
def test_lapacke_refuses_nan(routine, lapack, order):
    for a, b in spoilt_systems(routine, 6):
        if np.isnan(a).any() or np.isnan(b).any():
            ours, theirs = (
                call(each, routine, a, b, "LAPACKE_{}", order) for each in (YOKE, lapack)
            )
            assert ours.info == theirs.info < 0
            assert ours.unchanged
    # The solver would stop at this diagonal before it met the NaN.
    assert call(YOKE, routine, -np.eye(6), np.full((6, 1), np.nan), "LAPACKE_{}", order).info == -7


@pytest.mark.parametrize("spelling", ["{}_", "LAPACKE_{}", "LAPACKE_{}_work"])
def test_bad_arguments_are_reported_as_by_lapack(routine, lapack, spelling):
    a, b = np.eye(3), np.ones((3, 2))
    faults = [{"n": -1}, {"nrhs": -1}, {"lda": 2}, {"ldb": 1}, {"ldx": 1}, {"uplo": "?"}]
    faults += [{"layout": 7}, {"n": 0}, {"n": 0, "lda": 0}, {"nrhs": 0, "ldb": 0}]
    pairs = [one | other for one, other in itertools.combinations_with_replacement(faults, 2)]
    errors = set()
    for fault, order in itertools.product(pairs, "FC" if "LAPACKE" in spelling else "F"):
        seen = []
        for library in (YOKE, lapack):
            outcome = call(library, routine, a, b, spelling, order, filler=0, **fault)
            seen.append((outcome.info, take_error()))
        assert seen[0] == seen[1], (fault, order)
        errors.add(seen[0])
    assert len(errors) >= 6

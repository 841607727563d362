"""NumPy's own tests of solve, from the installed NumPy, with yoke.solve in its place."""

import numpy as np
import pytest
from numpy.linalg import _umath_linalg
from numpy.linalg.tests import test_linalg
from numpy.matrixlib.tests import test_matrix_linalg

import yoke


@pytest.fixture(autouse=True)
def _with_yoke(monkeypatch):
    """NumPy's solver is out of reach, and the library must report on at least one call."""
    reports = []

    def solve(a, b):
        x, report = yoke.solve(a, b, report=True)
        reports.append(report)
        np.testing.assert_array_equal(yoke.solve(a, b), x, strict=True)
        return x

    def forbidden(*arguments, **keywords):
        pytest.fail("NumPy's own solver was called")

    monkeypatch.setattr(np.linalg, "solve", solve)
    monkeypatch.setitem(np.linalg.tensorsolve.__wrapped__.__globals__, "solve", solve)
    monkeypatch.setattr(_umath_linalg, "solve", forbidden)
    monkeypatch.setattr(_umath_linalg, "solve1", forbidden)
    yield reports
    assert all(report.backward_error < 1e-15 for report in reports)


class ReachesYoke:
    @pytest.fixture(autouse=True)
    def _counted(self, _with_yoke):
        yield
        assert _with_yoke


class TestSolve(ReachesYoke, test_linalg.TestSolve):
    pass


class TestSolveMatrix(ReachesYoke):
    """NumPy has no empty or stacked cases of np.matrix."""

    def test_sq_cases(self):
        test_matrix_linalg.TestSolveMatrix().test_sq_cases()


class TestTensorsolve(ReachesYoke):
    @pytest.mark.parametrize("shape", [(2, 3, 6), (3, 4, 4, 3), (0, 3, 3, 0)])
    def test_tensorsolve_result(self, shape):
        test_linalg.TestTensorsolve().test_tensorsolve_result(shape)

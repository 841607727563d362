"""Yoke from Python. After scripts/run: PYTHONPATH=build/python python3 examples/solve.py"""

import numpy as np

import yoke

generator = np.random.default_rng(0)
a = generator.random((2000, 2000))
b = generator.random(2000)

# In place of numpy.linalg.solve.
x = yoke.solve(a, b)
assert np.allclose(a @ x, b)

# Factor once, and solve with the matrix and with its transpose.
lu = yoke.lu_factor(a, right_hand_sides=2)
assert np.allclose(a @ yoke.lu_solve(lu, b), b)
assert np.allclose(a.T @ yoke.lu_solve(lu, b, trans=1), b)
print(f"{lu.precision}: {lu.iterations} steps to a backward error of {lu.backward_error:.1e}")

# A stack of small systems, in one call.
matrices = generator.random((10_000, 4, 4))
vectors = generator.random((10_000, 4, 1))
answers, report = yoke.solve(matrices, vectors, report=True)
assert np.allclose(matrices @ answers, vectors)
print(report)

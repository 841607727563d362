"""Hypothesis: over shapes, strides and types, yoke.solve answers or refuses as NumPy does."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import yoke

SETTINGS = settings(
    max_examples=500,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
TYPES = st.sampled_from("ddddDDffFF?bBhHiIlL")
ORDERS = st.one_of(st.integers(0, 9), st.sampled_from([17, 33, 50, 130]))


class Subclass(np.ndarray):
    pass


def entries(shape, dtype, seed, is_matrix):
    """Whole numbers, which every type holds. A matrix is a well-conditioned one, shuffled."""
    generator = np.random.default_rng(seed)
    values = generator.integers(0, 2, shape)
    if is_matrix:
        n = shape[-1]
        if dtype == "?":
            values = values * (np.arange(n) == 0) * (np.arange(n) > 0)[:, None]
        values = (values + 100 * np.eye(n, dtype=int))[..., generator.permutation(n), :]
    if dtype in "FD":
        values = values + 1j * generator.integers(-1, 2, shape)
    return values.astype(dtype)


@st.composite
def laid_out(draw, array, repeatable_axes):
    """The array with its axes in any order, at any steps, and perhaps repeated along some."""
    axes = range(array.ndim)
    order = draw(st.one_of(st.just(list(axes)), st.permutations(axes)))
    steps = [draw(st.sampled_from([1, 1, 1, 1, 2, -1, -3])) for _ in axes]
    padding = draw(st.sampled_from([0, 0, 3]))
    dtype = array.dtype.newbyteorder(draw(st.sampled_from("====S")))
    offset = draw(st.sampled_from([0, 0, 0, 1, 8]))
    lengths = [array.shape[axis] * abs(steps[axis]) + padding for axis in order]
    memory = np.full(int(np.prod(lengths)) * dtype.itemsize + offset, 0xFF, np.uint8)  # NaNs
    view = memory[offset:].view(dtype).reshape(lengths).transpose(np.argsort(order))
    view = view[tuple(slice(None, None, step) for step in steps)]
    view = view[tuple(slice(length) for length in array.shape)]
    view[...] = array
    for axis in range(repeatable_axes):
        if draw(st.integers(0, 5)) == 5:
            view = np.broadcast_to(view[(slice(None),) * axis + (slice(1),)], array.shape)
    view.flags.writeable &= draw(st.booleans())
    kind = draw(st.sampled_from([np.ndarray] * 4 + [Subclass, list]))
    return (
        view.tolist()
        if kind is list and view.size
        else view.view(type=np.ndarray if kind is list else kind)
    )


@st.composite
def systems(draw, most_stacked=3):
    n = draw(ORDERS)
    stacks = arrays.mutually_broadcastable_shapes(
        num_shapes=2, min_side=0, max_side=3, max_dims=most_stacked if n < 20 else most_stacked // 3
    )
    a_stack, b_stack = draw(st.one_of(st.just(((), ())), stacks.map(lambda s: s.input_shapes)))
    b_shape = draw(st.one_of(st.just((n,)), st.integers(0, 6).map(lambda k: (*b_stack, n, k))))
    seed = draw(st.integers(0, 1000))
    a = entries((*a_stack, n, n), draw(TYPES), seed, is_matrix=True)
    b = entries(b_shape, draw(TYPES), seed + 1, is_matrix=False)
    return draw(laid_out(a, len(a_stack))), draw(laid_out(b, b.ndim))


def assert_same(x, expected):
    assert (type(x), x.shape, x.dtype) == (type(expected), expected.shape, expected.dtype)
    tolerance = 100 * np.finfo(x.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(x, expected, rtol=0, atol=tolerance)


@SETTINGS
@given(systems(), st.sampled_from([{}, {}, {"threads": 1}, {"precision": "fp32"}]))
def test_solve_gives_numpys_answer(system, options):
    before = [np.array(given) for given in system]
    x = yoke.solve(*system, **options)
    assert_same(x, np.linalg.solve(*system))
    assert x.flags.writeable
    assert x.flags.c_contiguous
    for given_array, copy in zip(system, before, strict=True):
        assert np.array_equal(given_array, copy)
        assert not np.shares_memory(x, given_array)


@settings(SETTINGS, max_examples=200)
@given(systems(most_stacked=0), st.integers(0, 2), st.booleans())
def test_lu_solve_gives_scipys_answer(system, trans, copy):
    a, b = system
    x = yoke.lu_solve(yoke.lu_factor(a, copy=copy), b, trans)
    expected = np.linalg.solve(a, b)
    if expected.size:
        factors = scipy.linalg.lu_factor(np.asarray(a, complex))
        exact = scipy.linalg.lu_solve(factors, np.asarray(b, complex), trans)
        expected[...] = exact if np.iscomplexobj(expected) else exact.real
    assert_same(x, expected)


SHAPES = st.one_of(
    arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3),
    arrays.array_shapes(min_dims=0, max_dims=2, min_side=1, max_side=3).map(lambda s: (*s, 2, 2)),
)


@SETTINGS
@given(SHAPES, SHAPES)
def test_any_shapes_are_taken_or_refused_as_by_numpy(a_shape, b_shape):
    is_square = len(a_shape) > 1 and a_shape[-1] == a_shape[-2]
    a, b = entries(a_shape, "d", 0, is_square), entries(b_shape, "d", 1, False)
    try:
        expected = np.linalg.solve(a, b)
    except ValueError as error:
        kind = type(error)
    else:
        return assert_same(yoke.solve(a, b), expected)
    with pytest.raises(kind, match=f"^{'b' if is_square else 'a'} has the shape") as caught:
        yoke.solve(a, b)
    assert caught.type is kind
    return None


@settings(SETTINGS, max_examples=200)
@given(
    st.one_of(
        arrays.scalar_dtypes(),
        arrays.unicode_string_dtypes(),
        arrays.byte_string_dtypes(),
        st.sampled_from([object, np.longdouble, np.clongdouble, [("x", "d")]]),
    ),
    st.sampled_from("ab"),
)
def test_any_type_is_taken_or_refused_as_by_numpy(dtype, name):
    arguments = {"a": np.eye(2, dtype="f"), "b": np.eye(2, dtype="f")}
    arguments[name] = np.eye(2, dtype=int).astype(dtype)
    try:
        expected = np.linalg.solve(**arguments)
    except TypeError:
        with pytest.raises(TypeError, match=f"^{name} has the type"):
            yoke.solve(**arguments)
    else:
        assert_same(yoke.solve(**arguments), expected)

"""A small matrix times a long record, and stacks of small matrices that lie end to end.

In single precision the record's products are made of halves. On any input, the largest error
against |A| |B| is still at most 4 epsilons, or twice that of plain sums.
"""

import numpy as np
import pytest
from support import (
    CARDS,
    COMPLEX,
    FLOATING,
    FP64_MMA,
    MMA,
    ON_GPU,
    features,
    has_features,
    noise,
    wide,
)
from test_matmul import check, factor, relative_error

import gpulin as gl

SINGLE = ["float32", "complex64"]


def length_for(*sides):
    """Return an odd length that is too long for the kernels of small products."""
    return max((1 << 24) // int(np.prod(sides)), 1 << 14) + 2 | 1


def assert_streamed(kernels, dtype):
    if has_features(MMA if dtype in SINGLE else FP64_MMA):
        assert kernels == ["product_streamed"]


def beamform(w, x):
    with gl.trace() as trace:
        got = np.asarray(gl.asarray(w) @ gl.asarray(x))
    assert_streamed(trace.kernels, w.dtype)
    return got


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize(
    "m,k", [(17, 17), (35, 41), (43, 47), (53, 59), (64, 64), (11, 57), (61, 13), (3, 37)]
)
def test_records_in_each_layout(dtype, m, k):
    n = length_for(m, k)
    for layouts in [("adjoint", "window"), ("backwards", "adjoint")]:
        assert_streamed(check((m, k), (k, n), dtype, layouts), dtype)
    assert_streamed(check((n, k), (k, m), dtype, ("rows", "conjugate")), dtype)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("count", [3, 11])
@pytest.mark.parametrize("m,k", [(19, 21), (53, 59)])
def test_stacks_of_records(dtype, count, m, k):
    left, right = (count, m, k), (count, k, max(length_for(m, k) // count, 6300) + 1)
    assert_streamed(check(left, right, dtype, ("adjoint", "rows")), dtype)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("m,k", [(35, 41), (53, 59)])
def test_records_scaled_and_added(dtype, m, k):
    w, x = noise((m, k), dtype, 1), noise((k, length_for(m, k)), dtype, 2)
    before = np.ones((m, x.shape[1]), dtype)
    got = np.asarray(gl.blas.gemm(2, gl.asarray(w), gl.asarray(x), 3, gl.asarray(before)))
    assert relative_error((got - 3) / 2, w, x) < 8


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("order", [23, 57])
def test_records_of_many_tiles_for_each_block(dtype, order):
    w, x = noise((order, order), dtype, 1), noise((order, 120_001), dtype, 2)
    got = beamform(w, x)
    assert relative_error(got, w, x) < 8
    np.testing.assert_array_equal(beamform(w, x), got)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", SINGLE)
def test_records_on_a_card_with_slow_double_precision(dtype):
    with features(CARDS["geforce"]):
        assert_streamed(check((61, 63), (63, length_for(61, 63)), dtype), dtype)


def grades(length, bits=40):
    return np.exp2(np.random.default_rng(3).integers(-bits, bits + 1, length), dtype="float32")


def positive(a):
    return np.abs(a.view("float32")).view(a.dtype)


HARD_DATA = {
    "normal": lambda w, x: (w, x),
    "positive": lambda w, x: (positive(w), positive(x)),
    "graded lines": lambda w, x: (w * grades(len(w))[:, None], x * grades(x.shape[1])),
    "graded sum": lambda w, x: (w * grades(len(x)), x / grades(len(x))[:, None]),
    "mildly graded sum": lambda w, x: (w * grades(len(x), 7), x / grades(len(x), 7)[:, None]),
    "nearly diagonal": lambda w, x: (w * np.where(np.eye(len(w)), 1, np.float32(1e-9)), x),
    "diagonal": lambda w, x: (np.diag(np.diag(w)), x * grades(len(x), 12)[:, None]),
    "real diagonal": lambda w, x: (np.diag(np.diag(w).real) + 0 * w, x.real + 0 * x),
    "tiny weights": lambda w, x: (w * 2.0**-70 * 2.0**-65, x * 2.0**122),
    "tiny samples": lambda w, x: (w * 2.0**80, x * 2.0**-70 * 2.0**-65),
    "huge weights": lambda w, x: (w * 2.0**122, x * 2.0**-100),
}


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("order", [23, 64])
@pytest.mark.parametrize("data", HARD_DATA)
def test_halves_lose_no_accuracy(dtype, order, data):
    shape = (order, length_for(order, order))
    w, x = HARD_DATA[data](noise((order, order), dtype, 1), noise(shape, dtype, 2))
    plain = sum(w[:, [i]] * x[i] for i in range(order))
    assert relative_error(beamform(w, x), w, x) <= max(4, 2 * relative_error(plain, w, x))


@pytest.mark.parametrize("dtype", FLOATING)
def test_zeros_and_small_integers_multiply_exactly(dtype):
    w, x = (np.rint(9 * noise(shape, dtype)) for shape in ((35, 41), (41, length_for(35, 41))))
    w[3], x[:, 100:300] = 0, 0
    np.testing.assert_array_equal(beamform(w, x), wide(w) @ wide(x))


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("value", [np.inf, np.nan])
@pytest.mark.parametrize("m,k", [(35, 41), (53, 59)])
def test_infinity_and_nan_land_where_plain_sums_put_them(dtype, value, m, k):
    w, x = noise((m, k), dtype, 1), noise((k, length_for(m, k)), dtype, 2)
    w[-1, 3], x[-1, 7], x[0, -1], w[0, 0] = value, -value, value, 0
    with np.errstate(invalid="ignore"):
        want = sum(wide(w[:, [i]]) * x[i] for i in range(len(x)))
    parts = (each.view(each.real.dtype) for each in (beamform(w, x), want))
    np.testing.assert_allclose(*parts, atol=1e-4)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("order", [13, 48, 65, 150])
def test_spaced_rows_by_a_vector(dtype, order):
    check((length_for(16, order), order), (order, 1), dtype, ("window", "rows"))


PACKED = {
    "square": ((7, 7), (7, 7), ("adjoint", "rows")),
    "oblong": ((5, 9), (9, 7), ("conjugate", "columns")),
    "matrices by vectors": ((13, 13), (13, 1), ("rows", "conjugate")),
    "vectors by matrices": ((1, 3), (3, 3), ("conjugate", "rows")),
}


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("kind", PACKED)
def test_stacks_that_lie_end_to_end(dtype, kind):
    """Leaving out the first member puts the rest at an odd address."""
    left, right, layouts = PACKED[kind]
    count = length_for(16, *left, right[1]) + 1
    with gl.trace() as trace:
        a, x = factor(layouts[0], (count, *left), dtype, 1)
        b, y = factor(layouts[1], (count, *right), dtype, 2)
        frame = gl.asarray(np.full((count + 1, left[0], right[1]), 7, dtype))
        gl.matmul(x[1:], y[1:], out=frame[1:-1])
    stored = np.asarray(frame)
    assert relative_error(stored[1:-1], a[1:], b[1:]) < 8
    assert (stored[[0, -1]] == 7).all()
    assert not ON_GPU or trace.kernels == ["product_packed"]


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("order", [5, 24, 33])
def test_short_rows_by_a_vector(dtype, order):
    a, v = noise((length_for(16, order), order), dtype, 1), noise(order, dtype, 2)
    with gl.trace() as trace:
        x, y = gl.asarray(a), gl.asarray(v)
        products = np.asarray(x @ y), np.asarray(y @ x.T)
    assert all(relative_error(got, a, v) < 8 for got in products)
    assert not ON_GPU or trace.kernels == ["product_packed"] * 2

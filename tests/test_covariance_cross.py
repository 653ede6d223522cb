"""X Y^H over a long record: errors are judged against |X| |Y|."""

import numpy as np
import pytest
from support import CARDS, COMPLEX, ON_GPU, assert_same, eps, exact, features, noise

import gpulin as gl


def error_in_eps(got, left, right):
    left, right = exact(left), exact(right)
    return (abs(got - left @ right) / (abs(left) @ abs(right))).max() / eps(got.dtype)


def records(rows, columns, dtype, stack=()):
    """Return two records that are just long enough for the covariance kernels, and odd."""
    length = max((1 << 24) // (rows * columns * int(np.prod(stack))), 16 * rows, 16 * columns)
    length = length + 2 | 1
    return noise((*stack, rows, length), dtype, seed=1), noise((*stack, columns, length), dtype)


def check(factors, fused=True, ulps=4):
    with gl.trace() as seen:
        got = gl.matmul(*factors()).get()
    if ON_GPU and fused:
        assert any(name.startswith("covariance") for name in seen.kernels)
    assert error_in_eps(got, *factors()) <= ulps
    return got


@pytest.mark.parametrize(
    ("rows", "columns", "dtype"),
    [
        (33, 33, "complex64"),
        (64, 49, "complex64"),
        (35, 130, "complex64"),
        (250, 40, "complex64"),
        (200, 256, "complex64"),
        (35, 64, "complex128"),
        (64, 33, "complex128"),
    ],
)
def test_sizes_repeat_bit_for_bit(rows, columns, dtype):
    x, y = map(gl.asarray, records(rows, columns, dtype))
    assert_same(x @ y.getH(), check(lambda: (x, y.getH())))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_layouts_and_conjugates(dtype):
    hosts = records(41, 50, dtype)
    x, y = map(gl.asarray, hosts)
    x_turned, y_turned = (gl.asarray(host.T.copy()).T for host in hosts)
    check(lambda: (x, y.T))
    check(lambda: (x.conj(), y.T))
    check(lambda: (x_turned.conj(), y_turned.getH()))
    check(lambda: (x[::-1, 1:], y[:, :-1].getH()))
    check(lambda: (x[:, ::-1], y.getH()))
    check(lambda: (x, y_turned.getH()), fused=dtype == "complex64")


@pytest.mark.parametrize("dtype", COMPLEX)
def test_stacks_scales_and_strided_results(dtype):
    x, y = map(gl.asarray, records(41, 33, dtype, stack=(3,)))
    check(lambda: (x[::-1], y[0].getH()))
    got = check(lambda: (x, y.getH()))
    assert_same(x @ y.getH() / 256, got / np.float32(256))
    framed = gl.zeros((3, 35, 43), dtype)
    gl.matmul(x, y.getH(), out=framed.mT[:, 1:-1, 1:-1])
    inside = framed.mT[:, 1:-1, 1:-1].get()
    assert_same(framed.mT, np.pad(inside, ((0, 0), (1, 1), (1, 1))))
    if ON_GPU:
        assert_same(framed.mT[:, 1:-1, 1:-1], got)
    else:  # NumPy sums in another order for a transposed result
        assert error_in_eps(inside, x, y.getH()) <= 4


def test_graded_and_positive_data_is_as_accurate_as_the_plain_product():
    x, y = records(64, 64, "complex64")
    gains = np.ldexp(np.float32(1), np.random.default_rng(1).integers(-40, 41, x.shape))
    positive = [abs(data.real) + 1j * abs(data.imag) for data in (x, y)]
    for left, right in (
        (x * gains[:, :1], y * gains[:, 1:2]),
        (x * gains[0], y / gains[0]),
        (x, y * gains),
        positive,
    ):
        a, b = gl.asarray(left), gl.asarray(right)
        with features(CARDS["general"]):
            plain = error_in_eps((a @ b.getH()).get(), left, right.conj().T)
        check(lambda a=a, b=b: (a, b.getH()), ulps=max(4, 2 * plain))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("special", [np.inf, np.nan])
def test_special_values_spoil_only_their_row_and_column(dtype, special):
    x, y = records(60, 62, dtype)
    x[2, -1] = y[50, 7] = special
    with np.errstate(invalid="ignore"):
        got = (gl.asarray(x) @ gl.asarray(y).getH()).get()
        row = (x[2] * y.conj()).sum(-1)
    spoilt = (np.arange(60)[:, None] == 2) | (np.arange(62) == 50)
    np.testing.assert_array_equal(np.isfinite(got), ~spoilt)
    if ON_GPU:
        for part in (np.real, np.imag):
            np.testing.assert_array_equal(part(got[2]), part(row))

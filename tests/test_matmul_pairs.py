"""Two long records with a small product, as in a cross-covariance of up to 32 channels."""

import numpy as np
import pytest
from support import FLOATING, FP64_MMA, assert_same, has_features, noise, wide
from test_matmul import check, relative_error
from test_matmul_records import length_for

import gpulin as gl


def assert_paired(kernels):
    assert not has_features(FP64_MMA) or kernels[0] == "product_paired"


def multiply(a, b):
    with gl.trace() as trace:
        got = np.asarray(gl.asarray(a) @ gl.asarray(b))
    assert_paired(trace.kernels)
    return got


@pytest.mark.parametrize(
    "dtype,m,n",
    [
        *((dtype, *sides) for dtype in FLOATING for sides in [(7, 9), (17, 17), (11, 24)]),
        *((dtype, *sides) for dtype in "fdF" for sides in [(25, 26), (27, 30), (31, 32)]),
    ],
)
def test_pairs_in_each_layout(dtype, m, n):
    k = length_for(m, n)
    for layouts in [("window", "adjoint"), ("adjoint", "rows"), ("backwards", "conjugate")]:
        assert_paired(check((m, k), (k, n), dtype, layouts))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_samples_in_spaced_rows(dtype):
    k = length_for(21, 14)
    assert_paired(check((21, k), (k, 14), dtype, ("columns", "window")))


@pytest.mark.parametrize("dtype", FLOATING)
def test_few_channels_of_samples_in_rows(dtype):
    k = length_for(3, 20)
    assert_paired(check((3, k), (k, 20), dtype, ("adjoint", "rows")))


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("count,k", [(3, 16001), (301, 2049)])
def test_stacks_of_pairs(dtype, count, k):
    m, n = (19, 21) if count < 100 else (6, 5)
    assert_paired(check((count, m, k), (count, k, n), dtype, ("conjugate", "adjoint")))


@pytest.mark.parametrize("dtype", FLOATING)
def test_pairs_scaled_and_added(dtype):
    x, y = noise((23, length_for(23, 18)), dtype, 1), noise((length_for(23, 18), 18), dtype, 2)
    before = gl.ones((23, 18), dtype)
    got = np.asarray(gl.blas.gemm(2, gl.asarray(x), gl.asarray(y), 300, before))
    assert relative_error((got - 300) / 2, x, y) < 8


@pytest.mark.parametrize("dtype", FLOATING)
def test_every_sample_counts_once(dtype):
    k = length_for(23, 18)
    x, y = np.rint(3 * noise((23, k), dtype, 1)), np.rint(3 * noise((k, 18), dtype, 2))
    np.testing.assert_array_equal(multiply(x, y), wide(x) @ wide(y))


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", FLOATING)
def test_infinity_and_nan_land_where_plain_sums_put_them(dtype):
    k = length_for(23, 18)
    x, y = noise((23, k), dtype, 1), noise((k, 18), dtype, 2)
    x[-1, 3], x[0, -1], y[7, -1], y[0, 2] = np.inf, np.nan, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        want = np.array([(row[:, None] * y).sum(axis=0) for row in wide(x)])
    parts = (each.view(each.real.dtype) for each in (multiply(x, y), want))
    np.testing.assert_allclose(*parts, atol=1e-2)


def test_pairs_repeat_bit_for_bit():
    x, y = noise((21, 90_001), "complex128", 1), noise((90_001, 21), "complex128", 2)
    assert_same(gl.asarray(multiply(x, y)), multiply(x, y))

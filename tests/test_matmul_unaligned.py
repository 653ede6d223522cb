"""Large products in double and half precision, of sizes and layouts that cuBLAS is slow at.

The entries are -1, 0 or 1, so that every sum is exact. A product is judged by what it makes of
a few vectors.
"""

import itertools

import numpy as np
import pytest
from support import FP64_MMA, MMA, adjoint, has_features, noise, wide

import gpulin as gl

pytestmark = pytest.mark.gpu

M, K, N = 2051, 2309, 2179
DTYPES = ["float16", "float64", "complex128"]


def signs(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    real, imaginary = rng.integers(-1, 2, (2, *shape), np.int8)
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_product(got, a, b):
    vectors = noise((b.shape[-1], 2), "int64").astype(float)
    np.testing.assert_array_equal(wide(got) @ vectors, wide(a) @ (wide(b) @ vectors))


def assert_route(trace, dtype):
    if dtype == "complex128":
        assert (trace.kernels == ["product_tiled"]) == has_features(FP64_MMA)
    else:
        assert (len(trace.kernels) > 1) == has_features(MMA if dtype == "float16" else FP64_MMA)


def in_order(a, order):
    return gl.asarray(a) if order == "C" else gl.asarray(a.T.copy()).T


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("orders", list(itertools.product("CF", repeat=2)), ids="".join)
def test_layouts_into_a_view(orders, dtype):
    a, b = signs((M, K), dtype), signs((K, N), dtype, seed=1)
    x, y = map(in_order, (a, b), orders)
    frame = in_order(np.full((M + 2, N + 2), np.nan, dtype), orders[0])
    with gl.trace() as trace:
        gl.matmul(x, y, out=frame[1:-1, 1:-1])
    assert_route(trace, dtype)
    got = frame.get()
    assert_product(got[1:-1, 1:-1], a, b)
    assert np.isnan(got[[0, -1]]).all()
    assert np.isnan(got[:, [0, -1]]).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("sides", [(2048, 2309, 2304), (2051, 2304, 2304), (2048, 2304, 2307)])
def test_one_odd_side(sides, dtype):
    a, b = signs(sides[:2], dtype), signs(sides[1:], dtype, seed=1)
    assert_product(gl.asarray(a) @ gl.asarray(b), a, b)


def test_repeats_bit_for_bit():
    a, b = gl.asarray(noise((1101, 701))), gl.asarray(noise((701, 1103), seed=1))
    np.testing.assert_array_equal((a @ b).get(), (a @ b).get())


def test_conjugates():
    a, b = signs((M, K), "complex128"), signs((N, K), "complex128", seed=1)
    x, y = gl.asarray(a), gl.asarray(b)
    assert_product(x @ y.getH(), a, adjoint(b))
    assert_product(x.conj() @ y.T, a.conj(), b.T)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_stack_of_strided_views(dtype):
    a, b = signs((3, 1203, 1301), dtype), signs((1301, 2 * 1205), dtype, seed=1)
    assert_product(gl.asarray(a)[:, :0:-1] @ gl.asarray(b)[:, ::2], a[:, :0:-1], b[:, ::2])


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_scaled_and_added(dtype):
    a, b, c = signs((M, K), dtype), signs((K, N), dtype, seed=1), signs((M, N), dtype, seed=2)
    got = gl.blas.gemm(2, a, b, -3, gl.asarray(c))
    assert_product((got.get() + 3 * c) / 2, a, b)


@pytest.mark.parametrize("c_dtype", ["float16", "float32"])
@pytest.mark.parametrize(("trans", "uplo", "beta"), [("N", "U", 0), ("T", "L", 2)])
def test_one_triangle_leaves_the_other(trans, uplo, beta, c_dtype):
    a, c = signs((3001, 3001), "float16"), signs((3001, 3001), c_dtype, seed=1)
    got = gl.blas.syrk_ex(1, a, beta, gl.asarray(c), trans, uplo).get()
    rows, factor = np.r_[0:3001:250, 2999], wide(a if trans == "N" else a.T)
    wanted = (np.arange(3001) - rows[:, None]) * (1 if uplo == "U" else -1) >= 0
    updated = factor[rows] @ factor.T + beta * c[rows]
    np.testing.assert_array_equal(got[rows], np.where(wanted, updated, c[rows]))


@pytest.mark.parametrize("uplo", "UL")
def test_one_hermitian_triangle(uplo):
    a, c = signs((M, 301), "complex128"), signs((M, M), "float64", seed=1) + 0j
    got = gl.blas.herk(1, a, 2, gl.asarray(c), "N", uplo).get()
    wanted = np.tri(M, dtype=bool) if uplo == "L" else np.tri(M, dtype=bool).T
    np.testing.assert_array_equal(got, np.where(wanted, a @ adjoint(a) + 2 * c, c))


@pytest.mark.parametrize("dtype", DTYPES)
def test_special_values_land_where_numpy_puts_them(dtype):
    a, b = signs((M, K), dtype), signs((K, N), dtype, seed=1)
    a[5, -1], a[-1, 0], b[-1, 7], b[3, -1] = np.inf, np.nan, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        want = (wide(a) @ wide(b)).astype(dtype)
    if dtype == "complex128":  # BLAS multiplies each sum by 1 + 0j
        want[~np.isfinite(want)] = complex(np.nan, np.nan)
    got = (gl.asarray(a) @ gl.asarray(b)).get()
    np.testing.assert_array_equal(got.real, want.real)
    np.testing.assert_array_equal(got.imag, want.imag)

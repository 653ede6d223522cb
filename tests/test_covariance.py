"""X times its own transpose: errors are judged against |X| |X|, and the symmetry must be exact."""

import numpy as np
import pytest
from support import (
    CARDS,
    COMPLEX,
    FLOATING,
    ON_GPU,
    adjoint,
    assert_close,
    assert_same,
    eps,
    exact,
    features,
    noise,
)

import gpulin as gl


def hermitian(x):
    return x, x.getH()


def kernels_of(x):
    with gl.trace() as seen:
        gl.evaluate(x @ x.getH())
    return seen.kernels


def is_fused(x):
    return any(name.startswith("covariance") for name in kernels_of(x))


def check(x, factors=hermitian, ulps=None):
    """Judge the product, written inside a frame of NaN, and return it.

    `factors` makes the operands afresh, since a conjugate that has been read is no longer deferred.
    By default the errors may grow as those of a sum in order do, as a random walk.
    """
    left, right = map(exact, factors(x))
    order = left.shape[-2]
    framed = gl.asarray(np.full((*x.shape[:-2], order + 2, order + 2), np.nan, x.dtype))
    framed[..., 1:-1, 1:-1] = gl.matmul(*factors(x))
    framed = framed.get()
    got = framed[..., 1:-1, 1:-1]
    assert np.isnan(framed).sum() == framed.size - got.size
    errors = abs(got - left @ right) / (abs(left) @ abs(right))
    assert errors.max() <= (ulps or 4 + x.shape[-1] ** 0.5) * eps(x.dtype)
    return got


def check_hermitian(x, ulps=None):
    got = check(x, hermitian, ulps)
    if is_fused(x):
        np.testing.assert_array_equal(got, adjoint(got))


def positive(x):
    return abs(x.real) + 1j * abs(x.imag) if x.dtype.kind == "c" else abs(x)


def check_as_accurate_as_plain(host):
    """The error is at most 4 eps, or twice that of the vendor's product in the same precision."""
    x, wide = gl.asarray(host), exact(host)
    with features(CARDS["general"]):
        plain = (x @ x.getH()).get()
    errors = abs(plain - wide @ adjoint(wide)) / (abs(wide) @ abs(wide).T)
    bound = max(4, 2 * errors.max() / eps(x.dtype))
    check_hermitian(x, None if x.dtype == "complex128" else bound)


def samples(shape, dtype="complex64"):
    return gl.asarray(noise(shape, dtype))


@pytest.mark.parametrize("order", range(1, 34))
def test_every_small_order(order):
    for dtype in FLOATING:
        check_hermitian(samples((order, 301), dtype))


@pytest.mark.parametrize("order", [40, 49, 64, 65, 86, 97, 129, 144, 145, 176, 192, 220, 256, 257])
@pytest.mark.parametrize("dtype", ["float32", *COMPLEX])
def test_large_orders(order, dtype):
    check_hermitian(samples((order, 37), dtype))
    if dtype != "complex128":
        check_hermitian(samples((order, 261), dtype))


@pytest.mark.parametrize("length", [1, 3, 4, 5, 127, 128, 129, 512, 513, 1024, 2049])
@pytest.mark.parametrize("order", [3, 16, 40])
def test_lengths(order, length):
    check_hermitian(samples((order, length)))


@pytest.mark.parametrize(
    ("order", "length"),
    [(2, 600_001), (4, 300_001), (8, 150_001), (30, 40_001), (64, 9_001), (130, 1_501)],
)
def test_long_records_add_up_and_repeat_bit_for_bit(order, length):
    x = samples((order, length))
    check_hermitian(x, ulps=8 if is_fused(x) else None)
    first = (x @ x.getH()).get()
    for _ in range(2):
        assert_same(x @ x.getH(), first)


@pytest.mark.parametrize("order", [70, 100, 130, 200])
def test_long_records_whose_pieces_have_unequal_work(order):
    check_hermitian(samples((order, 1203), "complex128"))


@pytest.mark.parametrize("sides", [(33, 200), (250, 70), (97, 129), (96, 40)], ids=str)
def test_cross_covariances_of_unlike_arrays(sides):
    x, y = noise((sides[0], 4099), "complex64"), noise((4099, sides[1]), "complex64", seed=1)
    x[-1, 2000] = 1000  # which sends a tile to double precision
    errors = abs((gl.asarray(x) @ gl.asarray(y)).get() - exact(x) @ exact(y)) / (abs(x) @ abs(y))
    assert errors.max() < 8 * eps("complex64")


@pytest.mark.parametrize(
    ("order", "dtype"), [(3, "complex128"), (12, "complex64"), (70, "complex64")]
)
def test_layouts_and_conjugates(order, dtype, card):
    rows, columns = samples((order, 270), dtype), samples((270, order), dtype).T
    for x in (rows, columns, samples((2 * order, 541), dtype)[::-2, 1::2]):
        check_hermitian(x)
        check(x, lambda x: (x.conj(), x.T))
    check(rows, lambda x: (x.conj(), x.getH()))
    got = check(rows, lambda x: (x, x.T))
    if is_fused(rows):
        np.testing.assert_array_equal(got, got.T)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("order", [5, 6, 7])
def test_interleaved_records_at_any_alignment_ignore_their_surroundings(order, dtype):
    for count, length in ((2, 2501), (1030, 7)):
        host = np.full((count, length + 2, order), np.nan, dtype)
        host[:, 1:-1] = noise((count, length, order), dtype)
        check_hermitian(gl.asarray(host)[:, 1:-1].mT)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("order", [7, 18, 41])
@pytest.mark.parametrize("padding", [2, 3])
def test_windows_at_any_alignment_ignore_their_surroundings(order, dtype, padding):
    for shape, turned in (((order, 257), False), ((order, 256), False), ((130, order), True)):
        host = np.full((2, shape[0] + 2, shape[1] + padding), np.nan, dtype)
        for start in (0, 1):
            window = np.s_[:, 1:-1, start : start + shape[1]]
            framed = host.copy()
            framed[window] = noise((2, *shape), dtype)
            x = gl.asarray(framed)[window]
            check_hermitian(x.mT if turned else x)


@pytest.mark.parametrize(
    "shape",
    [(1100, 4, 9), (1100, 7, 70), (1030, 17, 9), (2, 3, 16, 200), (3, 8, 5000), (3, 70, 300)],
)
def test_stacks(shape):
    check_hermitian(samples(shape))


def test_leading_axes_that_do_not_merge():
    check_hermitian(samples((3, 4, 3, 6, 50))[:, 1:, ::2][::-1])


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("order", [5, 18, 32])
def test_cards_without_fast_double_precision(order, dtype):
    x = samples((order, 3001), dtype)
    with features(CARDS["geforce"]):
        assert set(kernels_of(x)) - {"covariance_combine"} == {"covariance_plain"}
        check_hermitian(x)


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(8, 1024), (512, 8, 128), (16, 20_000)])
def test_one_kernel_and_no_conjugated_copy(shape):
    x = samples(shape)
    with gl.trace() as seen:
        gl.evaluate(x.dot(np.matrix.getH(x)) if x.ndim == 2 else x @ x.getH() / shape[-1])
    assert len(seen.kernels) == 1
    assert max(seen.allocations) < x.nbytes // 4


@pytest.mark.parametrize("order", [3, 12, 40])
def test_a_scale_is_applied(order):
    x = samples((order, 256))
    assert_same(x @ x.getH() / 256, (x @ x.getH()).get() / np.float32(256))


def test_no_samples_give_zeros():
    x = samples((2, 6, 0))
    assert_same(x @ x.getH(), np.zeros((2, 6, 6), "complex64"))


def test_another_matrix_in_the_same_memory_is_not_mistaken_for_the_transpose():
    x = samples((12, 12))
    check(x, lambda x: (x, x))
    check(x, lambda x: (x[:6], x[::2].T))
    check(x, lambda x: (x[:6], x[6:].T))


@pytest.mark.parametrize("dtype", ["float32", *COMPLEX])
@pytest.mark.parametrize("order", [12, 70])
def test_graded_and_positive_data(order, dtype):
    x = noise((order, 500), dtype)
    gains = np.ldexp(np.float32(1), np.random.default_rng(1).integers(-40, 41, x.shape))
    for data in (x, x * gains[:, :1], x * gains[0], x * gains, positive(x)):
        check_as_accurate_as_plain(data)


def near_ties(shape, seed=0):
    """Return values just either side of ties of half precision, whose low halves are largest."""
    generator = np.random.default_rng(seed)
    ties = 1 + generator.integers(0, 16, shape) * 2.0**-10 + 2.0**-11
    return (ties + generator.integers(-31, 32, shape) * 2.0**-23).astype("float32")


def check_within_four_eps(host):
    """Judge the covariance, and the cross-covariance with a copy."""
    x, wide = gl.asarray(host), exact(host)
    allowed = 4 * eps(host.dtype) * (abs(wide) @ abs(wide).T)
    for y in (x, x.copy()):
        assert (abs((x @ y.getH()).get() - wide @ adjoint(wide)) <= allowed).all()


@pytest.mark.parametrize("order", [48, 128])
def test_one_dominant_term(order):
    x = np.zeros((order, 2048), "complex64")
    x[:, 5] = near_ties(order)
    check_within_four_eps(x)


def test_one_term_that_dominates_neither_row():
    """The two halves of the array are on at different times, but for one sample."""
    x = np.zeros((128, 2048), "complex64")
    x[:64, 9], x[64:, 9] = near_ties((2, 64))
    x[:64, :9] = x[64:, 10:19] = 1 - 1j
    check_within_four_eps(x)


def test_sparse_data():
    x = near_ties((128, 2048)) * 1j ** np.random.default_rng(1).integers(0, 4, (128, 2048))
    check_within_four_eps((x * (np.random.default_rng(2).random(x.shape) < 0.02)).astype("F"))


@pytest.mark.parametrize("level", [2.0**-12.55, 2.0**-11.55, 2.0**-7.1])
def test_an_impulse_keeps_the_terms_around_it(level):
    """The tensor cores would cut up to a quarter of an epsilon from each of them."""
    x = np.zeros((64, 2048), "complex64")
    x[:, -16:] = level * (1 + 1j)
    x[:, -1] = near_ties(len(x))
    check_within_four_eps(x)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_long_positive_data_gathers_no_bias(dtype):
    check_as_accurate_as_plain(positive(noise((40, 100_001), dtype)))


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("order", [4, 12, 70])
@pytest.mark.parametrize("special", [np.inf, np.nan])
def test_special_values_are_those_of_the_plain_sum(order, dtype, special):
    host = noise((order, 300), dtype)
    host[2, 299] = special
    x = gl.asarray(host)
    with np.errstate(invalid="ignore"):
        got, want = (x @ x.getH()).get(), (host[:, None] * host.conj()).sum(-1)
    np.testing.assert_array_equal(np.isfinite(got), np.isfinite(want))
    if is_fused(x):
        assert got[2, 2] == special or (np.isnan(got[2, 2]) and np.isnan(special))
        for part in (np.real, np.imag):
            np.testing.assert_array_equal(*(np.delete(part(a)[2], 2) for a in (got, want)))


def traced(call, data):
    """Return the result, having checked that a covariance kernel made it with no copy of `data`."""
    with gl.trace() as seen:
        result = call()
        gl.evaluate(result)
    if ON_GPU:
        assert any(name.startswith("covariance") for name in seen.kernels)
        assert max(seen.allocations) < data.nbytes
    return result


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("order", [2, 9, 70])
def test_cov_centres_and_widens_as_it_reads(order, dtype):
    host = noise((order, 4001 if order > 32 else 9001), dtype) + 1000 * noise((order, 1), dtype)
    x = gl.asarray(host)
    want = np.cov(host)
    assert_close(gl.cov(x), want, ulps=1000)
    assert_close(gl.cov(x.getH(), rowvar=False), want.conj(), ulps=1000)
    if order < 32:
        traced(lambda: gl.cov(x), x)


@pytest.mark.parametrize("order", [8, 40])
def test_cov_with_weights(order, card):
    host, weights = noise((order, 1001), "complex64") + 3, abs(noise(1001, "float64"))
    assert_close(gl.cov(host, aweights=weights), np.cov(host, aweights=weights))


@pytest.mark.parametrize(
    ("subscripts", "weights_shape", "shape", "weights_dtype", "dtype"),
    [
        ("...kt,...dt,...et->...kde", (5, 3, 401), (5, 8, 401), "float32", "complex64"),
        ("...kt,...dt,...et->...kde", (5, 2, 401), (5, 3, 401), "float64", "complex64"),
        ("...t,...dt,...et->...de", (401,), (2, 20, 401), "float64", "complex128"),
        ("ft,tdf,tef->edf", (3, 401), (401, 6, 3), "float32", "float32"),
        ("t,dt,et->de", (401,), (40, 401), "float32", "complex64"),
    ],
)
def test_weighted_einsum_is_the_covariance_kernel(
    subscripts, weights_shape, shape, weights_dtype, dtype
):
    weights, host = noise(weights_shape, weights_dtype, seed=1), noise(shape, dtype)
    w, x = gl.asarray(weights), gl.asarray(host)
    want = np.einsum(subscripts, weights, host, host.conj())
    assert_close(traced(lambda: gl.einsum(subscripts, w, x, x.conj()), x), want)
    assert_close(traced(lambda: gl.einsum(subscripts, w, x.conj(), x), x), want.conj())
    assert_close(gl.einsum(subscripts, w, x, x), np.einsum(subscripts, weights, host, host))
    assert_close(gl.einsum(subscripts, w, x, 2 * x.conj()), 2 * want)
    assert_close(gl.einsum(subscripts, 1j * w, x, x.conj()), 1j * want)

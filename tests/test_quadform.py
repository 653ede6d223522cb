"""quadform(S, K) is the diagonal of S K S^H, and its error is judged against |S| |K| |S|."""

import numpy as np
import pytest
from forms import gains, operands, worst_error
from support import (
    CARDS,
    COMPLEX,
    FLOATING,
    ON_GPU,
    adjoint,
    assert_same,
    eps,
    exact,
    features,
    noise,
)

import gpulin as gl

SINGLE = ["float32", "complex64"]


def check(s, k, ulps=4):
    """Judge the form, written between guards into an array of NaN, and return its kernels."""
    shape = np.broadcast_shapes(s.shape[:-1], (*k.shape[:-2], 1))
    padded = gl.asarray(np.full((*shape[:-1], shape[-1] + 2), np.nan, s.dtype))
    with gl.trace() as seen:
        gl.quadform(s, k, out=padded[..., 1:-1])
    assert np.isnan(padded.get()[..., [0, -1]]).all()
    assert worst_error(padded[..., 1:-1], s, k) <= ulps
    return seen.kernels


@pytest.mark.parametrize("order", range(1, 34))
def test_every_small_order(order):
    for dtype in ("complex64", FLOATING[order % 4]):
        check(*operands(301, order, dtype))


@pytest.mark.parametrize(
    ("order", "dtype"),
    [(order, dtype) for order in (48, 86, 256, 257) for dtype in COMPLEX]
    + [
        (64, "float32"),
        (65, "float64"),
        (129, "complex128"),
        (195, "complex128"),
        (40, "float64"),
        (250, "float64"),
        (203, "complex64"),
    ],
)
def test_large_orders(order, dtype):
    check(*operands(70, order, dtype))


@pytest.mark.parametrize("order", [48, 72, 86, 203, 256])
@pytest.mark.parametrize("dtype", SINGLE)
def test_large_orders_without_warpgroups(order, dtype):
    with features(CARDS["geforce"]):
        check(*operands(70, order, dtype))


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("order", [31, 33, 54, 64, 65, 100, 147, 193])
def test_records_of_many_tiles(order, dtype):
    """Each block takes several tiles, from rows that start on 16 bytes or not, or from columns."""
    rows = gl.asarray(noise((1009, order), dtype))[gl.arange(100_002) % 1009]
    k = gl.asarray(noise((order, order), dtype, seed=1))
    for s in (rows, rows[1:], rows[1:].T.copy().T):
        q = gl.quadform(s, k).get()
        assert worst_error(q[:1009], s[:1009], k) <= 4
        assert_same(gl.asarray(q[1009:]), q[:-1009])


@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("order", [37, 70])
def test_stacks_of_long_members(order, dtype):
    check(*operands(2101, order, dtype, (3,), (3,)))


@pytest.mark.parametrize("rows", [1, 8, 9, 31, 32, 33, 127, 128, 129, 256, 257, 2500])
@pytest.mark.parametrize("order", [8, 14, 48])
def test_lengths(rows, order):
    check(*operands(rows, order, "complex64"))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("order", [6, 20])
def test_layouts_and_conjugates(order, dtype, card):
    s, k = operands(140, order, dtype)
    columns = gl.asarray(noise((order, 140), dtype))
    wider = gl.asarray(noise((280, 2 * order + 1), dtype))
    for rows in (s, columns.T, wider[::-2, 1::2], s[:3]):
        check(rows, k)
        check(rows, k.T[::-1])
        assert worst_error(gl.quadform(rows.conj(), k), rows.conj(), k) <= 4
        assert worst_error(gl.quadform(rows, k.getH()), rows, k.getH()) <= 4
        assert worst_error(gl.quadform(rows.conj(), k.conj()), rows.conj(), k.conj()) <= 4


@pytest.mark.parametrize("order", [6, 14, 48])
@pytest.mark.parametrize(
    ("s_stack", "k_stack", "rows"),
    [
        ((3,), (3,), 150),
        ((), (3,), 40),
        ((5,), (), 13),
        ((40,), (40,), 1),
        ((40, 3), (3,), 1),
        ((2, 1), (3,), 20),
        ((2, 1, 2, 1), (2, 1, 2), 10),
    ],
)
def test_stacks(order, s_stack, k_stack, rows):
    check(*operands(rows, order, "complex64", s_stack, k_stack))


def test_leading_axes_that_do_not_merge():
    s, k = operands(9, 6, "complex64", s_stack=(4, 5))
    check(s[:, 1:, 2:], k)
    check(s.swapaxes(0, 2), k)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("order", "dtype", "card_name", "kernels"),
    [
        (8, "complex64", "all", ["quadform_rows"]),
        (13, "complex64", "geforce", ["quadform_tensor"]),
        (86, "complex64", "all", ["quadform_pack_panels", "quadform_groups"]),
        (20, "complex128", "geforce", ["quadform_rows"]),
        (32, "complex128", "turing", ["quadform_rows"]),
        (31, "float32", "turing", ["quadform_rows"]),
        (48, "complex64", "geforce", ["quadform_pack", "quadform_tensor"]),
    ],
)
def test_routes(order, dtype, card_name, kernels):
    with features(CARDS[card_name]):
        assert check(*operands(140, order, dtype)) == kernels


@pytest.mark.gpu
@pytest.mark.parametrize("order", [8, 32])
def test_one_kernel_and_no_temporary(order):
    s, k = operands(50, order, "complex64", s_stack=(20,))
    with gl.trace() as seen:
        q = gl.quadform(s.conj(), k)
    assert len(seen.kernels) == 1
    assert sum(seen.allocations) <= 2 * q.nbytes


@pytest.mark.parametrize(("count", "order"), [(500, 6), (260, 70)])
def test_einsum_with_a_matrix_for_each_row(count, order):
    s, k = operands(1, order, "complex64", (count,), (count,))
    with gl.trace() as seen:
        q = gl.einsum("...a,...ab,...b->...", s[:, 0].conj(), k, s[:, 0])
    assert not ON_GPU or seen.kernels == ["quadform_direct"]
    assert worst_error(q[:, None], s.conj(), k) <= 4


def test_general_route_bounds_its_temporaries():
    s, k = operands(1000, 16, "complex128")
    stacked = gl.asarray(np.stack([k.get() * scale for scale in range(1, 301)]))
    with features(CARDS["general"]), gl.trace() as seen:
        q = gl.quadform(s, stacked)
    assert worst_error(q[::13], s, stacked[::13]) <= 4
    assert not ON_GPU or max(seen.allocations) <= 64 << 20


@pytest.mark.gpu
def test_a_stack_of_large_k_is_packed_in_parts():
    s, k = operands(9, 250, "complex64")
    stacked = k * gl.arange(1, 131, dtype="float32")[:, None, None]
    gl.evaluate(stacked)
    with gl.trace() as seen:
        q = gl.quadform(s, stacked)
    assert seen.kernels == ["quadform_pack", "quadform_tensor"] * 2
    assert max(seen.allocations) <= 64 << 20
    assert worst_error(q[::43], s, stacked[::43]) <= 4


@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("order", [14, 24, 72, 86])
@pytest.mark.parametrize("spread", [3, 8, 14, 20, 40])
def test_graded_data_keeps_single_precision(order, dtype, spread):
    s, k = noise((140, order), dtype), noise((order, order), dtype, seed=1)
    d = gains(order, dtype, spread)
    for rows, matrix in [
        (s * d, k / d[:, None] / d),
        (s * gains(140, dtype, spread)[:, None], k),
        (s, k * d[:, None]),
        (s, k * d),
        (s / d, k * d),
        (s * gains(s.shape, dtype, spread // 2), k * gains(k.shape, dtype, spread // 2, seed=3)),
    ]:
        check(gl.asarray(rows), gl.asarray(matrix))


@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize(("s_scale", "k_scale"), [(1e30, 1e-30), (1e-30, 1e30), (1e35, 1e-36)])
def test_extreme_scales(dtype, s_scale, k_scale):
    s, k = operands(140, 14, dtype)
    check(s * s_scale, k * k_scale)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("order", [2, 12, 27, 40, 80])
def test_k_near_the_largest_float(order, dtype):
    s, k = noise((2, 140, order), dtype), noise((2, order, order), dtype, seed=1)
    k[1, 0, -1] = k[1, -1, 0] = 0.9 * np.finfo(dtype).max
    check(gl.asarray(s / 1024), gl.asarray(k))


@pytest.mark.parametrize("order", [32, 72, 256])
def test_positive_data_gathers_no_bias(order):
    s, k = (abs(a.real) + 1j * abs(a.imag) for a in operands(40, order, "complex64"))
    check(s, k)


@pytest.mark.parametrize("card_name", ["all", "geforce"])
@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("order", [16, 32, 48, 64, 86, 150, 256])
def test_one_dominant_term(order, dtype, card_name):
    """Next to a tie of half precision, the low half is as large as it can be."""
    rows, random = 2000, np.random.default_rng(0)

    def near_ties(count):
        ties = 1 + random.integers(0, 16, count) * 2.0**-10 + 2.0**-11
        return ties + random.integers(-8, 9, count) * 2.0**-23

    s = noise((rows, order), dtype) * 1e-5
    s[np.arange(rows), np.arange(rows) % order] = near_ties(rows)
    k = np.diag(near_ties(order)).astype(dtype)
    with features(CARDS[card_name]):
        check(gl.asarray(s), gl.asarray(k))


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("order", [6, 20, 80])
def test_special_values_stay_in_their_rows(order, dtype):
    s, k = (abs(a.get()).astype(dtype) for a in operands(140, order, dtype))
    s[3, 1], s[70, order - 1], s[100] = np.inf, np.nan, 0
    q = gl.quadform(s, k).get()
    assert not np.isfinite(q[3]) if dtype in COMPLEX else q[3] == np.inf
    assert np.isnan(q[70])
    assert q[100] == 0
    others = np.delete(np.arange(140), [3, 70, 100])
    assert worst_error(q[others], s[others], k) <= 4
    k[2, 4] = np.nan
    assert np.isnan(gl.quadform(s, k).get()).all()


@pytest.mark.parametrize("order", [8, 20, 48])
def test_repeats_bit_for_bit(order):
    s, k = operands(1000, order, "complex64")
    assert_same(gl.quadform(s, k), gl.quadform(s, k).get())


@pytest.mark.parametrize(
    ("s_shape", "k_shape", "shape"),
    [((0, 4), (4, 4), (0,)), ((5, 0), (0, 0), (5,)), ((5, 4), (0, 4, 4), (0, 5))],
)
def test_empty_axes(s_shape, k_shape, shape):
    assert_same(gl.quadform(np.ones(s_shape), np.ones(k_shape)), np.zeros(shape))


@pytest.mark.parametrize(("s_shape", "k_shape"), [((5, 4), (3, 3)), ((2, 5, 4), (3, 4, 4))])
def test_mismatched_shapes_are_named(s_shape, k_shape):
    with pytest.raises(ValueError, match="quadform") as raised:
        gl.quadform(np.ones(s_shape), np.ones(k_shape))
    assert str(s_shape) in str(raised.value)
    assert str(k_shape) in str(raised.value)


def check_norms(a, w, prepare=lambda a: a):
    """Judge MUSIC's spelling: each product may err by 4 eps |w| |a| before it is squared."""
    with gl.trace() as seen:
        got = (abs(w.getH() @ prepare(a)) ** 2).sum(axis=-2)
    assert got.dtype == a.real.dtype
    unit, a, w = eps(a.dtype), exact(prepare(a)), adjoint(exact(w))
    size, slack = abs(w @ a), 4 * unit * (abs(w) @ abs(a))
    want = (size**2).sum(axis=-2)
    allowed = (slack * (2 * size + slack)).sum(axis=-2) + 4 * unit * want
    assert (abs(got.get() - want) <= allowed).all()
    return seen.kernels


@pytest.mark.parametrize(
    ("order", "columns", "rows", "dtype"),
    [
        (8, 6, 181, "complex64"),
        (8, 6, 5, "complex128"),
        (16, 13, 181, "complex128"),
        (30, 3, 181, "float32"),
        (64, 41, 70, "complex64"),
        (45, 40, 70, "float32"),
        (80, 41, 70, "complex64"),
        (4, 9, 181, "complex64"),
    ],
)
def test_squared_norms(order, columns, rows, dtype, card):
    a, w = noise((2, order, rows), dtype), noise((2, order, columns), dtype, seed=1)
    check_norms(gl.asarray(a), gl.asarray(w))
    check_norms(gl.asarray(a[0]), gl.asarray(w[0]), prepare=np.conj)


@pytest.mark.parametrize("order", [8, 16])
def test_squared_norms_resolve_nulls_in_one_kernel(order):
    basis = np.linalg.qr(noise((order, order)))[0]
    depths = np.logspace(0, -6, 181)
    a = basis[:, :2] @ noise((2, 181), seed=1) + depths * noise((order, 181), seed=2)
    w = basis[:, 2:]
    kernels = check_norms(gl.asarray(a, "complex64"), gl.asarray(w, "complex64"))
    assert not ON_GPU or len(kernels) == 1
    d = gains(order, "complex64", 30)[:, None]
    check_norms(gl.asarray(a * d, "complex64"), gl.asarray(w / d, "complex64"))

"""One S against many K, which is a single product with the outer products of the rows."""

import numpy as np
import pytest
from forms import form, gains, operands, worst_error
from support import CARDS, COMPLEX, FLOATING, ON_GPU, assert_same, features, noise

import gpulin as gl

ROWS, MEMBERS = 131, 2101
SAMPLE = np.r_[0:MEMBERS:97, MEMBERS - 17 : MEMBERS]
# NumPy adds all order^2 terms in one plain sum, whose roundings grow as their square root.
ULPS = 4 if ON_GPU else 16
DOUBLE_KINDS = [(6, "float64"), (6, "complex128"), (34, "complex128")]


def many(order, dtype):
    return noise((ROWS, order), dtype), noise((MEMBERS, order, order), dtype, seed=1)


def check(s, k):
    """Judge a sample of the forms, which are written between guards into an array of NaN."""
    padded = gl.asarray(np.full((MEMBERS + 1, ROWS + 2), np.nan, s.dtype))
    with gl.trace() as seen:
        gl.quadform(s, k, out=padded[:-1, 1:-1])
    padded = padded.get()
    assert np.isnan(padded[-1]).all()
    assert np.isnan(padded[:, [0, -1]]).all()
    assert np.isfinite(padded[:-1, 1:-1]).all()
    assert worst_error(padded[SAMPLE, 1:-1], s, k[SAMPLE]) <= ULPS
    return seen.kernels


@pytest.mark.parametrize(
    ("order", "dtype"),
    [(order, "complex64") for order in (1, 3, 6, 11, 12, 13, 18, 35)]
    + [(order, "complex128") for order in (2, 4, 9, 14, 21, 31, 36)]
    + [(5, "float32"), (19, "float32"), (12, "float64"), (41, "float64")],
)
def test_orders(order, dtype):
    check(*many(order, dtype))


@pytest.mark.parametrize(
    ("order", "dtype"), [(13, "complex64"), (13, "complex128"), (34, "complex128")]
)
def test_layouts_and_conjugates(order, dtype):
    s, k = map(gl.asarray, many(order, dtype))
    check(s.conj(), k)
    check(s.T.copy().T, k.conj())
    check(s[::-1, ::-1].conj(), k.getH()[::-1])


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("dtype", "card_name", "kernel"),
    [
        ("complex64", "geforce", "quadform_outer_split"),
        ("complex64", "turing", "quadform_rows"),
        ("complex128", "geforce", "quadform_rows"),
    ],
)
def test_routes(dtype, card_name, kernel):
    with features(CARDS[card_name]):
        assert check(*many(13, dtype)) == [kernel]


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize(("rows", "members"), [(513, 601), (17_001, 17)])
def test_many_rows(rows, members, dtype):
    s, k = operands(rows, 14, dtype, k_stack=(members,))
    sample = np.r_[0:members:50, members - 1]
    assert worst_error(gl.quadform(s, k).get()[sample], s, k.get()[sample]) <= 4


def test_two_stack_axes():
    s, k = operands(ROWS, 13, "complex64", k_stack=(3, 701))
    for stack in (k, k[:, 1:], k.swapaxes(0, 1)):
        assert worst_error(gl.quadform(s, stack)[::2, ::97], s, stack[::2, ::97]) <= 4


@pytest.mark.parametrize("order", [6, 13])
@pytest.mark.parametrize("spread", [3, 6, 12, 40])
def test_graded_data(order, spread):
    s, k = many(order, "complex64")
    d = gains(order, "complex64", spread)
    check(s * d, k / d[:, None] / d)
    check(s * gains(ROWS, "complex64", spread // 2)[:, None], k * d[:, None])
    check(s * gains(s.shape, s.dtype, spread // 2), k * gains(k.shape, k.dtype, spread // 2))


@pytest.mark.parametrize(("s_scale", "k_scale"), [(1e30, 1e-30), (1e-30, 1e30), (1e-35, 1e37)])
def test_extreme_scales(s_scale, k_scale):
    s, k = many(13, "complex64")
    check(s * s_scale, k * k_scale)


@pytest.mark.parametrize(("order", "dtype"), DOUBLE_KINDS)
@pytest.mark.parametrize(("s_scale", "k_scale"), [(1e160, 1e-160), (1e-170, 1e200)])
def test_products_of_s_beyond_double_precision(s_scale, k_scale, order, dtype):
    s, k = many(order, dtype)
    s[::50] *= s_scale
    check(s, k * k_scale)


@pytest.mark.parametrize(("order", "dtype"), DOUBLE_KINDS)
def test_one_tiny_element_of_s_makes_the_form(order, dtype):
    s, k = many(order, dtype)
    s[7, 5] *= 1e-170
    k *= 1e-200
    k[:, 5, 5] = 1e200
    check(s, k)


@pytest.mark.parametrize(("order", "dtype"), [*DOUBLE_KINDS, (13, "float32"), (13, "complex64")])
@pytest.mark.parametrize("mirror", [1, -1])
def test_k_near_the_largest_float(mirror, order, dtype):
    s, k = many(order, dtype)
    k[::97, 2, 5] = 0.9 * np.finfo(dtype).max
    k[::97, 5, 2] = mirror * k[::97, 2, 5]
    check(s / 1024, k)


@pytest.mark.parametrize("order", [16, 24, 27, 35])
def test_positive_data_gathers_no_bias(order):
    check(*(abs(a.real) + 0j for a in many(order, "complex64")))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_positive_data_in_double_precision(dtype):
    """One sum takes all order^2 terms, so its roundings grow as their square root."""
    s, k = (abs(a).astype(dtype) for a in many(16, dtype))
    assert worst_error(gl.quadform(s, k)[::97], s, k[::97]) <= 16


def test_one_dominant_term():
    """Just below a tie of half precision, both low halves are as large as they can be."""
    s, k = many(13, "complex64")
    near_ties = 1 + 2.0**-11 * (1 - np.random.default_rng(0).random(ROWS + MEMBERS) / 16)
    s[:, 2:] *= 1e-6
    s[:, 0], s[:, 1] = 1, near_ties[:ROWS]
    k *= 1e-6
    k[:, 1, 0] = near_ties[ROWS:]
    assert worst_error(gl.quadform(s, k), s, k) <= 4


def test_hermitian_and_hollow_matrices():
    s, k = many(13, "complex64")
    check(s, k + k.conj().mT)
    check(s, k * ~np.eye(13, dtype=bool))


@pytest.mark.parametrize("dtype", FLOATING)
def test_special_values_stay_in_their_rows_and_members(dtype):
    s, k = many(13, dtype)
    s[3:5], k = abs(s[3:5]), abs(k).astype(dtype)
    s[3, 1], s[4, 12], s[70, 12], s[100] = np.inf, np.inf, np.nan, 0
    k[5, 2, 4], k[9] = np.nan, 0
    q = gl.quadform(s, k).get()[:40]
    rows, members = np.delete(np.arange(ROWS), [3, 4, 70, 100]), np.delete(np.arange(40), [5, 9])
    infinite = q[members, 3:5]
    assert not np.isfinite(infinite).any() if dtype in COMPLEX else (infinite == np.inf).all()
    assert np.isnan(q[:, 70]).all()
    assert np.isnan(q[5]).all()
    assert not q[members, 100].any()
    assert not q[9, rows].any()
    assert worst_error(q[members][:, rows], s[rows], k[members]) <= 4


@pytest.mark.parametrize(
    ("order", "dtype"), [(13, "complex64"), (13, "complex128"), (34, "complex128")]
)
@pytest.mark.parametrize("spelling", [gl.quadform, form])
def test_real_parts_alone_have_the_same_bits(spelling, order, dtype, card):
    s, k = map(gl.asarray, many(order, dtype))
    want = spelling(s, k).get()
    assert_same(2 * spelling(s, k).real, 2 * want.real)
    q = spelling(s, k)
    assert_same(2 * q.real[1:, ::-3], 2 * want.real[1:, ::-3])
    k[...] = 0
    assert_same(2 * q.imag, 2 * want.imag)


@pytest.mark.gpu
def test_real_parts_alone_leave_the_rest_for_later():
    s, k = map(gl.asarray, many(13, "complex64"))
    with gl.trace() as seen:
        q = form(s, k)
        gl.evaluate(1 / q.real)
    assert sum(name.startswith("quadform") for name in seen.kernels) == 1
    assert seen.allocations[-2:] == [q.real.nbytes] * 2
    q.real[0] = 1
    assert (q.get()[0].real == 1).all()
    assert worst_error(q[1::97], s, k[1::97]) <= 4

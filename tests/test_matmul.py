"""The matrix product on each of its routes.

An entry's error is judged against the same entry of |A| |B|, which bounds what rounding can do.
"""

import numpy as np
import pytest
from support import (
    ALL_DTYPES,
    CARDS,
    COMPLEX,
    FLOATING,
    FP64_MMA,
    INTEGERS,
    MMA,
    ON_GPU,
    adjoint,
    assert_same,
    eps,
    features,
    has_features,
    noise,
    wide,
)

import gpulin as gl

# Each takes a maker of arrays, and returns an operand of the given shape.
LAYOUTS = {
    "rows": lambda make, *shape: make(shape),
    "columns": lambda make, *shape: make((*shape[:-2], shape[-1], shape[-2])).mT,
    "conjugate": lambda make, *shape: make(shape).conj(),
    "adjoint": lambda make, *shape: adjoint(make((*shape[:-2], shape[-1], shape[-2]))),
    "window": lambda make, *shape: make((*shape[:-1], shape[-1] + 3))[..., 1:-2],
    "backwards": lambda make, *shape: make((*shape[:-1], 2 * shape[-1]))[..., ::-1, ::-2],
}


def factor(layout, shape, dtype, seed):
    """Return one operand on the host and on the device, laid out alike."""
    return (
        LAYOUTS[layout](lambda whole, move=move: move(noise(whole, dtype, seed)), *shape)
        for move in (np.asarray, gl.asarray)
    )


def relative_error(got, a, b):
    """Return the largest error against |A| |B|, in epsilons."""
    got, a, b = np.asarray(got), wide(a), wide(b)
    return np.max(np.abs(got - a @ b) / (np.abs(a) @ np.abs(b)), initial=0) / eps(got.dtype)


def check(left, right, dtype, layouts=("rows", "rows")):
    """Multiply into a window of a poisoned array, and return the kernels that ran."""
    stack = np.broadcast_shapes(left[:-2], right[:-2])
    frame = gl.asarray(np.full((*stack, left[-2] + 2, right[-1] + 2), 7, dtype))
    with gl.trace() as trace:  # which would fill a conjugate that was made before it
        (a, x), (b, y) = factor(layouts[0], left, dtype, 1), factor(layouts[1], right, dtype, 2)
        gl.matmul(x, y, out=frame[..., 1:-1, 1:-1])
    stored = np.asarray(frame)
    got = stored[..., 1:-1, 1:-1].copy()
    if got.dtype.kind in "fc":
        assert relative_error(got, a, b) < (1 if dtype == "float16" else 8)
    else:
        np.testing.assert_array_equal(got, a @ b)
    stored[..., 1:-1, 1:-1] = 7
    assert (stored == np.array(7).astype(dtype)).all()
    return trace.kernels


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_small_products(dtype):
    for m, k, n in [(1, 1, 1), (3, 1, 5), (5, 7, 3), (1, 300, 1), (2, 999, 3), (40, 9, 1)]:
        check((m, k), (k, n), dtype)
        check((3, m, k), (3, k, n), dtype, ("columns", "backwards"))


@pytest.mark.parametrize("mask", [CARDS["all"], CARDS["general"]])
@pytest.mark.parametrize("left", LAYOUTS)
def test_every_pair_of_layouts(left, mask):
    with features(mask):
        for right in LAYOUTS:
            for m, k, n in [(5, 7, 3), (1, 6, 4), (4, 6, 1), (3, 1, 2)]:
                check((2, m, k), (2, k, n), "complex64", (left, right))


@pytest.mark.parametrize(
    "left,right",
    [
        ((6, 4, 5), (5, 3)),
        ((4, 5), (6, 5, 3)),
        ((4, 5), (6, 5, 1)),
        ((6, 1, 5), (5, 3)),
        ((2, 1, 4, 5), (3, 5, 2)),
        ((2, 1, 3, 1, 4, 5), (3, 1, 2, 5, 2)),
    ],
)
def test_broadcast_stacks(left, right, card):
    for layouts in [("rows", "rows"), ("conjugate", "backwards"), ("adjoint", "columns")]:
        check(left, right, "complex128", layouts)
        (a, x), (b, y) = factor(layouts[0], left, "D", 1), factor(layouts[1], right, "D", 2)
        assert relative_error(x @ y, a, b) < 8


# Each has enough work to leave the kernel for small products.
THIN = {
    "stack": ((40001, 3, 3), (40001, 3, 3), ("rows", "rows")),
    "stack of 7": ((3203, 7, 7), (3203, 7, 7), ("adjoint", "rows")),
    "stack of 19": ((167, 19, 19), (167, 19, 19), ("rows", "conjugate")),
    "record": ((12, 11), (11, 8209), ("adjoint", "rows")),
    "record by rows": ((70001, 4), (4, 4), ("rows", "conjugate")),
    "cross-covariance": ((6, 30011), (30011, 7), ("rows", "adjoint")),
    "thinnest cross-covariance": ((3, 120011), (120011, 3), ("adjoint", "rows")),
    "matvec": ((515, 2051), (2051, 1), ("rows", "rows")),
    "vecmat": ((1, 2051), (2051, 515), ("conjugate", "rows")),
    "dot": ((1, 1100003), (1100003, 1), ("conjugate", "rows")),
    "outer": ((1031, 1), (1, 1033), ("rows", "conjugate")),
}


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("kind", THIN)
def test_thin_products(kind, dtype):
    left, right, layouts = THIN[kind]
    check(left, right, dtype, layouts)


@pytest.mark.gpu
@pytest.mark.parametrize("kind", THIN)
def test_thin_products_on_other_cards(kind, card):
    left, right, layouts = THIN[kind]
    kernels = check(left, right, "complex64", layouts)
    assert ("cublas_gemm" in kernels) == (card == "general")


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", *FLOATING])
def test_stacks_of_tiny_matrices(dtype):
    for (m, k, n), layouts in [
        ((2, 3, 2), ("adjoint", "window")),
        ((3, 2, 3), ("rows", "adjoint")),
    ]:
        kernels = check((90001, m, k), (90001, k, n), dtype, layouts)
        assert not ON_GPU or "product_tiny" in kernels


STAGED = {
    "deep record": ((20, 69), (69, 14201), ("adjoint", "rows")),
    "deep record by rows": ((16001, 67), (67, 17), ("window", "conjugate")),
    "cross-covariance": ((17, 14001), (14001, 75), ("rows", "adjoint")),
    "cross-covariance by columns": ((9, 30001), (30001, 66), ("adjoint", "backwards")),
    "whole tiles": ((32, 17001), (17001, 32), ("adjoint", "rows")),
    "stack": ((1801, 21, 18), (1801, 18, 25), ("columns", "rows")),
    "two leading axes": ((7, 1, 70, 13), (41, 13, 67), ("rows", "rows")),
    "many beams": ((701, 10), (10, 2403), ("conjugate", "columns")),
}


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("kind", STAGED)
def test_products_with_a_side_of_dozens(kind, dtype):
    left, right, layouts = STAGED[kind]
    kernels = check(left, right, dtype, layouts)
    assert not has_features(FP64_MMA) or "product_staged" in kernels


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("order", [33, 48, 55, 56, 57, 64, 65])
def test_orders_where_cublas_takes_over(dtype, order):
    check((order, order), (order, 16001), dtype, ("adjoint", "rows"))
    check((order, 16001), (16001, order), dtype, ("rows", "adjoint"))


@pytest.mark.parametrize("layouts", [("rows", "adjoint"), ("columns", "window")], ids=str)
def test_large_double_products_keep_each_part_exact(layouts):
    """A three-multiplication form would round the imaginary parts here."""
    (a, x), n = factor(layouts[0], (2049, 2051), "D", 1), 2051
    c = gl.asarray(np.ones((2049, n + 1), "D"))[:, 1:]
    identity = LAYOUTS[layouts[1]](
        lambda shape: gl.eye(*shape, k=int(layouts[1] == "window"), dtype="D"), n, n
    )
    assert_same(gl.blas.gemm(2j, x, identity, 1, c), 2j * a + 1)


def test_any_byte_but_zero_is_true():
    for m, k, n in [(3, 5, 4), (801, 827, 815)]:
        a, b = np.full((m, k), 2, "uint8"), np.zeros((k, n), "uint8")
        b[:2, ::2] = [[1], [255]]
        got = gl.asarray(a).view(bool) @ gl.asarray(b).view(bool)
        assert_same(got.view("uint8"), np.tile(b[0], (m, 1)))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
@pytest.mark.parametrize("m,k,n", [(801, 827, 815), (129, 66001, 131)])
def test_large_integer_products_wrap_exactly(dtype, m, k, n):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(0, 2**64, shape, np.uint64) for shape in ((m, k), (n, k)))
    a[0] = b[0] = 0x7F7F7F7F7F7F7F80  # every signed digit is -128
    a, b = (each < 2**64 / k**0.5 if dtype == "bool" else each.astype(dtype) for each in (a, b))
    with gl.trace() as trace:
        got = np.asarray(gl.asarray(a) @ gl.asarray(b).T)
    rows = [0, 1, m // 2, m - 1]
    np.testing.assert_array_equal(got[rows], a[rows] @ b.T, strict=True)
    assert not has_features(MMA) or "cublas_byte_gemm" in trace.kernels


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16", *FLOATING])
@pytest.mark.parametrize("right", ["rows", "columns"])
def test_products_with_no_short_side(dtype, right):
    check((261, 259), (259, 263), dtype, ("rows", right))


@pytest.mark.gpu
def test_cublas_reads_in_place_whatever_it_can():
    with features(CARDS["general"]):
        for left in ("rows", "columns", "adjoint", "window"):
            for right in ("rows", "columns", "adjoint", "window"):
                assert check((5, 7), (7, 3), "complex64", (left, right)) == ["cublas_gemm"]
        assert len(check((5, 7), (7, 3), "complex64", ("conjugate", "rows"))) == 2


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["float16", *FLOATING])
def test_cublas_takes_what_its_manual_leaves_open(dtype):
    """A batch stride of 0, over 65535 members, and addresses with only an element's alignment."""
    with features(CARDS["general"]):
        assert check((3, 5), (9, 5, 4), dtype)[0] == "cublas_gemm"
        assert check((70001, 2, 4), (70001, 4, 3), dtype, ("window", "window"))[0] == "cublas_gemm"


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "complex64"])
def test_empty_sum_is_zero(dtype, card):
    a, b = np.ones((2, 3, 0), dtype), np.ones((0, 4), dtype)
    assert_same(gl.asarray(a) @ gl.asarray(b), a @ b)


def test_integers_wrap_and_bools_do_not():
    for dtype in ("int8", "uint16", "int32", "uint64"):
        a = np.full((3, 300), np.iinfo(dtype).max - 2, dtype)
        assert_same(gl.asarray(a) @ gl.asarray(a.T), a @ a.T)
    ones = np.ones((2, 512), bool)
    assert_same(gl.asarray(ones) @ gl.asarray(ones.T), ones @ ones.T)


def test_float16_is_summed_in_float32(card):
    a, b = np.ones((2, 4096), "float16"), np.ones((4096, 2), "float16")
    assert_same(gl.asarray(a) @ gl.asarray(b), np.full((2, 2), 4096, "float16"))


@pytest.mark.parametrize("shape", [(5, 7, 3), (7, 13, 12001), (21, 19, 44201)])
def test_nan_and_infinity_stay_in_their_own_lines(shape, card):
    m, k, n = shape
    a, b = noise((m, k), "float64", 1), noise((k, n), "float64", 2)
    a[-1, -1], b[-1, 0] = np.inf, np.nan
    got = np.asarray(gl.asarray(a) @ gl.asarray(b))
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(got, a @ b, atol=1e-12)


def test_long_sums_repeat_bit_for_bit():
    a, b = gl.asarray(noise((5, 60001), "F", 1)), gl.asarray(noise((60001, 5), "F", 2))
    assert_same(a @ b, np.asarray(a @ b))

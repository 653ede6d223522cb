"""What gpulin relies on in NVIDIA's libraries, where their manuals make no promise."""

import contextlib
import ctypes
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from matrices import (
    assert_inverse,
    assert_like_numpy,
    assert_orthonormal,
    assert_residual,
    assert_solution,
    dominant,
)
from support import CARDS, adjoint, assert_close, assert_same, features, noise, wide

import gpulin as gl

pytestmark = pytest.mark.gpu
FFT_ULPS = 16


@pytest.fixture(autouse=True)
def vendors_routes():
    with features(CARDS["general"]):
        yield


def hermitian(shape, dtype):
    """Positive definite, too."""
    half = dominant(shape, dtype)
    return half + adjoint(half)


def assert_eigh(a, values, vectors):
    values, vectors = wide(values), np.asarray(vectors)
    assert_residual(a - vectors * values[..., None, :] @ adjoint(wide(vectors)), a.dtype, a)
    assert_orthonormal(vectors)


def assert_cholesky(a, lower):
    assert_residual(a - wide(lower) @ adjoint(wide(lower)), a.dtype, a)


def assert_qr(a, q, r):
    assert_residual(a - wide(q) @ wide(r), a.dtype, a)
    assert_orthonormal(q)


CALLS = {
    "matmul": lambda a: a @ a,
    "fft": gl.fft.fft,
    "inv": gl.linalg.inv,
    "solve": lambda a: gl.linalg.solve(a, a[::-1]),
    "cholesky": gl.linalg.cholesky,
    "qr": lambda a: gl.linalg.qr(a).Q,
    "eigh": lambda a: gl.linalg.eigh(a).eigenvectors,
    "svd": lambda a: gl.linalg.svd(a[:, :200], full_matrices=False).U,
    "svdvals": lambda a: gl.linalg.svdvals(a[:, :200]),
    "eig": lambda a: gl.linalg.eig(a).eigenvectors,
}


@pytest.mark.parametrize("name", CALLS)
def test_threads_that_share_a_handle_get_the_same_bits(name):
    a = gl.asarray(hermitian((301, 301), "complex64"))
    with ThreadPoolExecutor(3) as threads:
        first, *others = threads.map(lambda _: CALLS[name](a).get().tobytes(), range(3))
    assert others == [first, first]


def test_members_need_only_an_elements_alignment():
    a = hermitian((2, 259, 259), "float32")
    assert_inverse(gl.linalg.inv(a), a)
    assert_solution(gl.linalg.solve(a, a[..., :3]), a, a[..., :3])
    assert_cholesky(a, gl.linalg.cholesky(a))
    assert_qr(a, *gl.linalg.qr(a))
    u, s, vh = map(wide, gl.linalg.svd(a))
    assert_residual(a - u * s[:, None] @ vh, a.dtype, a)
    assert_like_numpy(gl.linalg.svdvals(a), np.linalg.svdvals(a))
    values, vectors = map(wide, gl.linalg.eig(a))
    assert_residual(a @ vectors - vectors * values[:, None], a.dtype, a, vectors)


@pytest.mark.parametrize(("count", "dtype"), [(2, "float32"), (1, "complex64")])
def test_eigh_past_the_batched_routine(count, dtype):
    a = hermitian((count, 1025, 1025), dtype)
    given = a + 3j * np.eye(1025, dtype=dtype) if dtype == "complex64" else a
    stack = gl.asarray(given)
    with gl.trace() as trace:
        result = gl.linalg.eigh(stack)
    assert "cusolver syevd" in trace.kernels and trace.transfers == []
    assert_eigh(a, *result)


@pytest.mark.parametrize(("order", "rest"), [(3, 1), (9, 5000), (33, 2)])
def test_a_short_last_batch_of_eigenproblems_fits_the_same_workspace(order, rest):
    a = hermitian((2**13 + rest, order, order), "complex64")
    assert_eigh(a, *gl.linalg.eigh(a))


@pytest.mark.parametrize("order", [3, 35])
def test_cholesky_of_a_stack_past_the_16_bit_limit(order):
    a = hermitian((7, order, order), "float32")
    stack = gl.tile(gl.asarray(a), (10_000, 1, 1))
    assert_cholesky(a, gl.linalg.cholesky(stack)[-7:])
    stack[69_000] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"index \[69000\]"):
        gl.linalg.cholesky(stack)


@pytest.mark.parametrize("shape", [(70, 70), (300, 300), (9, 70, 70)])
def test_cholesky_ignores_an_imaginary_diagonal(shape):
    a = hermitian(shape, "complex64")
    assert_cholesky(a, gl.linalg.cholesky(a + 30j * np.eye(shape[-1], dtype=a.dtype)))


@pytest.mark.parametrize("place", [(-1, 0), (5, 5), (0, -1), ...], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "complex64", "complex128"])
def test_lu_and_qr_do_not_lose_a_nan(dtype, place):
    a = hermitian((2, 301, 301), dtype) / 1200
    a[1][place] = np.nan
    with np.errstate(invalid="ignore"):
        results = [gl.linalg.inv(a), gl.linalg.solve(a, a[0, 0]), gl.linalg.det(a)]
    for result in [*results, gl.linalg.qr(a).R]:
        assert np.isnan(result.get().reshape(2, -1)).any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("place", [(-1, 0), (5, 5), ...], ids=str)
@pytest.mark.parametrize("shape", [(1, 301, 301), (9, 70, 70)])
def test_cholesky_of_nan_raises_or_gives_nan(shape, place):
    a = hermitian(shape, "complex64")
    a[-1][place] = np.nan
    with contextlib.suppress(np.linalg.LinAlgError):
        assert np.isnan(gl.linalg.cholesky(a).get()[-1]).any()


@pytest.mark.parametrize(
    ("dtype", "power"), [("float32", -80), ("complex64", -80), ("complex64", 80), ("float64", 600)]
)
@pytest.mark.parametrize("shape", [(301, 301), (5001, 7)])
def test_qr_guards_its_squares(shape, dtype, power):
    a = noise(shape, dtype) * 2.0**power
    assert_qr(a, *gl.linalg.qr(a))


@pytest.mark.parametrize("power", [-80, 80])
def test_cholesky_of_one_scaled_matrix(power):
    a = hermitian((301, 301), "complex64") * 2.0**power
    assert_cholesky(a, gl.linalg.cholesky(a))


def test_more_right_hand_sides_than_a_grid_s_second_axis_holds():
    a, b = noise((5, 5), "float32"), noise((5, 2**22 + 1), "float32")
    assert_solution(gl.linalg.solve(a, b), a, b)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "fft2", "rfft2"])
@pytest.mark.parametrize("n", [30, 1009, 20_000, 20_001])
@pytest.mark.parametrize("window", [np.s_[1:-1, 2:-2], np.s_[::2, 2:-2:2], np.s_[1:-1, 1::3]])
def test_a_transform_writes_nothing_between_its_results(name, n, window):
    host = noise((5, n), "float32" if name.startswith("r") else "complex64")
    want = getattr(np.fft, name)(wide(host))
    dtype = "float32" if name == "irfft" else "complex64"
    whole, ours = gl.asarray(np.full((12, 3 * want.shape[1] + 6), 7, dtype)), gl.asarray(host)
    out = whole[window][:5, : want.shape[1]]
    assert_close(getattr(gl.fft, name)(ours, out=out), want, FFT_ULPS, dtype)
    out[...] = 7
    assert (whole.get() == 7).all()
    assert_same(ours, host)


@pytest.mark.whole_gpu
@pytest.mark.parametrize("axis", [0, 1])
def test_few_elements_may_span_more_than_2_to_the_32(axis):
    host = noise((6, 10), "float32")
    ours = gl.empty((6, 2**30 + 2), "float32")[:, :10]
    ours[...] = host
    assert_close(gl.fft.rfft(ours, axis=axis), np.fft.rfft(host, axis=axis), FFT_ULPS)
    factor = noise((host.shape[axis], 3), "float32")
    assert_close(ours.swapaxes(axis, 1) @ factor, host.swapaxes(axis, 1) @ factor)
    gl.matmul(gl.ones((6, 2), "float32"), host[:2], out=ours)
    assert_close(ours, np.ones((6, 2), "float32") @ host[:2])


# ---- The driver, called as another library would call it


def driver(name, *arguments):
    assert getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments) == 0, name


def created(name, *arguments):
    handle = ctypes.c_void_p()
    driver(name, ctypes.byref(handle), *arguments)
    return handle


def lent(address, length, stream=None):
    interface = {"version": 3, "shape": (length,), "typestr": "|u1", "data": (address, False)}
    return gl.asarray(SimpleNamespace(__cuda_array_interface__=interface | {"stream": stream}))


@pytest.mark.parametrize("order", ["same stream", "blocking stream", "event"])
def test_a_kernel_that_waits_by_itself_still_follows_other_work(order):
    """Each launch comes straight after another, with only the other library's work in between."""
    a, copy = gl.zeros(1 << 27, "uint8"), gl.zeros(16, "uint8")
    address = a.__cuda_array_interface__["data"][0]
    stream = None if order == "same stream" else created("cuStreamCreate", order == "event")
    gl.synchronize()
    for value in range(1, 4):
        copy[:] = a[:16]
        for each in [0] * 20 + [value]:
            size = ctypes.c_size_t(a.size)
            driver("cuMemsetD8Async", ctypes.c_void_p(address), each, size, stream)
        copy[:] = (lent(address, a.size, stream.value) if order == "event" else a)[-16:]
        assert copy.tolist() == [value] * 16
    if stream:
        driver("cuStreamDestroy_v2", stream)


@pytest.mark.parametrize(
    ("allocate", "option", "free"),
    [
        ("cuMemAllocAsync", None, "cuMemFree_v2"),
        ("cuMemAllocManaged", 1, "cuMemFree_v2"),
        ("cuMemHostAlloc", 0, "cuMemFreeHost"),
    ],
)
def test_a_new_thread_can_borrow_each_kind_of_memory(allocate, option, free):
    def fill():
        shared = lent(memory.value + 8, 1000)
        shared[:] = 3
        return shared.sum()

    gl.zeros(1).get()
    memory = created(allocate, ctypes.c_size_t(1008), option)
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(fill).result() == 3000
    driver(free, memory)


# ---- A library's first use, which takes memory of its own


def first_use_on_a_full_card(name, spare_mib):
    """Frees memory step by step, or all at once after a start that failed with some to spare."""
    a = gl.asarray(hermitian((301, 301), "complex64"))
    spare, blocks = gl.empty(spare_mib << 20, "int8"), []
    for power in range(36, 19, -1):
        with contextlib.suppress(MemoryError):
            while True:
                blocks.append(gl.empty(2**power, "int8"))
    del spare
    while True:
        try:
            with features(CARDS["general"]):
                return CALLS[name](a).get()
        except MemoryError:
            assert blocks
            del blocks[0 if spare_mib else -1 :]


@pytest.mark.whole_gpu
@pytest.mark.parametrize("spare_mib", [0, 16, 72])
@pytest.mark.parametrize("name", ["matmul", "fft", "inv", "eigh"])
def test_a_library_that_starts_on_a_full_card_raises_memory_error_and_recovers(name, spare_mib):
    gl.free_unused_memory()
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, __file__, name, str(spare_mib)]
    child = subprocess.run(command, env=variables, capture_output=True)
    assert child.returncode == 0, child.stderr.decode()
    assert child.stdout == CALLS[name](gl.asarray(hermitian((301, 301), "complex64"))).tobytes()


if __name__ == "__main__":
    sys.stdout.buffer.write(first_use_on_a_full_card(sys.argv[1], int(sys.argv[2])).tobytes())

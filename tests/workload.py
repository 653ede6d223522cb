"""Ordinary operations that between them reach every kernel, and its main variants. On the stand-in
driver their inputs hold no values. `python tests/workload.py` runs them with values, on a GPU,
except those named as arguments."""

import re
import sys
from functools import partial

import numpy as np
from support import CARDS, features, noise
from vendors import KERNELS

import gpulin as gl
from gpulin.tile import synorm_offdiag, transpose

WITH_VALUES = __name__ == "__main__"
# Odd sizes reach the kernels' edges, and short ones suit a sanitizer's pace.
LONG = 70_001 if WITH_VALUES else 1 << 20
SHORT_STACK = 67


def array(dtype, *shape):
    """Square matrices are positive definite, and integers can index."""
    if not WITH_VALUES:
        return gl.empty(shape, dtype)
    if len(shape) > 2:
        shape = (min(shape[0], SHORT_STACK), *shape[1:])
    values = np.resize(noise(min(np.prod(shape), LONG), dtype), shape)
    if len(shape) > 1 and shape[-1] == shape[-2]:
        values += values.conj().mT + 8 * int(shape[-1] ** 0.5 + 1) * np.eye(shape[-1], dtype=dtype)
    return gl.asarray(abs(values) if values.dtype.kind == "i" else values)


f32, f64 = partial(array, np.float32), partial(array, np.float64)
c64, c128 = partial(array, np.complex64), partial(array, np.complex128)
i32 = partial(array, np.int32)


def covariance(x):
    return x @ x.conj().mT


OPERATIONS = {
    "upload and download": lambda: gl.asarray(np.ones(1000)).get(),
    "empty launch": lambda: (f32(1), gl._core.empty_launches(1)),
    "chain": lambda: 10 * gl.log10(abs(gl.exp(1j * f32(LONG))) ** 2),
    "transposed copy": lambda: c64(1000, 1000).T.copy(),
    "sum to a scalar": lambda: c128(LONG).sum(),
    "argmax of columns": lambda: f32(LONG, 8).argmax(axis=0),
    "argmax of bytes": lambda: array(np.int8, 4 * LONG).argmax(),
    "mean": lambda: c128(LONG).mean(),
    "variance": lambda: f32(LONG).var(),
    "covariance of 4": lambda: covariance(c64(4, LONG)),
    "covariance of 16": lambda: covariance(c64(16, LONG)),
    "covariance of 64": lambda: covariance(c128(64, LONG)),
    "covariance of 130": lambda: covariance(c64(130, LONG // 16)),
    "cross-covariance of 42": lambda: c64(42, LONG // 4 | 1) @ c64(LONG // 4 | 1, 43),
    "cross-covariance of 35": lambda: c128(35, LONG // 4) @ c128(36, LONG // 4).T,
    "cov": lambda: gl.cov(c64(16, LONG)),
    "covariances of 8": lambda: covariance(c128(4096, 8, 128)),
    "quadform of 4": lambda: gl.quadform(c64(LONG, 4), c64(4, 4)),
    "quadform of 14": lambda: gl.quadform(c64(LONG, 14), c64(14, 14)),
    "quadform of 16": lambda: gl.quadform(c64(LONG, 16), c64(16, 16)),
    "quadform of 49": lambda: gl.quadform(f32(49, LONG).T, f32(49, 49)),
    "quadform of 170": lambda: gl.quadform(c64(LONG // 4, 170), c64(170, 170)),
    "quadform of 86": lambda: gl.quadform(c64(LONG // 16, 86), c64(86, 86)),
    "quadform of 128": lambda: gl.quadform(c128(LONG, 128), c128(128, 128)),
    "quadform of 300": lambda: gl.quadform(f32(1000, 300), f32(300, 300)),
    "quadforms of one row": lambda: gl.quadform(c64(4096, 1, 8), c64(4096, 8, 8)),
    "quadform of a complex128 stack": lambda: gl.quadform(
        c128(1021, 6), c128(301, 36).reshape(-1, 6, 6)
    ),
    "quadform of a stack of 35": lambda: gl.quadform(
        c128(1021, 35), c128(301, 35 * 35).reshape(-1, 35, 35)
    ),
    "quadform of a stack": lambda: gl.quadform(c64(1021, 16), c64(401, 256).reshape(-1, 16, 16)),
    "small products": lambda: c64(4096, 8, 8) @ c64(4096, 8, 8),
    "long product": lambda: f32(4, LONG) @ f32(LONG, 4),
    "integer product": lambda: i32(100, 100) @ i32(100, 100),
    "tiny products": lambda: c64(LONG, 9).reshape(-1, 3, 3) @ c64(LONG, 9).reshape(-1, 3, 3),
    "products of 7": lambda: (x := c64(LONG // 16, 49).reshape(-1, 7, 7)[1:]) @ x,
    "cross-covariance of 27": lambda: c64(27, LONG | 1) @ c64(26, LONG | 1).H,
    "cross-covariance of rows": lambda: c128(LONG, 17).H @ c128(LONG, 16),
    "beamformer": lambda: c64(20, 20) @ c64(20, LONG),
    "widest beamformer": lambda: c64(57, 61) @ c64(61, LONG // 2 | 1),
    "beamformer of rows": lambda: f32(LONG // 4, 61) @ f32(61, 37),
    "widest beamformer of rows": lambda: c64(LONG // 4, 64) @ c64(64, 61),
    "beamformer in double precision": lambda: c128(57, 61) @ c128(61, LONG // 4 | 1),
    "products of 20": lambda: (x := c64(4096, 400).reshape(-1, 20, 20)) @ x,
    "large product": lambda: c64(701, 601) @ c64(601, 705),
    "large complex128 product": lambda: c128(1101, 301) @ c128(301, 1103),
    "large symmetric product": lambda: covariance(f32(1101, 601)),
    "large integer product": lambda: i32(901, 896) @ i32(896, 901),
    "inverses of 8": lambda: c64(4096, 8, 8).inv(),
    "inverses of 32": lambda: c128(4096, 32, 32).inv(),
    "inverses of 41": lambda: c64(4096, 41, 41).inv(),
    "inverses of 100": lambda: f32(64, 100, 100).inv(),
    "large inverse": lambda: c64(1000, 1000).inv(),
    "solve": lambda: gl.linalg.solve(c64(4096, 8, 8), c64(4096, 8, 1)),
    "solve for many": lambda: gl.linalg.solve(c64(4096, 8, 8), c64(4096, 8, 8)),
    "det": lambda: gl.linalg.det(f64(4096, 4, 4)),
    "large det": lambda: gl.linalg.det(f64(2, 200, 200)),
    "LU": lambda: gl.lapack.getrf(f32(4096, 8, 8)),
    "cholesky": lambda: gl.linalg.cholesky(c64(4096, 8, 8)),
    "eigh": lambda: gl.linalg.eigh(c64(4096, 8, 8)),
    "large eigh": lambda: gl.linalg.eigh(c64(70, 70)),
    "qr": lambda: gl.linalg.qr(f32(4096, 8, 4)),
    "tall qr": lambda: gl.linalg.qr(f32(64, 1000, 8)),
    "svd": lambda: gl.linalg.svd(f32(4096, 8, 4)),
    "scan": lambda: gl.add.accumulate(f32(LONG)),
    "scan of columns": lambda: f64(LONG // 16, 40).cumsum(axis=0),
    "tile sums": lambda: synorm_offdiag(c64(500, 300)),
    "tile transpose": lambda: transpose(c64(500, 500)),
    "norms of small tiles": lambda: gl.tile.henorm("one", "L", c64(500, 21, 21)),
    "gather": lambda: c64(LONG)[i32(1000)],
    "scatter": lambda: gl.put(c64(LONG), i32(1000), 1),
    "scatter of values": lambda: gl.put(c64(LONG), i32(1000), c64(1000)),
    "scatter in rows": lambda: f32(256, 1025).__setitem__((..., gl.arange(600)), f32(256, 600)),
    "mask": lambda: gl.flatnonzero(f32(LONG) > 0),
    "short sort": lambda: gl.sort(f32(50, 1000)),
    "long sort": lambda: gl.argsort(f64(LONG)),
    "concatenation": lambda: gl.stack([f32(1000), f32(1000)], axis=-1),
    "gather in rows": lambda: f32(1024, 2048)[:, gl.arange(2048)],
    "padding": lambda: gl.pad(f32(100, 100), 3, "reflect"),
    "weighted histogram": lambda: gl.bincount(i32(LONG), f64(LONG)),
    "unique": lambda: gl.unique(f32(1000)),
    "search": lambda: gl.searchsorted(f32(1000), f32(LONG)),
    "histogram": lambda: gl.bincount(i32(LONG), minlength=64),
    "short FFT": lambda: gl.fft.fft(c64(4096, 64)),
    "short real FFTs": lambda: gl.fft.irfft(gl.fft.rfft(f32(67, 512))),
    "long FFT": lambda: gl.fft.rfft(f32(4, 100_000)),
    "convolution": lambda: gl.convolve(c64(LONG), f32(37)),
    "interpolation": lambda: gl.interp(f64(LONG), f64(100), f64(100)),
}


def perform(name):
    """Runs an operation to its end. The result is held until then, or it might be skipped."""
    result = OPERATIONS[name]()
    gl.synchronize()
    return result


def kernels_by_operation():
    kernels = {}
    for name in OPERATIONS:
        with gl.trace() as trace:
            perform(name)
        kernels[name] = trace.kernels
    return kernels


def kernel_names():
    """Every kernel in the source."""
    found = {
        path: re.findall(r"__global__[^{]*?(\w+)\([\w\s]*\) \{", path.read_text())
        for path in KERNELS.rglob("*.cu")
    }
    assert all(found.values()), found
    return set().union(*found.values())


if WITH_VALUES:
    for left_out in sys.argv[1:]:
        del OPERATIONS[left_out]
    for card in ("all", "geforce", "turing"):  # "general" adds only the vendors' kernels
        with features(CARDS[card]):
            print(*set().union(*kernels_by_operation().values()))

"""Row-major views reach cuBLAS as the right column-major arguments, with no copy. The stand-in
computes what the manual says that those arguments mean, and no kernel can have helped."""

import functools
import itertools

import numpy as np
import pytest
import stub_gpu

import gpulin as gl

pytestmark = pytest.mark.stubbed

M, N, K = 7, 5, 9
PEDANTIC_MATH, COMPUTE_32F_PEDANTIC, COMPUTE_64F_PEDANTIC = 2, 69, 71

# From a large square array to a view of the given rows and columns.
LAYOUTS = {
    "rows": lambda x, rows, columns: x[..., 1 : rows + 1, 2 : columns + 2],
    "spaced rows": lambda x, rows, columns: x[..., : 2 * rows : 2, :columns],
    "columns": lambda x, rows, columns: x[..., :columns, :rows].mT,
    "conjugated columns": lambda x, rows, columns: x.conj()[..., :columns, :rows].mT,
}


def without_fused_kernels(function, *arguments):
    gl._core.restrict_features(0)
    return function(*arguments)


run = functools.partial(stub_gpu.run, without_fused_kernels)


def multiply_every_layout(dtype, left_stack, right_stack):
    generator = np.random.default_rng(0)
    hosts = [
        generator.normal(size=(*stack, 20, 40)).view(dtype) for stack in (left_stack, right_stack)
    ]
    arrays = [gl.asarray(host) for host in hosts]
    for names in itertools.product(LAYOUTS, repeat=2):

        def product(a, b, names=names):
            return LAYOUTS[names[0]](a, M, K) @ LAYOUTS[names[1]](b, K, N)

        with gl.trace() as trace:
            result = product(*arrays).get()
        assert len(trace.kernels) == 1, (names, trace.kernels)
        np.testing.assert_allclose(result, product(*hosts), rtol=0, atol=1e-12, err_msg=str(names))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("stacks", [((), ()), ((3,), (3,)), ((3,), ()), ((), (3,))], ids=str)
def test_every_layout(dtype, stacks):
    run(multiply_every_layout, dtype, *stacks)


def multiply_into_views():
    generator = np.random.default_rng(0)
    a, b, c = (generator.normal(size=(12, 24)).view(complex) for _ in range(3))
    for name in ("rows", "columns"):
        results = []
        for xp in (np, gl):
            whole = xp.array(c)
            xp.matmul(xp.array(a)[:M, :K], xp.array(b)[:K, :N], out=LAYOUTS[name](whole, M, N))
            results.append(np.asarray(whole))
        np.testing.assert_allclose(*results, rtol=0, atol=1e-12, err_msg=name)


def test_a_view_as_output_leaves_its_surroundings():
    run(multiply_into_views)


def precision_asked_for(dtype):
    gl.evaluate(gl.empty((M, K), dtype) @ gl.empty((K, N), dtype))
    return [stub_gpu.variable("cublas", name).value for name in ("math_mode", "compute_type")]


@pytest.mark.parametrize(
    ("variable", "dtype", "compute_type"),
    [
        ("NVIDIA_TF32_OVERRIDE", np.float32, COMPUTE_32F_PEDANTIC),
        ("CUBLAS_EMULATE_SINGLE_PRECISION", np.complex64, COMPUTE_32F_PEDANTIC),
        ("CUBLAS_EMULATE_DOUBLE_PRECISION", np.complex128, COMPUTE_64F_PEDANTIC),
    ],
)
def test_variables_that_lower_precision_meet_the_pedantic_mode(variable, dtype, compute_type):
    mode, asked = run(precision_asked_for, dtype, environment={variable: "1"})
    assert (mode & 0xF, asked) == (PEDANTIC_MATH, compute_type)


def last_kernel_of_a_large_product(dtype):
    a, b = gl.empty((2048, 2048), dtype), gl.empty((2048, 2048), dtype)
    with gl.trace() as trace:
        gl.evaluate(a @ b)
    return trace.kernels[-1]


@pytest.mark.parametrize(
    ("dtype", "memory_mib", "kernel"),
    [
        (np.complex64, 1024, "halves_multiply"),
        (np.complex64, 128, "cublas_gemm"),
        (np.int64, 128, "product_direct"),
    ],
)
def test_a_full_card_takes_the_route_that_needs_no_memory(dtype, memory_mib, kernel):
    driver = stub_gpu.CARDS["H100"] | {"memory_mib": memory_mib}
    assert stub_gpu.run(last_kernel_of_a_large_product, dtype, driver=driver) == kernel


def kernels_of_a_large_odd_product():
    a, b = gl.empty((4099, 4099), np.float16), gl.empty((4099, 4099), np.float16)
    with gl.trace() as trace:
        gl.evaluate(a @ b)
    return trace.kernels


@pytest.mark.parametrize(("memory_mib", "copied_back"), [(1024, True), (128, False)])
def test_a_full_card_multiplies_without_padding(memory_mib, copied_back):
    driver = stub_gpu.CARDS["H100"] | {"memory_mib": memory_mib}
    kernels = stub_gpu.run(kernels_of_a_large_odd_product, driver=driver)
    assert kernels.count("cublas_gemm") == 1
    assert (kernels[-1] != "cublas_gemm") == copied_back

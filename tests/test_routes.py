"""Which kernel each card gets, judged from the attributes that its driver reports."""

import pytest
import stub_gpu
from support import FP64, FP64_MMA, FUSED, GROUP_MMA, MMA
from workload import kernels_by_operation

from gpulin import _core

pytestmark = pytest.mark.stubbed

FEATURES = {
    "T4": FUSED,
    "A100": FUSED | MMA | FP64,
    "RTX4090": FUSED | MMA,
    "H100": FUSED | MMA | FP64 | FP64_MMA | GROUP_MMA,
    "RTX5090": FUSED | MMA,
}

# For each operation, the kernel that does its work and the features that earn it, best first.
ROUTES = {
    "covariance of 4": {"covariance_plain": FUSED},
    "covariance of 16": {"covariance_tensor": FP64_MMA, "covariance_plain": FUSED},
    "covariance of 64": {"covariance_tensor": FP64_MMA, "cublas_gemm": 0},
    "quadform of 4": {"quadform_rows": FUSED},
    "quadform of 14": {"quadform_tensor": MMA, "quadform_rows": FUSED},
    "quadform of 86": {"quadform_groups": GROUP_MMA, "quadform_tensor": MMA, "cublas_gemm": 0},
    "quadform of 128": {"quadform_tensor": FP64_MMA, "cublas_gemm": 0},
    "quadform of 300": {"cublas_gemm": 0},
    "quadform of a stack": {"quadform_outer_split": MMA, "quadform_rows": FUSED},
    "quadform of a complex128 stack": {"quadform_outer": FP64_MMA, "quadform_rows": FUSED},
    "quadform of a stack of 35": {"quadform_outer_blocks": FP64_MMA, "cublas_gemm": 0},
    "small products": {"product_direct": FUSED},
    "tiny products": {"product_tiny": FUSED},
    "products of 7": {"product_packed": FUSED},
    "products of 20": {"product_staged": FP64_MMA, "cublas_gemm": 0},
    "cross-covariance of 27": {"product_paired": FP64_MMA, "cublas_gemm": 0},
    "beamformer": {"product_streamed": MMA, "cublas_gemm": 0},
    "beamformer of rows": {"product_streamed": MMA, "cublas_gemm": 0},
    "beamformer in double precision": {"product_streamed": FP64_MMA, "cublas_gemm": 0},
    "large product": {"halves_multiply": GROUP_MMA, "cublas_gemm": 0},
    "large complex128 product": {"product_tiled": FP64_MMA, "cublas_gemm": 0},
    "large integer product": {"cublas_byte_gemm": MMA, "product_direct": 0},
    "inverses of 8": {"inv": FUSED},
    "inverses of 32": {"inv": FUSED},
}


def features_and_kernels():
    return _core.gpu_info(None)["features"], kernels_by_operation()


@pytest.mark.parametrize("model", stub_gpu.CARDS)
def test_routes(model):
    """The driver also holds each launch of the workload against the card's limits."""
    features, kernels = stub_gpu.run(features_and_kernels, driver=stub_gpu.CARDS[model])
    assert features == FEATURES[model]
    for name, routes in ROUTES.items():
        best = next(kernel for kernel, needs in routes.items() if needs & features == needs)
        assert routes.keys() & kernels[name] == {best}, name

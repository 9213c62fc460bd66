"""Matrix products and determinants."""

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.indexing import gather_block
from .common import biased, check_shape, in_range
from .index import OWN_DOMAIN
from .limits import unrolled
from .matrices import product
from .registry import operator


@operator("MatMul", 1, "number", narrow=["b"])
def matmul(a: Array, b: Array) -> Array:
    return product(a, b)


@operator("Linear", 1, "float float float[_]", domain=OWN_DOMAIN)
def linear(a: Array, b: Array, bias: Array | None = None) -> Array:
    """MatMulNBits, once its weights are packed."""
    check_shape("the bias", bias, b.shape[1:])
    return biased(product(a, b), bias)


@operator("Gemm", 7, "number[_,*] number[_,_] number", narrow=["b"])
def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Array:
    y = _scaled(product(a.mT if transA and a.ndim > 1 else a, b.mT if transB else b), alpha)
    if c is not None and beta:
        y = y + pw.broadcast_to(_scaled(c, beta), y.shape)
    return pw.astype(y, a.dtype)


def _scaled(x: Array, factor: float) -> Array:
    if factor == 1:
        return x
    return x * (int(factor) if x.dtype.kind != "f" and factor % 1 == 0 else factor)  # integers stay exact


@operator("GroupedMatMul", 29, "float[M,_] float[G,_,_] index[M,_] float[G,_]", narrow=["weights"])
def grouped_matmul(
    x: Array, weights: Array, groups: Array, bias: Array | None = None, *, transB: int = 0
) -> Array:
    weights = weights.mT if transB else weights
    if x.shape[1] != weights.shape[1]:
        raise ValueError(f"rows of {x.shape[1]} values do not suit matrices of shape {weights.shape[1:]}")
    check_shape("the bias", bias, weights.shape[::2])
    groups = in_range("GroupedMatMul", groups, weights.shape[0])
    # The chosen matrices are gathered inside the sum, so they are never stored.
    y = pw.sum(x[:, None, :, None] * gather_block(weights, 0, 1, groups), axis=2)
    return y if bias is None else y + gather_block(bias, 0, 1, groups)


@operator("Einsum", 12, "number")
def einsum(first: Array, *rest: Array, equation: str) -> Array:
    return pw.einsum(equation, first, *rest)


@operator("Det", 11, "float[*,M,M]")
def determinant(x: Array) -> Array:
    unrolled(x.shape[-1])
    return pw.linalg.det(x)

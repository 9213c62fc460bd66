"""Functions of pairs of vectors."""

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array, from_host
from ._arguments import as_floats, with_shape
from ._statistics import any_norm

__all__ = ["bilinear", "pairwise_distance", "pdist"]


def bilinear(input1: ArrayLike, input2: ArrayLike, weight: ArrayLike, bias: ArrayLike = None) -> Array:
    """`input1 @ weight[o] @ input2 + bias[o]` for each output o, from a weight of (out, in1, in2)."""
    op = "bilinear"
    w = as_array(op, weight)
    a, b = as_array(op, input1, w), as_array(op, input2, w)
    if w.ndim != 3 or a.shape[:-1] != b.shape[:-1] or (*a.shape[-1:], *b.shape[-1:]) != w.shape[1:]:
        raise ValueError(f"{op}: the inputs {a.shape} and {b.shape} do not match the weight {w.shape}")
    outputs, first, second = w.shape
    partial = a @ core.reshape(core.transpose(w, (1, 0, 2)), (first, outputs * second))
    y = pw.sum(core.reshape(partial, (*a.shape[:-1], outputs, second)) * b[..., None, :], axis=-1)
    return y if bias is None else y + with_shape(op, "the bias", bias, (outputs,), y)


def pairwise_distance(
    x1: ArrayLike, x2: ArrayLike, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Array:
    """The `p`-norm of `x1 - x2 + eps` along the last axis."""
    a = as_floats("pairwise_distance", x1)
    difference = a - as_floats("pairwise_distance", x2, a) + eps
    norm = core.cast(any_norm(difference, p, (-1,) if difference.ndim else ()), difference.dtype)
    return norm if keepdim else core.reshape(norm, norm.shape[:-1])


def pdist(input: ArrayLike, p: float = 2.0) -> Array:
    """The distance between each pair of a matrix's rows, in the order of the upper triangle."""
    x = as_floats("pdist", input)
    if x.ndim != 2 or not p >= 0:
        raise ValueError(f"pdist: it takes a matrix and a p of at least 0, not {x.shape} and {p}")
    first, second = (x[from_host("pdist", rows, None, x)] for rows in np.triu_indices(len(x), 1))
    return pairwise_distance(first, second, p, 0.0)

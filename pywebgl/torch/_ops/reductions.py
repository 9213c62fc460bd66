"""Sums, extremes, spreads and norms along dimensions."""

import builtins
import math
from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_along_axis
from ..._ir.dtypes import INT64
from .._core.operator import promoted
from .arguments import Dims, as_dim, as_dims, floating, in_type, inexact, real_only, sizes, summable
from .defining import define, offered


@offered()
def sum(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    x = summable(input, dtype)
    return pw.sum(x, as_dims("sum", dim, x), x.dtype, keepdims=keepdim)


@offered()
def nansum(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    return sum(pw.where(pw.isnan(input), core.filled(0, input, ()), input), dim, keepdim, dtype=dtype)


@offered()
def prod(input: Array, dim: int | None = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    x = summable(input, dtype)
    return pw.prod(x, as_dims("prod", dim, x), x.dtype, keepdims=keepdim)


@offered()
def mean(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    x = inexact("mean", in_type(input, dtype))
    return pw.mean(x, as_dims("mean", dim, x), keepdims=keepdim)


@offered()
def nanmean(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    x = in_type(inexact("nanmean", input), dtype)
    return nansum(x, dim, keepdim) / core.cast(sum(~pw.isnan(x), dim, keepdim), x.dtype)


@offered(function=False, view=True)
def sum_to_size(input: Array, *size: Any) -> Array:
    shape = sizes(size)
    if pw.broadcast_shapes(shape, input.shape) != input.shape:
        raise RuntimeError(f"sum_to_size: the size {shape} does not broadcast to {input.shape}")
    if shape and shape == input.shape:
        return input
    padded = (1,) * (input.ndim - len(shape)) + shape
    return core.reshape(sum(input, [at for at, size in enumerate(padded) if size == 1], True), shape)


@offered()
def count_nonzero(input: Array, dim: Dims = None) -> Array:
    return pw.count_nonzero(input, as_dims("count_nonzero", dim, input))


def _truth(op: str, function: Callable[..., Array]) -> Callable[..., Array]:
    def reduced(input: Array, dim: Dims = None, keepdim: bool = False) -> Array:
        result = function(input, () if dim in ((), []) else as_dims(op, dim, input), keepdims=keepdim)
        return core.cast(result, input.dtype) if input.dtype == pw.uint8 else result

    return reduced


define("all", _truth("all", pw.all))
define("any", _truth("any", pw.any))


@offered()
def amax(input: Array, dim: Dims = (), keepdim: bool = False) -> Array:
    return pw.max(real_only("amax", input), as_dims("amax", dim, input), keepdims=keepdim)


@offered()
def amin(input: Array, dim: Dims = (), keepdim: bool = False) -> Array:
    return pw.min(real_only("amin", input), as_dims("amin", dim, input), keepdims=keepdim)


@offered(returns="min max")
def aminmax(input: Array, *, dim: int | None = None, keepdim: bool = False) -> tuple[Array, Array]:
    return amin(input, dim, keepdim), amax(input, dim, keepdim)


def _position(op: str, function: Callable[..., Array]) -> Callable[..., Array]:
    def position(input: Array, dim: int | None = None, keepdim: bool = False) -> Array:
        axis = None if dim is None else as_dim(op, dim, input)
        return function(real_only(op, input), axis if input.ndim else None, keepdims=keepdim)

    return position


def chosen(x: Array, indices: Array, axis: int, keepdim: bool) -> tuple[Array, Array]:
    """The `values` and `indices` of a reduction that picks one element of each line."""
    values = gather_along_axis(pw.atleast_1d(x), indices, axis)
    shape = indices.shape if keepdim and x.ndim else indices.shape[:axis] + indices.shape[axis + 1 :]
    return core.reshape(values, shape), core.reshape(core.cast(indices, INT64), shape)


def _extreme(
    op: str, whole: Callable[..., Array], place: Callable[..., Array], pair: Callable[..., Array]
) -> Any:
    def extreme(input: Array, dim: Any = None, keepdim: bool = False, *, other: Array | None = None) -> Any:
        real_only(op, input)
        if other is not None or isinstance(dim, Array):
            return pair(*promoted(input, dim if other is None else other))
        if dim is None:
            return whole(input)
        axis = as_dim(op, dim, input)
        return chosen(input, place(pw.atleast_1d(input), axis, keepdims=True), axis, keepdim)

    return extreme


define("argmax", _position("argmax", pw.argmax))
define("argmin", _position("argmin", pw.argmin))
define("max", _extreme("max", pw.max, pw.argmax, pw.maximum), returns="values indices")
define("min", _extreme("min", pw.min, pw.argmin, pw.minimum), returns="values indices")


def root(x: Array) -> Array:
    """The square root, with a gradient of zero at zero."""
    return pw.where(x == 0, 0, pw.sqrt(pw.where(x == 0, 1, x)))


def _spread(op: str) -> Callable[..., Any]:
    def spread(
        input: Array,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        if unbiased is not None and correction is not None:
            raise TypeError(f"{op}: give unbiased or correction, not both")
        lost = (unbiased is not False) if correction is None else correction
        x, axes = inexact(op, input), as_dims(op, dim, input)
        wide = core.cast(x, pw.result_type(x, pw.float32))
        variance = pw.var(wide, axes, correction=lost, keepdims=keepdim)
        result = core.cast(root(variance) if op.startswith("std") else variance, x.real.dtype)
        return (result, pw.mean(x, axes, keepdims=keepdim)) if op.endswith("mean") else result

    return spread


for _name in ("std", "var", "std_mean", "var_mean"):
    define(_name, _spread(_name), method="_" not in _name)


@offered()
def logsumexp(input: Array, dim: Dims, keepdim: bool = False) -> Array:
    x = floating(real_only("logsumexp", input))
    return pw.logsumexp(x, as_dims("logsumexp", dim, x), keepdims=keepdim)


@offered()
def softmax(input: Array, dim: int, dtype: Any = None) -> Array:
    return pw.softmax(inexact("softmax", in_type(input, dtype)), as_dims("softmax", dim, input))


@offered()
def log_softmax(input: Array, dim: int, dtype: Any = None) -> Array:
    return pw.log_softmax(inexact("log_softmax", in_type(input, dtype)), as_dims("log_softmax", dim, input))


def vector_norm(
    x: Array, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Array:
    x = inexact("vector_norm", in_type(x, dtype))
    axes = as_dims("vector_norm", dim, x)
    if (ord < 0 or ord == math.inf) and builtins.any(x.shape[at] == 0 for at in axes or range(x.ndim)):
        raise RuntimeError(f"vector_norm: an empty dimension has no norm of order {ord}")
    return pw.linalg.vector_norm(x, axis=axes, keepdims=keepdim, ord=ord)


@offered()
def norm(input: Array, p: Any = "fro", dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Array:
    if p == "nuc":
        return pw.linalg.norm(inexact("norm", in_type(input, dtype)), p, as_dims("norm", dim, input), keepdim)
    return vector_norm(input, 2 if p in ("fro", None) else p, dim, keepdim, dtype=dtype)


@offered()
def dist(input: Array, other: Array, p: float = 2) -> Array:
    return vector_norm(pw.subtract(*promoted(input, other)), p)


@offered(inplace=True)
def renorm(input: Array, p: float, dim: int, maxnorm: float) -> Array:
    if input.ndim < 2 or p <= 0 or maxnorm < 0:
        raise RuntimeError(
            "renorm: needs at least two dimensions, a positive p and a maxnorm of zero or more"
        )
    axis = as_dim("renorm", dim, input)
    norms = vector_norm(input, p, [at for at in range(input.ndim) if at != axis], True)
    return input * pw.where(norms > maxnorm, maxnorm / (norms + 1e-7), 1)


@offered(method=False)
def cdist(
    x1: Array, x2: Array, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary"
) -> Array:
    """Every `compute_mode` takes the differences, which is the accurate way."""
    if builtins.min(x1.ndim, x2.ndim) < 2 or x1.shape[-1] != x2.shape[-1] or p < 0:
        raise RuntimeError(f"cdist: there are no distances of order {p} between {x1.shape} and {x2.shape}")
    gaps = x1[..., :, None, :] - x2[..., None, :, :]
    return pw.linalg.vector_norm(inexact("cdist", gaps), axis=-1, ord=p)

"""Quantiles, histograms and covariances."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import scatter_rows
from ..._ir.dtypes import INT32
from ..._lazy import state
from . import reductions
from .arguments import as_dim, floating, inexact, real_only
from .defining import define, offered


def _quantile(op: str) -> Callable[..., Array]:
    def quantile(
        input: Array, q: Any, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
    ) -> Array:
        if not inexact(op, real_only(op, input)).size:
            raise RuntimeError(f"{op}: the tensor is empty")
        axis = None if dim is None else as_dim(op, dim, input)
        shares = q.numpy() if isinstance(q, Array) else q
        along = functools.partial(
            getattr(pw, op), q=shares, axis=axis if input.ndim else None, keepdims=keepdim
        )
        result: Array = along(input, method=interpolation)
        if not (state.tapes and isinstance(q, Array) and interpolation == "linear"):
            return result
        # The shares were read, so their gradient is added by a term that is zero.
        x = core.detached(input)
        gaps = pw.nan_to_num(along(x, method="higher") - along(x, method="lower"), posinf=0)
        steps = core.cast(reductions.sum(~pw.isnan(x), dim, keepdim) - 1, x.dtype)
        return result + core.reshape(q - core.detached(q), q.shape + (1,) * steps.ndim) * gaps * steps

    return quantile


define("quantile", _quantile("quantile"))
define("nanquantile", _quantile("nanquantile"))


@offered(differentiable=False, exact=True)
def bincount(input: Array, weights: Array | None = None, minlength: int = 0) -> Array:
    if weights is not None and weights.dtype != pw.float32:
        weights = weights.astype(pw.float64)
    return pw.bincount(input, weights, minlength)


@offered(differentiable=False)
def histc(input: Array, bins: int = 100, min: float = 0, max: float = 0) -> Array:
    x = inexact("histc", input).flatten()
    if bins <= 0 or not -math.inf < min <= max < math.inf:
        raise RuntimeError(f"histc: cannot make {bins} bins from {min} to {max}")
    low, high = (
        (x.min(), x.max()) if min == max and x.size else (core.filled(end, x, ()) for end in (min, max))
    )
    low, high = pw.where(low == high, low - 1, low), pw.where(low == high, high + 1, high)
    places = pw.minimum(core.cast((x - low) * bins / (high - low), INT32), bins - 1)
    places = pw.where((x >= low) & (x <= high), places, -1)
    return scatter_rows("sum", core.filled(0, x, (bins,)), 0, 1, places, core.filled(1, x))


@offered(returns="hist bin_edges", differentiable=False)
def histogram(
    input: Array, bins: Any = 100, *, range: Any = None, weight: Array | None = None, density: bool = False
) -> tuple[Array, Array]:
    counts, edges = pw.histogram(inexact("histogram", input), bins, range, density, weight)
    return core.cast(counts, input.dtype), core.cast(edges, input.dtype)


@offered(method=False, returns="hist bin_edges", differentiable=False)
def histogramdd(
    input: Array,
    bins: Any,
    range: Sequence[float] | None = None,
    weight: Array | None = None,
    density: bool = False,
) -> tuple[Array, tuple[Array, ...]]:
    points = core.reshape(inexact("histogramdd", input), (math.prod(input.shape[:-1]), input.shape[-1]))
    ends = None if range is None else list(zip(range[::2], range[1::2], strict=True))
    counts, edges = pw.histogramdd(points, bins, ends, density, None if weight is None else weight.flatten())
    return core.cast(counts, input.dtype), tuple([core.cast(x, input.dtype) for x in edges])


@offered()
def cov(
    input: Array, *, correction: int = 1, fweights: Array | None = None, aweights: Array | None = None
) -> Array:
    if input.dtype.kind == "b":
        raise RuntimeError("cov: bool is not supported")
    x = floating(input)
    return core.cast(pw.cov(x, ddof=correction, fweights=fweights, aweights=aweights), x.dtype)


@offered()
def corrcoef(input: Array) -> Array:
    return pw.corrcoef(floating(input))

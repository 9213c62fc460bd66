"""Weighted means, statistics that skip NaN, quantiles, and functions that sort values into bins."""

import math
import operator
from typing import Any

import numpy as np

from .._ir.dtypes import FLOAT16, INT64
from .._lazy import state
from . import core
from .array import Array
from .convert import ArrayLike, as_array, as_arrays, first_array
from .creation import linspace
from .cumulative import diff
from .dtypes import float_type, working_type
from .elementwise import clip, isfinite, isnan, where
from .indexing import read_size, scatter_rows, take
from .manipulation import stack
from .reductions import _rounded, accumulated, mean, reduce, widened
from .shapes import MAX_SIZE, Axes, as_axes, as_shape, reduced_shape, with_size
from .sorting import searchsorted, sort
from .views import moveaxis

__all__ = [
    "average",
    "bincount",
    "histogram",
    "interp",
    "median",
    "nanmax",
    "nanmean",
    "nanmin",
    "nansum",
    "percentile",
    "ptp",
    "quantile",
]


def average(
    x: ArrayLike, /, axis: Axes = None, weights: ArrayLike = None, *, keepdims: bool = False
) -> Array:
    """The mean, with `weights` of `x`'s shape or along one axis.

    Differs: weights that sum to zero give NaN or infinity, not an error.
    """
    if weights is None:
        return mean(x, axis, keepdims=keepdims)
    x, weights = as_arrays("average", x, weights)
    axes = as_axes("average", axis, x.ndim)
    if weights.shape != x.shape:
        if axis is None or len(axes) != 1 or weights.shape != (x.shape[axes[0]],):
            raise ValueError(
                f"average: weights of shape {weights.shape} do not suit axis {axis} of {x.shape}"
            )
        weights = core.reshape(weights, with_size((1,) * x.ndim, axes[0], weights.size))
    wide = core.cast(weights, working_type(x, weights))
    result = reduce("average", "sum", x * wide, axis, keepdims) / reduce(
        "average", "sum", wide, axis, keepdims
    )
    return core.cast(result, x.dtype if x.dtype == weights.dtype == FLOAT16 else wide.dtype)


def ptp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    x = as_array("ptp", x)
    return reduce("ptp", "max", x, axis, keepdims) - reduce("ptp", "min", x, axis, keepdims)


def _without_nan(x: Array, replacement: float) -> Array:
    return where(isnan(x), replacement, x) if x.dtype.kind in "fc" else x


def nansum(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The sum of the elements that are not NaN."""
    return reduce("nansum", "sum", _without_nan(accumulated("nansum", x, None), 0), axis, keepdims)


def nanmean(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The mean of the elements that are not NaN."""
    x = as_array("nanmean", x)
    total = reduce("nanmean", "sum", _without_nan(widened(x), 0), axis, keepdims)
    return _rounded("nanmean", total / (~isnan(x)).sum(axis, keepdims=keepdims), x, None)


def _nan_extreme(op: str, kind: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    extreme = reduce(op, kind, _without_nan(x, -math.inf if kind == "max" else math.inf), axis, keepdims)
    if x.dtype.kind != "f":
        return extreme
    return core.snapshot(where(isnan(x).all(axis, keepdims=keepdims), math.nan, extreme))


def nanmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element that is not NaN."""
    return _nan_extreme("nanmax", "max", as_array("nanmax", x), axis, keepdims)


def nanmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The smallest element that is not NaN."""
    return _nan_extreme("nanmin", "min", as_array("nanmin", x), axis, keepdims)


def _quantiles(op: str, x: ArrayLike, q: ArrayLike, whole: int, axis: Axes, keepdims: bool) -> Array:
    x, shares = as_array(op, x), np.asarray(q, np.float64) / whole
    if shares.ndim > 1 or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"{op}: q is a number from 0 to {whole}, or a list of them, not {q}")
    axes = as_axes(op, axis, x.ndim)
    others = [at for at in range(x.ndim) if at not in axes]
    sizes = reduced_shape(x.shape, axes, keepdims)
    shape, count = (*shares.shape, *sizes), math.prod([x.shape[at] for at in axes])
    if count == 0:
        return core.constant(math.nan, shape, float_type(x), x)
    lines = core.reshape(core.transpose(x, (*others, *axes)), (math.prod(sizes), count))
    ordered = widened(sort(lines))
    places = shares.reshape(-1) * (count - 1)
    below, above = (take(ordered, near(places).astype(np.int32), 1) for near in (np.floor, np.ceil))
    part = places % 1
    result = where((below == above) | (part == 0), below, below * (1 - part) + above * part)
    result = where(isnan(ordered[:, -1:]), math.nan, result)
    return core.cast(core.reshape(moveaxis(result, 1, 0), shape), float_type(x))


def median(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle value, or the mean of the middle two."""
    return _quantiles("median", x, 0.5, 1, axis, keepdims)


def quantile(x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The value with a share `q` of the elements below it.

    Differs: the only method is linear interpolation, and `q` is host data.
    """
    return _quantiles("quantile", x, q, 1, axis, keepdims)


def percentile(x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`quantile`, with `q` from 0 to 100."""
    return _quantiles("percentile", x, q, 100, axis, keepdims)


def _tally(op: str, bins: Array, count: int, weights: Array | None) -> Array:
    """The total weight in each of `count` bins. Other bins are dropped."""
    weights = core.constant(1, bins.shape, INT64, bins) if weights is None else weights
    if weights.shape != bins.shape:
        raise ValueError(f"{op}: weights of shape {weights.shape} do not suit {bins.shape}")
    return scatter_rows("sum", core.filled(0, weights, as_shape(op, count)), 0, 1, bins, weights)


def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2... occurs in the vector `x`, or the sum of its `weights` there.

    Differs: under `compile` the length is `minlength`, and a value outside it raises IndexError.
    """
    x = as_array("bincount", x, first_array((weights,)))
    if x.ndim != 1 or minlength < 0:
        raise ValueError(f"bincount: needs a vector and a length, not the shape {x.shape} and {minlength}")
    if x.dtype.kind == "f" and x.size:
        raise TypeError(f"bincount: needs integers, not {x.dtype}")
    bins, count = core.as_int32(x), operator.index(minlength)
    if count and state.trace is not None:
        bins = core.checked(
            bins, ((bins < 0) | (bins >= count)).any(), "bincount: a value is outside minlength"
        )
    elif x.size:
        lowest, highest = read_size("bincount", stack([bins.min(), bins.max()]))
        if lowest < 0 or highest == MAX_SIZE:
            raise ValueError("bincount: a value is negative, or does not fit int32")
        count = max(count, highest + 1)
    weights = None if weights is None else widened(as_array("bincount", weights, x))
    return _tally("bincount", bins, count, weights)


def _edges(x: Array, bins: Any, limits: Any) -> Array:
    if np.ndim(bins):
        if not isinstance(bins, Array) and (np.diff(np.asarray(bins, np.float64)) < 0).any():
            raise ValueError("histogram: the edges must increase")
        return core.snapshot(as_array("histogram", bins, x))
    if operator.index(bins) < 1:
        raise ValueError(f"histogram: {bins} is not a number of bins")
    if limits is None and x.size:
        low, high = widened(x.min()), widened(x.max())
        margin = where(low == high, 0.5, 0.0)
        edges = linspace(low - margin, high + margin, bins + 1, dtype=low.dtype)
        failed = ~isfinite(edges).all()
        return core.checked(edges, failed, "histogram: the data's range is not finite; give a range")
    first, last = map(float, (0, 1) if limits is None else limits)
    if not -np.inf < first <= last < np.inf:
        raise ValueError(f"histogram: {limits} is not a finite range")
    spare = 0.5 if first == last else 0
    return as_array("histogram", np.linspace(first - spare, last + spare, bins + 1), x)


def histogram(
    x: ArrayLike,
    /,
    bins: ArrayLike = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array]:
    """The count in each bin, and the edges. `bins` is a number of equal bins over `range`, or the edges.

    Differs: the edges for float32 data are float32, so a value within rounding of one may fall on its other
    side. With no `range`, data that is not finite raises IndexError at the next read.
    """
    x = as_array("histogram", x, first_array((bins, weights)))
    edges = _edges(x, bins, range)
    chosen = where(x == edges[-1], edges.size - 1, searchsorted(edges, x, "right")) - 1
    weights = None if weights is None else accumulated("histogram", as_array("histogram", weights, x), None)
    counts = _tally("histogram", chosen, edges.size - 1, weights)
    return (counts / diff(edges) / counts.sum() if density else counts), edges


def interp(
    x: ArrayLike, /, xp: ArrayLike, fp: ArrayLike, left: ArrayLike = None, right: ArrayLike = None
) -> Array:
    """At `x`, the line through the points (`xp`, `fp`), where `xp` increases. Past the ends it is level.

    Differs: there is no `period`.
    """
    arrays = as_arrays("interp", x, xp, fp)
    x, xp, fp = (core.cast(item, working_type(*arrays)) for item in arrays)
    if xp.ndim != 1 or xp.shape != fp.shape or xp.size == 0:
        raise ValueError(f"interp: the points need two vectors of one size, not {xp.shape} and {fp.shape}")
    at = clip(searchsorted(xp, x, "right") - 1, 0, max(xp.size - 2, 0))
    after = clip(at + 1, 0, xp.size - 1)
    x0, y0 = core.gather(xp, at), core.gather(fp, at)
    width = core.gather(xp, after) - x0
    line = y0 + (core.gather(fp, after) - y0) / where(width == 0, 1, width) * (x - x0)
    line = where(x >= xp[-1], fp[-1], where(x == x0, y0, line))
    line = where(x < xp[0], fp[0] if left is None else left, line)
    return core.snapshot(line if right is None else where(x > xp[-1], right, line))

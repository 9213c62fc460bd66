"""Weighted means, statistics that skip NaN, quantiles, and functions that sort values into bins."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._ir.dtypes import FLOAT16, FLOAT64, INT32, INT64
from .._lazy import state
from . import core
from .array import Array
from .convert import ArrayLike, as_array, as_arrays, converted, first_array
from .creation import linspace
from .cumulative import diff
from .dtypes import float_type, working_type
from .elementwise import clip, isfinite, isnan, where
from .indexing import gather_along_axis, read_size, scatter_rows
from .manipulation import concat, stack
from .operands import one_of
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
    x: ArrayLike,
    /,
    axis: Axes = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The mean, with `weights` of `x`'s shape or along one axis. With `returned`, also the weights' sum.

    Differs: weights that sum to zero give NaN or infinity, not an error.
    """
    if weights is None:
        x = as_array("average", x)
        result = mean(x, axis, keepdims=keepdims)
        return (result, core.filled(x.size / max(result.size, 1), result)) if returned else result
    x, weights = as_arrays("average", x, weights)
    axes = as_axes("average", axis, x.ndim)
    if weights.shape != x.shape:
        if axis is None or len(axes) != 1 or weights.shape != (x.shape[axes[0]],):
            raise ValueError(
                f"average: weights of shape {weights.shape} do not suit axis {axis} of {x.shape}"
            )
        weights = core.reshape(weights, with_size((1,) * x.ndim, axes[0], weights.size))
    wide = core.cast(weights, working_type(x, weights))
    total = reduce("average", "sum", wide, axis, keepdims)
    result = reduce("average", "sum", x * wide, axis, keepdims) / total
    result = core.cast(result, x.dtype if x.dtype == weights.dtype == FLOAT16 else wide.dtype)
    return (result, core.broadcast(core.cast(total, result.dtype), result.shape)) if returned else result


def ptp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    x = as_array("ptp", x)
    return reduce("ptp", "max", x, axis, keepdims) - reduce("ptp", "min", x, axis, keepdims)


def _without_nan(x: Array, replacement: float) -> Array:
    return where(isnan(x), replacement, x) if x.dtype.kind in "fc" else x


def nansum(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The sum of the elements that are not NaN."""
    return reduce(
        "nansum", "sum", accumulated("nansum", _without_nan(as_array("nansum", x), 0), dtype), axis, keepdims
    )


def nanmean(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The mean of the elements that are not NaN."""
    x = as_array("nanmean", x)
    total = reduce("nanmean", "sum", _without_nan(widened(x, dtype), 0), axis, keepdims)
    return _rounded("nanmean", total / (~isnan(x)).sum(axis, keepdims=keepdims), x, dtype)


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


# Where between two sorted elements each method reads, for host data and for arrays.
_PLACES: dict[str, Callable[[Any], Any]] = {
    "linear": lambda at: at,
    "lower": np.floor,
    "higher": np.ceil,
    "nearest": np.rint,
    "midpoint": lambda at: (np.floor(at) + np.ceil(at)) / 2,
}


def quantiles(
    op: str,
    x: ArrayLike,
    q: ArrayLike,
    whole: int,
    axis: Axes,
    method: str,
    keepdims: bool,
    skip_nan: bool = False,
) -> Array:
    x, shares = as_array(op, x), np.asarray(q, np.float64) / whole
    one_of(op, "method", method, _PLACES)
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
    last: Any = count - 1
    if skip_nan:  # float32 would round a place in a long line to the wrong element
        last = core.cast(clip((~isnan(ordered)).sum(1, keepdims=True) - 1, 0), FLOAT64)
    places = _PLACES[method](shares.reshape(1, -1) * last)
    below, above, part = np.floor(places), np.ceil(places), places - np.floor(places)
    below, above = (gather_along_axis(ordered, converted(op, at, INT32, x), 1) for at in (below, above))
    part = converted(op, part, ordered.dtype, x)
    result = where((below == above) | (part == 0), below, below * (1 - part) + above * part)
    if not skip_nan:
        result = where(isnan(ordered[:, -1:]), math.nan, result)
    return core.cast(core.reshape(moveaxis(result, 1, 0), shape), float_type(x))


def median(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle value, or the mean of the middle two."""
    return quantiles("median", x, 0.5, 1, axis, "linear", keepdims)


def quantile(
    x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """The value with a share `q` of the elements below it.

    Differs: the methods are "linear", "lower", "higher", "nearest" and "midpoint", and `q` is host data.
    """
    return quantiles("quantile", x, q, 1, axis, method, keepdims)


def percentile(
    x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`quantile`, with `q` from 0 to 100."""
    return quantiles("percentile", x, q, 100, axis, method, keepdims)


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


def _bin_count(x: Array, rule: str, limits: Any) -> int:
    """How many bins one of NumPy's rules of thumb gives."""
    one_of("histogram", "a rule for bins", rule, ("auto", "fd", "rice", "scott", "sqrt", "sturges"))
    kept = widened(x if limits is None else x[(x >= limits[0]) & (x <= limits[1])])
    if (count := kept.size) == 0:
        return 1
    span, spread, quartiles = read_size(
        "histogram", stack([ptp(kept), kept.std(), ptp(percentile(kept, [25, 75]))])
    )
    widths = {
        "fd": 2 * quartiles / count ** (1 / 3),
        "rice": span / (2 * count ** (1 / 3)),
        "scott": spread * (24 * math.sqrt(math.pi) / count) ** (1 / 3),
        "sqrt": span / math.sqrt(count),
        "sturges": span / (math.log2(count) + 1),
    }
    width = min(max(widths["fd"], widths["sqrt"] / 2), widths["sturges"]) if rule == "auto" else widths[rule]
    if not 0 < width < math.inf:
        return 1
    width = width if x.dtype.kind == "f" else max(width, 1)
    return math.ceil((span if limits is None else limits[1] - limits[0]) / width - 1e-9)


def _edges(x: Array, bins: Any, limits: Any) -> Array:
    if isinstance(bins, str):
        bins = _bin_count(x, bins, limits)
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

    It may also name a rule for that number, such as "auto", which reads from the GPU.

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
    x: ArrayLike,
    /,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike = None,
    right: ArrayLike = None,
    period: float | None = None,
) -> Array:
    """At `x`, the line through the points (`xp`, `fp`), where `xp` increases. Past the ends it is level.

    With a `period`, the points may be in any order, and repeat for ever.
    """
    arrays = as_arrays("interp", x, xp, fp)
    x, xp, fp = (core.cast(item, working_type(*arrays)) for item in arrays)
    if xp.ndim != 1 or xp.shape != fp.shape or xp.size == 0:
        raise ValueError(f"interp: the points need two vectors of one size, not {xp.shape} and {fp.shape}")
    if period is not None:
        if (period := abs(period)) == 0:
            raise ValueError("interp: the period is zero")
        order = (xp % period).argsort()
        x, xp, fp, left, right = x % period, xp[order] % period, fp[order], None, None
        xp, fp = concat([xp[-1:] - period, xp, xp[:1] + period]), concat([fp[-1:], fp, fp[:1]])
    at = clip(searchsorted(xp, x, "right") - 1, 0, max(xp.size - 2, 0))
    after = clip(at + 1, 0, xp.size - 1)
    x0, y0 = core.gather(xp, at), core.gather(fp, at)
    width = core.gather(xp, after) - x0
    line = y0 + (core.gather(fp, after) - y0) / where(width == 0, 1, width) * (x - x0)
    line = where(x >= xp[-1], fp[-1], where(x == x0, y0, line))
    line = where(x < xp[0], fp[0] if left is None else left, line)
    return core.snapshot(line if right is None else where(x > xp[-1], right, line))

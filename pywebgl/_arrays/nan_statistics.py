"""Statistics of only some elements: those that are not NaN, or those that a mask selects."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._ir.dtypes import INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, from_host
from .cumulative import cumprod, cumsum
from .elementwise import ceil, floor, isnan, maximum, rint, sqrt, where
from .indexing import gather_along_axis
from .operands import inexact, one_of, require
from .reductions import widened
from .shapes import Axes, as_axes, reduced_shape
from .sorting import sort
from .views import moveaxis

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmedian",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nanvar",
]


def masked_moment(
    kind: str,
    x: Array,
    kept: Array,
    axis: Axes,
    dtype: Any = None,
    *,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Array:
    """The "mean", "var" or "std" of the elements that are `kept`."""
    x = inexact(kind, x if dtype is None else x.astype(dtype))
    values = widened(x)
    count = kept.sum(axis, keepdims=True).astype(values.real.dtype)
    result = where(kept, values, 0).sum(axis, keepdims=True) / count
    if kind != "mean":
        deviation = where(kept, values - result, 0)
        freedom = count - (ddof or correction)
        squares = (deviation * deviation.conj()).real.sum(axis, keepdims=True)
        result = squares / where(freedom > 0, freedom, math.nan)
        result = sqrt(result) if kind == "std" else result
    shape = reduced_shape(x.shape, as_axes(kind, axis, x.ndim), keepdims)
    return core.cast(core.reshape(result, shape), (x if kind == "mean" else x.real).dtype)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance of the elements that are not NaN."""
    x = as_array("nanvar", a)
    return masked_moment(
        "var", x, ~isnan(x), axis, dtype, ddof=ddof, correction=correction, keepdims=keepdims
    )


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation of the elements that are not NaN."""
    x = as_array("nanstd", a)
    return masked_moment(
        "std", x, ~isnan(x), axis, dtype, ddof=ddof, correction=correction, keepdims=keepdims
    )


def _replaced(op: str, a: ArrayLike, value: float) -> Array:
    x = as_array(op, a)
    return where(isnan(x), value, x) if x.dtype.kind in "fc" else x


def nanprod(a: ArrayLike, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The product of the elements that are not NaN."""
    return _replaced("nanprod", a, 1).prod(axis, dtype, keepdims=keepdims)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: Any = None) -> Array:
    """The running sum, in which NaN counts as 0."""
    return cumsum(_replaced("nancumsum", a, 0), axis, dtype)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: Any = None) -> Array:
    """The running product, in which NaN counts as 1."""
    return cumprod(_replaced("nancumprod", a, 1), axis, dtype)


def _numbers(op: str, a: ArrayLike, axis: int | None, worst: float) -> Array:
    x = as_array(op, a)
    return require(_replaced(op, x, worst), ~isnan(x).all(axis), f"{op}: a line holds only NaN")


def nanargmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first largest element that is not NaN.

    If there is none, a read raises ValueError.
    """
    return _numbers("nanargmax", a, axis, -math.inf).argmax(axis, keepdims=keepdims)


def nanargmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first smallest element that is not NaN.

    If there is none, a read raises ValueError.
    """
    return _numbers("nanargmin", a, axis, math.inf).argmin(axis, keepdims=keepdims)


# Where between two sorted elements each method reads.
_PLACES: dict[str, Callable[[Array], Array]] = {
    "linear": lambda at: at,
    "lower": floor,
    "higher": ceil,
    "nearest": rint,
    "midpoint": lambda at: (floor(at) + ceil(at)) / 2,
}


def _quantiles(
    op: str, a: ArrayLike, q: ArrayLike, whole: int, axis: Axes, method: str, keepdims: bool
) -> Array:
    one_of(op, "method", method, _PLACES)
    x, shares = inexact(op, a), np.asarray(q, np.float64) / whole
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"{op}: q is a number from 0 to {whole}, or a list of them, not {q}")
    axes = as_axes(op, axis, x.ndim)
    sizes = reduced_shape(x.shape, axes, keepdims)
    if x.size == 0:
        return core.filled(math.nan, x, (*shares.shape, *sizes))
    ordered = widened(sort(moveaxis(x, axes, range(-len(axes), 0)).reshape(math.prod(sizes), -1)))
    last = maximum((~isnan(ordered)).sum(1, INT32, keepdims=True) - 1, 0)
    # float32 would round a place in a long line to the wrong element.
    places = _PLACES[method](last.astype(np.float64) * from_host(op, shares.reshape(1, -1), np.float64, x))
    below, above = (gather_along_axis(ordered, core.cast(near(places), INT32), 1) for near in (floor, ceil))
    part = core.cast(places - floor(places), ordered.dtype)
    result = where(below == above, below, below * (1 - part) + above * part)
    return core.cast(core.reshape(result.T, (*shares.shape, *sizes)), x.dtype)


def nanmedian(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The median of the elements that are not NaN."""
    return _quantiles("nanmedian", a, 0.5, 1, axis, "linear", keepdims)


def nanquantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`quantile` of the elements that are not NaN.

    Differs: the methods are "linear", "lower", "higher", "nearest" and "midpoint", and `q` is host data.
    """
    return _quantiles("nanquantile", a, q, 1, axis, method, keepdims)


def nanpercentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`nanquantile`, with `q` from 0 to 100."""
    return _quantiles("nanpercentile", a, q, 100, axis, method, keepdims)

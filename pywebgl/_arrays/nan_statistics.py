"""Statistics of only some elements: those that are not NaN, or those that a mask selects."""

import math
from typing import Any

from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .cumulative import cumprod, cumsum
from .elementwise import isnan, sqrt, where
from .operands import inexact, require
from .reductions import widened
from .shapes import Axes, as_axes, reduced_shape
from .statistics import quantiles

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


def nanmedian(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The median of the elements that are not NaN."""
    return quantiles("nanmedian", a, 0.5, 1, axis, "linear", keepdims, skip_nan=True)


def nanquantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`quantile` of the elements that are not NaN."""
    return quantiles("nanquantile", a, q, 1, axis, method, keepdims, skip_nan=True)


def nanpercentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`nanquantile`, with `q` from 0 to 100."""
    return quantiles("nanpercentile", a, q, 100, axis, method, keepdims, skip_nan=True)

"""Summary statistics. Means and spreads are computed in float32, whatever the type."""

import math
from typing import Any

from .._primitives.dtypes import FLOAT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, first_array
from .dtypes import as_dtype, floating
from .elementwise import isnan, sqrt, where
from .reductions import accumulated, reduce
from .shapes import Axes, as_axes, with_size

__all__ = ["average", "mean", "nanmax", "nanmean", "nanmin", "nansum", "ptp", "std", "var"]


def _count(op: str, x: Array, axis: Axes) -> float:
    return float(math.prod([x.shape[at] for at in as_axes(op, axis, x.ndim)]))


def _mean(op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    return reduce(op, "sum", core.cast(x, FLOAT32), axis, keepdims) / _count(op, x, axis)


def _rounded(op: str, result: Array, x: Array, dtype: Any) -> Array:
    return core.cast(result, floating(x.dtype) if dtype is None else as_dtype(op, dtype))


def mean(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The arithmetic mean."""
    x = as_array("mean", x)
    return _rounded("mean", _mean("mean", x, axis, keepdims), x, dtype)


def _variance(op: str, x: Array, axis: Axes, correction: float, ddof: float, keepdims: bool) -> Array:
    if correction and ddof:
        raise ValueError(f"{op}: correction and ddof are two names for one thing; give one")
    deviation = core.cast(x, FLOAT32) - _mean(op, x, axis, True)
    freedom = max(_count(op, x, axis) - float(correction or ddof), 0.0)
    return reduce(op, "sum", deviation * deviation, axis, keepdims) / freedom


def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance. The divisor is the count less `correction`, which NumPy calls `ddof`."""
    x = as_array("var", x)
    return _rounded("var", _variance("var", x, axis, correction, ddof, keepdims), x, dtype)


def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation: the square root of `var`."""
    x = as_array("std", x)
    return _rounded("std", sqrt(_variance("std", x, axis, correction, ddof, keepdims)), x, dtype)


def average(
    x: ArrayLike, /, axis: Axes = None, weights: ArrayLike = None, *, keepdims: bool = False
) -> Array:
    """The mean, with `weights` of `x`'s shape or along one axis.

    Differs: weights that sum to zero give NaN or infinity, not an error.
    """
    x = as_array("average", x, first_array((weights,)))
    if weights is None:
        return mean(x, axis, keepdims=keepdims)
    weights, axes = as_array("average", weights, x), as_axes("average", axis, x.ndim)
    if weights.shape != x.shape:
        if axis is None or len(axes) != 1 or weights.shape != (x.shape[axes[0]],):
            raise ValueError(
                f"average: weights of shape {weights.shape} do not suit axis {axis} of {x.shape}"
            )
        weights = core.reshape(weights, with_size((1,) * x.ndim, axes[0], weights.size))
    wide = core.cast(weights, FLOAT32)
    result = reduce("average", "sum", x * wide, axis, keepdims) / reduce(
        "average", "sum", wide, axis, keepdims
    )
    return core.cast(result, floating(x.dtype) if x.dtype == weights.dtype else FLOAT32)


def ptp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    x = as_array("ptp", x)
    return reduce("ptp", "max", x, axis, keepdims) - reduce("ptp", "min", x, axis, keepdims)


def _without_nan(x: Array, replacement: float) -> Array:
    return where(isnan(x), replacement, x) if x.dtype.kind == "f" else x


def nansum(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The sum of the elements that are not NaN."""
    return reduce("nansum", "sum", _without_nan(accumulated("nansum", x, None), 0), axis, keepdims)


def nanmean(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The mean of the elements that are not NaN."""
    x = as_array("nanmean", x)
    total = reduce("nanmean", "sum", _without_nan(core.cast(x, FLOAT32), 0), axis, keepdims)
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

"""Means and spreads. They are computed in float32, whatever the type."""

import math
from typing import Any

from .._primitives.dtypes import FLOAT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .dtypes import as_dtype, floating
from .elementwise import sqrt
from .reductions import reduce
from .shapes import Axes, as_axes

__all__ = ["mean", "std", "var"]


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

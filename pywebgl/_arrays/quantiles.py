"""Statistics of the sorted order."""

import math

import numpy as np

from .._primitives.dtypes import FLOAT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .dtypes import floating
from .elementwise import isnan, where
from .gathering import take
from .shapes import Axes, as_axes, reduced_shape
from .sorting import sort
from .views import moveaxis

__all__ = ["median", "percentile", "quantile"]


def _quantiles(op: str, x: ArrayLike, q: ArrayLike, whole: int, axis: Axes, keepdims: bool) -> Array:
    x, shares = as_array(op, x), np.asarray(q, np.float64) / whole
    if shares.ndim > 1 or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"{op}: q is a number from 0 to {whole}, or a list of them, not {q}")
    axes = as_axes(op, axis, x.ndim)
    others = [at for at in range(x.ndim) if at not in axes]
    sizes = reduced_shape(x.shape, axes, keepdims)
    shape, count = (*shares.shape, *sizes), math.prod([x.shape[at] for at in axes])
    if count == 0:
        return core.constant(math.nan, shape, floating(x.dtype), x)
    lines = core.reshape(core.transpose(x, (*others, *axes)), (math.prod(sizes), count))
    ordered = core.cast(sort(lines), FLOAT32)
    places = shares.reshape(-1) * (count - 1)
    below, above = (take(ordered, near(places).astype(np.int32), 1) for near in (np.floor, np.ceil))
    part = places % 1
    result = where((below == above) | (part == 0), below, below * (1 - part) + above * part)
    result = where(isnan(ordered[:, -1:]), math.nan, result)
    return core.cast(core.reshape(moveaxis(result, 1, 0), shape), floating(x.dtype))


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

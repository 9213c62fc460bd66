"""Choosing the larger or smaller value. At a tie, gradients follow PyTorch."""

from typing import Any

import numpy as np

from ..._primitives import Elementwise
from ..._primitives.dtypes import INTEGER_RANGES
from .. import core
from ..array import Array
from ..convert import ArrayLike, as_array
from .floats import isnan
from .logic import where
from .table import apply_promoted, binary

__all__ = ["clip", "fmax", "fmin", "maximum", "minimum"]


def _to_larger(g: Array, a: Array, b: Array) -> tuple[Array, Array]:
    shared = where(a == b, g * 0.5, g)
    return where(a < b, 0, shared), where(a > b, 0, shared)


def _to_first(g: Array, first: Array) -> tuple[Array, Array]:
    return where(first, g, 0), where(first, 0, g)


maximum = binary(
    "maximum",
    "The larger of each pair; NaN if either is.",
    np.maximum,
    {"fiub": "greatest(a, b)"},
    lambda g, y, a, b: _to_larger(g, a, b),
)
minimum = binary(
    "minimum",
    "The smaller of each pair; NaN if either is.",
    np.minimum,
    {"fiub": "least(a, b)"},
    lambda g, y, a, b: _to_larger(g, b, a),
)
fmax = binary(
    "fmax",
    "The larger of each pair, ignoring a NaN.",
    np.fmax,
    {"f": "select(is_nan(a), b, select(is_nan(b), a, max(a, b)))", "iub": "max(a, b)"},
    lambda g, y, a, b: _to_first(g, (a >= b) | isnan(b)),
)
fmin = binary(
    "fmin",
    "The smaller of each pair, ignoring a NaN.",
    np.fmin,
    {"f": "select(is_nan(a), b, select(is_nan(b), a, min(a, b)))", "iub": "min(a, b)"},
    lambda g, y, a, b: _to_first(g, (a <= b) | isnan(b)),
)

_AT_LEAST = Elementwise(
    "clip_below", np.maximum, {"fiub": "greatest(a, b)"}, lambda g, y, a, b: _to_first(g, a >= b)
)
_AT_MOST = Elementwise(
    "clip_above", np.minimum, {"fiub": "least(a, b)"}, lambda g, y, a, b: _to_first(g, a <= b)
)


def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """x limited to [min, max]; None leaves that side open. `a_min` and `a_max` are NumPy's older names."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("clip: a bound is given under both of its names")
    x = as_array("clip", x)
    low: Any = a_min if min is None else min
    high: Any = a_max if max is None else max
    lowest, highest = INTEGER_RANGES.get(x.dtype, (-np.inf, np.inf))
    result = core.snapshot(x)
    if low is not None and not (type(low) is int and low <= lowest):
        result = apply_promoted(_AT_LEAST, result, low)
    if high is not None and not (type(high) is int and high >= highest):
        result = apply_promoted(_AT_MOST, result, high)
    return result

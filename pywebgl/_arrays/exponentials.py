"""Sums of exponentials, which subtract the peak first so that nothing overflows."""

import math

from .._primitives.dtypes import FLOAT32
from . import core, elementwise
from .array import Array
from .convert import ArrayLike, as_array
from .dtypes import floating
from .reductions import reduce
from .shapes import Axes
from .tape import stop_gradient

__all__ = ["log_softmax", "logsumexp", "softmax"]


def _peak(op: str, x: Array, axis: Axes) -> Array:
    return reduce(op, "max" if x.size else "sum", stop_gradient(x), axis, True)


def _log_total(op: str, shifted: Array, axis: Axes, keepdims: bool) -> Array:
    """`log(sum(exp(shifted)))`. The peaks' ones are counted apart, or they would round small terms away."""
    is_peak = shifted == 0
    rest = elementwise.where(is_peak, elementwise.expm1(shifted), elementwise.exp(shifted))
    peaks = reduce(op, "sum", core.cast(is_peak, FLOAT32), axis, keepdims)
    return elementwise.log1p(reduce(op, "sum", rest, axis, keepdims) + (peaks - 1))


def softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """`exp(x)`, scaled to sum to 1 along `axis`."""
    x = as_array("softmax", x)
    wide = core.cast(x, FLOAT32)
    powers = elementwise.exp(wide - _peak("softmax", wide, axis))
    return core.cast(powers / reduce("softmax", "sum", powers, axis, True), floating(x.dtype))


def log_softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """The logarithm of `softmax`, accurate where that is too small to hold."""
    x = as_array("log_softmax", x)
    wide = core.cast(x, FLOAT32)
    shifted = wide - _peak("log_softmax", wide, axis)
    return core.cast(shifted - _log_total("log_softmax", shifted, axis, True), floating(x.dtype))


def logsumexp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`log(sum(exp(x)))`, without overflow."""
    x = as_array("logsumexp", x)
    wide = core.cast(x, FLOAT32)
    peak = _peak("logsumexp", wide, axis)
    peak = elementwise.where((peak > -math.inf) & (peak < math.inf), peak, 0)
    total = _log_total("logsumexp", wide - peak, axis, keepdims)
    return core.cast(total + core.reshape(peak, total.shape), floating(x.dtype))

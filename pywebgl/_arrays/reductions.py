"""Combining the elements along some axes: sums, extremes, means and spreads, and sums of exponentials."""

import builtins
import functools
import math
from typing import Any

from .._ir import Shape
from .._ir import primitives as ir
from .._ir.dtypes import BOOL, INT64, UINT64
from .._lazy.record import record
from . import core
from .array import Array
from .convert import ArrayLike, as_array, converted
from .dtypes import as_dtype, float_type, promote, working_type
from .elementwise import exp, expm1, log1p, sqrt, where
from .elementwise.floats import order_key
from .shapes import Axes, as_axes, as_axis, as_ints

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "log_softmax",
    "logsumexp",
    "max",
    "mean",
    "min",
    "prod",
    "softmax",
    "std",
    "sum",
    "var",
]

_IDENTITIES = {"sum": 0, "prod": 1}


@functools.lru_cache(1024)
def _reducing(
    op: str, kind: str, shape: Shape, axes: tuple[int, ...] | None, keepdims: bool
) -> tuple[ir.Reduce, int]:
    """The primitive, and how many elements go into each result."""
    axes = tuple(sorted(as_axes(op, axes, len(shape))))
    return ir.Reduce(kind, axes, keepdims), math.prod([shape[at] for at in axes])


def reduce(op: str, kind: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    """The reduce primitive, in `x`'s type, on behalf of the function `op`."""
    node = x._node
    primitive, count = _reducing(
        op, kind, node.shape, None if axis is None else as_ints(axis), bool(keepdims)
    )
    if count > 1:
        return Array(record(primitive, (node,)))
    shape, _ = primitive.result(node)
    if count:
        return core.reshape(x, shape)
    if kind not in _IDENTITIES:
        raise ValueError(f"{op}: there is nothing to choose from in an empty axis of {x.shape}")
    return core.filled(_IDENTITIES[kind], x, shape)


def accumulated(op: str, x: ArrayLike, dtype: Any) -> Array:
    """`x` in `dtype`, or else in the type that its sums have. It may be `x` itself."""
    if dtype is not None:
        return converted(op, x, dtype, None)
    x = as_array(op, x)
    kind = x._value.dtype.kind
    return x if kind in "fc" else core.cast(x, UINT64 if kind == "u" else INT64)


def sum(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The sum. Integers are summed in 64 bits."""
    x = accumulated("sum", x, dtype)
    return any(x, axis, keepdims=keepdims) if x.dtype == BOOL else reduce("sum", "sum", x, axis, keepdims)


def prod(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The product. Integers are multiplied in 64 bits."""
    x = accumulated("prod", x, dtype)
    return all(x, axis, keepdims=keepdims) if x.dtype == BOOL else reduce("prod", "prod", x, axis, keepdims)


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element; NaN if there is one."""
    return reduce("max", "max", as_array("max", x), axis, keepdims)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The smallest element; NaN if there is one."""
    return reduce("min", "min", as_array("min", x), axis, keepdims)


def any(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether any element is true."""
    x = core.cast(as_array("any", x), BOOL)
    return reduce("any", "max" if x.size else "sum", x, axis, keepdims)


def all(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether every element is true."""
    x = core.cast(as_array("all", x), BOOL)
    return reduce("all", "min" if x.size else "prod", x, axis, keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
    flags = core.cast(as_array("count_nonzero", x), BOOL)
    return reduce("count_nonzero", "sum", core.cast(flags, INT64), axis, keepdims)


def _first_extreme(op: str, kind: str, x: ArrayLike, axis: int | None, keepdims: bool) -> Array:
    x = as_array(op, x)
    if axis is None:
        position = _first_extreme(op, kind, core.reshape(x, (x.size,)), 0, False)
        return core.reshape(position, (1,) * x.ndim if keepdims else ())
    axis = as_axis(op, axis, x.ndim)
    # Floats could be computed again by the second shader, rounded another way, and so never be found.
    keys = order_key(x, nan_largest=kind == "max")
    found = keys == reduce(op, kind, keys, axis, True)
    places = where(found, core.iota(x.shape, axis, x), x.shape[axis])
    return core.cast(reduce(op, "min", places, axis, keepdims), INT64)


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first largest element, or of the first NaN."""
    return _first_extreme("argmax", "max", x, axis, keepdims)


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first smallest element, or of the first NaN."""
    return _first_extreme("argmin", "min", x, axis, keepdims)


def _count(op: str, x: Array, axis: Axes) -> float:
    return float(_reducing(op, "sum", x.shape, None if axis is None else as_ints(axis), False)[1])


def widened(x: Array, dtype: Any = None) -> Array:
    """`x` in the type in which its statistics are worked out, for a result of `dtype`."""
    wide = working_type(x)
    return core.cast(x, wide if dtype is None else promote("mean", wide, as_dtype("mean", dtype)))


def _sample(op: str, x: ArrayLike, dtype: Any) -> Array:
    """Host data is not rounded on its way to a result in double precision."""
    return as_array(op, x, None if dtype is None else core.constant(0, (), as_dtype(op, dtype)))


def _mean(op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    return reduce(op, "sum", x, axis, keepdims) / _count(op, x, axis)


def _rounded(op: str, result: Array, x: Array, dtype: Any) -> Array:
    return core.cast(result, float_type(x) if dtype is None or dtype is float else as_dtype(op, dtype))


def mean(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The arithmetic mean."""
    x = _sample("mean", x, dtype)
    return _rounded("mean", _mean("mean", widened(x, dtype), axis, keepdims), x, dtype)


def _variance(op: str, x: Array, axis: Axes, correction: float, ddof: float, keepdims: bool) -> Array:
    if correction and ddof:
        raise ValueError(f"{op}: correction and ddof are two names for one thing; give one")
    deviation = x - _mean(op, x, axis, True)
    freedom = builtins.max(_count(op, x, axis) - float(correction or ddof), 0.0)
    squares = deviation.real**2 + deviation.imag**2 if x.dtype.kind == "c" else deviation * deviation
    return reduce(op, "sum", squares, axis, keepdims) / freedom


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
    x = _sample("var", x, dtype)
    spread = _variance("var", widened(x, dtype), axis, correction, ddof, keepdims)
    return _rounded("var", spread, x.real, dtype)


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
    x = _sample("std", x, dtype)
    spread = _variance("std", widened(x, dtype), axis, correction, ddof, keepdims)
    return _rounded("std", sqrt(spread), x.real, dtype)


def _peak(op: str, x: Array, axis: Axes) -> Array:
    return reduce(op, "max" if x.size else "sum", core.detached(x), axis, True)


def _log_total(op: str, shifted: Array, axis: Axes, keepdims: bool) -> Array:
    """`log(sum(exp(shifted)))`. The peaks' ones are counted apart, or they would round small terms away."""
    is_peak = shifted == 0
    rest = where(is_peak, expm1(shifted), exp(shifted))
    peaks = reduce(op, "sum", core.cast(is_peak, shifted.dtype), axis, keepdims)
    return log1p(reduce(op, "sum", rest, axis, keepdims) + (peaks - 1))


def softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """`exp(x)`, scaled to sum to 1 along `axis`."""
    x = as_array("softmax", x)
    wide = widened(x)
    powers = exp(wide - _peak("softmax", wide, axis))
    return core.cast(powers / reduce("softmax", "sum", powers, axis, True), float_type(x))


def log_softmax(x: ArrayLike, /, axis: Axes = -1) -> Array:
    """The logarithm of `softmax`, accurate where that is too small to hold."""
    x = as_array("log_softmax", x)
    wide = widened(x)
    shifted = wide - _peak("log_softmax", wide, axis)
    result = shifted - _log_total("log_softmax", shifted, axis, True)

    def gradient(grad: Array, result: Array, _: Array) -> tuple[Array]:
        return (grad - exp(result) * reduce("log_softmax", "sum", grad, axis, True),)

    return core.cast(core.with_gradient(result, (wide,), gradient), float_type(x))


def logsumexp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`log(sum(exp(x)))`, without overflow."""
    x = as_array("logsumexp", x)
    wide = widened(x)
    peak = _peak("logsumexp", wide, axis)
    peak = where((peak > -math.inf) & (peak < math.inf), peak, 0)
    total = _log_total("logsumexp", wide - peak, axis, keepdims)
    return core.cast(total + core.reshape(peak, total.shape), float_type(x))

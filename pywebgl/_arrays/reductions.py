"""Reductions."""

from typing import Any

from .._primitives.dtypes import INT32, UINT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .dtypes import as_dtype, fit_scalar
from .shapes import Axes, as_axes

__all__ = ["max", "min", "sum"]

_IDENTITIES = {"sum": 0, "prod": 1}


def reduce(op: str, kind: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    """The reduce primitive, in `x`'s type, on behalf of the function `op`."""
    axes = tuple(sorted(as_axes(op, axis, x.ndim)))
    shape = tuple(
        [1 if at in axes else size for at, size in enumerate(x.shape) if keepdims or at not in axes]
    )
    if any(x.shape[at] == 0 for at in axes):
        if kind not in _IDENTITIES:
            raise ValueError(f"{op}: there is nothing to choose from in an empty axis of {x.shape}")
        return core.constant(fit_scalar(op, _IDENTITIES[kind], x.dtype), shape, x.dtype, x)
    if all(x.shape[at] == 1 for at in axes):
        return core.reshape(x, shape)
    return core.apply("reduce", (x,), (kind, axes), shape, x.dtype)


def sum(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The sum. Integers and bools are summed in 32 bits, and wrap."""
    x = as_array("sum", x)
    default = {"f": x.dtype, "u": UINT32}.get(x.dtype.kind, INT32)
    return reduce(
        "sum", "sum", core.cast(x, default if dtype is None else as_dtype("sum", dtype)), axis, keepdims
    )


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element; NaN if there is one."""
    return reduce("max", "max", as_array("max", x), axis, keepdims)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The smallest element; NaN if there is one."""
    return reduce("min", "min", as_array("min", x), axis, keepdims)

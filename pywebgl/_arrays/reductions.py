"""Reductions."""

from typing import Any

from .._primitives import primitives as ir
from .._primitives.dtypes import BOOL, INT32, UINT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .dtypes import as_dtype
from .elementwise import where
from .ordering import order_key
from .shapes import Axes, as_axes, as_axis, reduced_shape

__all__ = ["all", "any", "argmax", "argmin", "count_nonzero", "max", "min", "prod", "sum"]

_IDENTITIES = {"sum": 0, "prod": 1}


def reduce(op: str, kind: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    """The reduce primitive, in `x`'s type, on behalf of the function `op`."""
    axes = tuple(sorted(as_axes(op, axis, x.ndim)))
    shape = reduced_shape(x.shape, axes, keepdims)
    sizes = {x.shape[at] for at in axes}
    if 0 in sizes:
        if kind not in _IDENTITIES:
            raise ValueError(f"{op}: there is nothing to choose from in an empty axis of {x.shape}")
        return core.filled(_IDENTITIES[kind], x, shape)
    if sizes <= {1}:
        return core.reshape(x, shape)
    return core.apply(ir.Reduce(kind, axes, bool(keepdims)), x)


def accumulated(op: str, x: ArrayLike, dtype: Any) -> Array:
    """`x` in `dtype`, or else in the type that its sums have."""
    x = as_array(op, x)
    default = {"f": x.dtype, "u": UINT32}.get(x.dtype.kind, INT32)
    return core.cast(x, default if dtype is None else as_dtype(op, dtype))


def sum(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The sum.

    Differs: integers are summed in 32 bits, and wrap.
    """
    x = accumulated("sum", x, dtype)
    return any(x, axis, keepdims=keepdims) if x.dtype == BOOL else reduce("sum", "sum", x, axis, keepdims)


def prod(x: ArrayLike, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The product.

    Differs: integers are multiplied in 32 bits, and wrap.
    """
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
    return reduce("count_nonzero", "sum", core.cast(flags, INT32), axis, keepdims)


def _first_extreme(op: str, kind: str, x: ArrayLike, axis: int | None, keepdims: bool) -> Array:
    x = as_array(op, x)
    if axis is None:
        position = _first_extreme(op, kind, core.reshape(x, (x.size,)), 0, False)
        return core.reshape(position, (1,) * x.ndim if keepdims else ())
    axis = as_axis(op, axis, x.ndim)
    # Floats could be computed again by the second shader, rounded another way, and so never be found.
    keys = order_key(x, nan_largest=kind == "max")
    found = keys == reduce(op, kind, keys, axis, True)
    return reduce(op, "min", where(found, core.iota(x.shape, axis, x), x.shape[axis]), axis, keepdims)


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first largest element, or of the first NaN."""
    return _first_extreme("argmax", "max", x, axis, keepdims)


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first smallest element, or of the first NaN."""
    return _first_extreme("argmin", "min", x, axis, keepdims)

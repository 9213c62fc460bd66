"""Writing elements at positions that other arrays give.

A `kind` says how an update meets what is there: "sum", "prod", "max", "min", or "set", where the last wins.
"""

import math

from .._primitives import Shape
from . import core
from .array import Array
from .blocks import scatter_rows
from .convert import ArrayLike, as_array, converted, first_array
from .gathering import as_index, flat_along_axis
from .placement import assign
from .promotion import promoted
from .shapes import as_axis
from .views import broadcast_value

__all__ = ["put_along_axis", "scatter_add"]


def fitted(op: str, value: ArrayLike, shape: Shape, target: Array) -> Array:
    """`value` with the given shape and `target`'s type, as NumPy makes it for an assignment."""
    value = converted(op, value, target.dtype, target)
    extra = value.ndim - len(shape)
    if extra > 0 and math.prod(value.shape[:extra]) == 1:
        value = core.reshape(value, value.shape[extra:])
    return broadcast_value(op, value, shape)


def scatter_block(
    op: str, kind: str, x: Array, first: int, end: int, index: Array, updates: ArrayLike
) -> Array:
    """`scatter_rows`, for updates that have yet to be converted and broadcast."""
    updates = fitted(op, updates, (*x.shape[:first], *index.shape, *x.shape[end:]), x)
    return scatter_rows(kind, x, first, end, index, updates)


def scatter_along_axis(
    op: str, kind: str, x: Array, indices: ArrayLike, updates: ArrayLike, axis: int
) -> Array:
    """The inverse of `take_along_axis`."""
    axis = as_axis(op, axis, x.ndim)
    flat = flat_along_axis(op, x, as_index(op, indices, x.shape[axis], x), axis)
    return scatter_block(op, kind, x, 0, x.ndim, flat, updates)


def scatter_add(x: ArrayLike, /, indices: ArrayLike, updates: ArrayLike, axis: int = 0) -> Array:
    """A copy of `x` with `updates` added where `take(x, indices, axis)` reads. Repeated indices add up."""
    x, updates = promoted("scatter_add", as_array("scatter_add", x, first_array((indices, updates))), updates)
    axis = as_axis("scatter_add", axis, x.ndim)
    index = as_index("scatter_add", indices, x.shape[axis], x)
    return scatter_block("scatter_add", "sum", x, axis, axis + 1, index, updates)


def put_along_axis(x: Array, /, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Write `values` into `x` where `take_along_axis` reads."""
    if not isinstance(x, Array):
        raise TypeError(f"put_along_axis: cannot write into a {type(x).__name__}; make it a pywebgl array")
    source = core.reshape(x, (x.size,)) if axis is None else x
    result = scatter_along_axis("put_along_axis", "set", source, indices, values, axis or 0)
    assign(x, core.reshape(result, x.shape))

"""Finding positions: in a sorted array, and of the true elements."""

import math
from typing import Any

import numpy as np

from .._graph import state
from .._primitives.dtypes import BOOL, INT32, UINT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, first_array, from_host
from .cumulative import cumsum
from .elementwise import minimum, where
from .gathering import as_index
from .joining import stack
from .ordering import order_key
from .promotion import promoted

__all__ = ["argwhere", "flatnonzero", "nonzero", "searchsorted"]


def comparable(op: str, x1: ArrayLike, x2: ArrayLike) -> list[Array]:
    """Both in one type. Python numbers need not fit the other's type, as they must in arithmetic."""
    like = first_array((x1, x2))
    arrays = [as_array(op, x, like) for x in (x1, x2)]
    if {x.dtype.kind for x in arrays} == {"i", "u"} and UINT32 in (arrays[0].dtype, arrays[1].dtype):
        arrays = [
            x if isinstance(x, Array) else from_host(op, np.asarray(x).tolist(), UINT32, like)
            for x in (x1, x2)
        ]
    return promoted(op, *arrays)


def bisect(ordered: Array, values: Array, right: bool) -> Array:
    """A binary search for all `values` at once, among integers of the same type."""
    position = core.constant(0, values.shape, INT32, values)
    for bit in reversed(range(ordered.size.bit_length())):
        # A probe past the end reads the last element, and passes it only if the answer is the end.
        probe = core.gather(ordered, position + ((1 << bit) - 1))
        position = where(probe <= values if right else probe < values, position + (1 << bit), position)
    return minimum(position, ordered.size)


def searchsorted(x1: ArrayLike, x2: ArrayLike, /, side: str = "left", sorter: ArrayLike = None) -> Array:
    """Where in the sorted vector `x1` each of `x2` belongs: before its equals, or with "right" after them."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: the side is 'left' or 'right', not {side!r}")
    ordered, values = comparable("searchsorted", x1, x2)
    if ordered.ndim != 1:
        raise ValueError(f"searchsorted: the sorted array must be a vector, not of shape {ordered.shape}")
    if sorter is not None:
        order = as_index("searchsorted", sorter, ordered.size, ordered)
        if order.shape != ordered.shape:
            raise ValueError(f"searchsorted: a sorter of shape {order.shape} does not suit {ordered.shape}")
        ordered = core.gather(ordered, order)
    return bisect(order_key(ordered), order_key(values), side == "right")


def read_size(op: str, size: Array) -> Any:
    """The value of a small array that decides the size of a result."""
    if state.trace is not None:
        raise RuntimeError(
            f"{op}: the result's size depends on the data, which pw.compile cannot trace; "
            "keep the size fixed, for example with pw.where"
        )
    return size.tolist()


def true_positions(op: str, x: ArrayLike) -> Array:
    """The flat positions of the non-zero elements. Only their number is read back."""
    x = as_array(op, x)
    running = cumsum(core.cast(x, BOOL))
    count = read_size(op, running[-1]) if x.size else 0
    return bisect(running, core.iota((count,), 0, x), right=True)


def flatnonzero(x: ArrayLike, /) -> Array:
    """The positions of the non-zero elements in the flattened array."""
    return true_positions("flatnonzero", x)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """The coordinates of the non-zero elements: one vector for each axis."""
    x = as_array("nonzero", x)
    if x.ndim == 0:
        raise ValueError("nonzero: the array has no axes")
    flat = true_positions("nonzero", x)
    if x.ndim == 1:
        return (flat,)
    return tuple([flat // math.prod(x.shape[axis + 1 :]) % size for axis, size in enumerate(x.shape)])


def argwhere(x: ArrayLike, /) -> Array:
    """The coordinates of the non-zero elements: one row for each."""
    x = as_array("argwhere", x)
    return stack(nonzero(x), 1) if x.ndim else true_positions("argwhere", x)[:, None][:, :0]

"""Reading elements at positions that other arrays give."""

import math
from typing import Any

import numpy as np

from .._primitives.dtypes import INT32, UINT32
from . import core
from .array import Array
from .blocks import gather_block
from .convert import ArrayLike, as_array, first_array, from_host, nested_array
from .elementwise import where
from .reductions import any as any_true
from .shapes import as_axis, broadcast_shape, with_size

__all__ = ["take", "take_along_axis"]


def index_array(op: str, indices: Any, like: Array | None) -> Array | np.ndarray:
    """`indices` as an array, left on the host if it is there, where it can be checked at once."""
    if nested_array(indices) is not None:
        return as_array(op, indices, like)
    host = np.asarray(indices)
    return host.astype(np.int32) if host.size == 0 and not isinstance(indices, np.ndarray) else host


def as_index(op: str, indices: Any, extent: int, like: Array) -> Array:
    """`indices` as int32 from 0 to `extent`. One outside raises: now, or if on the GPU at the next read."""
    index = index_array(op, indices, like)
    if index.dtype.kind not in "iu":
        raise IndexError(f"{op}: indices must be integers, not {index.dtype}")
    if isinstance(index, np.ndarray):
        for extreme in (int(index.min()), int(index.max())) if index.size else ():
            if not -extent <= extreme < extent:
                raise IndexError(f"{op}: {extreme} is out of range for an axis of size {extent}")
        index = index.astype(np.int32)
        return from_host(op, np.where(index < 0, index + extent, index), INT32, like)
    message = f"{op}: an index is out of range for an axis of size {extent}"
    if extent == 0 and index.size:
        raise IndexError(message)
    signed, index = index.dtype.kind == "i", core.cast(index, INT32)
    if signed:
        index = where(index < 0, index + extent, index)
    return core.checked(index, any_true(core.cast(index, UINT32) >= extent), message)


def _indexed(op: str, x: ArrayLike, indices: Any, axis: int | None) -> tuple[Array, int]:
    x = as_array(op, x, first_array((indices,)))
    return (core.reshape(x, (x.size,)), 0) if axis is None else (x, as_axis(op, axis, x.ndim))


def take(x: ArrayLike, /, indices: ArrayLike, axis: int | None = None) -> Array:
    """The elements or slices at `indices` along `axis`, or of the flattened array."""
    x, axis = _indexed("take", x, indices, axis)
    return gather_block(x, axis, axis + 1, as_index("take", indices, x.shape[axis], x))


def flat_along_axis(op: str, x: Array, index: Array, axis: int) -> Array:
    """Flat positions in `x`: `index` along `axis`, and each element's own coordinate along the others."""
    if index.ndim != x.ndim:
        raise ValueError(f"{op}: the indices {index.shape} and the array {x.shape} differ in rank")
    try:
        shape = broadcast_shape(op, with_size(x.shape, axis, 1), index.shape)
    except ValueError:
        raise IndexError(f"{op}: the indices {index.shape} do not fit the shape {x.shape}") from None
    inner = math.prod(x.shape[axis + 1 :])
    flat = index if inner == 1 else index * inner
    for other, size in enumerate(x.shape):
        if other != axis and size > 1:
            flat = flat + core.coordinate(x, other) * math.prod(x.shape[other + 1 :])
    return core.broadcast(flat, shape)


def gather_along_axis(x: Array, index: Array, axis: int) -> Array:
    """`take_along_axis` for an int32 index that is known to be in range."""
    return core.gather(x, flat_along_axis("take_along_axis", x, index, axis))


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """From each line of `x` along `axis`, the elements at the matching line of `indices`."""
    x, axis = _indexed("take_along_axis", x, indices, axis)
    return gather_along_axis(x, as_index("take_along_axis", indices, x.shape[axis], x), axis)

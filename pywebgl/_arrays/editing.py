"""Adding, removing and rearranging parts of an array."""

import math
from typing import Any

import numpy as np

from .._ir.dtypes import BOOL, INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, as_arrays, converted, first_array, nested_array, promoted
from .creation import ones
from .indexing import fitted, index_array, read_size, take
from .manipulation import join, pad, split, stack
from .operands import along_or_flat, one_of
from .shapes import Axes, Sizes, as_axes, as_axis, as_shape, with_size
from .views import moveaxis, with_rank

__all__ = [
    "atleast_3d",
    "block",
    "delete",
    "dsplit",
    "hsplit",
    "insert",
    "packbits",
    "resize",
    "rollaxis",
    "trim_zeros",
    "unpackbits",
    "vsplit",
]


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with at least three axes. A vector becomes (1, n, 1), and a matrix (m, n, 1)."""
    results = [x if x.ndim > 2 else with_rank(x, 2)[..., None] for x in as_arrays("atleast_3d", *arys)]
    return results[0] if len(results) == 1 else tuple(results)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with `axis` moved to lie before the axis that is now at `start`."""
    x = as_array("rollaxis", a)
    axis = as_axis("rollaxis", axis, x.ndim)
    start = start if start == x.ndim else as_axis("rollaxis", start, x.ndim)
    return moveaxis(x, axis, start - (axis < start))


def hsplit(ary: ArrayLike, indices_or_sections: Sizes) -> list[Array]:
    """`split` along the second axis, or along a vector."""
    x = as_array("hsplit", ary)
    return split(x, indices_or_sections, int(x.ndim > 1))


def vsplit(ary: ArrayLike, indices_or_sections: Sizes) -> list[Array]:
    """`split` along the first of two or more axes."""
    x = as_array("vsplit", ary)
    if x.ndim < 2:
        raise ValueError(f"vsplit: the shape {x.shape} has fewer than two axes")
    return split(x, indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: Sizes) -> list[Array]:
    """`split` along the third axis."""
    return split(ary, indices_or_sections, 2)


def block(arrays: Any) -> Array:
    """An array from nested lists of blocks. The innermost lists are joined along the last axis."""
    like = nested_array(arrays)

    def assembled(item: Any) -> tuple[Array, int]:
        if isinstance(item, tuple):
            raise TypeError("block: blocks are arranged in lists, not tuples")
        if not isinstance(item, list):
            return as_array("block", item, like), 0
        built = [assembled(inner) for inner in item]
        if len({depth for _, depth in built}) != 1:
            raise ValueError("block: a list is empty, or the lists differ in depth")
        depth = built[0][1] + 1
        rank = max(depth, *[x.ndim for x, _ in built])
        return join("block", promoted("block", *[with_rank(x, rank) for x, _ in built]), -depth), depth

    return assembled(arrays)[0].copy()


def resize(a: ArrayLike, new_shape: Sizes) -> Array:
    """The elements of `a`, cut short or repeated to fill `new_shape`."""
    x, shape = as_array("resize", a), as_shape("resize", new_shape)
    if x.size == 0:
        return core.filled(0, x, shape)
    return core.reshape(core.gather(x, core.iota((math.prod(shape),), 0, x) % x.size), shape)._mutable()


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """A copy without the slices that an index, a slice, a list or a mask names along `axis`."""
    x, axis = along_or_flat("delete", as_array("delete", arr, first_array((obj,))), axis)
    key = obj if isinstance(obj, slice) else index_array("delete", obj, x)
    kept: Any = (
        ones(x.shape[axis], BOOL, device=x.device) if isinstance(key, Array) else np.ones(x.shape[axis], bool)
    )
    kept[key] = False
    return x[(*[slice(None)] * axis, kept)]


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with `values` put before the given places along `axis`.

    Differs: the places are host data, so a pywebgl array of them is read.
    """
    x, axis = along_or_flat("insert", as_array("insert", arr, first_array((values,))), axis)
    size, new = x.shape[axis], with_rank(converted("insert", values, x.dtype, x), x.ndim)
    places = np.arange(size)[obj] if isinstance(obj, slice) else np.asarray(index_array("insert", obj, x))
    if places.dtype == bool:
        places = np.flatnonzero(places)
    if ((places < -size) | (places > size)).any():
        raise IndexError(f"insert: {obj} is out of range for an axis of size {size}")
    if places.ndim == 0:
        new = moveaxis(new, 0, axis)
    count = new.shape[axis] if places.size == 1 else places.size
    both = join("insert", [x, fitted("insert", new, with_size(x.shape, axis, count), x)], axis)
    return take(both, np.insert(np.arange(size), places.ravel(), size + np.arange(count)), axis)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Array:
    """A view without the zeros at the front ("f") and the back ("b"). Its size is read from the GPU."""
    x, trim = as_array("trim_zeros", filt), trim.lower()
    one_of("trim_zeros", "trim", trim, ("fb", "bf", "f", "b"))
    key = [slice(None)] * x.ndim
    for at in as_axes("trim_zeros", axis, x.ndim) if x.size else ():
        used = x.any(tuple([other for other in range(x.ndim) if other != at]))
        found, front, back = read_size("trim_zeros", stack([used.any(), used.argmax(), used[::-1].argmax()]))
        key[at] = slice(front * ("f" in trim), len(used) - back * ("b" in trim)) if found else slice(0)
    return x[tuple(key)]


def _bit_places(op: str, bitorder: str, like: Array) -> Array:
    one_of(op, "bitorder", bitorder, ("big", "little"))
    places = core.iota((8,), 0, like)
    return 7 - places if bitorder == "big" else places


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """Each eight truth values along `axis` as one uint8, with zeros after the last."""
    x, axis = along_or_flat("packbits", a, axis)
    if x.dtype.kind not in "iub":
        raise TypeError(f"packbits: needs integers or bools, not {x.dtype}")
    bits = core.cast(moveaxis(x != 0, axis, -1), INT32)
    bits = pad(bits, {-1: (0, -x.shape[axis] % 8)})
    groups = core.reshape(bits, (*bits.shape[:-1], bits.shape[-1] // 8, 8))
    return moveaxis((groups << _bit_places("packbits", bitorder, x)).sum(-1, INT32), -1, axis).astype(
        np.uint8
    )


def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """Each uint8 as eight zeros and ones along `axis`, of which `count` are kept."""
    x, axis = along_or_flat("unpackbits", a, axis)
    if x.dtype != np.uint8:
        raise TypeError(f"unpackbits: needs uint8, not {x.dtype}")
    x = moveaxis(x, axis, -1)
    bits = (x[..., None] >> _bit_places("unpackbits", bitorder, x)) & 1
    bits = core.reshape(bits, (*x.shape[:-1], x.shape[-1] * 8))
    bits = pad(bits, {-1: (0, max((count or 0) - bits.shape[-1], 0))})[..., :count]
    return moveaxis(bits, -1, axis).astype(np.uint8)

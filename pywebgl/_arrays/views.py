"""Functions whose result shares its elements with the argument: a write to one reaches the other."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

from .._ir import Shape
from .._ir import primitives as ir
from .._ir.shapes import only_splits
from .._lazy.record import record
from . import core
from .array import Array
from .convert import ArrayLike, as_array, first_array
from .shapes import Axes, as_axes, as_axis, as_ints, as_shape, broadcast_shape

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "expand_dims",
    "flip",
    "fliplr",
    "flipud",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "ravel",
    "reshape",
    "rot90",
    "squeeze",
    "swapaxes",
    "transpose",
]


def _view(op: ir.Movement, x: Array) -> Array:
    """One movement of `x`, as a view of it. As in NumPy, a scalar shares nothing."""
    moved = Array(record(op, (x._node,)))
    if x._value.shape or not x._is_scalar:
        return moved._become_view(x, op)
    return moved._become_view(core.snapshot(x), op) if moved.shape else moved


def _reshaped_view(x: Array, shape: Shape) -> Array:
    return _view(ir.Reshape(shape), x)


@functools.lru_cache(1024)
def _reshaping(shape: Shape, given: Shape) -> tuple[ir.Reshape, bool]:
    """The primitive, and whether even a strided array can follow it as a view."""
    sizes, count = given, math.prod(shape)
    if given.count(-1) == 1 and (known := -math.prod(given)) > 0:
        sizes = tuple([count // known if size == -1 else size for size in given])
    if math.prod(sizes) != count or (sizes and min(sizes) < 0):
        raise ValueError(f"reshape: cannot reshape {shape} into {given}")
    return ir.Reshape(as_shape("reshape", sizes)), only_splits(shape, sizes)


def reshape(
    x: ArrayLike, /, shape: int | Sequence[int], order: str = "C", *, copy: bool | None = None
) -> Array:
    """The same elements under a new shape, in which one size may be -1. The order "F" goes by columns."""
    x = as_array("reshape", x)
    if order != "C":
        if order != "F":
            raise ValueError(f"reshape: the order is 'C' or 'F', not {order!r}")
        return transpose(reshape(transpose(x), as_ints(shape)[::-1], copy=copy))
    op, splits = _reshaping(x._value.shape, as_ints(shape))
    if not copy and (splits or _is_contiguous(x)):
        return _view(op, x)
    if copy is False:
        raise ValueError(f"reshape: {op.shape} cannot be a view of this array")
    return core.reshape(x, op.shape)._mutable(not x._is_scalar)


def _is_contiguous(x: Array) -> bool:
    """Whether NumPy would hold `x` in one row-major block, so that any reshape of it is a view."""
    if x._root is None:
        return True
    shape = x._root._value.shape
    for step in x._steps():
        long = [axis for axis, size in enumerate(step.shape) if size > 1]
        if type(step.op) is ir.Transpose:
            moved = [step.op.order[axis] for axis in long]
            if moved != sorted(moved):
                return False
        elif type(step.op) is ir.Broadcast and math.prod(step.shape) != math.prod(shape):
            return False
        elif type(step.op) is ir.Slice and long:
            inner = long[0] + 1
            if step.shape[inner:] != shape[inner:] or any(step.op.steps[axis] != 1 for axis in long):
                return False
        shape = step.shape
    return True


@functools.lru_cache(1024)
def _transposing(op: str, shape: Shape, axes: tuple[int, ...] | None) -> ir.Transpose:
    order = as_axes(op, range(len(shape))[::-1] if axes is None else axes, len(shape))
    if len(order) != len(shape):
        raise ValueError(f"{op}: {axes} does not name each axis of {shape}")
    return ir.Transpose(order)


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    """`x` with its axes in the given order."""
    x = as_array("permute_dims", x)
    return _view(_transposing("permute_dims", x._value.shape, as_ints(axes)), x)


def transpose(x: ArrayLike, /, axes: Sequence[int] | None = None) -> Array:
    """`x` with its axes in the given order, or reversed."""
    x = as_array("transpose", x)
    return _view(_transposing("transpose", x._value.shape, None if axes is None else as_ints(axes)), x)


def swapaxes(x: ArrayLike, /, axis1: int, axis2: int) -> Array:
    """`x` with two axes exchanged."""
    x = as_array("swapaxes", x)
    first, second = as_axis("swapaxes", axis1, x.ndim), as_axis("swapaxes", axis2, x.ndim)
    order = list(range(x.ndim))
    order[first], order[second] = second, first
    return permute_dims(x, order)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """`x` with its last two axes exchanged."""
    x = as_array("matrix_transpose", x)
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: the shape {x.shape} has fewer than two axes")
    return swapaxes(x, -1, -2)


def moveaxis(x: ArrayLike, /, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """`x` with some axes at new places, and the others in their old order."""
    x = as_array("moveaxis", x)
    sources, places = as_axes("moveaxis", source, x.ndim), as_axes("moveaxis", destination, x.ndim)
    if len(sources) != len(places):
        raise ValueError(f"moveaxis: {source} and {destination} name different numbers of axes")
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for at, axis in sorted(zip(places, sources, strict=True)):
        order.insert(at, axis)
    return permute_dims(x, order)


def ravel(x: ArrayLike, /, order: str = "C") -> Array:
    """The elements along one axis: row by row, or with "F" column by column."""
    x = as_array("ravel", x)
    if order != "C":
        return reshape(x, x.size, order)
    return _reshaped_view(x, (x.size,)) if _is_contiguous(x) else core.reshape(x, (x.size,))


def expand_dims(x: ArrayLike, /, axis: int | Sequence[int] = 0) -> Array:
    """`x` with new axes of size 1 at the given places of the result."""
    x = as_array("expand_dims", x)
    rank = x.ndim + len(as_ints(axis))
    new, sizes = as_axes("expand_dims", axis, rank), iter(x.shape)
    return _reshaped_view(x, as_shape("expand_dims", [1 if at in new else next(sizes) for at in range(rank)]))


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """`x` without the given axes of size 1, or without all of them."""
    x = as_array("squeeze", x)
    axes = as_axes("squeeze", axis, x.ndim)
    if axis is not None and any(x.shape[at] != 1 for at in axes):
        raise ValueError(f"squeeze: axis {axis} of the shape {x.shape} does not have size 1")
    return _reshaped_view(x, tuple([size for at, size in enumerate(x.shape) if size != 1 or at not in axes]))


def with_rank(x: Array, rank: int) -> Array:
    """`x` with leading axes of size 1 added until it has at least `rank`."""
    return x if x.ndim >= rank else _reshaped_view(x, (*[1] * (rank - x.ndim), *x.shape))


def _at_least(rank: int, arrays: tuple[ArrayLike, ...]) -> Any:
    results = [with_rank(as_array(f"atleast_{rank}d", x, first_array(arrays)), rank) for x in arrays]
    return results[0] if len(results) == 1 else tuple(results)


def atleast_1d(x: ArrayLike, /, *others: ArrayLike) -> Any:
    """`x` with at least one axis. Several arrays give a tuple."""
    return _at_least(1, (x, *others))


def atleast_2d(x: ArrayLike, /, *others: ArrayLike) -> Any:
    """`x` with at least two axes; a vector becomes a row. Several arrays give a tuple."""
    return _at_least(2, (x, *others))


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """`x` reversed along the given axes, or along all."""
    x = as_array("flip", x)
    axes = as_axes("flip", axis, x.ndim)
    return x[tuple([slice(None, None, -1 if at in axes else 1) for at in range(x.ndim)])]


def fliplr(x: ArrayLike, /) -> Array:
    """`x` with its columns reversed."""
    return flip(x, 1)


def flipud(x: ArrayLike, /) -> Array:
    """`x` with its rows reversed."""
    return flip(x, 0)


def broadcast_shapes(*shapes: int | Sequence[int]) -> Shape:
    """The shape that the given ones broadcast to."""
    return broadcast_shape("broadcast_shapes", (), *[as_shape("broadcast_shapes", shape) for shape in shapes])


def broadcast_value(op: str, x: Array, shape: Shape) -> Array:
    """`x` stretched to `shape`, as a handle of its own."""
    sizes = zip(x.shape[::-1], shape[::-1], strict=False)
    if x.ndim > len(shape) or any(size not in (1, wanted) for size, wanted in sizes):
        raise ValueError(f"{op}: the shape {x.shape} does not broadcast to {shape}")
    return core.broadcast(x, shape)


def broadcast_to(x: ArrayLike, /, shape: int | Sequence[int]) -> Array:
    """`x` stretched to `shape`. It takes no memory, and is read-only if any element repeats."""
    x, sizes = as_array("broadcast_to", x), as_shape("broadcast_to", shape)
    stretched = broadcast_value("broadcast_to", x, sizes)
    return _reshaped_view(x, sizes) if stretched.size == x.size else _view(ir.Broadcast(sizes), x)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """The arrays stretched to one shape."""
    items = [as_array("broadcast_arrays", x, first_array(arrays)) for x in arrays]
    shape = broadcast_shape("broadcast_arrays", (), *[x.shape for x in items])
    return tuple([broadcast_to(x, shape) for x in items])


def along(x: Array, axis: int, part: slice | int) -> Array:
    """The view `x[..., part, ...]`, with `part` at `axis`."""
    return basic_index(x, (*[slice(None)] * axis, part))


def basic_index(x: Array, key: tuple[Any, ...]) -> Array:
    """`x[key]` for integers, slices, None and one Ellipsis."""
    extents = x._value.shape
    rank, ellipses = len(extents), key.count(Ellipsis)
    named = len(key) - key.count(None) - ellipses
    if ellipses > 1:
        raise IndexError("index: there can be only one ellipsis")
    if named > rank:
        raise IndexError(f"index: {named} indices are too many for the shape {extents}")
    starts, steps, sizes = [0] * rank, [1] * rank, list(extents)
    shape: list[int] = []
    axis = 0
    for item in key:
        if item is None:
            shape.append(1)
        elif item is Ellipsis:
            shape += extents[axis : axis + rank - named]
            axis += rank - named
        elif type(item) is slice:
            chosen = range(extents[axis])[item]
            starts[axis], sizes[axis] = chosen.start, len(chosen)
            if sizes[axis] > 1:
                steps[axis] = chosen.step
            shape.append(sizes[axis])
            axis += 1
        elif -extents[axis] <= (at := operator.index(item)) < extents[axis]:
            starts[axis], sizes[axis] = at % extents[axis], 1
            axis += 1
        else:
            raise IndexError(f"index: {at} is out of range for axis {axis} of the shape {extents}")
    window, result = tuple(sizes), (*shape, *extents[axis:])
    if window != extents or -1 in steps:
        x = _view(ir.Slice(tuple(starts), tuple(steps), window), x)
        if result == window:
            return x
    return _view(ir.Reshape(result if len(result) <= rank else as_shape("index", result)), x)


def rot90(x: ArrayLike, /, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view of `x` turned `k` quarters, from the first of `axes` towards the second."""
    x = as_array("rot90", x)
    if len(axes) != 2 or as_axis("rot90", axes[0], x.ndim) == as_axis("rot90", axes[1], x.ndim):
        raise ValueError(f"rot90: {axes} are not two different axes")
    turned = flip(x, [[], [axes[1]], [*axes], [axes[0]]][k % 4])
    return swapaxes(turned, *axes) if k % 2 else turned

"""Functions whose result shares its elements with the argument: a write to one reaches the other."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

from .._primitives import Shape
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .shapes import as_axes, as_ints, as_shape

__all__ = ["permute_dims", "reshape"]


def reshaped_view(x: Array, shape: Shape) -> Array:
    return core.apply("reshape", (x,), (), shape, x.dtype)._become_view(x)


def reshape(x: ArrayLike, /, shape: int | Sequence[int], *, copy: bool | None = None) -> Array:
    """The same elements in row-major order under a new shape, in which one size may be -1."""
    x, sizes = as_array("reshape", x), as_ints(shape)
    if sizes.count(-1) == 1 and (known := -math.prod(sizes)) > 0:
        sizes = tuple([x.size // known if size == -1 else size for size in sizes])
    if math.prod(sizes) != x.size or (sizes and min(sizes) < 0):
        raise ValueError(f"reshape: cannot reshape {x.shape} into {as_ints(shape)}")
    sizes = as_shape("reshape", sizes)
    if not copy and (_is_contiguous(x) or _only_splits(x.shape, sizes)):
        return reshaped_view(x, sizes)
    if copy is False:
        raise ValueError(f"reshape: {sizes} cannot be a view of this array")
    return core.reshape(x, sizes)


def _is_contiguous(x: Array) -> bool:
    """Whether NumPy would hold `x` in one row-major block, so that any reshape of it is a view."""
    if x._root is None:
        return True
    shape = x._root._value.shape
    for step in x._steps():
        long = [axis for axis, size in enumerate(step.shape) if size > 1]
        if step.op == "transpose":
            moved = [step.params[0][axis] for axis in long]
            if moved != sorted(moved):
                return False
        elif step.op == "slice" and long:
            inner = long[0] + 1
            if step.shape[inner:] != shape[inner:] or any(step.params[1][axis] != 1 for axis in long):
                return False
        shape = step.shape
    return True


def _only_splits(old: Shape, new: Shape) -> bool:
    return set(itertools.accumulate(old, operator.mul)) <= {1, *itertools.accumulate(new, operator.mul)}


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    """`x` with its axes in the given order."""
    x = as_array("permute_dims", x)
    order = as_axes("permute_dims", axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"permute_dims: {tuple(axes)} does not name each axis of {x.shape}")
    return core.transpose(x, order)._become_view(x)


def basic_index(x: Array, key: tuple[Any, ...]) -> Array:
    """`x[key]` for integers, slices, None and one Ellipsis."""
    ellipses = sum(item is Ellipsis for item in key)
    named = sum(item is not None for item in key) - ellipses
    if ellipses > 1:
        raise IndexError("index: there can be only one ellipsis")
    if named > x.ndim:
        raise IndexError(f"index: {named} indices are too many for the shape {x.shape}")
    items: list[Any] = []
    for item in key if ellipses else (*key, Ellipsis):
        items += [slice(None)] * (x.ndim - named) if item is Ellipsis else [item]
    starts: list[int] = []
    steps, sizes, shape = [], [], []
    for item in items:
        if item is None:
            shape.append(1)
            continue
        extent = x.shape[len(starts)]
        if isinstance(item, slice):
            chosen = range(extent)[item]
            shape.append(len(chosen))
        elif -extent <= (at := operator.index(item)) < extent:
            chosen = range(at % extent, at % extent + 1)
        else:
            raise IndexError(f"index: {at} is out of range for axis {len(starts)} of the shape {x.shape}")
        starts.append(chosen.start)
        steps.append(chosen.step if len(chosen) > 1 else 1)
        sizes.append(len(chosen))
    view = x
    if tuple(sizes) != x.shape or -1 in steps:
        view = core.window(x, starts, tuple(sizes), steps)._become_view(x)
    return reshaped_view(view, as_shape("index", shape)) if view is x or sizes != shape else view

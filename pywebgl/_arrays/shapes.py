"""Checking axes and shapes."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

from numpy.exceptions import AxisError

from .._primitives import Shape

MAX_RANK = 8
MAX_SIZE = 2**31 - 1

Sizes = int | Sequence[int]
Axes = int | Sequence[int] | None


def as_axis(op: str, axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise AxisError(axis, rank, op)
    return operator.index(axis) % rank


def as_axes(op: str, axes: Axes, rank: int) -> tuple[int, ...]:
    """Non-negative axes, in the order given. None means all."""
    if axes is None:
        return tuple(range(rank))
    result = tuple([as_axis(op, axis, rank) for axis in as_ints(axes)])
    if len(set(result)) < len(result):
        raise ValueError(f"{op}: an axis is repeated in {axes}")
    return result


def as_ints(values: Any) -> tuple[int, ...]:
    """One integer, or a sequence of them, as a tuple of Python integers."""
    if isinstance(values, (tuple, list, range)) or getattr(values, "shape", None):
        return tuple(map(operator.index, values))
    return (operator.index(values),)


def as_shape(op: str, shape: Any) -> Shape:
    result = as_ints(shape)
    if result and min(result) < 0:
        raise ValueError(f"{op}: the shape {result} has a negative size")
    if len(result) > MAX_RANK:
        raise ValueError(f"{op}: the shape {result} has more than {MAX_RANK} axes")
    return within_size_limit(op, result)


def within_size_limit(op: str, shape: Shape) -> Shape:
    if math.prod(shape) > MAX_SIZE:
        raise MemoryError(f"{op}: the shape {shape} has more than {MAX_SIZE} elements")
    return shape


@functools.lru_cache(1024)
def broadcast_shape(op: str, *shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    result = [1] * rank
    for shape in shapes:
        for axis, size in enumerate(shape, rank - len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size not in (1, result[axis]):
                raise ValueError(f"{op}: the shapes {' and '.join(map(str, shapes))} do not broadcast")
    return within_size_limit(op, tuple(result))


def reduced_shape(shape: Shape, axes: Sequence[int], keepdims: bool) -> Shape:
    return tuple([1 if at in axes else size for at, size in enumerate(shape) if keepdims or at not in axes])


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])

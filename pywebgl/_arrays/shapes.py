"""Checking axes and shapes."""

import operator
from collections.abc import Sequence
from typing import Any

from numpy.exceptions import AxisError

from .._ir import Shape
from .._ir.shapes import MAX_SIZE as MAX_SIZE
from .._ir.shapes import broadcast_shape as broadcast_shape
from .._ir.shapes import reduced_shape as reduced_shape
from .._ir.shapes import within_size_limit as within_size_limit

MAX_RANK = 8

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
    if type(values) is int:
        return (values,)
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


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])

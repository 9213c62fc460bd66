"""Facts about shapes that the primitives, the array layer and the backends share."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Protocol

import numpy as np

MAX_SIZE = 2**31 - 1

Shape = tuple[int, ...]
Spec = tuple[Shape, np.dtype]


class Typed(Protocol):
    @property
    def shape(self) -> Shape: ...
    @property
    def dtype(self) -> np.dtype: ...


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


def only_splits(old: Shape, new: Shape) -> bool:
    """Whether a reshape merges no axes, so that any strided view can follow it."""
    return set(itertools.accumulate(old, operator.mul)) <= {1, *itertools.accumulate(new, operator.mul)}


def inverse_order(order: Sequence[int]) -> tuple[int, ...]:
    """The transpose that undoes `order`."""
    return tuple([order.index(axis) for axis in range(len(order))])

"""Facts about reshapes and transposes that both the array layer and a backend need."""

import itertools
import operator
from collections.abc import Sequence

from .graph import Shape


def only_splits(old: Shape, new: Shape) -> bool:
    """Whether a reshape merges no axes, so that any strided view can follow it."""
    return set(itertools.accumulate(old, operator.mul)) <= {1, *itertools.accumulate(new, operator.mul)}


def inverse_order(order: Sequence[int]) -> tuple[int, ...]:
    """The transpose that undoes `order`."""
    return tuple([order.index(axis) for axis in range(len(order))])

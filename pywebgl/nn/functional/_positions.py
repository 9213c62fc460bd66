"""Arithmetic on positions, which takes no memory and fuses into the gather that uses it."""

import math
from collections.abc import Sequence
from typing import Any

from ..._arrays import Array, core


def steps(count: int, axis: int, like: Array | None) -> Array:
    """0, 1, ... count - 1 along a negative axis. It takes no memory."""
    return core.iota((count, *[1] * (-axis - 1)), 0, like)


def unravel(flat: Array, shape: Sequence[int]) -> list[Array]:
    """The coordinates in `shape` of flat positions."""
    return [flat // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]


def ravel(coordinates: Sequence[Any], shape: Sequence[int]) -> Array:
    """The flat positions in `shape` of coordinates, which broadcast."""
    flat = coordinates[0]
    for coordinate, size in zip(coordinates[1:], shape[1:], strict=True):
        flat = flat * size + coordinate
    return flat


def planes_of(x: Array) -> Array:
    """The number of each (sample, channel) of `x`, shaped to broadcast against it."""
    return ravel([core.coordinate(x, 0), core.coordinate(x, 1)], x.shape[:2])

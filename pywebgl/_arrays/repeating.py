"""Repeating and rotating elements."""

from collections.abc import Sequence

import numpy as np

from .._primitives.dtypes import INT32
from . import core
from .array import Array
from .blocks import gather_block
from .convert import ArrayLike, as_array, first_array
from .cumulative import cumsum
from .gathering import index_array
from .joining import join, stack
from .searching import bisect, read_size
from .shapes import Axes, as_axis, as_ints, as_shape, with_size
from .views import along, broadcast_value, flip, swapaxes, with_rank

__all__ = ["repeat", "roll", "rot90", "tile"]


def _repeated(op: str, x: Array, axis: int, times: int, whole: bool = False) -> Array:
    as_shape(op, with_size(x.shape, axis, x.shape[axis] * times))
    return core.repeat(x, axis, times, whole)


def tile(x: ArrayLike, /, reps: int | Sequence[int]) -> Array:
    """`x` repeated as a whole, so many times along each axis."""
    counts = as_shape("tile", reps)
    x = core.snapshot(with_rank(as_array("tile", x), len(counts)))
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        x = _repeated("tile", x, axis, count, whole=True)
    return x._mutable()


def repeat(x: ArrayLike, /, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element along `axis`, or of the flattened array, `repeats` times: one count, or one for each."""
    x = as_array("repeat", x, first_array((repeats,)))
    if axis is None or x.ndim == 0:
        x = core.reshape(x, (x.size,))
    axis = as_axis("repeat", axis or 0, x.ndim)
    given = index_array("repeat", repeats, x)
    if given.dtype.kind not in "iub":
        raise TypeError(f"repeat: counts are integers, not {given.dtype}")
    if isinstance(given, np.ndarray) and given.size == 1 and given.item() >= 0:
        return _repeated("repeat", x, axis, int(given.item()))
    counts = broadcast_value("repeat", core.cast(as_array("repeat", given, x), INT32), (x.shape[axis],))
    ends = cumsum(counts)
    if isinstance(given, np.ndarray):
        total, negative = int(given.sum(dtype=np.int64)), bool((given < 0).any())
    else:  # a sum that wraps is negative at some point
        total, negative = read_size("repeat", stack([counts.sum(), ((counts | ends) < 0).any()]))
    if negative:
        raise ValueError("repeat: a count is negative, or their sum does not fit 32 bits")
    return gather_block(
        x, axis, axis + 1, bisect(ends, core.iota(as_shape("repeat", total), 0, x), right=True)
    )


def roll(x: ArrayLike, /, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """`x` with its elements moved `shift` places along `axis`; what leaves one end enters the other."""
    x = core.snapshot(as_array("roll", x))
    if axis is None:
        return core.reshape(roll(core.reshape(x, (x.size,)), shift, 0), x.shape)._mutable()
    shifts, axes = as_ints(shift), as_ints(axis)
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll: the shifts {shifts} do not match the axes {axes}")
    pairs = zip(shifts * len(axes) if len(shifts) == 1 else shifts, axes * len(shifts), strict=False)
    for places, named in pairs:
        at = as_axis("roll", named, x.ndim)
        cut = -places % max(x.shape[at], 1)
        x = join("roll", [along(x, at, slice(cut, None)), along(x, at, slice(cut))], at)
    return x


def rot90(x: ArrayLike, /, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view of `x` turned `k` quarters, from the first of `axes` towards the second."""
    x = as_array("rot90", x)
    if len(axes) != 2 or as_axis("rot90", axes[0], x.ndim) == as_axis("rot90", axes[1], x.ndim):
        raise ValueError(f"rot90: {axes} are not two different axes")
    turned = flip(x, [[], [axes[1]], [*axes], [axes[0]]][k % 4])
    return swapaxes(turned, *axes) if k % 2 else turned

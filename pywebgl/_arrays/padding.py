"""Padding."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._primitives import Shape
from .._primitives.dtypes import INT32
from . import core
from .array import Array
from .blocks import scatter_rows
from .convert import ArrayLike, as_array, converted, nested_array
from .elementwise import maximum, minimum
from .placement import place
from .shapes import as_axis, as_shape, with_size
from .tape import with_gradient
from .views import broadcast_value

__all__ = ["pad"]


def _mirrored(at: Array, period: int, last: int) -> Array:
    turn = at % period
    return minimum(turn, last - turn)


# Where a coordinate outside an axis of size n reads from.
_SOURCES: dict[str, Callable[[Array, int], Array]] = {
    "edge": lambda at, n: minimum(maximum(at, 0), n - 1),
    "wrap": lambda at, n: at % n,
    "reflect": lambda at, n: _mirrored(at, max(2 * n - 2, 1), 2 * n - 2),
    "symmetric": lambda at, n: _mirrored(at, 2 * n, 2 * n - 1),
}


def pad(x: ArrayLike, /, pad_width: Any, mode: str = "constant", *, constant_values: ArrayLike = 0) -> Array:
    """`x` with a border. Widths and constants are one value, a (before, after) pair, or a pair per axis.

    Differs: the modes are "constant", "edge", "wrap", "reflect" and "symmetric".
    """
    x = as_array("pad", x)
    if mode != "constant" and mode not in _SOURCES:
        raise ValueError(f"pad: the mode is 'constant', {', '.join(map(repr, _SOURCES))}; not {mode!r}")
    widths = _widths(pad_width, x.ndim)
    shape = as_shape("pad", [size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    starts = tuple([before for before, _ in widths])
    if mode == "constant":
        return _with_constants(x, starts, shape, constant_values)._mutable()
    if shape == x.shape:
        return core.snapshot(x)._mutable()
    flat, sources = core.constant(0, (), INT32, x), {}
    for axis, size in enumerate(x.shape):
        at = core.coordinate(x, axis, shape[axis])
        if shape[axis] != size:
            if size == 0:
                raise ValueError(f"pad: axis {axis} of {x.shape} is empty, so only 'constant' can extend it")
            at = sources[axis] = _SOURCES[mode](at - starts[axis], size)
        flat = at * math.prod(x.shape[axis + 1 :]) + flat

    def gradient(grad: Array, result: Array, source: Array) -> tuple[Array]:
        # Whole layers, one axis at a time: far fewer indices than the gather's own gradient would scatter.
        for axis, at in sources.items():
            zeros = core.filled(0, grad, with_size(grad.shape, axis, source.shape[axis]))
            grad = scatter_rows("sum", zeros, axis, axis + 1, core.reshape(at, (at.size,)), grad)
        return (grad,)

    result = core.gather(x, flat)
    return with_gradient(result, (x,), gradient) if x.dtype.kind == "f" else result


def _widths(pad_width: Any, rank: int) -> list[list[int]]:
    if type(pad_width) is int and pad_width >= 0:
        return [[pad_width, pad_width]] * rank
    if isinstance(pad_width, dict):
        named = {as_axis("pad", axis, rank): np.broadcast_to(pair, 2) for axis, pair in pad_width.items()}
        pad_width = [named.get(axis, (0, 0)) for axis in range(rank)]
    given = np.asarray(pad_width)
    if given.size and given.dtype.kind not in "iu":
        raise TypeError(f"pad: widths are integers, not {pad_width}")
    if (given < 0).any():
        raise ValueError(f"pad: a width is negative in {pad_width}")
    try:
        widths: list[list[int]] = np.broadcast_to(given, (rank, 2)).tolist() if rank else []
    except ValueError:
        raise ValueError(f"pad: the widths {pad_width} do not suit {rank} axes") from None
    return widths


def _with_constants(x: Array, starts: Shape, shape: Shape, constant_values: ArrayLike) -> Array:
    if nested_array(constant_values) is None:
        constant_values = np.asarray(constant_values)  # so that -1 wraps in an unsigned type, as in NumPy
    values, steps = converted("pad", constant_values, x.dtype, x), (1,) * x.ndim
    if values.size == 1:
        return place(x, starts, steps, core.broadcast(core.reshape(values, ()), shape))
    values = broadcast_value("pad", values, (x.ndim, 2))
    for axis, start in enumerate(starts):  # in turn, so that the corners take the last axis's value
        leading = core.coordinate(x, axis, shape[axis]) < start
        border = core.gather(values[axis], core.cast(~leading, INT32))
        background = core.broadcast(border, with_size(x.shape, axis, shape[axis]))
        x = place(x, with_size((0,) * x.ndim, axis, start), steps, background)
    return core.snapshot(x)

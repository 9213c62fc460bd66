"""Slopes, integrals and convolutions of sampled functions."""

import math
from typing import Any

import numpy as np

from .._ir.dtypes import BOOL, INT32
from . import core, windows
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array, promoted
from .cumulative import cumulative_sum, diff
from .elementwise import rint, where
from .inspection import ndim
from .manipulation import concat
from .operands import inexact, one_of, vector
from .reductions import widened
from .shapes import Axes, as_axes, as_axis, with_size
from .views import along, moveaxis

__all__ = ["convolve", "correlate", "ediff1d", "gradient", "trapezoid", "unwrap"]


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The slope along each axis, by central differences.

    Each spacing is a number or a vector of coordinates.
    """
    y = inexact("gradient", f, first_array(varargs))
    axes = as_axes("gradient", axis, y.ndim)
    one_of("gradient", "edge_order", edge_order, (1, 2))
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings do not suit {len(axes)} axes")
    slopes = [
        moveaxis(_slopes(moveaxis(widened(y), at, -1), spacing, edge_order), -1, at).astype(y.dtype)
        for at, spacing in zip(axes, spacings, strict=True)
    ]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def _steps(op: str, x: ArrayLike, axis: int, like: Array) -> Array:
    """The gaps between coordinates, taken before any rounding to floats."""
    x = as_array(op, x, like)
    return inexact(op, diff(x.astype(np.int64) if x.dtype.kind in "iu" else x, axis=axis))


def _slopes(y: Array, spacing: ArrayLike, edge_order: int) -> Array:
    count = y.shape[-1]
    if count <= edge_order:
        raise ValueError(f"gradient: an axis of size {count} is too short for edge_order={edge_order}")
    if ndim(spacing) == 0:
        steps = core.broadcast(converted("gradient", spacing, y.real.dtype, y), (count - 1,))
    elif (steps := _steps("gradient", spacing, -1, y)).shape != (count - 1,):
        raise ValueError(f"gradient: the coordinates are not a vector of size {count}")
    chords, before, after = diff(y) / steps, steps[:-1], steps[1:]
    if ndim(spacing) == 0:  # which leaves out the point itself, in case it is NaN
        inner = (y[..., 2:] - y[..., :-2]) / (2 * after)
    else:
        inner = (chords[..., :-1] * after + chords[..., 1:] * before) / (before + after)
    first, last = chords[..., :1], chords[..., -1:]
    if edge_order == 2:  # the parabola through three points
        bends = diff(chords) / (before + after)
        first, last = first - bends[..., :1] * steps[0], last + bends[..., -1:] * steps[-1]
    return concat([first, inner, last], -1)


def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The integral along `axis` by the trapezoid rule, over the points `x` or steps of `dx`."""
    y = inexact("trapezoid", y, first_array((x, dx)))
    if x is not None:
        dx = _steps("trapezoid", x, -1 if ndim(x) == 1 else axis, y)
        if dx.ndim == 1:
            dx = dx.reshape(with_size((1,) * y.ndim, as_axis("trapezoid", axis, y.ndim), dx.size))
    at = as_axis("trapezoid", axis, y.ndim)
    return ((along(y, at, slice(1, None)) + along(y, at, slice(-1))) * dx / 2).sum(axis)


def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> Array:
    """The differences between neighbours in the flattened array, with values put before and after."""
    x = as_array("ediff1d", ary).ravel()
    parts = (to_begin, x[1:] - x[:-1], to_end)
    return concat([converted("ediff1d", part, x.dtype, x) for part in parts if part is not None], None)


def unwrap(p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = math.tau) -> Array:
    """`p` with whole periods added, so that no jump along `axis` passes `discont` or half a period."""
    x = moveaxis(as_array("unwrap", p), axis, -1)
    jumps = diff(x)
    half = period // 2 if x.dtype.kind in "iu" and isinstance(period, int) else period / 2
    wrapped = (jumps + half) % period - half
    if 2 * half == period:
        wrapped = where((wrapped == -half) & (jumps > 0), half, wrapped)
    # Counting whole turns keeps rounding errors from adding up.
    turns = rint((wrapped - jumps) / period).astype(wrapped.dtype)
    turns = where(abs(jumps) < (period / 2 if discont is None else discont), 0, turns)
    added = cumulative_sum(turns, axis=-1, dtype=turns.dtype, include_initial=True)[..., : x.shape[-1]]
    return moveaxis(x + added * period, -1, axis).copy()


def _slide(op: str, x: Array, taps: Array, mode: str) -> Array:
    """The sums of products of `taps` with each window of `x`, which is no shorter."""
    one_of(op, "mode", mode, ("full", "same", "valid"))
    if taps.size == 0:
        raise ValueError(f"{op}: an array is empty")
    if x.dtype == BOOL:
        return _slide(op, core.cast(x, INT32), core.cast(taps, INT32), mode) != 0
    reach = taps.size - 1
    padding = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}[mode]
    return windows.convolve(op, x[None, None], taps[None, None], padding=[padding]).flatten()


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    """The convolution of two vectors: "full", the "same" size as the longer, or where they overlap wholly."""
    x, taps = sorted([vector("convolve", x) for x in promoted("convolve", a, v)], key=len, reverse=True)
    return _slide("convolve", x, taps[::-1], mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    """The cross-correlation of two vectors, with the modes of `convolve`."""
    x, taps = (vector("correlate", x) for x in promoted("correlate", a, v))
    if taps.size > x.size:
        return core.flip(_slide("correlate", taps.conj(), x, mode), [0])
    return _slide("correlate", x, taps.conj(), mode)

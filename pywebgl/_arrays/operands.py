"""Checks and conversions of arguments that the composed functions share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._lazy import state
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .dtypes import float_type
from .elementwise import where
from .shapes import as_axis


def inexact(op: str, x: ArrayLike, like: Array | None = None) -> Array:
    """`x` as floats, unless it is complex."""
    x = as_array(op, x, like)
    return core.cast(x, float_type(x))


def vector(op: str, x: ArrayLike, like: Array | None = None) -> Array:
    """`x`, which has at most one axis, with exactly one."""
    x = as_array(op, x, like)
    if x.ndim > 1:
        raise ValueError(f"{op}: needs a vector, not the shape {x.shape}")
    return core.reshape(x, (x.size,))


def along_or_flat(op: str, x: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """`x` and a non-negative axis. None flattens `x`."""
    x = as_array(op, x)
    return (x.flatten(), 0) if axis is None else (x, as_axis(op, axis, x.ndim))


def writable(op: str, x: Any) -> Array:
    if not isinstance(x, Array):
        raise TypeError(f"{op}: cannot write into a {type(x).__name__}; make it a pywebgl array")
    return x


def require(x: Array, holds: Any, message: str, error: type[Exception] = ValueError) -> Array:
    """`x`, if `holds` is true everywhere. For host data this raises now, and else at a read of the result."""
    if isinstance(holds, Array):
        return core.checked(x, ~holds.all(), message, error)
    if not np.all(holds):
        raise error(message)
    return x


def shielded(x: ArrayLike, used: Array) -> ArrayLike:
    """`x`, with no gradient where it is not `used`. There a function may have a slope of NaN."""
    if not (state.tapes and isinstance(x, Array)):
        return x
    return where(used, x, core.detached(x))


def one_of(op: str, name: str, value: Any, choices: Iterable[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{op}: {name} is one of {', '.join(map(repr, choices))}; not {value!r}")

"""Running sums and extremes, differences, and integrals."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_along_axis
from ..._arrays.views import along
from .._core.operator import promoted
from .arguments import Dims, as_dim, as_dims, as_floats, floating, real_only, summable
from .defining import define, offered


def _running(op: str, function: Callable[..., Array]) -> Callable[..., Array]:
    def running(input: Array, dim: int, *, dtype: Any = None) -> Array:
        x = summable(input, dtype)
        return core.reshape(function(x, as_dim(op, dim, x), x.dtype), x.shape)

    return running


define("cumsum", _running("cumsum", pw.cumsum), inplace=True)
define("cumprod", _running("cumprod", pw.cumprod), inplace=True)


def doubled(x: Array, axis: int, combine: Callable[[Array, Array], Array]) -> Array:
    """The running `combine(earlier, later)`, in as many steps as the length has bits."""
    distance = 1
    while distance < x.shape[axis]:
        both = combine(along(x, axis, slice(-distance)), along(x, axis, slice(distance, None)))
        x, distance = pw.concat([along(x, axis, slice(distance)), both], axis), distance * 2
    return x


def _running_extreme(op: str, pick: Callable[..., Array]) -> Callable[..., tuple[Array, Array]]:
    def running(input: Array, dim: int) -> tuple[Array, Array]:
        x, axis = pw.atleast_1d(real_only(op, input)), as_dim(op, dim, input)
        is_record = (doubled(core.detached(x), axis, pick) == x) | pw.isnan(x)
        places = doubled(pw.where(is_record, core.coordinate(x, axis), 0), axis, pw.maximum)
        found = gather_along_axis(x, places, axis), places.astype(pw.int64)
        return core.reshape(found[0], input.shape), core.reshape(found[1], input.shape)

    return running


define("cummax", _running_extreme("cummax", pw.maximum), returns="values indices")
define("cummin", _running_extreme("cummin", pw.minimum), returns="values indices")


def _log_add(a: Array, b: Array) -> Array:
    is_void = (a == -math.inf) & (b == -math.inf)  # whose gradient would be NaN
    return pw.where(is_void, -math.inf, pw.logaddexp(pw.where(is_void, 0, a), b))


@offered()
def logcumsumexp(input: Array, dim: int) -> Array:
    x = pw.atleast_1d(floating(real_only("logcumsumexp", input)))
    return core.reshape(doubled(x, as_dim("logcumsumexp", dim, x), _log_add), input.shape)


@offered()
def diff(
    input: Array, n: int = 1, dim: int = -1, prepend: Array | None = None, append: Array | None = None
) -> Array:
    parts = promoted(*[x for x in (prepend, input, append) if x is not None]) if n else [input]
    return pw.diff(pw.concat(parts, dim), n, dim)


def _trapezoids(op: str, y: Array, x: Array | None, dx: float | None, dim: int) -> tuple[Array, int]:
    if x is not None and dx is not None:
        raise TypeError(f"{op}: give x or dx, not both")
    if y.dtype.kind == "b":
        raise RuntimeError(f"{op}: bool is not supported")
    axis = as_dim(op, dim, y)
    if x is None:
        y, widths = as_floats(y, 1 if dx is None else dx)
    else:
        y, points = as_floats(y, x)
        if x.ndim == 1:
            if x.size != y.shape[axis]:
                raise RuntimeError(f"{op}: there must be one x for each of the {y.shape[axis]} samples")
            points = core.reshape(points, (x.size, *[1] * (y.ndim - axis - 1)))
        points = core.reshape(points, (1,) * (y.ndim - points.ndim) + points.shape)
        widths = pw.diff(points, axis=axis)
    return (along(y, axis, slice(1, None)) + along(y, axis, slice(-1))) * widths / 2, axis


@offered("trapz", method=False)
def trapezoid(y: Array, x: Array | None = None, *, dx: float | None = None, dim: int = -1) -> Array:
    return pw.sum(*_trapezoids("trapezoid", y, x, dx, dim))


@offered(method=False)
def cumulative_trapezoid(
    y: Array, x: Array | None = None, *, dx: float | None = None, dim: int = -1
) -> Array:
    return pw.cumsum(*_trapezoids("cumulative_trapezoid", y, x, dx, dim))


@offered(method=False)
def gradient(
    input: Array, *, spacing: Any = None, dim: Dims = None, edge_order: int = 1
) -> tuple[Array, ...]:
    axes = as_dims("gradient", dim, input) or tuple(range(input.ndim))
    if not isinstance(spacing, Sequence):
        spacing = [1 if spacing is None else spacing] * len(axes)
    if len(spacing) != len(axes):
        raise RuntimeError(f"gradient: {len(spacing)} spacings do not suit {len(axes)} dimensions")
    pairs = [
        as_floats(input, step) if isinstance(step, Array) else (floating(input), step) for step in spacing
    ]
    return tuple(
        pw.gradient(*pair, axis=axis, edge_order=edge_order) for pair, axis in zip(pairs, axes, strict=True)
    )

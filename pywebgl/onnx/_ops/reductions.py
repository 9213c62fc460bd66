"""Reductions, and running totals."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.placement import place
from ..._arrays.shapes import as_axis, with_size
from .attributes import Flag
from .integers import floored_mean, root_of_squares
from .registry import Value, operator

Axes = tuple[int, ...]


def _reduction(name: str, reduce: Callable[[Array, Axes], Array], host: Any = None) -> None:
    """Register both forms of a reduction. `reduce` keeps its axes."""

    def by_input(x: Any, axes: Any = None, *, keepdims: Flag = 1, noop_with_empty_axes: Flag = 0) -> Value:
        listed = [] if axes is None else list({as_axis(name, at, x.ndim) for at in np.ravel(axes).tolist()})
        chosen = tuple(sorted(listed) if listed or noop_with_empty_axes else range(x.ndim))
        y = reduce(x, chosen) if isinstance(x, Array) else host(x, chosen)
        shape = [
            1 if at in chosen else size for at, size in enumerate(x.shape) if keepdims or at not in chosen
        ]
        return y.astype(x.dtype).reshape(tuple(shape))

    def by_attribute(x: Value, *, axes: Sequence[int] = (), keepdims: Flag = 1) -> Value:
        return by_input(x, axes, keepdims=keepdims)

    kind = "any" if name in ("ReduceMax", "ReduceMin") else "number"
    operator(name, 1, kind, on_host=bool(host))(by_attribute)
    operator(name, 13 if name == "ReduceSum" else 18, f"{kind} index", host=["axes"], on_host=bool(host))(
        by_input
    )


def _sum(x: Array, axes: Axes) -> Array:
    return pw.sum(x, axis=axes, dtype=x.dtype, keepdims=True)


def _mean(x: Array, axes: Axes) -> Array:
    if x.dtype.kind == "f":
        return pw.mean(x, axis=axes, keepdims=True)
    count = max(math.prod(x.shape[axis] for axis in axes), 1)
    if x.size == 0:
        return _sum(x, axes)
    mean, remainder = floored_mean(lambda term: _sum(term(x), axes), count, x.dtype)
    return pw.where((mean < 0) & (remainder > 0), mean + 1, mean)  # towards zero


def _extremes(dtype: np.dtype) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (False, True) if dtype.kind == "b" else (-math.inf, math.inf)


def _extreme(reduce: Callable[..., Array], x: Array, axes: Axes, of_nothing: Any) -> Array:
    if x.size:
        return reduce(x, axis=axes, keepdims=True)
    return core.constant(
        of_nothing, tuple(1 if at in axes else n for at, n in enumerate(x.shape)), x.dtype, x
    )


def _max(x: Array, axes: Axes) -> Array:
    return _extreme(pw.max, x, axes, _extremes(x.dtype)[0])


def _min(x: Array, axes: Axes) -> Array:
    return _extreme(pw.min, x, axes, _extremes(x.dtype)[1])


def _l2_norm(x: Array, axes: Axes) -> Array:
    if x.dtype.kind == "f":
        return pw.linalg.norm(x, axis=axes, keepdims=True)
    return root_of_squares(x, lambda y: _sum(y, axes))


def _log_sum(x: Array, axes: Axes) -> Array:
    return pw.log(_sum(x if x.dtype.kind == "f" else pw.astype(x, pw.float64), axes))


def _log_sum_exp(x: Array, axes: Axes) -> Array:
    if x.dtype.kind == "f" or x.size == 0:
        return pw.logsumexp(x, axes, keepdims=True)
    peak = _max(x, axes)
    unsigned = pw.uint64 if x.itemsize == 8 else pw.uint32
    below = pw.astype(pw.astype(peak, unsigned) - pw.astype(x, unsigned), pw.float32)
    excess = pw.logsumexp(-below, axes, keepdims=True)
    lower = peak + pw.astype(excess, x.dtype)
    return pw.where((lower < 0) & (excess > pw.floor(excess)), lower + 1, lower)  # towards zero


_reduction("ReduceSum", _sum, np.sum)
_reduction("ReduceProd", lambda x, axes: pw.prod(x, axis=axes, keepdims=True), np.prod)
_reduction("ReduceMax", _max, lambda x, axes: np.max(x, axes, initial=_extremes(x.dtype)[0]))
_reduction("ReduceMin", _min, lambda x, axes: np.min(x, axes, initial=_extremes(x.dtype)[1]))
_reduction("ReduceMean", _mean)
_reduction("ReduceL1", lambda x, axes: _sum(abs(x), axes))
_reduction("ReduceL2", _l2_norm)
_reduction("ReduceSumSquare", lambda x, axes: _sum(x * x, axes))
_reduction("ReduceLogSum", _log_sum)
_reduction("ReduceLogSumExp", _log_sum_exp)


def _position_of(name: str, find: Callable[..., Array]) -> None:
    @operator(name, 1, "number")
    def position(x: Array, *, axis: int = 0, keepdims: Flag = 1, select_last_index: Flag = 0) -> Array:
        found = find(pw.flip(x, axis=axis) if select_last_index else x, axis=axis, keepdims=bool(keepdims))
        return x.shape[axis] - 1 - found if select_last_index else found


_position_of("ArgMax", pw.argmax)
_position_of("ArgMin", pw.argmin)


def _delayed(x: Array, axis: int, distance: int, fill: float) -> Array:
    """`x` moved up its axis, with `fill` coming in."""
    background = core.constant(x.dtype.type(fill).item(), x.shape, x.dtype, x)
    return place(x, with_size((0,) * x.ndim, axis, distance), (1,) * x.ndim, background)


def _running(name: str, since: int, scan: Callable[..., Array], identity: int) -> None:
    @operator(name, since, "number index[]", host=["axis"])
    def running(x: Array, axis: np.ndarray, *, exclusive: Flag = 0, reverse: Flag = 0) -> Array:
        at = as_axis(name, axis.item(), x.ndim)
        y = scan(pw.flip(x, axis=at) if reverse else x, axis=at, dtype=x.dtype)
        y = _delayed(y, at, 1, identity) if exclusive else y
        return pw.flip(y, axis=at) if reverse else y


_running("CumSum", 11, pw.cumulative_sum, 0)
_running("CumProd", 26, pw.cumulative_prod, 1)


@operator("LogCumSumExp", 29)
def log_cumulative_sum_exp(x: Array, *, axis: int = 0) -> Array:
    axis = as_axis("LogCumSumExp", axis, x.ndim)
    for doubling in range(max(x.shape[axis] - 1, 0).bit_length()):
        x = pw.logaddexp(x, _delayed(x, axis, 2**doubling, -math.inf))
    return x

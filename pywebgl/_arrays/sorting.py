"""Sorting. It is always stable, and NaN is the largest value."""

import operator
from typing import NamedTuple

from .._primitives import primitives as ir
from .._primitives.dtypes import INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .gathering import gather_along_axis
from .shapes import as_axis, with_size
from .views import swapaxes

__all__ = ["argsort", "sort", "topk"]

_KINDS = (None, "stable", "quicksort", "mergesort", "heapsort")


class TopK(NamedTuple):
    values: Array
    indices: Array


def _order(x: Array, axis: int, count: int, descending: bool) -> Array:
    """The first `count` places of the sorted order."""
    if x.shape[axis] <= 1:
        return core.constant(0, with_size(x.shape, axis, count), INT32, x)
    if axis != x.ndim - 1:
        return core.snapshot(swapaxes(_order(swapaxes(x, axis, -1), x.ndim - 1, count, descending), axis, -1))
    return core.apply(ir.Argsort(bool(descending), count), x)


def _lines(op: str, x: ArrayLike, axis: int | None, kind: str | None) -> tuple[Array, int]:
    if kind not in _KINDS:
        raise ValueError(f"{op}: there is no kind {kind!r}")
    x = as_array(op, x)
    return (core.reshape(x, (x.size,)), 0) if axis is None else (x, as_axis(op, axis, x.ndim))


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The positions that sort `x`. Equal elements keep their order, whatever `kind` and `stable` say."""
    x, axis = _lines("argsort", x, axis, kind)
    return _order(x, axis, x.shape[axis], descending)


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A sorted copy, in which NaN is the largest value."""
    x, axis = _lines("sort", x, axis, kind)
    return gather_along_axis(x, _order(x, axis, x.shape[axis], descending), axis)


def topk(x: ArrayLike, /, k: int, axis: int = -1, largest: bool = True) -> TopK:
    """The `k` largest or smallest `values` along `axis`, in order, and their `indices`."""
    x, axis = _lines("topk", x, axis, None)
    if not 0 <= operator.index(k) <= x.shape[axis]:
        raise ValueError(f"topk: cannot choose {k} from an axis of size {x.shape[axis]}")
    indices = _order(x, axis, operator.index(k), largest)
    return TopK(gather_along_axis(x, indices, axis), indices)

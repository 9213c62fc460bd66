"""Sorting, searching, and the set functions built on them. Order is stable, and NaN is the largest value."""

import operator
from typing import Any, NamedTuple

import numpy as np

from .._ir import primitives as ir
from .._ir.dtypes import BOOL, INT32, INT64, UINT64
from . import core
from .array import Array
from .convert import ArrayLike, as_array, as_arrays, from_host, promoted
from .cumulative import cumsum, diff
from .elementwise import isnan
from .elementwise.floats import order_key
from .indexing import (
    as_index,
    bisect,
    flatnonzero,
    gather_along_axis,
    gather_block,
    nonzero,
    scatter_rows,
    true_positions,
)
from .manipulation import stack
from .shapes import as_axis, with_size
from .views import moveaxis, swapaxes

__all__ = [
    "argsort",
    "argwhere",
    "isin",
    "searchsorted",
    "sort",
    "topk",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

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
    return core.cast(_order(x, axis, x.shape[axis], descending), INT64)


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
    return TopK(gather_along_axis(x, indices, axis), core.cast(indices, INT64))


def comparable(op: str, x1: ArrayLike, x2: ArrayLike) -> list[Array]:
    """Both in one type. Python numbers need not fit the other's type, as they must in arithmetic."""
    arrays = as_arrays(op, x1, x2)
    if {x.dtype.kind for x in arrays} == {"i", "u"} and UINT64 in (arrays[0].dtype, arrays[1].dtype):
        # They would meet in float64, which rounds.
        arrays = [
            x if isinstance(item, Array) or np.any(np.less(item, 0)) else from_host(op, item, UINT64, x)
            for item, x in zip((x1, x2), arrays, strict=True)
        ]
    return promoted(op, *arrays)


def searchsorted(x1: ArrayLike, x2: ArrayLike, /, side: str = "left", sorter: ArrayLike = None) -> Array:
    """Where in the sorted vector `x1` each of `x2` belongs: before its equals, or with "right" after them."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: the side is 'left' or 'right', not {side!r}")
    ordered, values = comparable("searchsorted", x1, x2)
    if ordered.ndim != 1:
        raise ValueError(f"searchsorted: the sorted array must be a vector, not of shape {ordered.shape}")
    if sorter is not None:
        order = as_index("searchsorted", sorter, ordered.size, ordered)
        if order.shape != ordered.shape:
            raise ValueError(f"searchsorted: a sorter of shape {order.shape} does not suit {ordered.shape}")
        ordered = core.gather(ordered, order)
    return core.cast(bisect(order_key(ordered), order_key(values), side == "right"), INT64)


def argwhere(x: ArrayLike, /) -> Array:
    """The coordinates of the non-zero elements: one row for each."""
    x = as_array("argwhere", x)
    return stack(nonzero(x), 1) if x.ndim else flatnonzero(x)[:, None][:, :0]


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def _runs(op: str, x: ArrayLike, equal_nan: bool = False) -> UniqueAll:
    """Every answer about the runs of equal values in sorted `x`. Those that go unused are never computed."""
    x = as_array(op, x)
    order = _order(core.reshape(x, (x.size,)), 0, x.size, False)
    ordered = core.gather(x, order)
    keys, at = order_key(ordered), core.iota((x.size,), 0, x)
    begins = (at == 0) | (keys != core.window(keys, (-1,), keys.shape))
    if not equal_nan:
        begins = begins | isnan(ordered)
    starts = true_positions(op, begins)
    inverse = scatter_rows("set", at, 0, 1, order, cumsum(begins, dtype=INT32) - 1)
    counts = diff(starts, append=core.constant(x.size, (), INT32, x))
    places = core.gather(order, starts), core.reshape(inverse, x.shape), counts
    return UniqueAll(core.gather(ordered, starts), *[core.cast(field, INT64) for field in places])


def _distinct_slices(x: ArrayLike, axis: int, equal_nan: bool) -> UniqueAll:
    x = as_array("unique", x)
    axis = as_axis("unique", axis, x.ndim)
    if x.ndim == 1:
        return _runs("unique", x, equal_nan)
    count = x.shape[axis]
    rows = core.reshape(moveaxis(x, axis, 0), (count, x.size // max(count, 1)))
    order = at = core.iota((count,), 0, x)
    for column in rows.T[::-1]:
        order = core.gather(order, _order(core.gather(column, order), 0, count, False))
    ordered = gather_block(rows, 0, 1, order)
    begins = (at == 0) | (ordered != core.window(ordered, (-1, 0), rows.shape)).any(1)
    runs = _runs("unique", scatter_rows("set", at, 0, 1, order, cumsum(begins, dtype=INT32)))
    return runs._replace(values=gather_block(x, axis, axis + 1, core.as_int32(runs.indices)))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct `values`, their first `indices`, the `inverse_indices` that rebuild `x`, and `counts`."""
    return _runs("unique_all", x)


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The distinct `values`, sorted, and their `counts`."""
    runs = _runs("unique_counts", x)
    return UniqueCounts(runs.values, runs.counts)


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The distinct `values`, sorted, and the `inverse_indices` that rebuild `x` from them."""
    runs = _runs("unique_inverse", x)
    return UniqueInverse(runs.values, runs.inverse_indices)


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct values, sorted. Each NaN is distinct."""
    return _runs("unique_values", x).values


def unique(
    x: ArrayLike,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct values, sorted; in a tuple with the other fields of `unique_all` that are asked for.

    With an `axis`, whole slices along it are compared, by one sort for each element of a slice.
    """
    runs = _runs("unique", x, equal_nan) if axis is None else _distinct_slices(x, axis, equal_nan)
    wanted = (True, return_index, return_inverse, return_counts)
    results = tuple([field for field, keep in zip(runs, wanted, strict=True) if keep])
    return results if len(results) > 1 else results[0]


def isin(x1: ArrayLike, x2: ArrayLike, /, assume_unique: bool = False, invert: bool = False) -> Array:
    """Whether each element of `x1` is somewhere in `x2`."""
    values, members = comparable("isin", x1, list(x2) if isinstance(x2, (set, frozenset)) else x2)
    if members.size == 0:
        return core.constant(bool(invert), values.shape, BOOL, values)._mutable()
    ordered, keys = sort(order_key(members), None), order_key(values)
    found = (core.gather(ordered, bisect(ordered, keys, right=False)) == keys) & ~isnan(values)
    return (~found if invert else found)._mutable()

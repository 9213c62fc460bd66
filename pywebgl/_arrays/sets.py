"""Distinct values, and membership."""

from typing import Any, NamedTuple

from .._primitives.dtypes import BOOL, INT32
from . import core
from .array import Array
from .blocks import scatter_rows
from .convert import ArrayLike, as_array
from .cumulative import cumsum, diff
from .elementwise import isnan
from .ordering import order_key
from .searching import bisect, comparable, true_positions
from .sorting import argsort, sort

__all__ = ["isin", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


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
    order = argsort(x, None)
    ordered = core.gather(x, order)
    keys, at = order_key(ordered), core.iota((x.size,), 0, x)
    begins = (at == 0) | (keys != core.window(keys, (-1,), keys.shape))
    if not equal_nan:
        begins = begins | isnan(ordered)
    starts = true_positions(op, begins)
    inverse = scatter_rows("set", at, 0, 1, order, cumsum(begins) - 1)
    counts = diff(starts, append=core.constant(x.size, (), INT32, x))
    return UniqueAll(
        core.gather(ordered, starts), core.gather(order, starts), core.reshape(inverse, x.shape), counts
    )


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
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct values, sorted; in a tuple with the other fields of `unique_all` that are asked for.

    Differs: there is no `axis`.
    """
    wanted = (True, return_index, return_inverse, return_counts)
    results = tuple(
        [field for field, keep in zip(_runs("unique", x, equal_nan), wanted, strict=True) if keep]
    )
    return results if len(results) > 1 else results[0]


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False) -> Array:
    """Whether each element of `x1` is somewhere in `x2`."""
    values, members = comparable("isin", x1, list(x2) if isinstance(x2, (set, frozenset)) else x2)
    if members.size == 0:
        return core.constant(bool(invert), values.shape, BOOL, values)._mutable()
    ordered, keys = sort(order_key(members), None), order_key(values)
    found = (core.gather(ordered, bisect(ordered, keys, right=False)) == keys) & ~isnan(values)
    return (~found if invert else found)._mutable()

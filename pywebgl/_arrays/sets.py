"""Vectors as sets, and further ways to sort."""

from typing import Any

from .array import Array
from .convert import ArrayLike, as_arrays, promoted
from .dtypes import result_type
from .indexing import flatnonzero, take_along_axis
from .manipulation import concat
from .operands import along_or_flat
from .shapes import Sizes, as_ints
from .sorting import argsort, isin, searchsorted, sort, unique

__all__ = [
    "argpartition",
    "intersect1d",
    "lexsort",
    "partition",
    "setdiff1d",
    "setxor1d",
    "sort_complex",
    "union1d",
]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted values that are in either array."""
    result: Array = unique(concat([ar1, ar2], None))
    return result


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The sorted values that are in both arrays, and if asked for, where each first stands in them."""
    (a, in_a), (b, in_b) = (unique(x, True) for x in promoted("intersect1d", ar1, ar2))
    common = flatnonzero(isin(a, b))
    return (a[common], in_a[common], in_b[searchsorted(b, a[common])]) if return_indices else a[common]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The values of `ar1` that are not in `ar2`: distinct and sorted, unless `assume_unique`."""
    a, b = as_arrays("setdiff1d", ar1, ar2)
    a = a.ravel() if assume_unique else unique(a)
    return a[isin(a, b, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted values that are in just one of the arrays."""
    a, b = promoted("setxor1d", ar1, ar2)
    return sort(concat([setdiff1d(a, b), setdiff1d(b, a)]))


def lexsort(keys: Any, axis: int = -1) -> Array:
    """The positions that sort by the last key, with ties settled by the one before it, and so on."""
    columns = as_arrays("lexsort", *keys)
    if len({x.shape for x in columns}) != 1:
        raise ValueError("lexsort: needs at least one key, and all of one shape")
    order = argsort(columns[0], axis)
    for key in columns[1:]:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def _partitioned(op: str, a: ArrayLike, kth: Sizes, axis: int | None) -> tuple[Array, int]:
    x, axis = along_or_flat(op, a, axis)
    if x.size and not all(-x.shape[axis] <= k < x.shape[axis] for k in as_ints(kth)):
        raise ValueError(f"{op}: kth={kth} is out of range for an axis of size {x.shape[axis]}")
    return x, axis


def partition(a: ArrayLike, kth: Sizes, axis: int | None = -1, kind: str = "introselect") -> Array:
    """A copy with nothing larger before place `kth` and nothing smaller after it. It is in fact sorted."""
    return sort(*_partitioned("partition", a, kth, axis))


def argpartition(a: ArrayLike, kth: Sizes, axis: int | None = -1, kind: str = "introselect") -> Array:
    """The positions that `partition` takes its elements from."""
    return argsort(*_partitioned("argpartition", a, kth, axis))


def sort_complex(a: ArrayLike) -> Array:
    """A complex copy, sorted by real part and then by imaginary part."""
    x = sort(a)
    return x.astype(result_type(x, 1j))

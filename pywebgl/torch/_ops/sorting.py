"""Sorting, ranks, searching, and distinct values."""

from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.elementwise.floats import order_key
from ..._arrays.indexing import gather_along_axis
from ..._arrays.shapes import with_size
from ..._ir.dtypes import INT32, INT64
from .._core.operator import promoted
from .arguments import Operand, as_dim, real_only
from .cumulative import doubled
from .defining import define, offered
from .reductions import chosen


def _lines(op: str, x: Array, dim: int) -> tuple[Array, int]:
    return pw.atleast_1d(real_only(op, x)), as_dim(op, dim, x)


@offered(returns="values indices")
def sort(
    input: Array, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> tuple[Array, Array]:
    x, axis = _lines("sort", input, dim)
    order = pw.argsort(x, axis, descending=descending)
    return core.reshape(gather_along_axis(x, order, axis), input.shape), core.reshape(order, input.shape)


@offered()
def argsort(input: Array, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Array:
    return sort(input, dim, descending)[1]


define("msort", lambda input: sort(input, 0)[0])


@offered(returns="values indices")
def topk(
    input: Array, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Array, Array]:
    x, axis = _lines("topk", input, dim)
    values, indices = pw.topk(x, k, axis, largest)
    return (values, indices) if input.ndim else (input, core.constant(0, (), INT64, input))


@offered(returns="values indices")
def kthvalue(input: Array, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    x, axis = _lines("kthvalue", input, dim)
    if not 1 <= k <= x.shape[axis]:
        raise RuntimeError(f"kthvalue: k is {k}, out of range for a dimension of size {x.shape[axis]}")
    return chosen(input, pw.take(pw.argsort(x, axis), [k - 1], axis), axis, keepdim)


def _median(op: str) -> Callable[..., Any]:
    def median(input: Array, dim: int | None = None, keepdim: bool = False) -> Any:
        """The lower of the middle two."""
        if dim is None:
            return _shared(input, median(input.flatten(), 0)[0]) if input.size else input.sum() / 0
        x, axis = _lines(op, input, dim)
        if not x.shape[axis]:
            raise IndexError(f"{op}: dimension {dim} is empty")
        numbers = pw.sum(~pw.isnan(x), axis, INT32, keepdims=True)  # NaN is sorted last
        place = pw.maximum(numbers - 1, 0) // 2
        if op == "median":
            place = pw.where(numbers < x.shape[axis], numbers, place)
        return chosen(input, gather_along_axis(pw.argsort(x, axis), place, axis), axis, keepdim)

    return median


def _shared(x: Array, value: Array) -> Array:
    """`value`, whose gradient the elements that equal it share."""

    def rule(grad: Array, result: Array, x: Array) -> tuple[Array]:
        equal = core.cast(order_key(x) == order_key(result), x.dtype)
        return (equal * (grad / equal.sum()),)

    return core.with_gradient(value, (x,), rule) if x.dtype.kind == "f" else value


define("median", _median("median"), returns="values indices")
define("nanmedian", _median("nanmedian"), returns="values indices")


@offered(returns="values indices")
def mode(input: Array, dim: int = -1, keepdim: bool = False) -> Any:
    x, axis = _lines("mode", input, dim)
    ordered, order = sort(core.detached(x), axis)
    at = core.coordinate(x, axis)
    run_starts = doubled(pw.where(ordered != pw.roll(ordered, 1, axis), at, 0), axis, pw.maximum)
    end = pw.argmax(at - run_starts, axis, keepdims=True)
    return chosen(input, gather_along_axis(order, end, axis), axis, keepdim)


def search_lines(ordered: Array, values: Array, right: bool) -> Array:
    """For each line along the last axis, where the `values` of that line belong."""
    keys, wanted, size = order_key(ordered), order_key(values), ordered.shape[-1]
    position = core.constant(0, values.shape, INT32, values)
    for bit in reversed(range(size.bit_length())):
        probe = gather_along_axis(keys, pw.minimum(position + ((1 << bit) - 1), size - 1), ordered.ndim - 1)
        position = pw.where(probe <= wanted if right else probe < wanted, position + (1 << bit), position)
    return pw.minimum(position, size)


@offered(method=False)
def searchsorted(
    sorted_sequence: Array,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Array | None = None,
) -> Array:
    if side not in (None, "left", "right") or (right and side == "left"):
        raise RuntimeError(
            f"searchsorted: side is 'left' or 'right', and must agree with right; not {side!r}"
        )
    ordered, values = promoted(real_only("searchsorted", sorted_sequence), input)
    right = right or side == "right"
    if sorter is not None:
        ordered = pw.take_along_axis(ordered, sorter, -1)
    if ordered.ndim == 1:
        found = pw.searchsorted(ordered, values, "right" if right else "left")
    elif ordered.ndim and ordered.shape[:-1] == values.shape[:-1]:
        found = search_lines(ordered, values, right)
    else:
        raise RuntimeError(f"searchsorted: the shapes {ordered.shape} and {values.shape} do not match")
    return core.cast(found, INT32 if out_int32 else INT64)


@offered(method=False)
def bucketize(input: Operand, boundaries: Array, *, out_int32: bool = False, right: bool = False) -> Array:
    if boundaries.ndim != 1:
        raise RuntimeError(f"bucketize: the boundaries must be a vector, not of shape {boundaries.shape}")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@offered(method=False)
def isin(
    elements: Operand, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False
) -> Array:
    values, members = promoted(elements, test_elements)
    return pw.isin(values, members, invert=invert)


def _asked(values: Array, inverse: Array, counts: Array, return_inverse: bool, return_counts: bool) -> Any:
    results = (values, *[inverse] * bool(return_inverse), *[counts] * bool(return_counts))
    return results if len(results) > 1 else values


@offered(differentiable=False)
def unique(
    input: Array,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    values, inverse, counts = pw.unique(input, False, True, True, dim, equal_nan=False)
    return _asked(values, inverse, counts, return_inverse, return_counts)


@offered(differentiable=False)
def unique_consecutive(
    input: Array, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    x, axis = (input.flatten(), 0) if dim is None else _lines("unique_consecutive", input, dim)
    others = [at for at in range(x.ndim) if at != axis]
    begins = pw.any(x != pw.roll(x, 1, axis), others) | (core.iota((x.shape[axis],), 0, x) == 0)
    starts, inverse = pw.flatnonzero(begins), pw.cumsum(begins) - 1
    counts = pw.diff(starts, append=x.shape[axis])
    values = pw.take(x, starts, axis) if x.size else core.filled(0, x, with_size(x.shape, axis, starts.size))
    inverse = core.reshape(inverse, input.shape) if dim is None else inverse
    return _asked(values, inverse, counts, return_inverse, return_counts)

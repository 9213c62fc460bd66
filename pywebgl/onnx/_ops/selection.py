"""Choosing elements by their values. Where the result's size depends on them, only that size is read."""

import math

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_block, scatter_rows
from ..._arrays.shapes import as_axis
from .attributes import Flag
from .limits import unrolled
from .registry import operator


@operator("TopK", 10, "number index[]", host=["k"])
def top_k(
    x: Array, k: np.ndarray, *, axis: int = -1, largest: Flag = 1, sorted: Flag = 1
) -> tuple[Array, ...]:
    return tuple(pw.topk(x, k.item(), axis=axis, largest=bool(largest)))


@operator("TopK", 1, "number")
def top_k_by_attribute(x: Array, *, k: int, axis: int = -1) -> tuple[Array, ...]:
    return top_k(x, np.array(k), axis=axis)


@operator(
    "NonZero", 9, "any", dynamic=True, on_host=lambda x: np.array(np.nonzero(np.atleast_1d(x)), np.int64)
)
def nonzero(x: Array) -> Array:
    return pw.stack(pw.nonzero(x if x.ndim else x[None]))


@operator("Compress", 9, "any bool[_]", dynamic=True)
def compress(x: Array, condition: Array, *, axis: int | None = None) -> Array:
    x, axis = (pw.reshape(x, (x.size,)), 0) if axis is None else (x, as_axis("axis", axis, x.ndim))
    return pw.take(x, pw.nonzero(condition[: x.shape[axis]])[0], axis=axis)


@operator("Unique", 11, "any", dynamic=True)
def unique(x: Array, *, axis: int | None = None, sorted: Flag = 1) -> tuple[Array, Array, Array, Array]:
    x, axis = (pw.reshape(x, (x.size,)), 0) if axis is None else (x, as_axis("Unique", axis, x.ndim))
    count = x.shape[axis]
    order = pw.astype(core.iota((count,), 0, x), pw.int64)
    if count == 0:
        return x, order, order, order
    rows = pw.reshape(pw.moveaxis(x, axis, 0), (count, math.prod(x.shape) // count))
    for column in reversed(unrolled(rows.shape[1])):  # stable sorts, so the first column ends up deciding
        order = core.gather(order, pw.argsort(core.gather(rows[:, column], order), stable=True))
    ranked = gather_block(rows, 0, 1, order)
    begins = pw.any(ranked != pw.roll(ranked, 1, axis=0), axis=1) | (core.coordinate(order, 0) == 0)
    (starts,) = pw.nonzero(begins)
    firsts, counts = core.gather(order, starts), pw.diff(pw.pad(starts, (0, 1), constant_values=count))
    inverse = scatter_rows("set", order, 0, 1, order, pw.cumulative_sum(pw.astype(begins, pw.int64)) - 1)
    if not sorted:
        by_appearance = pw.argsort(firsts)
        firsts, counts = core.gather(firsts, by_appearance), core.gather(counts, by_appearance)
        inverse = core.gather(pw.argsort(by_appearance), inverse)
    return gather_block(x, axis, axis + 1, firsts), firsts, inverse, counts

"""Gathering and scattering over a run of neighbouring axes. Each is the other's gradient."""

import math

from .._primitives.dtypes import BOOL, INT32
from . import core
from .array import Array
from .shapes import as_shape
from .tape import with_gradient


def gather_block(x: Array, first: int, end: int, index: Array) -> Array:
    """`x` with the axes from `first` up to `end` replaced by those of `index`, a flat position among them."""
    before, after = x.shape[:first], x.shape[end:]
    shape = as_shape("index", (*before, *index.shape, *after))
    inner, block = math.prod(after), math.prod(x.shape[first:end])
    flat = core.reshape(index, (*index.shape, *[1] * len(after)))
    if inner != 1:
        flat = flat * inner + core.reshape(core.iota((inner,), 0, x), after)
    if math.prod(before) != 1:
        outer = core.reshape(core.iota((math.prod(before),), 0, x), (*before, *[1] * (len(shape) - first)))
        flat = flat + outer * (block * inner)

    def gradient(grad: Array, result: Array, source: Array, at: Array) -> tuple[Array, None]:
        # Whole rows: far fewer indices than the gather's own gradient would scatter.
        return scatter_rows("sum", core.filled(0, source), first, end, at, grad), None

    result = core.gather(x, core.reshape(flat, shape))
    return with_gradient(result, (x, index), gradient) if x.dtype.kind == "f" else result


def scatter_rows(kind: str, x: Array, first: int, end: int, index: Array, updates: Array) -> Array:
    """A copy of `x` that has met `updates` where `gather_block` reads. An index outside it is dropped."""
    before, block, after = x.shape[:first], x.shape[first:end], x.shape[end:]
    if updates.size == 0 or x.size == 0:
        return core.snapshot(x)
    if x.dtype == BOOL:
        counted = scatter_rows(kind, core.cast(x, INT32), first, end, index, core.cast(updates, INT32))
        return core.cast(counted, BOOL)
    outer, inner = math.prod(before), math.prod(after)

    def as_rows(array: Array, count: int) -> Array:
        if outer > 1:
            array = core.transpose(core.reshape(array, (outer, count, inner)), (1, 0, 2))
        return core.reshape(array, (count, outer * inner))

    rows = as_rows(x, math.prod(block))
    result = core.scatter(kind, rows, core.reshape(index, (index.size,)), as_rows(updates, index.size))
    if outer > 1:
        result = core.transpose(core.reshape(result, (rows.shape[0], outer, inner)), (1, 0, 2))
    return core.reshape(result, x.shape)

"""Resampling along one axis: each output position is a weighted sum of a few input positions.

The tables of positions and weights are small and come from the host. The taps form a leading axis that
is summed away in the same draw that gathers them, so no array of that size is stored.
"""

import math
from typing import Any

import numpy as np

from .._ir import Shape
from .._ir.dtypes import INT32
from . import core
from .array import Array
from .convert import from_host
from .dtypes import working_type
from .elementwise import where
from .reductions import reduce
from .shapes import with_size, within_size_limit

_MOST_GATHERED = 2**25  # elements in one pass over the taps, which the NumPy backend does store


def linear_weight(distance: Any) -> Any:
    return (1 - abs(distance)).clip(0, None)


def cubic_weight(distance: Any, a: float = -0.75) -> Any:
    """Keys's cubic, of an array on the host or on the GPU."""
    near, far = abs(distance).clip(0, 1), abs(distance).clip(1, 2)  # each piece is zero at its ends
    return ((a + 2) * near - (a + 3)) * near * near + 1 + a * (far - 1) * (far - 2) * (far - 2)


def select(op: str, x: Array, axis: int, sources: np.ndarray) -> Array:
    """`x` at the positions `sources` along `axis`, in its own type."""
    extent, count = x.shape[axis], len(sources)
    shape = within_size_limit(op, with_size(x.shape, axis, count))
    if count % extent == 0 and np.array_equal(sources, np.arange(count) // (count // extent)):
        return core.repeat(x, axis, count // extent)
    result = _gathered(op, x, axis, sources, shape)
    return _differentiable(op, result, x, axis, sources[None], np.ones((1, count)))


def resample(op: str, x: Array, axis: int, sources: np.ndarray, weights: np.ndarray) -> Array:
    """The sum of `weights[t, o] * x[sources[t, o]]` over t at each position o of `axis`, never in float16.

    The sources lie inside the axis. One with a weight of zero has no effect, even if it is NaN.
    """
    shape = within_size_limit(op, with_size(x.shape, axis, sources.shape[1]))
    dtype = working_type(x)
    weights = weights.astype(np.finfo(dtype).dtype)
    passes = min(-(-math.prod(shape) * len(sources) // _MOST_GATHERED), len(sources)) or 1
    total = None
    for positions, shares in zip(
        np.array_split(sources, passes), np.array_split(weights, passes), strict=True
    ):
        factors = _along(op, shares, x, axis)
        terms = core.cast(_gathered(op, x, axis, positions, (len(positions), *shape)), dtype)
        if x.dtype.kind == "f" and not weights.all():
            terms = where(core.broadcast(factors, terms.shape) == 0, 0, terms)
        part = reduce(op, "sum", terms * factors, 0, keepdims=False)
        total = part if total is None else total + part
    assert total is not None
    return _differentiable(op, total, x, axis, sources, weights)


def _differentiable(
    op: str, result: Array, x: Array, axis: int, sources: np.ndarray, weights: np.ndarray
) -> Array:
    """The gradient resamples by the transposed tables, where a gather's own would have to scatter."""
    extent = x.shape[axis]
    return core.with_gradient(
        result, (x,), lambda grad, *_: (resample(op, grad, axis, *_transposed(sources, weights, extent)),)
    )


def _transposed(sources: np.ndarray, weights: np.ndarray, extent: int) -> tuple[np.ndarray, np.ndarray]:
    """For each input position, the outputs that use it and their weights."""
    taps, outputs = np.nonzero(weights)
    order = np.argsort(sources[taps, outputs], kind="stable")
    taps, outputs = taps[order], outputs[order]
    inputs = sources[taps, outputs]
    turns = np.arange(len(inputs)) - np.searchsorted(inputs, inputs)
    shape = (turns.max(initial=0) + 1, extent)
    users, shares = np.zeros(shape, INT32), np.zeros(shape, weights.dtype)
    users[turns, inputs], shares[turns, inputs] = outputs, weights[taps, outputs]
    return users, shares


def _along(op: str, table: np.ndarray, x: Array, axis: int) -> Array:
    """A table whose last axis lines up with `axis` of `x`."""
    shape = (*table.shape[:-1], *with_size((1,) * x.ndim, axis, table.shape[-1]))
    return from_host(op, table.reshape(shape), table.dtype, x)


def _gathered(op: str, x: Array, axis: int, sources: np.ndarray, shape: Shape) -> Array:
    offsets = sources.astype(INT32) * math.prod(x.shape[axis + 1 :])
    index = core.broadcast(_along(op, offsets, x, axis), shape)
    for other, extent in enumerate(x.shape):
        if other != axis and extent > 1:
            coordinate = core.iota(shape, other + len(shape) - x.ndim, x)
            index = index + coordinate * math.prod(x.shape[other + 1 :])
    return core.gather(x, index)

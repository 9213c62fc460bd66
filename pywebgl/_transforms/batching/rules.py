"""Each primitive, applied to a batch of examples.

A *mapped* operand has the examples along a new first axis, and so has every result. The other operands are
shared by all examples, and at least one is mapped.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.elementwise import maximum, minimum, where
from ..._arrays.manipulation import join
from ..._arrays.shapes import within_size_limit
from ..._ir import Shape
from ..._ir import primitives as ir


class Batch(NamedTuple):
    """One primitive, and its operands for all examples."""

    op: Any  # the primitive, of the class that the rule is for
    shape: Shape  # of one example's result
    size: int
    inputs: list[Array]
    mapped: list[bool]

    def repeated(self, at: int) -> Array:
        """An operand with the examples along its first axis, even if they share it."""
        x = self.inputs[at]
        return x if self.mapped[at] else core.broadcast(x, (self.size, *x.shape))

    def aligned(self, at: int, rank: int) -> Array:
        """An operand that broadcasts against a batch whose examples have `rank` axes."""
        x = self.inputs[at]
        if not self.mapped[at]:
            return x
        return core.reshape(x, (self.size, *[1] * (rank + 1 - x.ndim), *x.shape[1:]))

    def result(self, x: Array) -> Array:
        return core.reshape(x, (self.size, *self.shape))


def _after_the_batch(axes: tuple[int, ...]) -> tuple[int, ...]:
    return tuple([axis + 1 for axis in axes])


def _with(**changes: Callable[[Batch], Any]) -> Callable[[Batch], Array]:
    """The rule for a primitive of one operand that needs only these fields changed."""

    def rule(batch: Batch) -> Array:
        op = batch.op._replace(**{field: change(batch) for field, change in changes.items()})
        return core.apply(op, *batch.inputs)

    return rule


def _map(batch: Batch) -> Array:
    return core.apply(batch.op, *[batch.aligned(at, len(batch.shape)) for at in range(len(batch.inputs))])


def _broadcast(batch: Batch) -> Array:
    return core.broadcast(batch.aligned(0, len(batch.shape)), (batch.size, *batch.shape))


def _slice(batch: Batch) -> Array:
    return core.window(
        batch.inputs[0], (0, *batch.op.starts), (batch.size, *batch.shape), (1, *batch.op.steps)
    )


def _update(batch: Batch) -> Array:
    base, part, (starts, axis, _) = batch.repeated(0), batch.repeated(1), batch.op
    if axis is None or not batch.mapped[2]:
        op = ir.Update((0, *starts), None if axis is None else axis + 1)
        return core.apply(op, base, part, *batch.inputs[2:])
    # Each example writes at a place of its own, so each element looks for itself in the part.
    first = batch.aligned(2, len(batch.shape)) + starts[axis]
    inside = (first >= 0) & (first <= batch.shape[axis] - part.shape[axis + 1])
    flat = core.coordinate(base, 0)
    for at, size in enumerate(part.shape[1:]):
        within = core.coordinate(base, at + 1) - (first if at == axis else starts[at])
        inside, flat = inside & (within >= 0) & (within < size), flat * size + within
    return where(inside, core.gather(part, flat), base)


def _gather(batch: Batch) -> Array:
    x, index = batch.inputs[0], batch.repeated(1)
    if batch.mapped[0]:
        size = math.prod(within_size_limit("vmap", x.shape)[1:])
        index = minimum(maximum(index, 0), size - 1) + core.coordinate(index, 0) * size
    return core.gather(x, index)


def _matmul(batch: Batch) -> Array:
    a, b = batch.inputs
    if not batch.mapped[1] and math.prod(b.shape[:-2]) == 1:  # one tall product, and not many small ones
        return batch.result(core.apply(batch.op, _rows(a), _rows(b)))
    if not batch.mapped[0] and math.prod(a.shape[:-2]) == 1 == b.shape[-1] and a.dtype == b.dtype:
        vectors = _rows(core.reshape(b, b.shape[:-1]))
        return batch.result(core.apply(batch.op, vectors, core.transpose(_rows(a), (1, 0))))
    a, b = (
        x if mapped else core.reshape(x, (1, *x.shape))
        for x, mapped in zip((a, b), batch.mapped, strict=True)
    )
    return core.apply(batch.op, a, b)


def _rows(x: Array) -> Array:
    return core.reshape(x, (x.size // x.shape[-1], x.shape[-1]))


def _scatter(batch: Batch) -> Array:
    x, index, updates = batch.repeated(0), batch.inputs[1], batch.repeated(2)
    if not batch.mapped[1]:  # as further columns, which share one sort of the indices
        wide = core.apply(batch.op, _as_channels(x), index, _as_channels(updates))
        return _from_channels(wide, batch.size)
    rows = batch.shape[0]
    index = where((index >= 0) & (index < rows), index + core.coordinate(index, 0) * rows, -1)
    return batch.result(core.apply(batch.op, _as_examples(x), _as_examples(index), _as_examples(updates)))


def _as_examples(x: Array) -> Array:
    """(B, N, ...) as (B * N, ...)."""
    return core.reshape(x, (x.shape[0] * x.shape[1], *x.shape[2:]))


def _as_channels(x: Array) -> Array:
    """(B, N, C, ...) as (N, B * C, ...)."""
    size, count, channels, *space = x.shape
    return core.reshape(_swapped(x), (count, size * channels, *space))


def _from_channels(x: Array, size: int) -> Array:
    count, channels, *space = x.shape
    return _swapped(core.reshape(x, (count, size, channels // size, *space)))


def _swapped(x: Array) -> Array:
    return core.transpose(x, (1, 0, *range(2, x.ndim)))


def _conv(batch: Batch) -> Array:
    x, weight = batch.inputs
    if not batch.mapped[1]:
        return batch.result(core.apply(batch.op, _as_examples(x), weight))
    grouped = batch.op._replace(groups=batch.op.groups * batch.size)
    return _from_channels(
        core.apply(grouped, _as_channels(batch.repeated(0)), _as_examples(weight)), batch.size
    )


def _conv_weight_grad(batch: Batch) -> Array:
    grouped = batch.op._replace(groups=batch.op.groups * batch.size)
    return batch.result(core.apply(grouped, _as_channels(batch.repeated(0)), _as_channels(batch.repeated(1))))


def _pool(batch: Batch) -> Array:
    operands = [_as_examples(batch.repeated(at)) for at in range(len(batch.inputs))]
    return batch.result(core.apply(batch.op, *operands))


def _packed(batch: Batch) -> Array:
    x, *parts = batch.inputs
    if any(batch.mapped[1:]):
        return _one_by_one(batch)
    return batch.result(core.apply(batch.op, _as_examples(x), *parts))


def _fourier(batch: Batch) -> Array:
    """Only the first axis is transformed, so the examples go after it."""
    rest = range(2, len(batch.shape))
    parts = [core.transpose(batch.repeated(at), (1, 0, *rest)) for at in range(2)]
    both = core.apply(batch.op, *parts, batch.inputs[2])
    return core.transpose(both, (2, 0, 1, *_after_the_batch(tuple(rest))))


def _one_by_one(batch: Batch) -> Array:
    """A user's GLSL knows only the axes that it was written for."""
    results = []
    for at in range(batch.size):
        operands = [x[at] if mapped else x for x, mapped in zip(batch.inputs, batch.mapped, strict=True)]
        results.append(core.reshape(core.apply(batch.op, *operands), (1, *batch.shape)))
    return join("vmap", results, 0)


RULES: dict[type, Callable[[Batch], Array]] = {
    ir.Reshape: _with(shape=lambda batch: (batch.size, *batch.shape)),
    ir.Broadcast: _broadcast,
    ir.Transpose: _with(order=lambda batch: (0, *_after_the_batch(batch.op.order))),
    ir.Slice: _slice,
    ir.Update: _update,
    ir.Elementwise: _map,
    ir.Cast: _map,
    ir.Bitcast: _map,
    ir.Gather: _gather,
    ir.Reduce: _with(axes=lambda batch: _after_the_batch(batch.op.axes)),
    ir.Scan: _with(axis=lambda batch: batch.op.axis + 1),
    ir.Argsort: _with(),
    ir.Matmul: _matmul,
    ir.PackedMatmul: _packed,
    ir.PackedRows: _packed,
    ir.Attend: _pool,
    ir.Scatter: _scatter,
    ir.Fourier: _fourier,
    ir.Conv: _conv,
    ir.ConvWeightGrad: _conv_weight_grad,
    ir.Pool: _pool,
    ir.Unpool: _pool,
    ir.UserKernel: _one_by_one,
}

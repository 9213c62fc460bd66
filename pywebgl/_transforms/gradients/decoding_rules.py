"""The gradients of packed products and of attention over a cache. Packed weights themselves get none."""

import math

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.elementwise import exp, maximum, where
from ..._arrays.reductions import reduce
from ..._ir import primitives as ir
from ..._ir.dtypes import FLOAT32
from .application import Application, Gradients, Rule


def _frozen_parts(forward: Application) -> list[None]:
    if any(forward.wanted[1:]):
        raise TypeError("grad: a packed weight has no gradient; train the matrix that `unpack()` gives")
    return [None] * (len(forward.inputs) - 1)


def _packed_matmul(grad: Array, forward: Application) -> Gradients:
    backwards = ir.PackedMatmul(forward.op.packing, not forward.op.transposed)
    return core.apply(backwards, grad, *forward.inputs[1:]), *_frozen_parts(forward)


def _attend(grad: Array, forward: Application) -> Gradients:
    op, (query, keys, values, position, *bias) = forward.op, forward.inputs
    (batch, heads, count, _), (_, shared, capacity, _) = query.shape, keys.shape
    pairs = (batch, heads, count, capacity)

    def grouped(x: Array) -> Array:
        return core.reshape(core.cast(x, FLOAT32), (batch, shared, heads // shared * count, x.shape[-1]))

    def along_keys(kind: str, x: Array) -> Array:
        return reduce("grad", kind, x, [3], keepdims=True)

    start = core.reshape(position, (batch, 1, 1, 1))
    keys, values = core.cast(keys, FLOAT32), core.cast(values, FLOAT32)
    if op.causal:  # what no query sees may be NaN
        place = core.coordinate(keys, 2)
        used = place < start + count
        used = used & (place > start - op.window) if op.window else used
        keys, values = where(used, keys, 0), where(used, values, 0)
    scores = core.reshape(grouped(query) @ keys.mT, pairs) * op.scale
    scores = scores + bias[0] if bias else scores
    if op.causal:
        age = start + core.coordinate(scores, 2) - core.coordinate(scores, 3)
        scores = where((age >= 0) & (age < (op.window or capacity)), scores, -math.inf)
    peak = along_keys("max", scores)
    powers = exp(scores - where(peak == -math.inf, 0, peak))
    weights = grouped(powers / maximum(along_keys("sum", powers), 1))
    by_weights = grouped(grad) @ values.mT
    by_scores = (by_weights - along_keys("sum", by_weights * weights)) * weights
    return (
        core.reshape(by_scores @ keys * op.scale, query.shape),
        by_scores.mT @ grouped(query) * op.scale,
        weights.mT @ grouped(grad),
        None,
        *(core.reshape(by_scores, pairs) for _ in bias),
    )


RULES: dict[type, Rule] = {
    ir.PackedMatmul: _packed_matmul,
    ir.PackedRows: lambda grad, forward: (None, *_frozen_parts(forward)),
    ir.Attend: _attend,
}

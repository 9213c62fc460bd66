"""Attention a block of queries at a time, so that its memory grows with the length and not its square.

A block's scores are dropped once its result is there, and the gradient works them out again.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.elementwise.attention import AFTER
from ..._arrays.elementwise.table import apply_row
from ..._arrays.manipulation import join
from ..._arrays.shapes import with_size
from ..._ir import Shape
from ..._lazy import state
from ._arguments import widened

# A block has this many queries, or as many as bring the number of its scores between these bounds.
QUERIES, FEWEST_SCORES, MOST_SCORES = 256, 2**21, 2**25
_FEW_BLOCKS = 4  # of the fewest scores: they would save too little memory to pay for the work done twice
_TILE = 8
_KEY_LENGTHS = 4  # under a causal mask. Each length takes textures of its own

# Given the number of its first query, then a block's query, key, value and other operands.
Attend = Callable[..., Array]


def in_blocks(attend: Attend, operands: Sequence[Any], scores: Shape, causal: bool = False) -> Array:
    """`attend(0, *operands)`, whose last axis but one has a row for each query.

    The operands are the query, key and value, then any that broadcast against the `scores` or are no
    arrays. If `causal`, no query needs a later key than its own.
    """
    *batch, queries, keys = scores
    in_a_row = max(math.prod(batch) * keys, 1)
    most = max(min(max(QUERIES, FEWEST_SCORES // in_a_row), MOST_SCORES // in_a_row), _TILE)
    if queries <= most or math.prod(scores) <= _FEW_BLOCKS * FEWEST_SCORES:
        return attend(0, *operands)
    count = _rounded_up(math.ceil(queries / math.ceil(queries / most)), _TILE)
    grain = _rounded_up(math.ceil(keys / _KEY_LENGTHS), _TILE) if causal else keys
    places = [at for at, x in enumerate(operands) if isinstance(x, Array)]
    firsts = range(0, queries, count)

    def own_rows(x: Array, first: int) -> Array:
        return _cut(x, -2, first, count)

    def block(first: int, arrays: dict[int, Array]) -> Array:
        """The query is the block's own, and the other arrays are whole."""
        seen = _rounded_up(first + count, grain) if causal else keys
        cut = [arrays[0], _cut(arrays[1], -2, 0, seen), _cut(arrays[2], -2, 0, seen), *operands[3:]]
        for at in places[3:]:
            cut[at] = _cut(own_rows(arrays[at], first), -1, 0, seen)
        return attend(first, *cut)

    def gradients(grad: Array, arrays: dict[int, Array], by: Sequence[int]) -> list[Array]:
        """By the query, key and value together, or by one other operand."""
        totals: list[Array] = []
        by_queries = []
        for first in firsts:
            own = arrays | {0: own_rows(arrays[0], first)}

            def of(*varied: Array, first: int = first, own: dict[int, Array] = own) -> Array:
                return block(first, own | dict(zip(by, varied, strict=True)))

            _, pullback = pw.vjp(of, *[own[at] for at in by])
            parts = list(map(widened, pullback(own_rows(grad, first))))
            by_queries += [parts.pop(0)] if 0 in by else []
            earlier = totals[:1]
            totals = [a + b for a, b in zip(totals, parts, strict=True)] if totals else parts
            # Whichever gradient is wanted first, each block is then finished before the next is begun.
            totals[0] = _after(totals[0], *earlier, *by_queries[-1:], *totals[1:])
        rest = [*totals[1:], *([join("grad", by_queries, -2)] if by_queries else [])]
        ordered = [totals[0], *[_after(x, totals[0]) for x in rest]]
        return ordered[-1:] + ordered[:-1] if by_queries else ordered

    def rule(grad: Array, _: Array, *inputs: Array) -> list[Array | None]:
        arrays = dict(zip(places, inputs, strict=True))
        others = [
            gradients(grad, arrays, [at])[0] if arrays[at].dtype.kind == "f" else None for at in places[3:]
        ]
        return [*gradients(grad, arrays, range(3)), *others]

    arrays = {at: core.snapshot(operands[at]) for at in places}
    tapes, state.tapes = state.tapes, []  # a tape would hold on to every block's scores
    try:
        result = join("attention", [block(x, arrays | {0: own_rows(arrays[0], x)}) for x in firsts], -2)
    finally:
        state.tapes = tapes
    return core.with_gradient(result, list(arrays.values()), rule)


def _rounded_up(number: int, grain: int) -> int:
    return -(-number // grain) * grain


def _cut(x: Array, axis: int, start: int, size: int) -> Array:
    """Up to `size` places of one of the last axes, unless `x` broadcasts along it."""
    axis += x.ndim
    if axis < 0 or x.shape[axis] == 1 or (start == 0 and size >= x.shape[axis]):
        return x
    shape = with_size(x.shape, axis, min(size, x.shape[axis] - start))
    return core.window(x, with_size((0,) * x.ndim, axis, start), shape)


def _after(x: Array, *others: Array) -> Array:
    """`x`, with the others computed before it, in their order."""
    for other in reversed(others):
        if other.size:
            corner = core.reshape(core.window(other, (0,) * other.ndim, (1,) * other.ndim), ())
            x = apply_row(AFTER, core.cast(corner, x.dtype), x)
    return x

"""Telling 64-bit integers such as timestamps, which float32 would destroy, from counts, labels and masks.

A value is *large* if it was made from host data or a scalar beyond 2**24, or from float64. Unlike its
range, that is known while a function is traced, and does not grow in a loop, so it can decide a type.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._ir.dtypes import FLOAT64, INT64, UINT64
from .._ir.primitives import Cast, Constant

if TYPE_CHECKING:
    from .node import Node

MOST_EXACT = 2**24  # float32 holds every integer up to here

_WIDE = frozenset({INT64, UINT64})
_NO_LARGER_THAN_EITHER = frozenset({"remainder", "fmod", "bitwise_and"})
_NO_LARGER_THAN_THE_FIRST = frozenset({"floor_divide", "clip_below", "clip_above"})


def is_large(node: Node) -> bool:
    """It is worked out when first asked for, so that other work pays nothing for it."""
    if node.dtype not in _WIDE:
        return False
    waiting = [node]
    while waiting:
        step = waiting.pop()
        if not hasattr(step, "large"):
            sources = [source for source in step.inputs if source.dtype in _WIDE]
            if unknown := [source for source in sources if not hasattr(source, "large")]:
                waiting += [step, *unknown]
            else:
                step.large = _follows(step, [source.large for source in sources])
    return node.large


def _follows(node: Node, sources: list[bool]) -> bool:
    op = node.op
    if type(op) is Constant:
        return abs(node.value) > MOST_EXACT
    if not sources:
        return type(op) is Cast and any(source.dtype == FLOAT64 for source in node.inputs)
    if op.name in _NO_LARGER_THAN_THE_FIRST:
        return sources[0]
    return all(sources) if op.name in _NO_LARGER_THAN_EITHER else any(sources)

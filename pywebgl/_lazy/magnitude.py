"""Telling integers such as timestamps, which float32 would destroy, from counts, labels and masks.

A value is *large* if it was made from large host data or scalars, or from float64. Unlike its range, that
is known while a function is traced, and does not grow in a loop, so it can decide a type.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._ir.dtypes import FLOAT64, INT32, INT64, UINT32, UINT64
from .._ir.primitives import Cast, Constant

if TYPE_CHECKING:
    from .node import Node

MOST_EXACT = 2**24  # float32 holds every integer up to here
MAY_BE_LARGE = frozenset({INT32, UINT32, INT64, UINT64})

_NO_LARGER_THAN_EITHER = frozenset({"remainder", "fmod", "bitwise_and"})
_NO_LARGER_THAN_THE_FIRST = frozenset({"floor_divide", "clip_below", "clip_above", "gather"})
_SMALL = frozenset({"argsort", "sign"})


def has_large_offset(host: np.ndarray) -> bool:
    """Whether 32-bit data is large. Pyodide's NumPy gives timestamps that type, but hashes have it too."""
    if not host.size or abs(host.item(0)) <= MOST_EXACT:
        return False
    low, high = int(host.min()), int(host.max())
    return min(abs(low), abs(high)) > max(high - low, MOST_EXACT)


def is_large(node: Node) -> bool:
    """It is worked out when first asked for, so that other work pays nothing for it."""
    if node.dtype not in MAY_BE_LARGE:
        return False
    waiting = [node]
    while waiting:
        step = waiting.pop()
        if not hasattr(step, "large"):
            sources = [source for source in step.inputs if source.dtype in MAY_BE_LARGE]
            if unknown := [source for source in sources if not hasattr(source, "large")]:
                waiting += [step, *unknown]
            else:
                step.large = _follows(step, [source.large for source in sources])
    return node.large


def _follows(node: Node, sources: list[bool]) -> bool:
    op = node.op
    if not sources:
        if type(op) is Constant:
            return node.dtype.itemsize == 8 and abs(node.value) > MOST_EXACT
        return type(op) is Cast and node.dtype.itemsize == 8 and any(x.dtype == FLOAT64 for x in node.inputs)
    if op.name in _NO_LARGER_THAN_THE_FIRST:
        return sources[0]
    return all(sources) if op.name in _NO_LARGER_THAN_EITHER else any(sources) and op.name not in _SMALL

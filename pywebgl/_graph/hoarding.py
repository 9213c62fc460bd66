"""When lazy work is done unasked: once its chain is long, or alone keeps much memory alive."""

import math
import sys

from .capture import pending_order
from .node import Node

_LONGEST_CHAIN = 96  # bounds the cost of planning it
_MOST_HOARDED_BYTES = 16 * 2**20
_FIRST_LOOK = 4

# Looking at a chain takes a walk. So each time that enough new memory has come into use, one chain is
# looked at for each doubling of depth.
look_depth = _LONGEST_CHAIN
_new_bytes = 0


def note_new_bytes(count: int) -> None:
    global look_depth, _new_bytes
    _new_bytes += count
    if _new_bytes >= _MOST_HOARDED_BYTES:
        look_depth, _new_bytes = _FIRST_LOOK, 0


def is_due(node: Node) -> bool:
    """Whether to evaluate a node that is deeper than `look_depth`."""
    global look_depth
    if node.depth > _LONGEST_CHAIN:
        return True
    look_depth = min(2 * look_depth, _LONGEST_CHAIN)
    return _hoarded_bytes(node) >= max(_MOST_HOARDED_BYTES, 3 * bytes_of(node))


def bytes_of(node: Node) -> int:
    return math.prod(node.shape) * node.dtype.itemsize


def _hoarded_bytes(node: Node) -> int:
    """Of the values that nothing but the node's pending work refers to."""
    uses = _uses_of_values(node)
    values = [*uses, Node.__new__(Node)]
    counts = list(map(sys.getrefcount, values))
    unreferenced = counts[-1] + 1  # as the fresh node, and in `uses` too
    return sum(bytes_of(x) for x, count in zip(uses, counts, strict=False) if count <= unreferenced + uses[x])


def _uses_of_values(node: Node) -> dict[Node, int]:
    uses: dict[Node, int] = {}
    for step in pending_order([node]):
        for source in step.inputs:
            if source.data is not None:
                uses[source] = uses.get(source, 0) + 1
    return uses

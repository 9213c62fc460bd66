"""64-bit integers for code that has only 32-bit ones, such as a user's GLSL."""

from .._ir import Graph
from .._lazy.capture import Capture, pending_order
from .._lazy.narrowing import NARROW, Narrowing, range_of, stored_type
from .._lazy.node import Node
from . import core
from .array import Array


def in_32_bits(x: Array, message: str) -> Array:
    """`x`, as int32 or uint32 if it has 64 bits. A value that does not fit raises at the next read."""
    if x.dtype not in NARROW:
        return x
    narrow = core.cast(x, NARROW[x.dtype])
    if _is_proven_to_fit(x._node):
        return narrow
    return core.checked(narrow, (narrow != x).any(), message, OverflowError)


def _is_proven_to_fit(node: Node) -> bool:
    if node.op.name == "cast" and node.inputs and node.inputs[0].dtype == NARROW[node.dtype]:
        return True  # which spares a loop the walk over all its pending rounds
    capture = Capture(pending_order([node]))
    narrowing = Narrowing.of(Graph(capture.instructions, ()), capture.constants)
    assert narrowing is not None
    ranges = narrowing.ranges([range_of(capture.inputs[slot]) for slot in narrowing.slots])
    return stored_type(node.dtype, ranges[capture.position[node]]) != node.dtype

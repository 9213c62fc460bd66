"""Telling the gradient of a parameter that the loss does not use from one that happens to be zero.

Both hold zeros, but an optimiser must skip the first. Its node is marked `UNUSED`, and the mark survives
what people do to gradients: copying, casting, scaling, and adding to other such zeros.
"""

import weakref

from .._ir.primitives import MOVEMENTS, Cast
from .node import INPUT, TRACED, UNUSED, ZERO, Node

# The placeholders whose `zeros` a trace has relied on.
_relied_on: weakref.WeakSet[Node] = weakref.WeakSet()


def is_zero(node: Node) -> bool:
    """Whether the node is known to hold only zeros, without reading it."""
    if node.op is INPUT and node.depth >= TRACED:
        _relied_on.add(node)
    return bool(node.zeros)


def is_relied_on(placeholder: Node) -> bool:
    """Whether the trace may have gone another way, had this input's mark been another."""
    return placeholder.zeros == UNUSED or placeholder in _relied_on


def zeros_of(node: Node) -> str:
    """The mark of a new node, one of whose inputs has a mark."""
    first, moves = node.inputs[0], type(node.op) in MOVEMENTS or type(node.op) is Cast
    if all(source.zeros != UNUSED for source in node.inputs):
        # Passing on a placeholder's mark would make a function trace again once its state is not zero.
        return ZERO if moves and first.depth < TRACED else ""
    name = node.op.name
    scales = name in ("multiply", "negative", "positive") or (name == "divide" and first.zeros == UNUSED)
    adds = name in ("add", "subtract") and all(map(is_zero, node.inputs))
    return UNUSED if moves or scales or adds else ""

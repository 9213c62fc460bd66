"""Which values a failing GPU has destroyed."""

from .capture import pending_order
from .node import Node


def is_lost(node: Node) -> bool:
    """Whether the value, or one that it is still to be computed from, is known to be gone."""
    return not node.backend.holds([step.data for step in pending_order([node]) if step.data is not None])

"""Nodes without a value, on which a transform records work that it never runs."""

import itertools
from collections.abc import Iterable

from .._ir import Shape
from .._lazy.magnitude import is_large
from .._lazy.node import INPUT, JOIN, TRACED, Node, joined

_levels = itertools.count(2)


class StandIns:
    """They start deeper than any older node, so its depth tells whether a node depends on them."""

    def __init__(self) -> None:
        self._depth = TRACED * next(_levels)

    def new(self, like: Node, shape: Shape) -> Node:
        if like.op is JOIN:
            return joined(*[self.new(part, shape) for part in like.inputs])
        node = Node(INPUT, (), shape, like.dtype, like.backend, self._depth)
        node.large = is_large(like)
        return node

    def reach(self, node: Node) -> bool:
        return node.depth >= self._depth

    def unlink(self, nodes: Iterable[Node]) -> None:
        """Python would free a long chain of them by recursion, which can crash Pyodide."""
        for node in nodes:
            if self.reach(node):
                node.inputs = ()

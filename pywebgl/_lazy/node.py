"""An immutable value: either held by a backend, or a primitive waiting to be applied."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .._ir import Backend, Scalar, Shape
from .._ir.primitives import Constant, Input, Primitive, Source

if TYPE_CHECKING:
    from .checks import Check

# The depth of a placeholder, so that whatever depends on one is at least this deep.
TRACED = 1 << 28
# Python frees linked objects by recursion, and under Pyodide a few thousand levels are fatal.
SAFE_NESTING = 100
# A source gets its slot when a graph is made of it.
INPUT, CONSTANT = Input(-1), Constant(-1)
# The marks of nodes that are known to hold only zeros; see `unused`.
ZERO, UNUSED = "zero", "unused"


class Node:
    __slots__ = (
        "__weakref__",
        "backend",
        "checks",
        "computed",
        "data",
        "depth",
        "dtype",
        "inputs",
        "op",
        "shape",
        "value",
        "zeros",
    )

    value: Scalar  # of a constant

    def __init__(
        self,
        op: Primitive | Source,
        inputs: tuple[Node, ...],
        shape: Shape,
        dtype: np.dtype,
        backend: Backend,
        depth: int = 0,
        checks: tuple[Check, ...] = (),
    ) -> None:
        self.op = op
        self.inputs = inputs
        self.shape = shape
        self.dtype = dtype
        self.backend = backend
        self.depth = depth  # the longest chain of unevaluated primitives that ends here
        self.checks = checks
        self.data: Any = None
        self.computed = False  # once, as a step to something else, and not kept
        self.zeros = ""


def held(data: Any, shape: Shape, dtype: np.dtype, backend: Backend) -> Node:
    """A node for a value that the backend already holds."""
    node = Node(INPUT, (), shape, dtype, backend)
    node.data = data
    return node


def placeholder(like: Node) -> Node:
    node = Node(INPUT, (), like.shape, like.dtype, like.backend, TRACED)
    node.zeros = like.zeros
    return node


def bytes_of(node: Node) -> int:
    return math.prod(node.shape) * node.dtype.itemsize

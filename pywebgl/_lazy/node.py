"""An immutable value: either held by a backend, or a primitive waiting to be applied."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._ir import Backend, Scalar, Shape
from .._ir.dtypes import COMPLEX64, COMPLEX128
from .._ir.primitives import Constant, Input, Primitive, Source
from .magnitude import is_large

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
# A complex value is a node that only joins two real ones. It is no node's input, and no backend sees it.
JOIN: Any = Input(-1, "join")


class Part(NamedTuple):
    """The step from a complex array to a view of its real part, 0, or its imaginary part, 1."""

    which: int
    name: str = "part"


class Node:
    __slots__ = (
        "__weakref__",
        "backend",
        "bounds",
        "checks",
        "computed",
        "data",
        "depth",
        "dtype",
        "inputs",
        "large",
        "op",
        "shape",
        "value",
        "zeros",
    )

    value: Scalar  # of a constant
    bounds: tuple[int, int]  # of a 64-bit integer that has data; see `narrowing`
    large: bool  # of an integer; see `magnitude`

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


class Joint(Node):
    """A node in a long chain. It frees its inputs in a loop, and so ends the recursion."""

    __slots__ = ()

    def __del__(self) -> None:
        inputs, self.inputs = [self.inputs], ()
        let_go(inputs)


def let_go(holder: list[Any], loose: list[Any] = []) -> None:  # noqa: B006
    """Drop the one item of `holder`, but if an outer call is dropping another, only after that."""
    loose.append(holder.pop())
    if len(loose) == 1:
        while loose:
            loose[0] = None  # which may bring the next one here
            del loose[0]


def held(data: Any, shape: Shape, dtype: np.dtype, backend: Backend) -> Node:
    """A node for a value that the backend already holds."""
    node = Node(INPUT, (), shape, dtype, backend)
    node.data = data
    return node


class Postponed(Node):
    """A host array that is uploaded only once its data is asked for. Then `host` becomes None."""

    __slots__ = ("_data", "host")

    def __init__(self, stored: np.ndarray, dtype: np.dtype, backend: Backend) -> None:
        super().__init__(INPUT, (), stored.shape, dtype, backend)
        self.host: np.ndarray | None = stored

    @property
    def data(self) -> Any:
        if self.host is not None:
            self.data = self.backend.upload(self.host)
        return self._data

    @data.setter
    def data(self, value: Any) -> None:
        self._data, self.host = value, None


def joined(real: Node, imaginary: Node) -> Node:
    dtype = COMPLEX128 if real.dtype.itemsize == 8 else COMPLEX64
    depth, checks = max(real.depth, imaginary.depth), tuple(dict.fromkeys(real.checks + imaginary.checks))
    node = Node(JOIN, (real, imaginary), real.shape, dtype, real.backend, depth, checks)
    node.zeros = real.zeros if real.zeros == imaginary.zeros else ""
    return node


def separated(nodes: Iterable[Node]) -> list[Node]:
    """The nodes, with the two parts of each complex one in its place."""
    return [part for node in nodes for part in (node.inputs if node.op is JOIN else (node,))]


def rejoined(parts: Iterable[Node], dtypes: Iterable[np.dtype]) -> list[Node]:
    """The inverse of `separated`, for nodes of these types."""
    rest = iter(parts)
    return [joined(next(rest), next(rest)) if dtype.kind == "c" else next(rest) for dtype in dtypes]


def placeholder(like: Node) -> Node:
    if like.op is JOIN:
        return joined(*map(placeholder, like.inputs))
    node = Node(INPUT, (), like.shape, like.dtype, like.backend, TRACED)
    node.zeros, node.large = like.zeros, is_large(like)
    return node


def bytes_of(node: Node) -> int:
    return math.prod(node.shape) * node.dtype.itemsize

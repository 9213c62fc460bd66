"""What an open gradient records, and how an array function says what its own gradient is."""

from collections.abc import Callable, Sequence

from .._graph import state
from .._graph.node import Node
from .._graph.record import record
from .._primitives import primitives as ir
from .array import Array
from .convert import ArrayLike, as_array

__all__ = ["stop_gradient"]

# rule(grad, result, *inputs) gives one array, or None, for each input.
OwnRule = Callable[..., Sequence[Array | None]]


class Tape(list[tuple[Node, tuple[Node, ...]]]):
    """Every node recorded while a function is differentiated, with its inputs."""

    def __init__(self) -> None:
        self.own_rules: dict[Node, OwnRule] = {}


def twin(node: Node) -> Node:
    """Another node with the same value. A gradient can tell the two apart, and backends fold it away."""
    return record(ir.Reshape(node.shape), (node,))


def stop_gradient(x: ArrayLike, /) -> Array:
    """A copy of `x` that gradients treat as a constant."""
    node = as_array("stop_gradient", x)._node
    if not state.tapes:
        return Array(node)
    tapes, state.tapes = state.tapes, []
    try:
        return Array(twin(node))
    finally:
        state.tapes = tapes


def with_gradient(result: Array, inputs: Sequence[Array], rule: OwnRule) -> Array:
    """`result`, differentiated by `rule` as a function of `inputs` alone, however it was computed.

    A rule that uses only its arguments can be differentiated again. Broadcasting is undone for it.
    """
    if not state.tapes:
        return result
    sources = tuple([x._node for x in inputs])
    result = stop_gradient(result)
    for tape in state.tapes:
        assert isinstance(tape, Tape)
        tape.append((result._node, sources))
        tape.own_rules[result._node] = rule
    return result

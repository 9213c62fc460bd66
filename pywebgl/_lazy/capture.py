"""From linked nodes to the flat `Graph` that a backend takes."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from .._ir import Instruction, Scalar, Shape
from .._ir.primitives import Constant, Input
from .node import CONSTANT, INPUT, Node

# Every read comes through here, so the loops are written for speed.
_new = tuple.__new__  # a named tuple's own constructor is a Python function


@functools.lru_cache(1024)
def _constant(slot: int, shape: Shape, dtype: np.dtype) -> Instruction:
    return Instruction(Constant(slot), shape, dtype, ())


def pending_order(roots: Sequence[Node]) -> list[Node]:
    """Every node that the roots need, each after its inputs."""
    order: list[Node] = []
    visited: set[Node] = set()
    above: list[tuple[Node, Iterator[Node]]] = []
    sources = iter(roots)
    while True:
        for node in sources:
            if node not in visited:
                visited.add(node)
                if node.inputs and 0 not in node.shape:
                    above.append((node, sources))
                    sources = iter(node.inputs)
                    break
                order.append(node)
        else:
            if not above:
                return order
            node, sources = above.pop()
            order.append(node)


class Capture:
    """The instructions for `order`. Inputs not named in `inputs` get the slots after them."""

    def __init__(self, order: Sequence[Node], inputs: Sequence[Node] = ()) -> None:
        self.inputs = list(inputs)
        slots = {node: slot for slot, node in enumerate(inputs)}
        position = dict(zip(order, range(len(order)), strict=True))
        constants: list[Scalar] = []
        instructions: list[Instruction] = []
        for node in order:
            op, shape = node.op, node.shape
            if op is CONSTANT or 0 in shape:  # an empty result needs nothing computed
                instructions.append(_constant(len(constants), shape, node.dtype))
                constants.append(node.value if op is CONSTANT else 0)
                continue
            sources: tuple[int, ...] = ()
            if len(operands := node.inputs) == 2:  # a node with data has none
                sources = position[operands[0]], position[operands[1]]
            elif op is INPUT or node.data is not None:
                if node not in slots:
                    slots[node] = len(self.inputs)
                    self.inputs.append(node)
                op = Input(slots[node])
            else:
                sources = tuple([position[source] for source in operands])
            instructions.append(_new(Instruction, (op, shape, node.dtype, sources)))
        self.instructions, self.constants, self.position = tuple(instructions), constants, position


def is_input(node: Node) -> bool:
    return node.op is INPUT or (node.data is not None and node.op is not CONSTANT)

"""From linked nodes to the flat `Graph` that a backend takes."""

from collections.abc import Sequence

from .._primitives import Instruction, Scalar
from .._primitives.primitives import Constant, Input
from .node import CONSTANT, INPUT, Node


def pending_order(roots: Sequence[Node]) -> list[Node]:
    """Every node that the roots need, each after its inputs."""
    order: list[Node] = []
    visited: set[Node] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif node not in visited:
            visited.add(node)
            if 0 in node.shape or not node.inputs:
                order.append(node)
            else:
                stack.append((node, True))
                stack.extend([(source, False) for source in reversed(node.inputs)])
    return order


class Capture:
    """The instructions for `order`. Inputs not named in `inputs` get the slots after them."""

    def __init__(self, order: Sequence[Node], inputs: Sequence[Node] = ()) -> None:
        self.inputs = list(inputs)
        self.constants: list[Scalar] = []
        self.position: dict[Node, int] = {}
        slots = {node: slot for slot, node in enumerate(inputs)}
        position = self.position
        instructions: list[Instruction] = []
        for node in order:
            op = node.op
            sources: tuple[int, ...] = ()
            if op is CONSTANT or 0 in node.shape:  # an empty result needs nothing computed
                self.constants.append(node.value if op is CONSTANT else 0)
                op = Constant(len(self.constants) - 1)
            elif is_input(node):
                if node not in slots:
                    slots[node] = len(self.inputs)
                    self.inputs.append(node)
                op = Input(slots[node])
            else:
                sources = tuple([position[source] for source in node.inputs])
            position[node] = len(instructions)
            instructions.append(Instruction(op, node.shape, node.dtype, sources))
        self.instructions = tuple(instructions)


def is_input(node: Node) -> bool:
    return node.op is INPUT or (node.data is not None and node.op is not CONSTANT)

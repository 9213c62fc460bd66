"""The arrays that a function is differentiated by."""

from typing import Any

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.convert import as_array
from ..._arrays.core import twin
from ..._arrays.placement import assign
from ..._lazy.node import Node, rejoined, separated
from ..._lazy.trace import guarded
from ..trees import flatten, unflatten
from .ownership import ModuleGradients


class Variables:
    """The arrays to differentiate by. Each gets a node of its own, so that equal values stay apart.

    The function receives a stand-in for a plain array. A parameter is reached through its module, so
    the parameter itself holds the new node until `restore`.
    """

    def __init__(self, op: str, tree: Any) -> None:
        self._op = op
        leaves: list[Any] = []
        self._structure = flatten(tree, leaves)
        self.nodes: list[Node] = []
        self._scalars: list[bool] = []  # the gradient of a scalar is one too
        self._stand_ins: list[tuple[Array, Array, Node]] = []
        self._parameters: dict[int, tuple[Array, Node, int]] = {}
        pairs = [self._watch(leaf) for leaf in leaves]
        self._slots = [slot for _, slot in pairs]
        self.tree = unflatten(self._structure, (leaf for leaf, _ in pairs))
        for parameter, _, slot in self._parameters.values():
            parameter._rebind(self.nodes[slot])

    def _watch(self, leaf: Any) -> tuple[Any, Any]:
        """What the function receives for `leaf`, and where its gradient will be found."""
        if leaf is None:
            return None, None
        if hasattr(leaf, "named_parameters"):
            trainable = [(name, x) for name, x in leaf.named_parameters() if is_trainable(x)]
            return leaf, {name: (x, self._watch_parameter(x)) for name, x in trainable}
        if isinstance(leaf, Array) and hasattr(leaf, "requires_grad"):
            return leaf, self._watch_parameter(leaf)
        x = as_array(self._op, leaf)
        slot = self._add(x)
        stand_in = Array(self.nodes[slot])._mutable(not x._is_scalar)
        self._stand_ins.append((x, stand_in, self.nodes[slot]))
        return stand_in, slot

    def _watch_parameter(self, x: Array) -> int:
        if x._root is not None:
            raise ValueError(f"{self._op}: a parameter is a view of another array; give it a copy")
        if id(x) not in self._parameters:
            self._parameters[id(x)] = x, x._node, self._add(x)
        return self._parameters[id(x)][2]

    def _add(self, x: Array) -> int:
        if x.dtype.kind not in "fc":
            raise TypeError(f"{self._op}: only floats have gradients, and an argument holds {x.dtype}")
        self.nodes += rejoined(map(twin, separated([x._node])), [x.dtype])
        self._scalars.append(x._is_scalar)
        return len(self.nodes) - 1

    def restore(self) -> None:
        """Undo the substitutions, but keep what the function wrote."""
        for parameter, before, slot in self._parameters.values():
            if parameter._node is self.nodes[slot]:
                parameter._rebind(before)
        for x, stand_in, node in self._stand_ins:
            if stand_in._node is not node:
                assign(x, stand_in)

    def slots(self) -> Any:
        """The gradients' structure, with places in `nodes` for its leaves."""
        slots = ({name: at for name, (_, at) in x.items()} if isinstance(x, dict) else x for x in self._slots)
        return unflatten(self._structure, slots)

    def arrange(self, gradients: list[Array]) -> Any:
        """One array for each of `nodes`, in the arguments' structure."""

        def gradient(slot: int) -> Array:
            return core.snapshot(gradients[slot])._mutable(not self._scalars[slot])

        def pick(slot: Any) -> Any:
            if isinstance(slot, dict):
                found = {name: gradient(at) for name, (_, at) in slot.items()}
                return ModuleGradients(found, {name: x for name, (x, _) in slot.items()})
            return None if slot is None else gradient(slot)

        return unflatten(self._structure, map(pick, self._slots))


def is_trainable(x: Array) -> bool:
    """Freezing a parameter later makes a compiled function trace again."""
    return not hasattr(x, "requires_grad") or bool(guarded(x, "requires_grad"))

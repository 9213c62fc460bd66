"""A function's derivative at one point, applied in either direction."""

from collections.abc import Sequence
from typing import Any

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.convert import as_array, converted
from ..._arrays.core import Tape
from ..._lazy import state
from ..._lazy.node import Node
from ..stand_ins import StandIns
from ..trees import flatten, spread, unflatten
from .backward import backward
from .recording import Recording


class LinearMap:
    """Between two flat lists of arrays, like the call's `inputs` and its `outputs`."""

    def __init__(self, op: str, call: Recording) -> None:
        self._op, self._call = op, call
        self._leaves: list[Any] = []
        self._structure = flatten(call.value, self._leaves)
        self.inputs = call.variables.nodes
        self.outputs = [as_array(op, x)._node for x in self._leaves if x is not None]

    def pull(self, cotangents: Sequence[Array | None]) -> list[Array]:
        seeds = [(node, x) for node, x in zip(self.outputs, cotangents, strict=True) if x is not None]
        return backward(self._call.tape.copy(), seeds, self.inputs)

    def push(self, tangents: Sequence[Array | None]) -> list[Array]:
        """`pull` is linear, and its own gradient is this. So there is no second table of rules."""
        stand_ins, tape = StandIns(), Tape()
        cotangents = [stand_ins.new(node, node.shape) for node in self.outputs]
        state.tapes.append(tape)
        try:
            pulled = [x._node for x in self.pull(list(map(Array, cotangents)))]
        finally:
            state.tapes.pop()
        stand_ins.unlink(node for node, _ in tape)
        seeds = [(node, x) for node, x in zip(pulled, tangents, strict=True) if x is not None]
        return backward(tape, seeds, cotangents)

    def like_value(self, items: Sequence[Any]) -> Any:
        """One item for each output, in the structure of the function's value."""
        given = iter(items)
        return unflatten(self._structure, (None if x is None else next(given) for x in self._leaves))

    def cotangents(self, tree: Any) -> list[Array | None]:
        """What `pull` takes, from a tree like the function's value."""
        return self._fitted("cotangent", tree, self.like_value(range(len(self.outputs))), self.outputs)

    def tangents(self, tree: Any) -> list[Array | None]:
        """What `push` takes, from a tree like the gradients."""
        return self._fitted("tangent", tree, self._call.variables.slots(), self.inputs)

    def _fitted(self, what: str, tree: Any, slots: Any, nodes: list[Node]) -> list[Array | None]:
        fitted: list[Array | None] = [None] * len(nodes)
        places: list[int | None] = []
        flatten(slots, places)
        for at, leaf in zip(places, spread(f"{self._op}: the {what}", tree, slots), strict=True):
            if at is not None and leaf is not None and nodes[at].dtype.kind in "fc":
                fitted[at] = x = core.snapshot(converted(self._op, leaf, nodes[at].dtype, Array(nodes[at])))
                if x.shape != nodes[at].shape:
                    raise ValueError(
                        f"{self._op}: a {what} has the shape {x.shape}, and not {nodes[at].shape}"
                    )
        return fitted

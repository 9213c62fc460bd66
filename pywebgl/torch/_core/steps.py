"""The links of a tensor's history: what `grad_fn` gives."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from ..._arrays.core import Tape
from ..._ir import primitives as ir
from ..._lazy.node import CONSTANT, JOIN, SAFE_NESTING, Node, joined, let_go
from .tensor import Edge, Tensor

SECOND_TIME = (
    "Trying to backward through the graph a second time (or directly access saved tensors after they have "
    "already been freed). Specify retain_graph=True if you need to backward through the graph a second time."
)

_numbers = itertools.count()
_LONGEST_RUN = SAFE_NESTING // 4  # a step nests several objects
_NEED_NO_VALUES = ir.MOVEMENTS | {ir.Cast}
# The results of these are often printed, and PyTorch names their steps after its own last operator.
_NAMED_BY_PYTORCH = {
    "cross_entropy": "nll_loss",
    "batch_norm": "native_batch_norm",
    "layer_norm": "native_layer_norm",
    **dict.fromkeys([f"conv{kind}{rank}d" for kind in ("", "_transpose") for rank in "123"], "convolution"),
}


class _Joint:
    """Holds a step's edges and frees them in a loop, since freeing by recursion can crash Pyodide."""

    __slots__ = ("edges",)

    def __init__(self, edges: Any) -> None:
        self.edges = edges

    def __del__(self) -> None:
        edges, self.edges = [self.edges], None
        let_go(edges)


class Step:
    """One call whose results have gradients. Each edge leads to an input's history."""

    _hooks: dict[int, dict[int, Any]] | None = None  # by output
    _retained: dict[int, Any] | None = None  # by output, a weak reference to the tensor that keeps its grad
    _is_used = False  # whether a pass that retains no graph has gone through it
    _is_freed = False  # and whether it cannot be gone through again

    def __init__(self, name: str, edges: Sequence[Edge], count: int) -> None:
        self._name, self._count, self._number = name, count, next(_numbers)
        run = 0  # the most steps that lie between this one and a joint
        for target, _ in edges:
            if not isinstance(target, Tensor) and target._run >= run:
                run = target._run + 1
        self._run: int = run % _LONGEST_RUN
        self._links = _Joint(edges) if run == _LONGEST_RUN else edges

    @property
    def _edges(self) -> Sequence[Edge]:
        links = self._links
        return links.edges if isinstance(links, _Joint) else links

    def _pull(self, grads: list[Tensor | None], wanted: list[bool]) -> Sequence[Tensor | None]:
        """The gradient along each edge, from those by the outputs."""
        raise NotImplementedError

    def _free(self) -> None:
        """Let go of the values that were kept for the gradient."""

    def name(self) -> str:
        name = _NAMED_BY_PYTORCH.get(self._name.strip("_"), self._name)
        return name if name[0].isupper() else f"{name.title().replace('_', '')}Backward0"

    @property
    def next_functions(self) -> tuple[tuple[Any, int], ...]:
        return tuple([(AccumulateGrad(x) if isinstance(x, Tensor) else x, at) for x, at in self._edges])

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"


class AccumulateGrad(Step):
    """How a leaf appears among `next_functions`."""

    def __init__(self, variable: Tensor) -> None:
        super().__init__("AccumulateGrad", (), 1)
        self.variable = variable


class Recorded(Step):
    """An operator's call. Its gradient is that of the primitives on its tape, by `pw.grad`'s rules."""

    def __init__(
        self, name: str, edges: Sequence[Edge], tape: Tape, sources: list[Node], results: list[Node]
    ) -> None:
        super().__init__(name, edges, len(results))
        self._tape, self._sources, self._results = tape, sources, results

    def _free(self) -> None:
        """As in PyTorch, a step that needs no values, such as a view or a sum, can be gone through again."""
        if self._is_used:
            return
        self._is_used = True
        tape, self._tape = self._tape, Tape()
        if tape.own_rules or not all(itertools.starmap(_needs_no_values, tape)):
            self._is_freed, self._sources, self._results = True, [], []
            return
        outlines = _Outlines()
        self._tape += [(outlines[node], tuple([outlines[x] for x in inputs])) for node, inputs in tape]
        self._sources = [outlines[node] for node in self._sources]
        self._results = [outlines[node] for node in self._results]


class _Outlines(dict[Node, Node]):
    """For each node, one that has its form and keeps no value alive."""

    def __missing__(self, node: Node) -> Node:
        if node.op is JOIN:
            outline = joined(*[self[part] for part in node.inputs])
        elif node.op is CONSTANT:
            outline = node
        else:
            outline = Node(node.op, (), node.shape, node.dtype, node.backend)
        self[node] = outline
        return outline


def _needs_no_values(node: Node, inputs: tuple[Node, ...]) -> bool:
    op: Any = node.op
    kind = type(op)
    if kind is ir.Reduce:
        return bool(op.kind == "sum")
    if op.name in ("multiply", "divide"):
        return inputs[1].op is CONSTANT
    is_linear = op.name in ("add", "subtract", "negative") or (kind is ir.Update and len(inputs) == 2)
    return is_linear or kind in _NEED_NO_VALUES

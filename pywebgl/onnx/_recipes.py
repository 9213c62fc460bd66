"""Making a trace quick: a model repeats its layers, so an operator runs once for each form of its inputs.

What it records on stand-ins is kept as a recipe. Other calls of the same kind, on inputs of the same form,
record those primitives directly, and share its results on the host.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array
from .._ir.primitives import Primitive
from .._lazy.capture import pending_order
from .._lazy.node import Node, placeholder
from .._lazy.record import record
from ._program import Call
from ._spans import Varying
from ._values import Constant

Apply = Callable[[Call, list[Any]], Sequence[Any]]


class _Recipe(NamedTuple):
    """Nodes are numbered in the order: sources, operands, steps."""

    sources: list[Node]  # constants and tables, which all its uses share
    operands: list[int]  # the positions of the call's inputs that are arrays
    steps: list[tuple[Primitive, int, int | None, list[int]]]  # the first two inputs are apart, for speed
    results: list[tuple[int | None, Any, Hashable]]  # a node's number or else a host value, and its form


class _Forms(dict[int, Hashable]):
    """For each value, all that an operator can find out about it, as a number."""

    def __init__(self, values: Mapping[int, Any]) -> None:
        self._values = values
        self._numbers: dict[Hashable, int] = {}

    def __missing__(self, value: int) -> Hashable:
        self[value] = form = self.of(self._values.get(value))
        return form

    def of(self, x: Any) -> Hashable:
        if isinstance(x, Array):
            return self._numbers.setdefault((x.dtype, x.shape), len(self._numbers))
        if isinstance(x, np.ndarray):
            return self._numbers.setdefault((x.dtype, x.shape, x.tobytes()), len(self._numbers))
        return None if x is None else object()  # no two sequences are taken to be alike


class Recipes:
    """Those of one trace, which adds its results to `values`."""

    def __init__(self, values: dict[int, Any], apply: Apply) -> None:
        self._values, self._apply, self._forms = values, apply, _Forms(values)
        self._known: dict[Hashable, _Recipe | None] = {}

    def follow(self, call: Call) -> bool:
        """Store the call's results. False if it has no recipe, and must run by itself."""
        values, forms = self._values, self._forms
        key = (call.kind, *map(forms.__getitem__, call.variables))
        recipe = self._known.get(key)
        if recipe is None and (key in self._known or (recipe := self._learn(key, call)) is None):
            return False
        nodes = recipe.sources.copy()
        for at in recipe.operands:
            constant = call.constants[at]
            nodes.append((values[call.inputs[at]] if constant is None else constant.array)._node)
        for op, first, second, rest in recipe.steps:
            inputs = (nodes[first],) if second is None else (nodes[first], nodes[second])
            nodes.append(record(op, (*inputs, *[nodes[at] for at in rest]) if rest else inputs))
        for value, (number, x, form) in zip(call.outputs, recipe.results, strict=False):
            if value:
                values[value], forms[value] = x if number is None else Array(nodes[number]), form
        return True

    def _learn(self, key: Hashable, call: Call) -> _Recipe | None:
        self._known[key] = None
        inputs = call.given(self._values)
        if call.unread_shapes(self._values) or any(isinstance(x, (list, Varying)) for x in inputs):
            return None
        if any(x is not None and x.dtype.kind == "c" for x in inputs):  # each is two nodes
            return None
        stand_ins = {}
        for at, x in enumerate(inputs):
            x = x.array if isinstance(x, Constant) and call.is_weight(at) else x
            if isinstance(x, Array):
                stand_ins[at] = placeholder(x._value)
                inputs[at] = Array(stand_ins[at])
        results = self._apply(call, inputs)[: len(call.outputs)]
        order = pending_order([x._node for x in results if isinstance(x, Array)])
        # A check belongs to the nodes that it was made for.
        if any(isinstance(x, list) for x in results) or any(node.checks for node in order):
            return None
        operands = list(stand_ins.values())
        steps = dict.fromkeys([node for node in order if node.inputs and 0 not in node.shape])
        sources = [node for node in order if node not in steps and node not in operands]
        number = {node: at for at, node in enumerate([*sources, *operands, *steps])}
        recipe = self._known[key] = _Recipe(sources, list(stand_ins), [], [])
        for node in steps:
            first, *others = [number[source] for source in node.inputs]
            recipe.steps.append((node.op, first, others[0] if others else None, others[1:]))  # type: ignore[arg-type]
        for x in results:
            form = self._forms.of(x)
            recipe.results.append((number[x._node], None, form) if isinstance(x, Array) else (None, x, form))
        return recipe

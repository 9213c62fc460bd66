"""Holding a 64-bit integer in 32 bits wherever its range is proven to fit.

A held value knows its range. Each time that a graph runs, the ranges of its steps are worked out from
those, so nothing that was proven for one call's values is used for another's. A backend is given a graph in
which the steps that fit have the 32-bit type, and it never sees a range.
"""

from collections.abc import Collection, Sequence
from operator import itemgetter

import numpy as np

from .._ir import Elementwise, Graph, Instruction, Scalar
from .._ir import primitives as ir
from .._ir.dtypes import INT32, INT64, INTEGER_RANGES, UINT32, UINT64
from .._ir.ranges import Range, Rule, rule_for
from .node import Node

NARROW = {INT64: INT32, UINT64: UINT32}
_WIDE, _dtype_of = frozenset(NARROW), itemgetter(2)


def _int32_range(dtype: np.dtype) -> Range:
    return max(INTEGER_RANGES[dtype][0], -(2**31)), 2**31 - 1


# The nearest value that fits int32. It costs nothing for an int64 that is held in 32 bits.
SATURATED = Elementwise(
    "saturated",
    lambda a: np.clip(a, *map(a.dtype.type, _int32_range(a.dtype))),
    {
        "i": "a",
        "u": "min(a, T(0x7fffffff))",
        "q": "a.y == uint(int(a.x) >> 31) ? a : uvec2(0x7fffffffu, 0u) ^ uint(int(a.y) >> 31)",
        "Q": "a.y == 0u && a.x < 0x80000000u ? a : uvec2(0x7fffffffu, 0u)",
    },
)


def stored_type(dtype: np.dtype, bounds: Range) -> np.dtype:
    """The type in which a 64-bit integer with this range is held."""
    lowest, highest = INTEGER_RANGES[NARROW[dtype]]
    return NARROW[dtype] if lowest <= bounds[0] and bounds[1] <= highest else dtype


def range_of(held: Node) -> Range | None:
    """That of a node with data, if it is a 64-bit integer."""
    return getattr(held, "bounds", None)


class Narrowing:
    """The ranges in one graph. Make it with `of`."""

    def __init__(self, graph: Graph, constants: Sequence[Scalar]) -> None:
        steps = graph.instructions
        wide = [at for at, step in enumerate(steps) if step.dtype in _WIDE]
        self._graph, self._wide = graph, wide
        self._known: dict[int, Range] = {}
        self._inputs: list[int] = []
        self.slots: list[int] = []  # of the inputs whose ranges matter
        self._rules: list[tuple[int, Rule, Sequence[int], Range]] = []
        needed = set(wide)  # and the narrower integers that they are made from
        for at in range(wide[-1], -1, -1):
            if at not in needed:
                continue
            op, whole = (step := steps[at]).op, INTEGER_RANGES[step.dtype]
            if type(op) is ir.Constant:
                self._known[at] = (int(constants[op.slot]),) * 2
            elif type(op) is ir.Input:
                self._known[at] = whole
                self._inputs.append(at)
                self.slots.append(op.slot)
            else:
                rule, sources = (_saturated(step), step.inputs) if op is SATURATED else rule_for(step, steps)
                self._rules.append((at, rule, sources, whole))
                needed.update(sources)
        self._rules.reverse()

    @classmethod
    def of(cls, graph: Graph, constants: Sequence[Scalar]) -> "Narrowing | None":
        """None for a graph that has no 64-bit integer."""
        return None if _WIDE.isdisjoint(map(_dtype_of, graph.instructions)) else cls(graph, constants)

    def ranges(self, inputs: Sequence[Range | None]) -> dict[int, Range]:
        """By position, given the `range_of` the input in each of `slots`."""
        ranges = self._known.copy()
        for at, given in zip(self._inputs, inputs, strict=True):
            ranges[at] = given or ranges[at]
        for at, rule, sources, whole in self._rules:
            found = rule(*[ranges[source] for source in sources])
            ranges[at] = found if found and whole[0] <= found[0] and found[1] <= whole[1] else whole
        return ranges

    def fitting(self, ranges: dict[int, Range]) -> frozenset[int]:
        """The positions of the 64-bit integers that fit 32 bits."""
        steps = self._graph.instructions
        return frozenset([at for at in self._wide if stored_type(steps[at].dtype, ranges[at]).itemsize == 4])

    def note(self, ranges: dict[int, Range], outputs: Collection[Node]) -> None:
        """Give the nodes that hold the graph's outputs their ranges."""
        for node, at in zip(outputs, self._graph.outputs, strict=True):
            if node.dtype in NARROW:
                node.bounds = ranges[at]

    def graph(self, fitting: frozenset[int]) -> Graph:
        """The graph for a backend. A step runs in 64 bits if its result or any of its operands needs them."""
        old, wide = self._graph.instructions, set(self._wide)
        new: list[Instruction] = []
        moved: list[int] = []

        def cast(at: int, dtype: np.dtype) -> int:
            new.append(Instruction(ir.Cast(dtype), new[at].shape, dtype, (at,)))
            return len(new) - 1

        for at, step in enumerate(old):
            op, shape, dtype, sources = step
            inputs = sources if len(new) == at else tuple([moved[source] for source in sources])
            if at not in wide and wide.isdisjoint(sources):
                new.append(step if inputs is sources else Instruction(op, shape, dtype, inputs))
            else:
                stored = NARROW[dtype] if at in fitting else dtype
                if type(op) is ir.Cast or (op is SATURATED and dtype == INT64 and sources[0] in fitting):
                    op = ir.Reshape(shape) if new[inputs[0]].dtype == stored else ir.Cast(stored)
                    new.append(Instruction(op, shape, stored, inputs))
                elif type(op) is not ir.Bitcast and fitting.issuperset(wide.intersection((at, *sources))):
                    new.append(Instruction(op, shape, stored, inputs))
                else:
                    pairs = zip(sources, inputs, strict=True)
                    inputs = tuple(
                        [cast(now, old[was].dtype) if was in fitting else now for was, now in pairs]
                    )
                    new.append(Instruction(op, shape, dtype, inputs))
                    if at in fitting:
                        cast(len(new) - 1, stored)
            moved.append(len(new) - 1)
        return Graph(tuple(new), tuple([moved[at] for at in self._graph.outputs]))


def _saturated(step: Instruction) -> Rule:
    lowest, highest = _int32_range(step.dtype)
    return lambda a: (min(max(a[0], lowest), highest), min(max(a[1], lowest), highest))

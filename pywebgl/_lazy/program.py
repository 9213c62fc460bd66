"""A graph that is run many times, on nodes."""

import functools
from collections.abc import Sequence
from typing import Any

from .._ir import Backend, Executable, Graph, Scalar
from .._ir.ranges import Range
from .evaluate import evaluate
from .narrowing import Narrowing, range_of
from .node import Node

_MOST_EXECUTABLES = 8


class Program:
    """It has one executable for each choice of the 64-bit integers that fit 32 bits.

    Its inputs are `made`, which never change, then `fixed` others that seldom do, then the rest.
    """

    def __init__(
        self,
        backend: Backend,
        graph: Graph,
        constants: Sequence[Scalar],
        made: Sequence[Node],
        fixed: int,
        carried: int,
        tune: float,
    ) -> None:
        self._compile = functools.partial(
            backend.compile, constants=constants, fixed=len(made) + fixed, carried=carried, tune=tune
        )
        self._made, self._fixed = [node.data for node in made], fixed
        self._backend = backend
        self._bound: list[Node] | None = None
        self._narrowing = Narrowing.of(graph, constants)
        self._made_ranges = list(map(range_of, made))
        self._given: list[Range | None] | None = None
        self._ranges: dict[int, Range] = {}
        self._executables: dict[frozenset[int], Executable] = {}
        self._executable = None if self._narrowing else self._compile(graph)

    def has_lost_own_values(self) -> bool:
        return bool(self._made) and not self._backend.holds(self._made)

    def load(self, values: list[Node]) -> tuple[Executable, list[Any]]:
        """The executable for these inputs after `made`, with the fixed ones bound, and the others' data."""
        current, changing = values[: self._fixed], values[self._fixed :]
        if current != self._bound:
            self._bound = None
            evaluate(current)
        evaluate(changing)
        if self._narrowing:
            self._choose(self._narrowing, values)
        assert self._executable is not None
        if self._bound is None:
            self._executable.bind([*self._made, *(node.data for node in current)])
            self._bound = current
        return self._executable, [node.data for node in changing]

    def finish(self, outputs: Sequence[Node]) -> None:
        """Complete the nodes that hold the results of a run on the inputs last loaded."""
        if self._narrowing:
            self._narrowing.note(self._ranges, outputs)

    def _choose(self, narrowing: Narrowing, values: list[Node]) -> None:
        first = len(self._made)
        given = [
            self._made_ranges[slot] if slot < first else range_of(values[slot - first])
            for slot in narrowing.slots
        ]
        if given == self._given:
            return
        ranges = narrowing.ranges(given)
        fitting = narrowing.fitting(ranges)
        executable = self._executables.pop(fitting, None) or self._compile(narrowing.graph(fitting))
        self._executables[fitting] = executable
        if len(self._executables) > _MOST_EXECUTABLES:
            del self._executables[next(iter(self._executables))]
        if executable is not self._executable:
            if self._executable is not None:
                self._executable.bind(())  # or it would keep old weights alive
            self._executable, self._bound = executable, None
        self._given, self._ranges = given, ranges

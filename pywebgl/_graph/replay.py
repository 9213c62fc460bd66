"""A finished trace, ready to be applied to new values."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from .._primitives import Graph
from .._primitives.primitives import Input
from . import hoarding
from .capture import Capture, is_input, pending_order
from .checks import Check, merge
from .evaluate import evaluate
from .handle import Handle
from .losses import is_lost
from .node import Node, held
from .record import combine_checks
from .trace import Trace

_value_of = attrgetter("_value")
_checks_of = attrgetter("checks")


class Replay:
    """Inputs are ordered: values made in the trace, handles only read, handles written, arguments.

    The first two kinds are the backend's fixed inputs. Outputs are ordered: written handles, results,
    the flags of checks.
    """

    def __init__(self, trace: Trace, arguments: Sequence[Node], results: Sequence[Node], tune: float) -> None:
        written = [entry for entry in trace.captured.values() if entry.current is not entry.initial]
        values = [*(entry.current for entry in written), *results]
        checks = merge(node.checks for node in values)
        outputs = [*values, *(check.flag for check in checks)]
        order = pending_order(outputs)
        used = set(order)
        read = [e for e in trace.captured.values() if e.current is e.initial and e.initial in used]
        made = [node for node in order if is_input(node) and node.data is not None]
        inputs = [*made, *(entry.initial for entry in [*read, *written]), *arguments]
        capture = Capture(order, inputs)
        if len(capture.inputs) > len(inputs):
            raise RuntimeError("compile: the function used an array that was left over from another trace")
        if len({node.backend for node in outputs}) > 1:
            raise ValueError("compile: the function's arrays are on different backends")

        self.guards = list(trace.guards.values())
        self.written = [entry.handle for entry in written]
        self.read = [entry.handle for entry in read]
        self._made = [node.data for node in made]
        self._result_bytes = sum(map(hoarding.bytes_of, results))
        self._forms = [(node.shape, node.dtype, node.backend) for node in outputs]
        self._faults = [check.fault for check in checks]
        self._own_checks = [[checks.index(c) for c in node.checks if c in checks] for node in values]
        self._graph = Graph(capture.instructions, tuple(capture.position[node] for node in outputs))
        self._dependencies: list[int] = []
        self._bound: list[Node] | None = None
        self._bound_checked = False
        fixed = len(made) + len(read)
        self.executable = (
            outputs[0].backend.compile(self._graph, capture.constants, fixed, len(written), tune)
            if outputs
            else None
        )

    def applies(self) -> bool:
        return all(getattr(owner, attribute) == value for owner, attribute, value in self.guards)

    def lost_handles(self) -> list[Handle]:
        return [handle for handle in [*self.read, *self.written] if is_lost(handle._value)]

    def has_lost_own_values(self) -> bool:
        """Whether what the function uploaded while it was traced is gone."""
        return bool(self._made) and not self._forms[0][2].holds(self._made)

    def load(self, arguments: Sequence[Node]) -> list[Any]:
        """Bring the fixed inputs up to date, and return the data of the others."""
        assert self.executable is not None
        current = list(map(_value_of, self.read))
        changing = [*map(_value_of, self.written), *arguments]
        if current != self._bound:
            evaluate(current)
            self.executable.bind([*self._made, *(node.data for node in current)])
            self._bound, self._bound_checked = current, any(map(_checks_of, current))
        evaluate(changing)
        return [node.data for node in changing]

    def __call__(self, arguments: Sequence[Node]) -> list[Node]:
        if self.executable is None:
            return []
        data = self.executable.run(self.load(arguments))
        nodes = [held(value, *form) for value, form in zip(data, self._forms, strict=True)]
        changing = [*map(_value_of, self.written), *arguments]
        if self._faults or self._bound_checked or any(map(_checks_of, changing)):
            self._pass_checks_on([*(self._bound or ()), *changing], nodes)
        for handle, node in zip(self.written, nodes, strict=False):
            handle._value = node
        hoarding.note_new_bytes(self._result_bytes)
        return nodes[len(self.written) : len(self._own_checks)]

    def _pass_checks_on(self, inputs: list[Node], outputs: list[Node]) -> None:
        flags = outputs[len(self._own_checks) :]
        fresh = [Check(flag, fault) for flag, fault in zip(flags, self._faults, strict=True)]
        slots_by_group: dict[tuple[Check, ...], int] = {}
        for slot, node in enumerate(inputs, len(self._made)):
            if node.checks:
                slots_by_group[node.checks] = slots_by_group.get(node.checks, 0) | 1 << slot
        combined: dict[tuple[tuple[Check, ...], ...], tuple[Check, ...]] = {}
        for node, own, slots in zip(outputs, self._own_checks, self._input_slots(), strict=False):
            inherited = [group for group, holders in slots_by_group.items() if holders & slots]
            groups = (*inherited, tuple([fresh[index] for index in own]))
            if groups not in combined:
                combined[groups] = combine_checks(groups)
            node.checks = combined[groups]

    def _input_slots(self) -> list[int]:
        """For each output, a bit for every input that it depends on."""
        if not self._dependencies:
            masks: list[int] = []
            for instruction in self._graph.instructions:
                mask = 1 << instruction.op.slot if type(instruction.op) is Input else 0
                for source in instruction.inputs:
                    mask |= masks[source]
                masks.append(mask)
            self._dependencies = [masks[output] for output in self._graph.outputs]
        return self._dependencies

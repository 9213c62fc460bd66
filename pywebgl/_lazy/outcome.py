"""What a replay's outputs carry besides values: checks, and marks of unused gradients and large integers."""

from collections.abc import Sequence
from operator import attrgetter

from .._ir.dtypes import BOOL
from . import state
from .checks import Check, any_set, merge
from .handle import Handle
from .magnitude import MAY_BE_LARGE, is_large
from .node import UNUSED, Node, bytes_of, placeholder
from .record import combine_checks, constant
from .unused import is_relied_on
from .withholding import leave_notices, unless

_checks_of, _zeros_of = attrgetter("checks"), attrgetter("zeros")


class Outcome:
    """A replay is one call: if a check of its own or of an input fails, it writes nothing.

    `stand_ins` are the trace's placeholders. `values`, here and in each method, are the nodes that they
    stand for at that time. `written` has each written handle, with its placeholder and its new value.
    """

    def __init__(
        self,
        stand_ins: Sequence[Node],
        values: Sequence[Node],
        written: Sequence[tuple[Handle, Node, Node]],
        results: Sequence[Node],
    ) -> None:
        stored = [new for _, _, new in written]
        checks = merge(node.checks for node in [*stored, *results])
        slots = {node: at for at, node in enumerate(stand_ins)}
        writes = {at: (old, new) for at, (handle, old, new) in enumerate(written) if handle._undoable}
        self._undoable = [(slots[old], at) for at, (old, _) in writes.items()]

        # Whether an input is spoilt is an input too, but only in a trace for which that was in doubt.
        self.extra_inputs: list[Node] = []
        if writes and _spoiling_flags(values):
            self.extra_inputs.append(placeholder(constant(False, (), BOOL, stored[0].backend)))
        own_flags = [check.flag for check in checks]
        if writes and (flags := [*own_flags, *self.extra_inputs]):
            for at, value in zip(writes, unless(any_set(flags), list(writes.values())), strict=True):
                stored[at] = value

        self.outputs = [*stored, *results, *own_flags]
        self._results = slice(len(stored), len(stored) + len(results))
        self._faults = [check.fault for check in checks]
        self._bytes = sum(map(bytes_of, self.outputs))
        self._marks = [(at, node.zeros) for at, node in enumerate(self.outputs) if node.zeros]
        self._large_inputs, self._large_outputs = (
            [(at, is_large(node)) for at, node in enumerate(nodes) if node.dtype in MAY_BE_LARGE]
            for nodes in (stand_ins, self.outputs)
        )
        self._unused_inputs = sum(node.zeros == UNUSED for node in stand_ins)
        self._relied_on = [(at, node.zeros) for at, node in enumerate(stand_ins) if is_relied_on(node)]

    def fits(self, values: Sequence[Node]) -> bool:
        """Whether the trace holds for these values."""
        marks = list(map(_zeros_of, values))
        if marks.count(UNUSED) != self._unused_inputs or any(marks[at] != was for at, was in self._relied_on):
            return False
        for at, was in self._large_inputs:
            if is_large(values[at]) != was:
                return False
        return bool(self.extra_inputs) or not self._undoable or not _spoiling_flags(values)

    def extra_values(self, values: Sequence[Node]) -> list[Node]:
        """What `extra_inputs` stand for."""
        return [
            any_set(_spoiling_flags(values) or [constant(False, (), BOOL, stand_in.backend)])
            for stand_in in self.extra_inputs
        ]

    def finish(self, values: Sequence[Node], outputs: Sequence[Node]) -> None:
        """Complete the new nodes that hold a replay's `outputs`."""
        state.new_bytes += self._bytes
        for at, mark in self._marks:
            outputs[at].zeros = mark
        for at, large in self._large_outputs:
            outputs[at].large = large
        if self._faults or any(map(_checks_of, values)):
            own = list(map(Check, outputs[self._results.stop :], self._faults))
            checks = combine_checks([*dict.fromkeys(map(_checks_of, values)), own])
            for node in outputs[self._results]:
                node.checks = checks
            if self._undoable:
                leave_notices([(values[slot], outputs[at]) for slot, at in self._undoable], checks)


def _spoiling_flags(values: Sequence[Node]) -> list[Node]:
    return [check.flag for check in merge(dict.fromkeys(map(_checks_of, values))) if check.spoils]

"""From the nodes of one example to those of the whole batch."""

import contextlib
from collections.abc import Iterator, Sequence

from ..._arrays import core, reductions
from ..._arrays.array import Array
from ..._arrays.core import OwnRule, Tape, twin
from ..._ir.dtypes import UINT32
from ..._lazy import state
from ..._lazy.checks import Check, merge
from ..._lazy.node import JOIN, Node, joined, separated
from ..gradients.application import unbroadcast
from ..stand_ins import StandIns
from .rules import RULES, Batch


class Batcher:
    def __init__(self, size: int) -> None:
        self.size = size
        self._stand_ins = StandIns()
        self._batched: dict[Node, Node] = {}
        self._checks: dict[Check, Check] = {}
        # What the tape saw is what a gradient may follow, in the batch as in the example.
        self._followed: dict[Node, tuple[Node, ...]] = {}
        self._own_rules: dict[Node, OwnRule] = {}

    def __del__(self) -> None:
        """Work that no result needed is still linked. Until now a gradient's rule might have asked for it."""
        self._stand_ins.unlink(self._followed)

    def example_of(self, x: Array) -> Array:
        """What stands for each of the slices along the first axis of `x`."""
        node = self._stand_ins.new(x._node, x.shape[1:])
        self._batched.update(zip(separated([node]), separated([x._node]), strict=True))
        return Array(node)

    def is_mapped(self, node: Node) -> bool:
        return self._stand_ins.reach(node)

    @contextlib.contextmanager
    def recording(self, like: Array | None) -> Iterator[None]:
        number = self.example_of(core.cast(core.iota((self.size,), 0, like), UINT32))
        tape = Tape()
        state.tapes.append(tape)
        state.examples.append((number._node, self.size))
        try:
            yield
        finally:
            state.tapes.pop()
            state.examples.pop()
            self._followed.update(tape)
            self._own_rules |= tape.own_rules

    def batch_of(self, x: Array) -> Array:
        """`x` for all examples, along a new first axis."""
        node = x._node
        if node.op is JOIN:
            return Array(joined(*[self.batch_of(Array(part))._node for part in node.inputs]))
        if self.is_mapped(node):
            whole = twin(self._batch(node))
        else:
            whole = twin(core.broadcast(Array(self._operand(node)), (self.size, *x.shape))._node)
        whole.checks = merge([whole.checks, [self._check(check) for check in node.checks]])
        return Array(whole)

    def _check(self, check: Check) -> Check:
        """One that fails if it does for any example."""
        if not self.is_mapped(check.flag):
            return check
        if check not in self._checks:
            failed = reductions.any(Array(self._batch(check.flag)))
            self._checks[check] = Check(failed._node, check.fault, check.spoils)
        return self._checks[check]

    def _batch(self, root: Node) -> Node:
        batched, pending = self._batched, [root]
        while pending:
            node = pending[-1]
            if node in batched:
                pending.pop()
                continue
            needed = (*node.inputs, *self._followed[node]) if node in self._own_rules else node.inputs
            if waiting := [x for x in needed if x not in batched and self.is_mapped(x)]:
                pending += waiting
            else:
                batched[node] = self._applied(node)._node
                self._stand_ins.unlink([node])
        return batched[root]

    def _operand(self, node: Node) -> Node:
        if self.is_mapped(node):
            return self._batched[node]
        if any(self.is_mapped(check.flag) for check in node.checks):  # `batch_of` puts those back
            checks, node = node.checks, twin(node)
            node.checks = tuple([check for check in checks if not self.is_mapped(check.flag)])
        return node

    def _applied(self, node: Node) -> Array:
        shape = (self.size, *node.shape)
        if not node.inputs:
            raise RuntimeError("vmap: the function used an array that was left over from another call")
        if 0 in shape:
            return core.filled(0, Array(node), shape)
        inputs = [Array(self._operand(x)) for x in node.inputs]
        mapped = [self.is_mapped(x) for x in node.inputs]
        result = RULES[type(node.op)](Batch(node.op, node.shape, self.size, inputs, mapped))
        if node in self._own_rules:
            return self._with_own_rule(result, node)
        return result if node in self._followed else core.detached(result)

    def _with_own_rule(self, result: Array, node: Node) -> Array:
        rule, sources = self._own_rules[node], self._followed[node]

        def batched_rule(grad: Array, result: Array, *inputs: Array) -> Sequence[Array | None]:
            # An outer transform may give other arrays than were recorded, and the rule must use those.
            examples = [
                self.example_of(x) if self.is_mapped(source) else x
                for x, source in zip(inputs, sources, strict=True)
            ]
            leading = self.example_of(grad), self.example_of(result)
            with self.recording(grad):
                parts = rule(*leading, *examples)
            return [
                None if part is None else self.batch_of(unbroadcast(part, source.shape))
                for part, source in zip(parts, sources, strict=True)
            ]

        return core.with_gradient(result, [Array(self._operand(x)) for x in sources], batched_rule)

"""One trace of a function: when it applies, and how it is applied to new values."""

from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from .._arrays.array import Array
from .._arrays.convert import from_host
from .._arrays.placement import assign
from .._ir import Executable, Graph
from .._lazy import state
from .._lazy.capture import Capture, is_input, pending_order
from .._lazy.damage import is_lost
from .._lazy.evaluate import evaluate
from .._lazy.handle import Handle
from .._lazy.node import Node, held, placeholder, rejoined, separated
from .._lazy.outcome import Outcome
from .._lazy.program import Program
from .._lazy.spending import uninterrupted, unshared, update_bases
from .._lazy.trace import Trace
from .._lazy.unused import is_relied_on
from .._references import outside_references
from .guards import Guards, Moves, is_atom, moved, signature
from .trees import flatten, unflatten

_value_of = attrgetter("_value")
_ARRAY, _SCALAR = object(), object()


class Arguments:
    """A call's arguments, taken apart."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        given: list[Any] = []
        self.structure = flatten((args, kwargs), given)
        self.leaves = [from_host("compile", x) if isinstance(x, np.ndarray) else x for x in given]
        self.given = [x for x in given if isinstance(x, (Array, np.ndarray))]
        self.arrays: list[Array] = [x for x in self.leaves if isinstance(x, Array)]
        self.nodes = [x._node for x in self.arrays]
        self.objects = [x for x in self.leaves if not isinstance(x, Array) and not is_atom(x)]
        for x in self.objects:
            if not isinstance(x, Hashable):
                raise TypeError(f"compile: a {type(x).__name__} argument is neither an array nor hashable")
        self.signature = (self.structure, state.backend, *map(signature, self.leaves))


class Replay:
    """Inputs are ordered: values made in the trace, handles only read, handles written, arguments.

    The first two kinds are the backend's fixed inputs. Outputs are ordered: written handles, written
    arguments, results, the flags of checks.
    """

    def __init__(self, function: Callable[..., Any], arguments: Arguments, tune: float, watch: bool) -> None:
        self.guards = Guards()
        self.spoiled_by: str | None = None  # a value because of which the trace serves only one call
        self.changed: str | None = None  # the value because of which it last failed to adapt
        self._objects = list(arguments.objects)
        self._rebindable: set[int] = set()
        self._rebound: Moves = {}
        state.trace = trace = Trace()
        try:
            inputs, results = self._trace(function, arguments, watch)
            if trace.has_escaped_arrays():
                raise _stored_outside()
            self._keep_flags(trace)
            self._compile(trace, inputs, results, arguments, tune)
        finally:
            state.trace = None
            trace.close()

    def _trace(
        self, function: Callable[..., Any], arguments: Arguments, watch: bool
    ) -> tuple[list[Node], list[Node]]:
        values = iter(arguments.nodes)
        leaves = [
            Array(placeholder(next(values)))._mutable(not x._is_scalar) if isinstance(x, Array) else x
            for x in arguments.leaves
        ]
        stand_ins = [x for x in leaves if isinstance(x, Array)]
        inputs = [x._node for x in stand_ins]
        args, kwargs = tree = unflatten(arguments.structure, iter(leaves))
        if watch:
            from .watching import watched  # which an ONNX session does without

            result, reach = watched(lambda: function(*args, **kwargs), function, self._objects)
            reach.draws.refuse()
            self.spoiled_by, self.guards = reach.what_differs_next_time(), reach.guards
        else:
            result = function(*args, **kwargs)
        afterwards: list[Any] = []
        flatten(tree, afterwards)
        if not set(map(id, leaves)).issuperset(id(x) for x in afterwards if isinstance(x, Array)):
            raise _stored_outside()
        returned: list[Any] = []
        self._structure = flatten(result, returned)
        self._returned = [
            (_SCALAR if x._is_scalar else _ARRAY) if isinstance(x, Array) else x for x in returned
        ]
        self.guards.pinned.update(map(id, self._returned))
        self._written_arguments = [at for at, x in enumerate(stand_ins) if x._node is not inputs[at]]
        results = [*(stand_ins[at] for at in self._written_arguments), *returned]
        return inputs, [x._node for x in results if isinstance(x, Array)]

    def _keep_flags(self, trace: Trace) -> None:
        """What library code has declared with `guarded`. A flag that the function set is set again."""
        flags = list(trace.guards.values())
        self._flag_owners = [owner for owner, _, _ in flags]
        self._flag_names = [name for _, name, _ in flags]
        self._flag_values = [value for _, _, value in flags]
        self._flags_set = [(x, name, now) for x, name, before in flags if (now := getattr(x, name)) != before]
        self.guards.pinned.update(map(id, self._flag_owners))

    def _compile(
        self, trace: Trace, stand_ins: list[Node], results: list[Node], arguments: Arguments, tune: float
    ) -> None:
        written = [entry for entry in trace.captured.values() if entry.current is not entry.initial]
        values = [*(entry.current for entry in written), *results]
        flags = dict.fromkeys(check.flag for node in values for check in node.checks)
        order = pending_order(roots := [*separated(values), *flags])
        used = set(order)
        unwritten = [entry for entry in trace.captured.values() if entry.current is entry.initial]
        read = [
            entry
            for entry in unwritten
            if any(x in used or is_relied_on(x) for x in separated([entry.initial]))
        ]
        self._written = [entry.handle for entry in written]
        self._read = [entry.handle for entry in read]
        stand_ins = [*(entry.initial for entry in [*read, *written]), *stand_ins]
        # From here on a complex value is its two parts.
        self._dtypes = [node.dtype for node in values]
        self._has_pairs = any(node.dtype.kind == "c" for node in [*stand_ins, *values])
        self._fixed = len(separated(stand_ins[: len(read)]))
        stand_ins = separated(stand_ins)
        writes = [
            (entry.handle, old, new)
            for entry in written
            for old, new in zip(separated([entry.initial]), separated([entry.current]), strict=True)
        ]
        self._outcome = Outcome(stand_ins, self._values(arguments), writes, separated(results))
        outputs = self._outcome.outputs
        order = order if outputs == roots else pending_order(outputs)
        made = [node for node in order if is_input(node) and node.data is not None]
        inputs = [*made, *stand_ins, *self._outcome.extra_inputs]
        capture = Capture(order, inputs)
        if len(capture.inputs) > len(inputs):
            raise RuntimeError("compile: the function used an array that was left over from another trace")
        if len({node.backend for node in outputs}) > 1:
            raise ValueError("compile: the function's arrays are on different backends")

        bases = update_bases(order)
        self._updated = [at for at, (_, old, _) in enumerate(writes) if old in bases]
        self._forms = [(node.shape, node.dtype, node.backend) for node in outputs]
        graph = Graph(capture.instructions, tuple(capture.position[node] for node in outputs))
        self._program = (
            Program(outputs[0].backend, graph, capture.constants, made, self._fixed, len(writes), tune)
            if outputs
            else None
        )

    def fits(self, arguments: Arguments) -> bool:
        """Whether all that the function read from outside is still the very same."""
        self._objects[:] = arguments.objects
        return self._flags_hold() and self.guards.hold() and self._outcome.fits(self._values(arguments))

    def _flags_hold(self) -> bool:
        return list(map(getattr, self._flag_owners, self._flag_names)) == self._flag_values

    def adapt(self, arguments: Arguments) -> bool:
        """Whether it is as good as the same. If so, the replay goes on with the new objects."""
        self.changed, self._rebound = None, {}
        if not self._flags_hold():
            return False
        moves = self.guards.moves()
        if isinstance(moves, str):
            self.changed = moves
            return False
        if arrays := {old: new for old, new in moves.items() if isinstance(new, Array)}:
            staying = set(map(id, [*self._read, *self._written])).difference(arrays)
            if not self._rebindable.issuperset(arrays) or not staying.isdisjoint(map(id, arrays.values())):
                self.changed, self._rebound = self.guards.names[next(iter(arrays))], arrays
                return False
            self._read, self._written = moved(self._read, arrays), moved(self._written, arrays)
            self._rebindable = self._rebindable_after(arrays)
        self.guards.follow(moves)
        return self._outcome.fits(self._values(arguments))

    def takes_over_from(self, earlier: "Replay") -> bool:
        """Whether only arrays were bound again since `earlier`, which can be swapped from now on.

        They can if the function reaches them only through guarded places, and not also through a view or
        an optimiser, say. Then the two traces use the same arrays, except for just those.
        """
        arrays, earlier._rebound = earlier._rebound, {}
        expected = moved([*earlier._read, *earlier._written], arrays)
        if not arrays or list(map(id, expected)) != list(map(id, [*self._read, *self._written])):
            return False
        self._rebindable |= earlier._rebindable_after(arrays)
        return True

    def _rebindable_after(self, arrays: Moves) -> set[int]:
        return self._rebindable.difference(arrays).union(map(id, arrays.values()))

    def lost_handles(self) -> list[Handle]:
        return [handle for handle in [*self._read, *self._written] if is_lost(handle._value)]

    def has_lost_own_values(self) -> bool:
        """Whether what the function uploaded while it was traced is gone."""
        return self._program is not None and self._program.has_lost_own_values()

    def run(self, arguments: Arguments) -> Any:
        if self._written or self._written_arguments:
            self._refuse_aliases(arguments.given)
        results = map(Array, self._execute(self._values(arguments)))
        for at in self._written_arguments:
            if isinstance(target := arguments.given[at], Array):
                assign(target, next(results))
            else:
                target[...] = next(results).numpy()
        for owner, name, value in self._flags_set:
            setattr(owner, name, value)
        leaves = (
            next(results)._mutable(x is _ARRAY) if x is _ARRAY or x is _SCALAR else x for x in self._returned
        )
        return unflatten(self._structure, (x.copy() if isinstance(x, np.ndarray) else x for x in leaves))

    async def warm_up(self, arguments: Arguments) -> None:
        if self._program is not None:
            executable, data = self._load(self._values(arguments))
            await executable.warm_up(data)

    def sources(self, arguments: Arguments) -> list[str]:
        if self._program is None:
            return []
        executable, data = self._load(self._values(arguments))
        return executable.sources(data)

    def _refuse_aliases(self, arrays: list[Any]) -> None:
        """The trace took its inputs to be separate, so a write to one would not show in its twin."""
        roots = [id(x if getattr(x, "_root", None) is None else x._root) for x in arrays]
        shared = not set(roots).isdisjoint(map(id, self._written))
        for at in self._written_arguments:
            shared |= roots.count(roots[at]) > 1 or roots[at] in map(id, self._read)
        if shared:
            raise ValueError(
                "compile: the function writes to an array that it also receives under another name; "
                "pass a copy"
            )

    def _values(self, arguments: Arguments) -> list[Node]:
        """The present values of the handles only read, the handles written, and the arguments."""
        values = [*map(_value_of, self._read), *map(_value_of, self._written), *arguments.nodes]
        return separated(values) if self._has_pairs else values

    def _load(self, values: list[Node]) -> tuple[Executable, list[Any]]:
        assert self._program is not None
        return self._program.load([*values, *self._outcome.extra_values(values)])

    def _spent(self, values: list[Node]) -> list[int]:
        """Those of the written handles' old values that only the handle and `values` hold."""
        first = self._fixed
        evaluate([values[first + at] for at in self._updated])
        counts = outside_references([values[first + at] for at in self._updated])
        alone = [at for at, count in zip(self._updated, counts, strict=True) if count == 2]
        return [at for at in alone if unshared([values[first + at]])]

    def _execute(self, values: list[Node]) -> list[Node]:
        if self._program is None:
            return []
        if state.overwritten is not None:
            for handle in self._written:
                handle._keep_for_undoing(state.overwritten)
        if self._updated and (spent := self._spent(values)):
            return uninterrupted(self._draw, values, spent)
        return self._draw(values, ())

    def _draw(self, values: list[Node], spent: Sequence[int]) -> list[Node]:
        assert self._program is not None
        executable, inputs = self._load(values)
        data = executable.run(inputs, spent)
        nodes = [held(value, *form) for value, form in zip(data, self._forms, strict=True)]
        self._program.finish(nodes)
        self._outcome.finish(values, nodes)
        if self._has_pairs:
            nodes = rejoined(nodes, self._dtypes)
        for handle, node in zip(self._written, nodes, strict=False):
            handle._value = node
        return nodes[len(self._written) :]


def _stored_outside() -> RuntimeError:
    return RuntimeError(
        "compile: the function stored a new array outside itself, which a replay would not do again. Return "
        "it, alone or in tuples, lists and dicts, or make it beforehand and write into it with "
        "`x[...] = value`"
    )

"""Going through a history from results back to leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.core import Tape
from ..._lazy import state
from ..._lazy.node import JOIN, UNUSED, Node
from ..._lazy.record import constant
from ..._transforms.gradients.accumulator import Accumulator
from ..._transforms.gradients.backward import backward, propagate, spoilt_with
from . import mode
from .calls import edge_of, run, write
from .steps import SECOND_TIME, Recorded, Step
from .tensor import Edge, Tensor, wrap

Key = tuple[int, int]  # an edge, by its target's id


class _Total(Accumulator):
    """The gradient along one edge. Parts without history are arrays, so that slices can be joined."""

    def __init__(self, edge: Edge, like: Node) -> None:
        super().__init__(like.shape)
        self.target, self._dtype, self._backend = edge[0], like.dtype, like.backend
        self._tracked: Tensor | None = None

    def add_tensor(self, part: Tensor) -> None:
        if mode.grad_enabled and edge_of(part):
            self._tracked = part if self._tracked is None else self._tracked + part
        else:
            self.add(core.snapshot(part._array))

    def array(self) -> Array:
        return (
            self.result()
            if self._parts
            else Array(constant(self._dtype.type(0).item(), self._shape, self._dtype, self._backend))
        )

    def tensor(self) -> Tensor:
        if self._tracked is not None and not self._parts:
            return self._tracked
        plain: Tensor = wrap(core.snapshot(self.array()))
        return plain if self._tracked is None else self._tracked + plain


class _Pass:
    def __init__(self, inputs: Sequence[Edge] | None, retain: bool) -> None:
        self._retain = retain
        self._goals = None if inputs is None else {(id(target), at) for target, at in inputs}
        self._needed: set[int] = set()  # the steps from which a goal can be reached
        self.totals: dict[Key, _Total] = {}
        self.found: dict[Key, Tensor] = {}
        self.retained: list[tuple[Tensor, Tensor]] = []

    def _wants(self, edge: Edge) -> bool:
        target = id(edge[0])
        return self._goals is None or target in self._needed or (target, edge[1]) in self._goals

    def total(self, edge: Edge, like: Node) -> _Total:
        key = id(edge[0]), edge[1]
        return self.totals.get(key) or self.totals.setdefault(key, _Total(edge, like))

    def go(self, roots: Sequence[Edge], since: int = 0) -> None:
        steps = history(roots, since)
        if self._goals is not None:
            for step in steps:
                if any(map(self._wants, step._edges)):
                    self._needed.add(id(step))
        for step in reversed(steps):
            self._through(step)

    def _through(self, step: Step) -> None:
        totals = [self.totals.pop((id(step), at), None) for at in range(step._count)]
        if not any(totals):
            return
        is_plain = type(step) is Recorded and not mode.grad_enabled and self._goals is None
        if is_plain and step._hooks is None and step._retained is None:
            grads: list[Any] = [total and total.array() for total in totals]
        else:
            grads = [total and self._arrived(step, at, total.tensor()) for at, total in enumerate(totals)]
            if self._goals is not None and id(step) not in self._needed:
                return
        if step._is_freed:
            raise RuntimeError(SECOND_TIME)
        wanted = list(map(self._wants, step._edges))
        if not isinstance(step, Recorded):
            self._add(step, step._pull(grads, wanted))
        elif mode.grad_enabled or any(node.op is JOIN for node in (*step._sources, *step._results)):
            self._add(
                step,
                _pull_with_history(step, [wrap(x) if isinstance(x, Array) else x for x in grads], wanted),
            )
        else:
            pairs = zip(step._results, grads, strict=True)
            seeds = [(node, getattr(x, "_array", x)) for node, x in pairs if x is not None]
            ways = zip(step._sources, step._edges, wanted, strict=True)
            ends: dict[Node, Accumulator] = {node: self.total(edge, node) for node, edge, x in ways if x}
            propagate(step._tape.copy(), seeds, list(ends), ends)
        if not self._retain:
            step._free()

    def _add(self, step: Step, parts: Sequence[Tensor | None]) -> None:
        for edge, part in zip(step._edges, parts, strict=True):
            if part is not None and self._wants(edge):
                self.total(edge, part._array._value).add_tensor(part)

    def _arrived(self, step: Step, at: int, grad: Tensor) -> Tensor:
        grad = hooked((step._hooks or {}).get(at), grad)
        if self._goals is not None and (id(step), at) in self._goals:
            self.found[id(step), at] = grad
        elif at in (step._retained or ()) and (keeper := step._retained[at]()) is not None:  # type: ignore[index]
            self.retained.append((keeper, grad))
        return grad


def history(roots: Sequence[Edge], since: int = 0) -> list[Step]:
    """Every step behind these edges from the number `since` on, the oldest first."""
    steps: dict[int, Step] = {}
    waiting = list(roots)
    while waiting:
        step = waiting.pop()[0]
        if not isinstance(step, Tensor) and step._number not in steps and step._number >= since:
            steps[step._number] = step
            waiting += step._edges
    return [steps[number] for number in sorted(steps)]


def pull_since(
    since: int, roots: Sequence[Edge], seeds: Sequence[Tensor], ends: Sequence[Edge]
) -> dict[Key, Tensor]:
    """The gradients along `ends`, through only the steps from the number `since` on."""
    walk = _Pass(ends, retain=True)
    for root, seed in zip(roots, seeds, strict=True):
        walk.total(root, seed._array._value).add_tensor(seed)
    walk.go(roots, since)
    return {key: total.tensor() for key, total in walk.totals.items() if walk._wants((total.target, key[1]))}


def hooked(hooks: dict[int, Any] | None, grad: Tensor) -> Tensor:
    for hook in list(hooks.values()) if hooks else ():
        if (changed := hook(grad)) is not None:
            if changed.shape != grad.shape or changed.dtype != grad.dtype:
                raise RuntimeError(f"the hook {hook!r} has changed the size or type of the gradient")
            grad = changed
    return grad


def _pull_with_history(step: Recorded, grads: list[Tensor | None], wanted: list[bool]) -> list[Tensor | None]:
    """A step's gradients are a function of its own inputs and of `grads`, and so make one more step."""
    tape, edges, sources, seeds = step._tape.copy(), list(step._edges), list(step._sources), []
    ends = [node for node, is_wanted in zip(sources, wanted, strict=True) if is_wanted]
    for node, grad in zip(step._results, grads, strict=True):
        if grad is not None:
            seeds.append((node, Array(core.twin(grad._array._node))))
            if (edge := edge_of(grad)) is not None:
                edges.append(edge)
                sources.append(seeds[-1][1]._node)
    later = Tape()
    state.tapes += [later] * mode.grad_enabled
    try:
        found = [core.filled(0, x) if x._node.zeros == UNUSED else x for x in backward(tape, seeds, ends)]
    finally:
        del state.tapes[len(state.tapes) - mode.grad_enabled :]
    parts = [wrap(core.snapshot(x)) for x in found]
    if mode.grad_enabled:
        tape = step._tape.copy()
        tape += later
        tape.own_rules |= later.own_rules
        name = step.name().rstrip("0") + "Backward0"
        following = Recorded(name, edges, tape, sources, [x._node for x in found])
        for at, part in enumerate(parts):
            part._edge = following, at
    rest = iter(parts)
    return [next(rest) if is_wanted else None for is_wanted in wanted]


def _seed(at: int, output: Tensor, given: Tensor | None) -> Tensor:
    node = output._array._node
    if given is None:
        if output._array.size != 1:
            raise RuntimeError("grad can be implicitly created only for scalar outputs")
        if node.dtype.kind != "f":
            raise RuntimeError("grad can be implicitly created only for real scalar outputs")
        given = wrap(core.filled(1, output._array))
    elif not isinstance(given, Tensor):
        raise TypeError(f"gradients can be either Tensors or None, but got {type(given).__name__}")
    elif given._array.shape != node.shape:
        raise RuntimeError(
            f"Mismatch in shape: grad_output[{at}] has a shape of {given.shape} and output[{at}] has a "
            f"shape of {output.shape}."
        )

    def fitted(seed: Array) -> Array:
        seed = core.cast(seed, node.dtype)
        return spoilt_with(node, seed) if node.checks and node.op is not JOIN else seed

    return run("to_copy", fitted, (given,), exact=True)  # type: ignore[no-any-return]


def differentiate(
    outputs: Sequence[Tensor],
    grads: Sequence[Tensor | None],
    inputs: Sequence[Tensor] | None,
    retain_graph: bool | None,
    create_graph: bool,
    accumulate: bool,
) -> list[Tensor | None]:
    """The gradients by `inputs`. With `accumulate` they are added to `.grad`, by default of every leaf."""
    if len(grads) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} tensors and {len(grads)} gradients")
    roots, goals = list(map(edge_of, outputs)), list(map(edge_of, inputs or ()))
    for at, root in enumerate(roots):
        if root is None:
            raise RuntimeError(f"element {at} of tensors does not require grad and does not have a grad_fn")
    if not all(goals):
        raise RuntimeError("One of the differentiated Tensors does not require grad")
    starts, ends = [edge for edge in roots if edge], [edge for edge in goals if edge]
    walk = _Pass(None if inputs is None else ends, create_graph if retain_graph is None else retain_graph)
    enabled, mode.grad_enabled = mode.grad_enabled, bool(create_graph)
    defers, state.defers = state.defers, True
    try:
        for at, (output, root, grad) in enumerate(zip(outputs, starts, grads, strict=True)):
            walk.total(root, output._array._value).add_tensor(_seed(at, output, grad))
        walk.go(starts)
        leaves = []
        for key, total in walk.totals.items():
            if walk._wants((total.target, 0)):
                walk.found[key] = hooked(total.target._hooks, total.tensor())
                leaves.append((total.target, walk.found[key]))
        walk.totals.clear()
        found = [walk.found.get((id(target), at)) for target, at in ends]
        if accumulate:
            inner = [
                (x, grad) for x, grad in zip(inputs or (), found, strict=True) if x._edge and grad is not None
            ]
            _accumulate([*walk.retained, *inner, *leaves], outputs)
        return found
    finally:
        mode.grad_enabled, state.defers = enabled, defers


def _accumulate(pairs: list[tuple[Tensor, Tensor]], outputs: Sequence[Tensor]) -> None:
    for x, grad in pairs:
        if (old := grad_of(x)) is None:
            set_grad(x, run("clone", core.snapshot, (grad,)))
        elif mode.grad_enabled:
            set_grad(x, old + grad)
        else:
            write(old, old + grad)
    if not mode.grad_enabled:  # One graph for the whole pass, which is the same in each round of a loop.
        core.compute([x._array for x in (*outputs, *[x._grad for x, _ in pairs]) if x is not None])
    for x, _ in pairs:
        for hook in list((x._hooks_after or {}).values()):
            hook(x)


def grad_of(x: Tensor) -> Tensor | None:
    return x._grad if mode.compiling is None else mode.compiling.grad_of(x)  # type: ignore[no-any-return]


def set_grad(x: Tensor, grad: Tensor | None) -> None:
    if mode.compiling is None:
        x._grad = grad
    else:
        mode.compiling.set_grad(x, grad)

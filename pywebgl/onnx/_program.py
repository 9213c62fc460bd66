"""Readying a graph to run: dead steps dropped, constants folded, and shape arithmetic told from the rest."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import Array
from ._model import Graph, Port, Step
from ._ops.registry import EITHER, GPU, HOST, Operator
from ._values import SMALL, Constant

# These need only their input's shape, which the host always knows.
_MEASURES = frozenset({"Shape", "Size", "SequenceLength", "OptionalHasElement"})
# Their results grow with the data's sizes, so they run on the host only on the way to a shape.
_GROWING = frozenset({"ConstantOfShape", "Expand", "Range", "Tile"})


@dataclass(slots=True)
class Call:
    """A step, with all that does not change between runs worked out."""

    label: str
    operator: Operator
    inputs: tuple[int, ...]
    places: tuple[str, ...]
    outputs: tuple[int, ...]
    attributes: dict[str, Any]
    bodies: dict[str, Program]
    constants: tuple[Constant | None, ...]  # for each input
    may_run_on_host: bool = False
    kind: int = 0  # shared with the calls that differ only in their weights and variables; 0 if there is none
    variables: tuple[int, ...] = ()  # the inputs that are not constants

    @property
    def uses(self) -> list[int]:
        return [*self.inputs, *(value for body in self.bodies.values() for value in body.captures)]

    def given(self, values: Mapping[int, Any]) -> list[Any]:
        """Each input: a `Constant`, or else its value."""
        return [known or values.get(value) for value, known in zip(self.inputs, self.constants, strict=True)]

    def on_gpu(self, **attributes: Any) -> Call:
        return replace(self, may_run_on_host=False, attributes=self.attributes | attributes)

    def is_weight(self, at: int) -> bool:
        """Whether an input is a constant whose values the operator cannot see."""
        known = self.constants[at]
        return known is not None and not known.is_small and self.places[at] in (GPU, EITHER)

    def unread_shapes(self, values: Mapping[int, Any]) -> list[int]:
        """The inputs that it needs on the host, and that are on the GPU."""
        if HOST not in self.places:
            return []
        inputs = zip(self.inputs, self.places, strict=True)
        return [value for value, place in inputs if place == HOST and isinstance(values.get(value), Array)]


class Program:
    """The steps that `outputs` need. `constants` holds those of the enclosing graphs too."""

    def __init__(
        self, graph: Graph, outputs: Sequence[Port], constants: Mapping[int, Constant], tune: float
    ) -> None:
        self.tune = tune
        known = dict(constants)
        self.inputs = [port for port in graph.inputs if port.value not in known]
        calls, same = _simplified(_needed(graph.steps, [port.value for port in outputs]), known, tune)
        self.outputs = [port._replace(value=same.get(port.value, port.value)) for port in outputs]
        self.calls = calls
        self.last_use = {value: at for at, call in enumerate(calls) for value in call.uses}
        self.last_use |= {port.value: len(calls) for port in self.outputs}
        self.constants = {value: known[value] for value in self.last_use if value in known}
        made = {0, *(port.value for port in self.inputs), *(v for call in calls for v in call.outputs)}
        self.captures = [value for value in self.last_use if value not in made and value not in known]
        # An input that is a shape, or on the way to one, stays on the host.
        self.shapes = self._plan_shape_arithmetic()
        _sort_into_kinds(calls)
        self.segments: dict[int, Any] = {}  # the runner's compiled functions, by their first call
        self.growth: Any = None  # what runs it, if it is a main graph

    def _plan_shape_arithmetic(self) -> set[int]:
        """Decide which calls may run on the host, and return the values that something needs there."""
        possible = {0, *self.captures, *(value for value, known in self.constants.items() if known.is_small)}
        possible |= {port.value for port in self.inputs if _may_be_small(port)}
        for call in self.calls:
            arguments = [v for v, place in zip(call.inputs, call.places, strict=True) if place != HOST]
            if call.operator.name in _MEASURES or (call.operator.on_host and possible.issuperset(arguments)):
                possible.update(call.outputs)
        wanted: set[int] = set()
        for call in reversed(self.calls):
            makes_shape = not wanted.isdisjoint(call.outputs)
            if call.operator.on_host:
                call.may_run_on_host = makes_shape or call.operator.name not in _GROWING
                if makes_shape and possible.issuperset(call.outputs):
                    wanted.update(call.inputs)
            wanted.update(v for v, place in zip(call.inputs, call.places, strict=True) if place == HOST)
            for body in call.bodies.values():
                wanted |= body.shapes
            wanted.discard(0)
        return wanted

    @functools.cached_property
    def never_stops(self) -> bool:
        """Whether, as a loop's body, it gives back the condition that it was given, or a constant true."""
        value = self.outputs[0].value
        for call in reversed(self.calls):
            if call.operator.name == "Identity" and call.outputs[0] == value:
                value = call.inputs[0]
        if value in self.constants:
            return bool(self.constants[value].host.all())
        return value in [port.value for port in self.inputs[1:2]]

    def all_constants(self) -> dict[int, Constant]:
        found = dict(self.constants)
        for call in self.calls:
            for body in call.bodies.values():
                found |= body.all_constants()
        return found


def _sort_into_kinds(calls: Sequence[Call]) -> None:
    kinds: dict[Hashable, list[Call]] = {}
    for call in calls:
        operator = call.operator
        if not (call.bodies or operator.dynamic or operator.random) and _are_plain(call.attributes):
            constants = [_likeness(call, at) for at in range(len(call.inputs))]
            key = (id(operator), repr(call.attributes), len(call.outputs), call.may_run_on_host, *constants)
            kinds.setdefault(key, []).append(call)
    for kind, alike in enumerate([alike for alike in kinds.values() if len(alike) > 1], 1):
        for call in alike:
            variables = [v for v, known in zip(call.inputs, call.constants, strict=True) if known is None]
            call.kind, call.variables = kind, tuple(variables)


def _likeness(call: Call, at: int) -> Hashable:
    known = call.constants[at]
    if known is None or not (known.is_small or call.is_weight(at)):
        return known
    return known.dtype, known.shape, known.host.tobytes() if known.is_small else None


def _may_be_small(port: Port) -> bool:
    size = port.declared.fixed_size
    return port.declared.shape is None if size is None else size <= SMALL


def _uses(step: Step) -> list[int]:
    inner = [v for body in step.bodies.values() for s in body.steps for v in _uses(s)]
    return [*step.inputs, *inner, *(port.value for body in step.bodies.values() for port in body.outputs)]


def values_in_use(graph: Graph) -> set[int]:
    """Those that the outputs need. The other steps are dropped."""
    for step in graph.steps:
        for body in step.bodies.values():
            values_in_use(body)
    outputs = [port.value for port in graph.outputs]
    graph.steps = _needed(graph.steps, outputs)
    return {*outputs, *(value for step in graph.steps for value in _uses(step))}


def _needed(steps: Sequence[Step], outputs: Sequence[int]) -> list[Step]:
    live, needed = set(outputs), []
    for step in reversed(steps):
        if any(value in live for value in step.outputs if value):
            live.update(_uses(step))
            needed.append(step)
    return needed[::-1]


def _simplified(
    steps: Sequence[Step], known: dict[int, Constant], tune: float
) -> tuple[list[Call], dict[int, int]]:
    """Fold small constants into `known` and compute repeated shape arithmetic once.

    Also returns, for each value that repeats an earlier one, that one.
    """
    captured = {value for step in steps if step.bodies for value in _uses(step)}
    calls: list[Call] = []
    same: dict[int, int] = {}
    seen: dict[Any, tuple[int, ...]] = {}
    for step in steps:
        operator, inputs = step.operator, tuple([same.get(value, value) for value in step.inputs])
        key: Any = None
        if (
            operator.name == "Identity" and inputs[0] in known and len(step.outputs) == 1
        ):  # how exporters share a weight
            known[step.outputs[0]] = known[inputs[0]]
            continue
        if (results := _folded(step, inputs, known)) is not None:
            known.update(
                (value, Constant(x)) for value, x in zip(step.outputs, results, strict=True) if value
            )
            if len(results) == 1 and results[0].size <= SMALL:
                key = (results[0].dtype, results[0].shape, results[0].tobytes())
        elif (operator.on_host or operator.name in _MEASURES) and _are_plain(step.attributes):
            key = (id(operator), inputs, tuple(map(bool, step.outputs)), repr(step.attributes))
        if key in seen and captured.isdisjoint(step.outputs):
            same.update(zip(step.outputs, seen[key], strict=True))
            continue
        if key is not None:
            seen[key] = step.outputs
        if results is None:
            places = (*operator.places, *[operator.rest or ""] * len(inputs))[: len(inputs)]
            bodies = {name: Program(body, body.outputs, known, tune) for name, body in step.bodies.items()}
            constants = tuple(map(known.get, inputs))
            calls.append(
                Call(step.label, operator, inputs, places, step.outputs, step.attributes, bodies, constants)
            )
    return calls, same


def _are_plain(attributes: Mapping[str, Any]) -> bool:
    return not any(isinstance(value, np.ndarray) for value in attributes.values())


def _folded(step: Step, inputs: Sequence[int], known: Mapping[int, Constant]) -> list[np.ndarray] | None:
    operator = step.operator
    if operator.on_host is None or operator.name in _GROWING:
        return None
    if not all(not value or (value in known and known[value].is_small) for value in inputs):
        return None
    try:
        with np.errstate(all="ignore"):
            result = operator.on_host(*[known[v].host if v else None for v in inputs], **step.attributes)
    except (ArithmeticError, IndexError, TypeError, ValueError):
        return None  # it may be in a branch that is never taken; if it runs, it raises then
    results = result if isinstance(result, tuple) else (result,)
    if len(results) < len(step.outputs) or not all(isinstance(x, (np.ndarray, np.generic)) for x in results):
        return None
    return [np.asarray(x) for x in results[: len(step.outputs)]]

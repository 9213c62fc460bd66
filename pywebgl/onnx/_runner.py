"""Running a program as compiled segments, with host steps between them where a shape depends on data.

A run is a generator that yields whenever it has to wait, so one piece of code serves `run` and `arun`.
Inside a trace nothing can wait: a call that yields there ends the segment, and runs outside it.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Sequence
from types import GeneratorType
from typing import Any

import numpy as np

from .._lazy import state
from .._transforms.compile import Compiled
from ._ops.registry import EITHER, GPU
from ._program import Call, Program
from ._recipes import Recipes
from ._spans import Varying
from ._values import SMALL, Constant, arrays_in, freeze, thaw, to_gpu
from ._waiting import Drain, Link, Read, Waiting

Values = dict[int, Any]

_REPORTED = (IndexError, MemoryError, NotImplementedError, OverflowError, TypeError, ValueError)


class Body:
    """A subgraph with the values that it takes from around it: what If, Loop and Scan are given."""

    def __init__(self, program: Program, outer: Values) -> None:
        self._program = program
        self._captured = {value: outer[value] for value in program.captures}
        self.output_types = [port.declared for port in program.outputs]

    @property
    def never_stops(self) -> bool:
        return self._program.never_stops

    def run(self, inputs: Sequence[Any], keep: int | None = None) -> Waiting[list[Any]]:
        """The outputs. The input at `keep` is left on the host, if it is there."""
        ports = self._program.inputs
        if len(inputs) != len(ports):
            raise ValueError(f"its subgraph takes {len(ports)} inputs, not {len(inputs)}")
        values = {
            port.value: x if at == keep else placed(self._program, port.value, x)
            for at, (port, x) in enumerate(zip(ports, inputs, strict=True))
        }
        return run(self._program, values | self._captured)


def placed(program: Program, value: int, x: Any) -> Any:
    """An input, uploaded unless it is a shape: each value of a host input needs a plan of its own."""
    if value in program.shapes and isinstance(x, np.ndarray) and x.size <= SMALL:
        return x.copy()  # a plan may keep it
    return to_gpu(x)


def run(program: Program, values: Values) -> Waiting[list[Any]]:
    at, calls = 0, program.calls
    while at < len(calls):
        if wanted := calls[at].unread_shapes(values):
            shapes = yield Read([values[value] for value in wanted])
            values.update(zip(wanted, shapes, strict=True))
        stop = at
        if state.trace is None and not calls[at].operator.dynamic:
            values = {value: x for value, x in values.items() if program.last_use.get(value, -1) >= at}
            stop = yield from _replay(program, at, values)
        if stop == at:
            yield from _call_and_wait(calls[at], values)
        at = max(stop, at + 1)
    known = program.constants
    return [known[p.value].value if p.value in known else values.get(p.value) for p in program.outputs]


def _replay(program: Program, start: int, values: Values) -> Waiting[int]:
    """Run the segment that begins at `start`, and return where it ends."""
    live = dict(zip(values, freeze(list(values.values())), strict=True))
    if start not in program.segments:
        # Without a cycle, dropping a session frees its textures at once.
        segment = Compiled(functools.partial(trace, weakref.proxy(program), start), program.tune)
        # Only the first time: warming up costs a run, and other shapes need few new programs.
        yield Link(functools.partial(segment.warm_up, live))
        program.segments[start] = segment
    stop, made = program.segments[start](live)
    values.update(zip(made, thaw(list(made.values())), strict=True))
    return int(stop)


def trace(program: Program, start: int, live: Values) -> tuple[int, Values]:
    """Go as far as can be gone without waiting. Returns that position, and the new values still needed."""
    values = dict(zip(live, thaw(list(live.values())), strict=True))
    # A gradient runs this without a trace, and must see each operator's own rule.
    stop, recipes = start, None if state.trace is None else Recipes(values, _results)
    for call in program.calls[start:]:
        if call.kind and recipes and recipes.follow(call):
            pass
        elif call.operator.dynamic or call.unread_shapes(values):
            break
        elif not call.bodies:
            _store(call, _results(call, call.given(values)), values)
        elif next(_call_and_wait(call, values), None) is not None:
            break
        stop += 1
    made = [value for value in values if value not in live and program.last_use.get(value, -1) >= stop]
    return stop, dict(zip(made, freeze([values[value] for value in made]), strict=True))


def _call_and_wait(call: Call, values: Values) -> Waiting[None]:
    if call.operator.dynamic:
        yield Drain(arrays_in([values.get(value) for value in call.inputs]))
    bodies = {name: Body(body, values) for name, body in call.bodies.items()}
    result = _apply(call, call.given(values), bodies)
    if isinstance(result, GeneratorType):
        try:
            result = yield from result
        except _REPORTED as error:
            raise _blamed(call, error) from error
    _store(call, _listed(call, result), values)


def _results(call: Call, inputs: list[Any]) -> list[Any]:
    return _listed(call, _apply(call, inputs, {}))


def _apply(call: Call, inputs: list[Any], bodies: dict[str, Body]) -> Any:
    if Varying in map(type, inputs):
        from ._varying import apply_varying  # which only a decoder needs

        return tuple(apply_varying(call, inputs, _results))
    try:
        if call.may_run_on_host and (hosted := _host_arguments(call, inputs)) is not None:
            assert call.operator.on_host is not None
            with np.errstate(all="ignore"):
                result = call.operator.on_host(*hosted, **call.attributes)
            if result is not NotImplemented:
                return result
        return call.operator.function(*map(_argument, inputs, call.places), **call.attributes, **bodies)
    except _REPORTED as error:
        raise _blamed(call, error) from error


def _argument(x: Any, place: str) -> Any:
    if isinstance(x, Constant):
        return x.array if place == GPU else x.value if place == EITHER else x.host
    return to_gpu(x) if place == GPU else x


def _host_arguments(call: Call, inputs: list[Any]) -> list[Any] | None:
    arguments = []
    for value, given in zip(call.inputs, inputs, strict=True):
        x = given.host if isinstance(given, Constant) and given.is_small else given
        if value and not isinstance(x, np.ndarray):
            return None
        arguments.append(x)
    return arguments


def _listed(call: Call, result: Any) -> list[Any]:
    results = result if isinstance(result, tuple) else (result,)
    if len(results) < len(call.outputs):
        raise ValueError(f"{call.label} has {len(call.outputs)} outputs, but makes {len(results)}")
    return [np.asarray(x) if isinstance(x, np.generic) else x for x in results]


def _store(call: Call, results: list[Any], values: Values) -> None:
    for value, x in zip(call.outputs, results, strict=False):
        if value:
            values[value] = x


def _blamed(call: Call, error: Exception) -> Exception:
    kind = next(kind for kind in _REPORTED[::-1] if isinstance(error, kind))
    return kind(f"{call.label}: {error}")

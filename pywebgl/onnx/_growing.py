"""One plan for a decoder's many lengths of `past`.

Inputs that grow are padded to the longest of a span of lengths, and the true length is a number on the GPU.
Outputs are cut back to their true shapes. Fed again, they are still padded underneath, so nothing is copied.
A model that `_varying` cannot follow is traced for each length, as any other is.
"""

from __future__ import annotations

import contextlib
import functools
import weakref
from typing import Any

import numpy as np

from .._arrays import Array, core
from .._ir import Shape
from .._ir import primitives as ir
from .._lazy import state
from .._transforms.compile import Compiled
from ._model import Port
from ._program import Call, Program
from ._runner import placed, run, trace
from ._spans import PASTS, Crossing, NoRule, Span, Varying
from ._values import freeze, thaw, to_gpu
from ._waiting import Link, Waiting

Values = dict[int, Any]

_SHORTEST = 2  # sizes of 0 and 1 follow rules of their own
_FIRST_CAPACITY = 64
_MOST_FAILURES = 32  # traces that come to nothing, before each length is left to its own plan
_TOTAL = 6  # GroupQueryAttention's total length


def _all_calls(program: Program) -> list[Call]:
    return [
        inner for call in program.calls for body in call.bodies.values() for inner in _all_calls(body)
    ] + program.calls


def _outputs(program: Program) -> set[int]:
    bodies = [body for call in _all_calls(program) for body in call.bodies.values()]
    return {port.value for graph in (program, *bodies) for port in graph.outputs}


def _follows_the_past(port: Port) -> bool:
    """Whether its last axis is likely to grow with the past. A wrong guess costs only time."""
    if not port.declared.shape or isinstance(size := port.declared.shape[-1], int):
        return False
    return (
        "past" in (size or "")
        or "total" in (size or "")
        or ("mask" in port.name and "encoder" not in port.name)
    )


class Growth:
    """What grows in one program, and its plans. `axes` is empty for a model that has no past."""

    def __init__(self, program: Program) -> None:
        ports, outputs = {port.value: port for port in program.inputs}, _outputs(program)
        self.axes: dict[int, int] = {}
        self._totals: set[int] = set()
        for call in _all_calls(program):
            operator, found = call.operator, {}
            if operator.name == "Concat" and call.outputs[0] in outputs:
                found = {call.inputs[0]: call.attributes["axis"]}
            elif places := PASTS.get((operator.domain, operator.name)):
                found = {value: -2 for at in places for value in call.inputs[at : at + 1]}
                self._totals.update(call.inputs[_TOTAL : _TOTAL + 1] if "Group" in operator.name else ())
            for value, axis in found.items():
                shape = ports[value].declared.shape if value in ports else None
                if shape and -len(shape) <= axis < len(shape) > 2 and not isinstance(shape[axis], int):
                    self.axes[value] = axis % len(shape)
        if self.axes:
            others = [
                port for port in program.inputs if port.value not in self.axes and _follows_the_past(port)
            ]
            self.axes |= {port.value: len(port.declared.shape or ()) - 1 for port in others}
        self._compiled = Compiled(functools.partial(_trace, weakref.proxy(program)), program.tune)
        self._spans: list[range] = []  # those that had to be cut short
        self._failures = 0
        self._linked = False

    def run(self, program: Program, values: Values) -> Waiting[list[tuple[Any, Shape | None]]]:
        """Each output, with its true shape if it is padded."""
        spans, failures = self._spans.copy(), self._failures
        if (
            self.axes
            and state.trace is None
            and not state.tapes
            and (found := (yield from self._run_padded(program, values)))
        ):
            return found
        try:
            results = yield from run(
                program, {value: placed(program, value, x) for value, x in values.items()}
            )
        except (IndexError, TypeError, ValueError):  # the feed was at fault, and not the span
            self._spans, self._failures = spans, failures
            raise
        return [(x, None) for x in results]

    def _run_padded(self, program: Program, values: Values) -> Waiting[list[tuple[Any, Shape | None]] | None]:
        first, axis = next(iter(self.axes.items()))
        if any(values[value] is None for value in self.axes):
            return None
        length = values[first].shape[axis]
        span = self._span_of(length)
        while length in span and len(span) > 1 and self._failures < _MOST_FAILURES:
            arguments = self._arguments(program, values, length, span)
            if not self._linked:
                yield Link(functools.partial(self._warm_up, arguments))
            try:
                results, self._linked = self._compiled(*arguments), True
            except NoRule:
                self._failures = _MOST_FAILURES
            except Crossing:  # something changes within the span, such as a table of positions that ends
                half = len(span) // 2
                span = span[:half] if length in span[:half] else span[half:]
                self._spans.insert(0, span)
                self._failures += 1
            else:
                return [_at_length(x, low, length - span[0], len(span) - 1) for x, low in results]
        return None

    async def _warm_up(self, arguments: tuple[Any, ...]) -> None:
        with contextlib.suppress(NoRule, Crossing):  # the run itself meets them again
            await self._compiled.warm_up(*arguments)

    def _span_of(self, length: int) -> range:
        end = max(_FIRST_CAPACITY, 1 << length.bit_length())
        whole = range(_SHORTEST if end == _FIRST_CAPACITY else end // 2, end)
        return next((span for span in self._spans if length in span), whole)

    def _arguments(self, program: Program, values: Values, length: int, span: range) -> tuple[Any, ...]:
        below, above = length - span[0], span[-1] - length
        live: Values = {}
        ends: Values = {}
        for value, x in values.items():
            if (axis := self.axes.get(value)) is not None and x.shape[axis] - below >= _SHORTEST:
                size = x.shape[axis]
                # One more than is needed, which is what a step of one token gives back.
                live[value], ends[value] = (
                    _padded(x, axis, size + above + 1),
                    (axis, size - below, size + above),
                )
            elif value in self._totals and isinstance(x, np.ndarray):
                live[value], ends[value] = np.asarray(x - below), None
            else:
                live[value] = placed(program, value, x)
        frozen = dict(zip(live, freeze(list(live.values())), strict=True))
        # Two, because a single number would be a constant, and cost a draw to fill in.
        return frozen, ends, span[0], span[-1], to_gpu(np.array([length, length], np.int64))


def _padded(x: Array | np.ndarray, axis: int, size: int) -> Any:
    shape = (*x.shape[:axis], size, *x.shape[axis + 1 :])
    if isinstance(x, np.ndarray):
        return to_gpu(np.pad(x, [(0, whole - part) for whole, part in zip(shape, x.shape, strict=True)]))
    node = x._node
    if (
        type(node.op) is ir.Slice
        and node.inputs
        and node.op == ir.Slice((0,) * x.ndim, (1,) * x.ndim, x.shape)
    ):
        x = Array(node.inputs[0])
    return x if x.shape == shape else core.window(x, (0,) * x.ndim, shape)


def _trace(program: Program, live: Values, ends: Values, first: int, last: int, length: Array) -> list[Any]:
    span = Span(range(first, last + 1), length[0])
    values = dict(zip(live, thaw(list(live.values())), strict=True))
    for value, end in ends.items():
        x = values[value]
        if end is None:
            values[value] = Varying(x, np.asarray(x + span.width, x.dtype), span)
        else:
            low, high = ((*x.shape[: end[0]], size, *x.shape[end[0] + 1 :]) for size in end[1:])
            values[value] = Varying(core.filled(0, x, low), core.window(x, (0,) * x.ndim, high), span)
    try:
        stop, made = trace(program, 0, values)
    except (IndexError, TypeError, ValueError) as error:  # if it is the true length's too, it is raised again
        raise Crossing from error
    if stop < len(program.calls):
        raise NoRule
    values |= dict(zip(made, thaw(list(made.values())), strict=True))
    results = []
    for port in program.outputs:
        x = program.constants[port.value].value if port.value in program.constants else values.get(port.value)
        if isinstance(x, list) and any(isinstance(item, Varying) for item in x):
            raise NoRule
        if isinstance(x, Varying):
            results.append((x.high, x.low.shape) if isinstance(x.high, Array) else (x.on_gpu(), None))
        else:
            results.append((freeze([x])[0], None))
    return results


def _at_length(x: Any, low: Shape | None, step: int, width: int) -> tuple[Any, Shape | None]:
    if low is None:
        return thaw([x])[0], None
    return x, tuple(
        [least + (most - least) // width * step for least, most in zip(low, x.shape, strict=True)]
    )

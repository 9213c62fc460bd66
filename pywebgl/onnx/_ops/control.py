"""Operators with subgraphs. They are generators, because a subgraph may have to wait for the GPU.

A branch joins the trace around it. A loop's body is compiled by itself, and replayed for each round.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.shapes import as_axis
from .._values import to_gpu
from .._waiting import Read, Waiting
from .registry import Value, operator

if TYPE_CHECKING:
    from .._runner import Body
    from .._signature import ValueType

Results = Waiting[tuple[Any, ...]]


@operator("If", host=["condition"])
def if_else(condition: np.ndarray, *, then_branch: Body, else_branch: Body) -> Results:
    return tuple((yield from (then_branch if condition.item() else else_branch).run([])))


def _stacked(rounds: list[list[Any]], at: int, declared: ValueType, axis: int = 0, step: int = 1) -> Value:
    if rounds:
        return pw.stack([to_gpu(results[at]) for results in rounds[::step]], axis=axis)
    shape = [size if isinstance(size, int) else 0 for size in declared.shape or ()]
    shape.insert(as_axis("axis", axis, len(shape) + 1), 0)
    return np.zeros(shape, declared.dtype or np.float32)


@operator("Loop", host=["limit", "condition"], either=["state"], dynamic=True)
def loop(limit: np.ndarray | None = None, condition: Any = None, *state: Any, body: Body) -> Results:
    going = np.array(True) if condition is None else condition
    carried = list(state)
    rounds: list[list[Any]] = []
    while going.item() and (limit is None or len(rounds) < limit.item()):
        going, *results = yield from body.run([np.array(len(rounds), np.int64), going, *carried], keep=1)
        carried = results[: len(state)]
        rounds.append(results[len(state) :])
        if isinstance(going, Array):
            (going,) = yield Read([going])
    scanned = body.output_types[1 + len(state) :]
    return (*carried, *[_stacked(rounds, at, declared) for at, declared in enumerate(scanned)])


@operator("Scan", 9, dynamic=True)
def scan(
    *inputs: Array,
    body: Body,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
) -> Results:
    if not 0 < num_scan_inputs <= len(inputs):
        raise ValueError(f"it cannot scan {num_scan_inputs} of {len(inputs)} inputs")
    carried, zeros = list(inputs[:-num_scan_inputs]), [0] * num_scan_inputs
    settings = zip(
        inputs[len(carried) :], scan_input_axes or zeros, scan_input_directions or zeros, strict=True
    )
    sources = [pw.moveaxis(x, axis, 0)[:: -1 if backwards else 1] for x, axis, backwards in settings]
    rounds = []
    for items in zip(*sources, strict=True):
        results = yield from body.run([*carried, *items])
        carried = results[: len(carried)]
        rounds.append(results[len(carried) :])
    types = body.output_types[len(carried) :]
    zeros = [0] * len(types)
    wanted = enumerate(zip(types, scan_output_axes or zeros, scan_output_directions or zeros, strict=True))
    scanned = [_stacked(rounds, at, kind, axis, -1 if back else 1) for at, (kind, axis, back) in wanted]
    return (*carried, *scanned)


@operator("Scan", 8, host=["lengths"], dynamic=True)
def scan_8(
    lengths: np.ndarray | None,
    *inputs: Array,
    body: Body,
    num_scan_inputs: int,
    directions: Sequence[int] = (),
) -> Results:
    """The first axis is a batch, whose members may be shorter than the second."""
    states = len(inputs) - num_scan_inputs
    batch, longest = inputs[-1].shape[:2]
    members = []
    for at in range(batch):
        length = longest if lengths is None else int(lengths[at])
        member = [*(x[at] for x in inputs[:states]), *(x[at, :length] for x in inputs[states:])]
        work = scan(*member, body=body, num_scan_inputs=num_scan_inputs, scan_input_directions=directions)
        results = [to_gpu(x) for x in (yield from work)]
        padded = [pw.pad(x, [(0, longest - length), *[(0, 0)] * (x.ndim - 1)]) for x in results[states:]]
        members.append([*results[:states], *padded])
    return tuple([pw.stack(column) for column in zip(*members, strict=True)])


@operator("SequenceMap", 17, dynamic=True)
def sequence_map(items: list[Array], *others: Any, body: Body) -> Results:
    columns = [other if isinstance(other, list) else [other] * len(items) for other in others]
    rounds = []
    for arguments in zip(items, *columns, strict=True):
        rounds.append((yield from body.run(arguments)))
    return tuple([[results[at] for results in rounds] for at in range(len(body.output_types))])

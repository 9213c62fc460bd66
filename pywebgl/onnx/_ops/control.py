"""Operators with subgraphs. They are generators, because a subgraph may have to wait for the GPU.

A branch joins the trace around it. A loop's body is compiled by itself, and replayed for each round.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.shapes import as_axis
from .._values import to_gpu
from .._waiting import Read, Waiting
from .attributes import Count, Flag, Subgraph
from .common import entries, sized
from .limits import check_rounds
from .registry import Value, operator
from .sequences import as_sequence

Results = Waiting[tuple[Any, ...]]


@operator("If", 1, "bool[]", host=["condition"])
def if_else(condition: np.ndarray, *, then_branch: Subgraph, else_branch: Subgraph) -> Results:
    if len(then_branch.output_types) != len(else_branch.output_types):
        raise ValueError("its branches have different numbers of outputs")
    return tuple((yield from (then_branch if condition.item() else else_branch).run([])))


def _stacked(rounds: list[list[Any]], at: int, declared: Any, axis: int = 0, step: int = 1) -> Value:
    if rounds:
        items = [results[at] for results in rounds[::step]]
        return pw.stack(to_gpu(as_sequence(items)), axis=axis)
    shape = [size if isinstance(size, int) else 0 for size in declared.shape or ()]
    shape.insert(as_axis("axis", axis, len(shape) + 1), 0)
    return np.zeros(sized(shape), declared.dtype or np.float32)


def _scanned_types(body: Subgraph, carried: int) -> list[Any]:
    if len(body.output_types) < carried:
        raise ValueError(f"its body has {len(body.output_types)} outputs, but must carry {carried} on")
    return list(body.output_types[carried:])


def _in_step(columns: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    if len(set(map(len, columns))) > 1:
        raise ValueError(f"the lengths that it goes along, {[*map(len, columns)]}, differ")
    check_rounds(len(columns[0]))
    return zip(*columns, strict=True)


@operator("Loop", 1, "index[] bool[] value", host=["limit", "condition"], either=["state"], dynamic=True)
def loop(limit: np.ndarray | None = None, condition: Any = None, *state: Any, body: Subgraph) -> Results:
    going = np.array(True) if condition is None else condition
    carried, scanned = list(state), _scanned_types(body, 1 + len(state))
    if going.item() and body.never_stops:
        if limit is None:
            raise ValueError("it has no trip count, and its condition never turns false")
        check_rounds(limit.item())
    rounds: list[list[Any]] = []
    while going.item() and (limit is None or len(rounds) < limit.item()):
        check_rounds(len(rounds) + 1)
        going, *results = yield from body.run([np.array(len(rounds), np.int64), going, *carried], keep=1)
        carried = results[: len(state)]
        rounds.append(results[len(state) :])
        if going is None or isinstance(going, list) or going.size != 1 or going.dtype != bool:
            raise TypeError("the first output of its body must be a single bool")
        if isinstance(going, Array):
            (going,) = yield Read([going])
    if not rounds and any(declared.shape is None for declared in scanned):
        # Only a round can tell what the empty results are like. One that would not have run may well fail.
        with contextlib.suppress(IndexError, ValueError):
            _, *results = yield from body.run([np.array(0, np.int64), np.array(True), *carried], keep=1)
            return (*carried, *[_stacked([[x]], 0, None)[:0] for x in results[len(state) :]])
    return (*carried, *[_stacked(rounds, at, declared) for at, declared in enumerate(scanned)])


@operator("Scan", 9, "tensor", dynamic=True)
def scan(
    *inputs: Array,
    body: Subgraph,
    num_scan_inputs: Count,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[Flag] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[Flag] = (),
) -> Results:
    if num_scan_inputs > len(inputs):
        raise ValueError(f"it cannot scan {num_scan_inputs} of {len(inputs)} inputs")
    carried = list(inputs[:-num_scan_inputs])
    types = _scanned_types(body, len(carried))
    settings = zip(
        inputs[len(carried) :],
        entries("scan_input_axes", scan_input_axes, num_scan_inputs),
        entries("scan_input_directions", scan_input_directions, num_scan_inputs),
        strict=True,
    )
    axes = entries("scan_output_axes", scan_output_axes, len(types))
    directions = entries("scan_output_directions", scan_output_directions, len(types))
    sources = [pw.moveaxis(x, axis, 0)[:: -1 if backwards else 1] for x, axis, backwards in settings]
    rounds = []
    for items in _in_step(sources):
        results = yield from body.run([*carried, *items])
        carried = results[: len(carried)]
        rounds.append(results[len(carried) :])
    wanted = enumerate(zip(types, axes, directions, strict=True))
    scanned = [_stacked(rounds, at, kind, axis, -1 if back else 1) for at, (kind, axis, back) in wanted]
    return (*carried, *scanned)


@operator("Scan", 8, "index[N] tensor[N,*]", host=["lengths"], dynamic=True)
def scan_8(
    lengths: np.ndarray | None,
    *inputs: Array,
    body: Subgraph,
    num_scan_inputs: Count,
    directions: Sequence[Flag] = (),
) -> Results:
    """The first axis is a batch, whose members may be shorter than the second."""
    states = len(inputs) - num_scan_inputs
    if states < 0 or any(x.ndim < 2 for x in inputs[states:]) or not len(inputs[0]):
        raise ValueError(f"its last {num_scan_inputs} inputs must each be a batch of one or more sequences")
    batch, longest = inputs[-1].shape[:2]
    check_rounds(batch * max(longest, 1))
    if lengths is not None and not ((lengths >= 0) & (lengths <= longest)).all():
        raise ValueError(f"the lengths {lengths} are not all from 0 to {longest}")
    members = []
    for at in range(batch):
        length = longest if lengths is None else int(lengths[at])
        member = [*(x[at] for x in inputs[:states]), *(x[at, :length] for x in inputs[states:])]
        work = scan(*member, body=body, num_scan_inputs=num_scan_inputs, scan_input_directions=directions)
        results = [to_gpu(x) for x in (yield from work)]
        padded = [pw.pad(x, [(0, longest - length), *[(0, 0)] * (x.ndim - 1)]) for x in results[states:]]
        members.append([*results[:states], *padded])
    return tuple([pw.stack(column) for column in zip(*members, strict=True)])


@operator("SequenceMap", 17, "seq value", dynamic=True)
def sequence_map(items: list[Array], *others: Any, body: Subgraph) -> Results:
    columns = [other if isinstance(other, list) else [other] * len(items) for other in others]
    rounds = []
    for arguments in _in_step([items, *columns]):
        rounds.append((yield from body.run(arguments)))
    return tuple([as_sequence([results[at] for results in rounds]) for at in range(len(body.output_types))])

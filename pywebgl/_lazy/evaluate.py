"""Running pending work, and reading results."""

from collections.abc import Collection, Sequence

import numpy as np

from .._ir import Graph
from .._ir.primitives import MOVEMENTS, POINTWISE
from .._references import outside_references
from . import state
from .capture import Capture, pending_order
from .checks import Check, merge
from .magnitude import MAY_BE_LARGE, is_large
from .narrowing import NARROW, Narrowing, range_of
from .node import JOIN, TRACED, Node, bytes_of, separated
from .spending import spent_bases, uninterrupted

_CHEAP = MOVEMENTS | POINTWISE


def evaluate(nodes: Sequence[Node]) -> None:
    """Give every node its data. The backend may only have queued the work."""
    roots = [node for node in nodes if node.data is None]
    if not roots:
        return
    if any([node.op is JOIN for node in roots]):  # noqa: C419
        return evaluate(separated(roots))
    if any(node.depth >= TRACED for node in roots):
        tracer = "pw.vmap" if state.examples else "pw.compile" if state.trace else None
        raise RuntimeError(
            f"an array has no value while {tracer} traces the function: return it and read it outside, "
            "and choose between values with pw.where instead of `if`"
            if tracer
            else "this array was made while pw.compile traced a function, or pw.vmap did, and has no value: "
            "return it instead"
        )
    order = pending_order(roots)
    if any([node.computed or type(node.op) not in _CHEAP for node in order if node.inputs]):  # noqa: C419
        references = outside_references(order)
        kept = dict.fromkeys([*roots, *_worth_keeping(order, references)])
        spent = spent_bases(order, references, kept)
    else:  # no step is worth keeping, and none writes
        kept, spent = dict.fromkeys(roots), []
    if spent:
        uninterrupted(_run, order, kept, spent)
    else:
        _run(order, kept, spent)


def _run(order: list[Node], kept: Collection[Node], spent: list[Node]) -> None:
    capture = Capture(order)
    graph = Graph(capture.instructions, tuple([capture.position[node] for node in kept]))
    inputs = [node.data for node in capture.inputs]
    if narrowing := Narrowing.of(graph, capture.constants):
        ranges = narrowing.ranges([range_of(capture.inputs[slot]) for slot in narrowing.slots])
        graph = narrowing.graph(narrowing.fitting(ranges))
        narrowing.note(ranges, kept)
    results = order[-1].backend.run(graph, capture.constants, inputs, list(map(capture.inputs.index, spent)))
    for node in order:
        node.computed = True
    for node, data in zip(kept, results, strict=True):
        if node.dtype in MAY_BE_LARGE:
            is_large(node)  # while it still has its inputs
        node.data, node.inputs, node.depth = data, (), 0
        state.new_bytes += bytes_of(node)
    state.new_bytes -= sum(map(bytes_of, spent))


def _worth_keeping(order: list[Node], references: list[int]) -> list[Node]:
    """Steps that something outside this work refers to, and that would be costly to compute again.

    Reference counts only guide speed and memory here: a step that is not kept stays lazy, and right.
    """
    inner = dict.fromkeys(order, 0)
    for node in order:
        for source in node.inputs:
            inner[source] = inner.get(source, 0) + 1
    kept: list[Node] = []
    costly: set[Node] = set()
    for node, count in zip(order, references, strict=True):
        if node.inputs and (
            type(node.op) not in _CHEAP or node.computed or not costly.isdisjoint(node.inputs)
        ):
            if count > inner[node] and type(node.op) not in MOVEMENTS:
                kept.append(node)
            else:
                costly.add(node)
    return kept


def read(nodes: Sequence[Node]) -> list[np.ndarray]:
    """The nodes' values, from one transfer. They share a backend."""
    checks, values = _with_flags(nodes)
    return _whole(nodes, _verified(checks, nodes[0].backend.read(values))) if nodes else []


async def read_async(nodes: Sequence[Node]) -> list[np.ndarray]:
    checks, values = _with_flags(nodes)
    return _whole(nodes, _verified(checks, await nodes[0].backend.read_async(values))) if nodes else []


def _with_flags(nodes: Sequence[Node]) -> tuple[tuple[Check, ...], list[object]]:
    state.reads += 1
    checks = merge(node.checks for node in nodes)
    wanted = [*(check.flag for check in checks), *separated(nodes)]
    evaluate(wanted)
    return checks, [node.data for node in wanted]


def _whole(nodes: Sequence[Node], arrays: list[np.ndarray]) -> list[np.ndarray]:
    """One array for each node, in its type, from one for each part as it is held."""
    for at, node in enumerate(nodes):
        if node.op is JOIN:
            both = np.empty(node.shape, node.dtype)
            both.real, both.imag = arrays[at : at + 2]
            arrays[at : at + 2] = [both]
        elif node.dtype in NARROW:
            arrays[at] = arrays[at].astype(node.dtype, copy=False)
    return arrays


def _verified(checks: tuple[Check, ...], arrays: list[np.ndarray]) -> list[np.ndarray]:
    for check, failed in zip(checks, arrays, strict=False):
        if not failed:
            check.close()
    if failures := merge([checks]):
        raise max(failures, key=lambda check: check.spoils).error()
    return arrays[len(checks) :]

"""Stacking a batch's items without a draw or an upload for each.

Items are usually the same few steps from host data or from rows of one array, and are still pending. Then
those sources are stacked by one upload or one gather, and the steps are taken once, for the whole batch.
"""

import math
from typing import Any

import numpy as np

from ...._arrays import core
from ...._arrays.array import Array
from ...._arrays.manipulation import stack
from ...._ir import Elementwise
from ...._ir import primitives as ir
from ...._lazy import record, state
from ...._lazy.node import CONSTANT, Node, Postponed

Nodes = tuple[Node, ...]
_STEPS = (Elementwise, ir.Cast, ir.Reshape, ir.Transpose, ir.Broadcast, ir.Slice)


def stacked(items: list[Array]) -> Array:
    nodes = tuple([x._node for x in items])
    sources: dict[Nodes, Any] = {}
    if state.tapes or state.trace is not None or not _collect(nodes, sources, set()) or not sources:
        return stack(items)
    batches = [make(source) for source, make in sources.items()]
    if nodes in sources:
        return batches[0]  # type: ignore[no-any-return]
    from ...._transforms.batching.transform import vmap

    def one_item(*examples: Array) -> Array:
        return Array(_again(nodes, {source: x._node for source, x in zip(sources, examples, strict=True)}))

    return vmap(one_item)(*batches)  # type: ignore[no-any-return]


def _inputs(nodes: Nodes) -> list[Nodes]:
    return list(zip(*[node.inputs for node in nodes], strict=True))


def _is_shared(nodes: Nodes) -> bool:
    first = nodes[0]
    if first.op is CONSTANT:
        return all(node.op is CONSTANT and repr(node.value) == repr(first.value) for node in nodes)
    return all(node is first for node in nodes)


def _collect(nodes: Nodes, sources: dict[Nodes, Any], seen: set[Nodes]) -> bool:
    """Note how to stack each source. False if the items differ in any other way."""
    first = nodes[0]
    if nodes in seen:
        return True
    seen.add(nodes)
    if len({(x.shape, x.dtype, x.backend, type(x.op)) for x in nodes}) > 1 or any(x.checks for x in nodes):
        return False
    if _is_shared(nodes):
        return True
    if all(getattr(x, "host", None) is not None or (x.op is CONSTANT and not x.shape) for x in nodes):
        sources[nodes] = _uploaded
    elif all(x.inputs for x in nodes) and type(first.op) in _STEPS:
        if all(x.op == first.op for x in nodes):
            return all(_collect(inputs, sources, seen) for inputs in _inputs(nodes))
        if type(first.op) is not ir.Slice or len({getattr(x.op, "steps", None) for x in nodes}) > 1:
            return False
        sources[nodes] = _gathered
        return _is_shared(_inputs(nodes)[0]) and all(map(_lies_inside, nodes))
    return nodes in sources


def _lies_inside(node: Any) -> bool:
    spans = zip(node.op.starts, node.op.steps, node.shape, node.inputs[0].shape, strict=True)
    return all(0 <= at < room and 0 <= at + (size - 1) * by < room for at, by, size, room in spans)


def _again(nodes: Nodes, done: dict[Nodes, Node]) -> Node:
    if nodes not in done and not _is_shared(nodes):
        done[nodes] = record.record(nodes[0].op, tuple([_again(x, done) for x in _inputs(nodes)]))  # type: ignore[arg-type]
    return done.get(nodes, nodes[0])


def _uploaded(nodes: Nodes) -> Array:
    hosts = [x.host if isinstance(x, Postponed) else x.value for x in nodes]
    return Array(record.upload(np.array(hosts, nodes[0].dtype), nodes[0].backend))


def _gathered(nodes: Any) -> Array:
    whole, shape = Array(nodes[0].inputs[0]), (len(nodes), *nodes[0].shape)
    strides = [math.prod(whole.shape[axis + 1 :]) for axis in range(whole.ndim)]
    starts = (np.array([x.op.starts for x in nodes]) @ strides).astype(np.int32)
    index = Array(record.upload(starts.reshape(-1, *[1] * whole.ndim), nodes[0].backend))
    for axis, (step, stride) in enumerate(zip(nodes[0].op.steps, strides, strict=True), 1):
        if shape[axis] > 1:
            index = index + core.iota(shape, axis, whole) * (step * stride)
    return core.gather(whole, index)

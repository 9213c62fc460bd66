"""Adding one primitive to the pending work."""

from collections.abc import Iterable

import numpy as np

from .._primitives import Backend, Scalar, Shape
from .._primitives.primitives import Iota, Primitive, Reshape
from . import hoarding, state
from .checks import Check, Fault, condense, is_crowded, merge
from .evaluate import evaluate
from .node import CONSTANT, SAFE_NESTING, TRACED, Node, held

_DEEP_IN_A_TRACE = TRACED + SAFE_NESTING


def record(op: Primitive, inputs: tuple[Node, ...]) -> Node:
    """Apply a primitive to one or more nodes, lazily."""
    backend = inputs[0].backend
    depth = 0
    checks: tuple[Check, ...] = ()
    for source in inputs:
        if source.backend is not backend:
            raise ValueError(
                f"{op.name}: the arrays are on different backends, {backend.name} "
                f"and {source.backend.name}; move one with pw.asarray(x.numpy())"
            )
        if source.depth > depth:
            depth = source.depth
        if source.checks and source.checks is not checks:
            checks = combine_checks((checks, source.checks))
    shape, dtype = op.result(*inputs)
    node = Node(op, inputs, shape, dtype, backend, depth + 1, checks)
    for tape in state.tapes:
        tape.append((node, inputs))
    if depth >= TRACED:
        if depth >= _DEEP_IN_A_TRACE and state.trace is not None:
            state.trace.deep.append(node)
    elif depth >= hoarding.look_depth and hoarding.is_due(node):
        evaluate([node, *(check.flag for check in checks if check.flag.depth < TRACED)])
    return node


def constant(value: Scalar, shape: Shape, dtype: np.dtype, backend: Backend) -> Node:
    """`value` is a Python scalar that fits `dtype`."""
    node = Node(CONSTANT, (), shape, dtype, backend)
    node.value = value
    return node


def iota(shape: Shape, axis: int, backend: Backend) -> Node:
    return Node(Iota(axis), (), shape, np.dtype(np.int32), backend)


def upload(host: np.ndarray, backend: Backend) -> Node:
    hoarding.note_new_bytes(host.nbytes)
    return held(backend.upload(host), host.shape, host.dtype, backend)


def checked(node: Node, flag: Node, fault: Fault) -> Node:
    """`node`, such that reading anything made from it raises the fault if `flag` is true."""
    result = record(Reshape(node.shape), (node,))
    result.checks = combine_checks((result.checks, (Check(flag, fault),)))
    return result


def combine_checks(groups: Iterable[tuple[Check, ...]]) -> tuple[Check, ...]:
    checks = merge(groups)
    if is_crowded(checks):
        checks = condense(checks)
        evaluate([check.flag for check in checks if check.flag.depth < TRACED])
    return checks


def settle_checks(nodes: Iterable[Node]) -> None:
    """Condense the checks of a loop's state together. Left alone, each node would get flags of its own."""
    settled: dict[frozenset[Check], tuple[Check, ...]] = {}
    for node in nodes:
        if len(node.checks) > 3 and len(node.checks) > 3 * len({check.fault for check in node.checks}):
            if (key := frozenset(node.checks)) not in settled:
                settled[key] = condense(node.checks)
            node.checks = settled[key]
    evaluate([check.flag for checks in settled.values() for check in checks])

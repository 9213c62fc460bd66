"""Adding one primitive to the pending work."""

from collections.abc import Iterable, Sequence

import numpy as np

from .._ir import Backend, Elementwise, Scalar, Shape
from .._ir.dtypes import BOOL, INT64, UINT64
from .._ir.primitives import Broadcast, Cast, Iota, Primitive, Reshape, Transpose
from . import backlog, state
from .checks import Check, Fault, condensed, merge
from .evaluate import evaluate
from .magnitude import MAY_BE_LARGE, MOST_EXACT, has_large_offset
from .narrowing import NARROW, stored_type
from .node import CONSTANT, JOIN, SAFE_NESTING, TRACED, ZERO, Node, Postponed, held, joined
from .unused import zeros_of

_DEEP_IN_A_TRACE = TRACED + SAFE_NESTING
_MOST_CHECKS = 16
_NEVER_SHRINK = frozenset({Elementwise, Cast, Reshape, Transpose, Broadcast})


def record(op: Primitive, inputs: tuple[Node, ...]) -> Node:
    """Apply a primitive to one or more nodes, lazily."""
    backend = inputs[0].backend
    depth, has_zeros = 0, False
    checks: tuple[Check, ...] = ()
    for source in inputs:
        if source.backend is not backend:
            raise ValueError(
                f"{op.name}: the arrays are on different backends, {backend.name} "
                f"and {source.backend.name}; move one with pw.asarray(x.numpy())"
            )
        if source.op is JOIN:
            return state.complex_rules().split(op, inputs)  # type: ignore[no-any-return]
        if source.depth > depth:
            depth = source.depth
        if source.checks and source.checks is not checks:
            checks = combine_checks((checks, source.checks)) if checks else source.checks
        if source.zeros:
            has_zeros = True
    shape, dtype = op.result(*inputs)
    node = Node(op, inputs, shape, dtype, backend, depth + 1, checks)
    if has_zeros:
        node.zeros = zeros_of(node)
    for tape in state.tapes:
        tape.append((node, inputs))
    if depth >= TRACED:
        if depth >= _DEEP_IN_A_TRACE and state.trace is not None:
            state.trace.deep.append(node)
        return node
    if type(op) not in _NEVER_SHRINK:
        backlog.watch(node)
    if state.new_bytes > backlog.slack and not (state.tapes or state.defers):  # a tape keeps what that frees
        backlog.review()
    if depth >= backlog.look_depth:
        backlog.relieve(node)
    return node


def record_with_scalar(row: Elementwise, node: Node, value: Scalar, node_first: bool) -> Node:
    """`record`, for a node and a scalar of its type: the commonest call, and one that seldom needs more."""
    dtype, backend, depth = node.dtype, node.backend, node.depth
    if state.tapes or node.zeros or depth >= backlog.look_depth or state.new_bytes > backlog.slack:
        scalar = constant(value, (), dtype, backend)
        return record(row, (node, scalar) if node_first else (scalar, node))
    scalar = Node(CONSTANT, (), (), dtype, backend, 0, ())
    scalar.value = value
    inputs = (node, scalar) if node_first else (scalar, node)
    return Node(row, inputs, node.shape, BOOL if row.predicate else dtype, backend, depth + 1, node.checks)


def constant(value: Scalar, shape: Shape, dtype: np.dtype, backend: Backend) -> Node:
    """`value` is a Python scalar that fits `dtype`."""
    if dtype.kind == "c":
        return joined(*[constant(x, shape, np.finfo(dtype).dtype, backend) for x in (value.real, value.imag)])
    node = Node(CONSTANT, (), shape, dtype, backend)
    node.value = value
    if not value:
        node.zeros = ZERO
    return node


def iota(shape: Shape, axis: int, backend: Backend) -> Node:
    return Node(Iota(axis), (), shape, np.dtype(np.int32), backend)


def upload(host: np.ndarray, backend: Backend) -> Node:
    if host.dtype.kind == "c":
        return joined(upload(host.real.copy(), backend), upload(host.imag.copy(), backend))
    state.new_bytes += host.nbytes
    if host.dtype not in NARROW:
        node = _sent(host, host.dtype, backend)
        node.large = host.dtype in MAY_BE_LARGE and has_large_offset(host)
        return node
    bounds = (int(host.min()), int(host.max())) if host.size else (0, 0)
    stored = host.astype(stored_type(host.dtype, bounds), copy=False)
    node = _sent(stored, INT64 if host.dtype.kind == "i" else UINT64, backend)
    node.bounds, node.large = bounds, max(-bounds[0], bounds[1]) > MOST_EXACT
    return node


def _sent(stored: np.ndarray, dtype: np.dtype, backend: Backend) -> Node:
    if state.postpones_uploads:
        return Postponed(stored.copy(), dtype, backend)
    return held(backend.upload(stored), stored.shape, dtype, backend)


def checked(node: Node, flag: Node, fault: Fault) -> Node:
    """`node`, such that reading anything made from it raises the fault if `flag` is true."""
    if node.op is JOIN:
        return joined(*[checked(part, flag, fault) for part in node.inputs])
    result = record(Reshape(node.shape), (node,))
    result.checks = combine_checks((result.checks, (Check(flag, fault),)))
    return result


def combine_checks(groups: Iterable[Sequence[Check]], most: int = _MOST_CHECKS) -> tuple[Check, ...]:
    separate = merge(groups)
    checks = condensed(separate, most)
    if checks is not separate:
        evaluate([check.flag for check in checks if check.flag.depth < TRACED])
    return checks

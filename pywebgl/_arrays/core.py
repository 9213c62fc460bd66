"""The primitives as functions of arrays, for the other modules to build on. They validate nothing.

Every result is a handle of its own: writing to it reaches no other array.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .._ir import Backend, Scalar, Shape
from .._ir import primitives as ir
from .._ir.dtypes import INT32, INT64
from .._lazy import evaluate, record, state
from .._lazy.checks import Fault
from .._lazy.narrowing import NARROW, SATURATED
from .._lazy.node import TRACED, Node
from .array import Array
from .shapes import with_size


def apply(op: ir.Primitive, *inputs: Array) -> Array:
    """Any primitive. The caller deals with empty inputs."""
    return Array(record.record(op, tuple([x._node for x in inputs])))


def backend_of(like: Array | None) -> Backend:
    return state.backend if like is None else like._value.backend


def constant(value: Scalar, shape: Shape, dtype: np.dtype, like: Array | None = None) -> Array:
    """A filled array that takes no memory, on `like`'s backend."""
    return Array(record.constant(value, shape, dtype, backend_of(like)))


def filled(value: Scalar, like: Array, shape: Shape | None = None) -> Array:
    """A constant of `like`'s type, and by default of its shape."""
    return constant(like.dtype.type(value).item(), like.shape if shape is None else shape, like.dtype, like)


def iota(shape: Shape, axis: int, like: Array | None = None) -> Array:
    """Each element's coordinate along `axis`. It takes no memory."""
    return Array(record.iota(shape, axis, backend_of(like)))


def coordinate(x: Array, axis: int, size: int | None = None) -> Array:
    """0, 1, 2... along `axis` of `x` (or up to `size`), shaped to broadcast against it."""
    shape = (x.shape[axis] if size is None else size, *[1] * (x.ndim - axis - 1))
    return iota(shape, 0, x)


def snapshot(x: Array) -> Array:
    """A copy. It is free, because values are immutable."""
    return Array(x._node)


def cast(x: Array, dtype: np.dtype) -> Array:
    node = x._node
    if node.dtype == dtype:
        return Array(node)
    apply_to = state.complex_rules().split if dtype.kind == "c" else record.record
    return Array(apply_to(ir.Cast(dtype), (node,)))


def as_int32(index: Array) -> Array:
    """An index as the primitives take it. A 64-bit one that does not fit stays out of every axis's range."""
    dtype = index._value.dtype
    if dtype is INT32:
        return index
    node = index._node
    if dtype is INT64 and type(node.op) is ir.Cast and node.inputs and node.inputs[0].dtype.kind == "f":
        return cast(Array(node.inputs[0]), INT32)  # which saturates too, with no 64-bit step
    return cast(apply(SATURATED, index) if dtype in NARROW else index, INT32)


def bitcast(x: Array, dtype: np.dtype) -> Array:
    return apply(ir.Bitcast(dtype), x)


def reshape(x: Array, shape: Shape) -> Array:
    """Unlike the public function, this takes any rank."""
    node = x._node
    return Array(node if node.shape == shape else record.record(ir.Reshape(shape), (node,)))


def transpose(x: Array, order: tuple[int, ...]) -> Array:
    return apply(ir.Transpose(order), x)


def broadcast(x: Array, shape: Shape) -> Array:
    return snapshot(x) if x.shape == shape else apply(ir.Broadcast(shape), x)


def window(x: Array, starts: Sequence[int], shape: Shape, steps: Sequence[int] | None = None) -> Array:
    """The slice primitive. It may overrun `x`; select those elements away with `where`."""
    return apply(ir.Slice(tuple(starts), tuple(steps or [1] * x.ndim), shape), x)


def flip(x: Array, axes: Iterable[int]) -> Array:
    starts, steps = [0] * x.ndim, [1] * x.ndim
    for axis in axes:
        if x.shape[axis] > 1:
            starts[axis], steps[axis] = x.shape[axis] - 1, -1
    return window(x, starts, x.shape, steps) if -1 in steps else snapshot(x)


def repeat(x: Array, axis: int, times: int, whole: bool = False) -> Array:
    """Each element along `axis` so many times, or else the `whole` axis."""
    if times == 1:
        return snapshot(x)
    before, after = x.shape[: axis + (not whole)], x.shape[axis + (not whole) :]
    spread = broadcast(reshape(x, (*before, 1, *after)), (*before, times, *after))
    return reshape(spread, with_size(x.shape, axis, x.shape[axis] * times))


def gather(x: Array, index: Array) -> Array:
    """`x.flat[index]` for an integer index, clamped into `x`. Arithmetic on the index fuses."""
    return apply(ir.Gather(), x, as_int32(index))


def scatter(kind: str, x: Array, index: Array, updates: Array) -> Array:
    """The matrix `x`, with each row of `updates` combined into the row that `index` names."""
    return apply(ir.Scatter(kind), x, as_int32(index), updates)


def scan(kind: str, x: Array, axis: int) -> Array:
    return snapshot(x) if x.shape[axis] <= 1 else apply(ir.Scan(kind, axis), x)


def checked(x: Array, failed: Array, message: str, error: type[Exception] = IndexError) -> Array:
    """`x`, such that a read that depends on it raises `error(message)` if the rank-0 `failed` is true."""
    return Array(record.checked(x._node, failed._node, Fault(error, message)))


def compute(arrays: Sequence[Array]) -> None:
    """Queue the arrays' pending work now, as one graph. It skips what `compile` or `vmap` traces."""
    if state.trace is None:
        evaluate.evaluate([x._node for x in arrays if x._node.depth < TRACED])


def read(arrays: Sequence[Array]) -> list[np.ndarray]:
    """Several arrays' values, from one graph and one transfer."""
    return evaluate.read([x._node for x in arrays])


async def read_async(arrays: Sequence[Array]) -> list[np.ndarray]:
    return await evaluate.read_async([x._node for x in arrays])


# rule(grad, result, *inputs) gives one array, or None, for each input.
OwnRule = Callable[..., Sequence[Array | None]]


class Tape(list[tuple[Node, tuple[Node, ...]]]):
    """Every node recorded while a function is differentiated, with its inputs."""

    def __init__(self) -> None:
        self.own_rules: dict[Node, OwnRule] = {}

    def copy(self) -> "Tape":
        other = Tape()
        other += self
        other.own_rules |= self.own_rules
        return other


def twin(node: Node) -> Node:
    """Another node with the same value. A gradient can tell the two apart, and backends fold it away."""
    return record.record(ir.Reshape(node.shape), (node,))


def detached(x: Array) -> Array:
    """A copy that no open gradient can follow back."""
    node = x._node
    if not state.tapes:
        return Array(node)
    tapes, state.tapes = state.tapes, []
    try:
        return Array(twin(node))
    finally:
        state.tapes = tapes


def with_gradient(result: Array, inputs: Sequence[Array], rule: OwnRule) -> Array:
    """`result`, differentiated by `rule` as a function of `inputs` alone, however it was computed.

    A rule that uses only its arguments can be differentiated again. Broadcasting is undone for it.
    """
    if not state.tapes:
        return result
    if any(x.dtype.kind == "c" for x in (result, *inputs)):
        return state.complex_rules().with_gradient(result, inputs, rule)  # type: ignore[no-any-return]
    sources = tuple([x._node for x in inputs])
    result = detached(result)
    for tape in state.tapes:
        assert isinstance(tape, Tape)
        tape.append((result._node, sources))
        tape.own_rules[result._node] = rule
    return result

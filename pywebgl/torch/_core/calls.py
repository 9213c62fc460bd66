"""Running a function of arrays on tensors, and writing into tensors, so that gradients can follow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.core import Tape
from ..._arrays.placement import assign
from ..._arrays.views import _view, broadcast_value
from ..._ir.dtypes import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64
from ..._ir.primitives import Reshape
from ..._lazy import state
from ..._lazy.node import CONSTANT, JOIN, TRACED, Node, joined
from . import dtypes, mode, sharing
from .sharing import MIRRORS
from .steps import Recorded
from .tensor import Edge, Tensor, wrap

_PLAIN = frozenset({int, float, bool, str, type(None), slice, type(Ellipsis)})
_SINGLE = {FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}


def edge_of(x: Tensor) -> Edge | None:
    """Where the gradient by `x` goes, if it has one."""
    base = x._base
    if base is not None and base._edge is not x._base_edge:
        _follow_base(x, base)
    return (x, 0) if x._requires_grad else x._edge


def _follow_base(x: Tensor, base: Tensor) -> None:
    """The base has been written, so the view's history starts again from it."""
    x._base_edge = base._edge
    if _whole_of(x) is x:
        return
    enabled, mode.grad_enabled = mode.grad_enabled, True
    try:
        x._edge = run("AsStridedBackward0", lambda whole: _same_view(x, core.snapshot(whole)), (base,))._edge
    finally:
        mode.grad_enabled = enabled


def _whole_of(x: Tensor) -> Tensor:
    """Its base, unless that has since been given other `.data` or reshaped in place."""
    if x._base is not None:
        whole = x._base._array
        if _is_view_of(x._array, whole) and (whole._root is None or whole._step in x._array._steps()):
            return x._base
        x._base = None
    return x


def _is_view_of(view: Array, x: Array) -> bool:
    return view._root is (x if x._root is None else x._root)


def _same_view(x: Tensor, whole: Array) -> Array:
    """The view of `whole` that `x` is of its base."""
    assert x._base is not None
    whole._mutable()
    for step in x._array._steps()[len(x._base._array._steps()) :]:
        whole = _view(step.op, whole)
    return whole


def _settle(leaf: Array) -> None:
    """Compute a leaf by itself, so that a loop's first step has the shaders of the later ones."""
    node = leaf._value
    if leaf._root is None and state.trace is None and node.depth < TRACED and not state.examples:
        if node.op is CONSTANT:
            leaf._value = Node(Reshape(node.shape), (node,), node.shape, node.dtype, node.backend, 1)
        core.compute([leaf])


class Call:
    """The inputs that an operator has taken so far."""

    __slots__ = ("edges", "has_double", "inputs", "is_view", "reads", "shared", "sources", "tape", "tracks")

    def __init__(self, tracks: bool, reads: bool, is_view: bool = False) -> None:
        self.tracks, self.reads, self.is_view, self.has_double = tracks, reads, is_view, False
        self.inputs: dict[Node, tuple[Tensor, Edge | None]] = {}
        self.sources: list[Node] = []
        self.edges: list[Edge] = []
        self.shared: list[Array] = []
        self.tape: Tape | None = None

    def take(self, x: Tensor) -> Array:
        array = x._array
        if MIRRORS and self.reads:
            sharing.pull(array)
            self.shared.append(array)
        if array._value.dtype in _SINGLE:
            self.has_double = True
        if not self.tracks:
            return array
        if x._requires_grad and (array._value.data is None or array._value.op is CONSTANT):
            _settle(array)
        edge, node = edge_of(x), array._node
        if node.op is JOIN and not self.is_view:
            # Its parts must be its own: z.conj() shares one with z, and a constant one would be folded away.
            node = joined(
                *[
                    core.detached(Array(part))._node if state.tapes else core.twin(part)
                    for part in node.inputs
                ]
            )
            array = Array(node)
        elif (known := self.inputs.get(node)) is not None:
            if known[0] is x or (edge is None and known[1] is None):
                return array
            array = core.detached(array) if state.tapes else Array(core.twin(node))  # as in x * x.detach()
            node = array._node
        self.inputs[node] = x, edge
        if edge is not None:
            if self.tape is None:
                self.tape = Tape()
                state.tapes.append(self.tape)
                state.defers = True
            self.sources.append(node)
            self.edges.append(edge)
        return array

    def unwrapped(self, x: Any) -> Any:
        kind = type(x)
        if kind in _PLAIN:
            return x
        if isinstance(x, Tensor):
            return self.take(x)
        if kind is list or kind is tuple:
            return kind([self.unwrapped(item) for item in x])
        if kind is dtypes.dtype:
            x = x._numpy
        elif isinstance(x, np.generic):
            return x.item()
        elif isinstance(x, tuple):
            items = [self.unwrapped(item) for item in x]
            return kind(*items) if hasattr(x, "_fields") else tuple(items)
        if isinstance(x, (np.dtype, np.ndarray, Array)):
            self.has_double |= (x if isinstance(x, np.dtype) else x.dtype) in _SINGLE
        return x


def array_of(x: Any) -> Any:
    """The array of a tensor, or the arrays in lists and tuples of them. It shares the tensor's memory.

    Inside an operator, this makes the tensor one of its inputs, so that it gets a gradient.
    """
    return (mode.call or Call(False, True)).unwrapped(x)


def run(
    name: str,
    function: Callable[..., Any],
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
    differentiable: bool = True,
    view: bool = False,
    exact: bool = False,
    pulls: bool = True,
) -> Any:
    """Call a function of arrays with tensors. The arrays that it returns become tensors.

    With `view`, only the first argument has a gradient, and results may share its memory. Unless `exact`,
    double precision that no argument had or named is taken for pywebgl's own widening, and undone. Without
    `pulls`, no NumPy array that shares the arguments' memory is looked at.
    """
    inputs, outer = Call(differentiable and mode.grad_enabled, pulls, view), mode.call
    mode.call, defers = inputs, state.defers
    try:
        if view:
            arrays = [inputs.unwrapped(args[0])]
            inputs.tracks = False
            arrays += map(inputs.unwrapped, args[1:])
        else:
            arrays = list(map(inputs.unwrapped, args))
        if kwargs:
            result = function(*arrays, **{key: inputs.unwrapped(x) for key, x in kwargs.items()})
        else:
            result = function(*arrays)
        made: list[Tensor] = []
        narrows = not (exact or inputs.has_double or mode.default_float is FLOAT64)
        result = _wrapped(result, made, args[0] if view else None, narrows)
    finally:
        mode.call, state.defers = outer, defers
        if inputs.tape is not None:
            state.tapes.pop()
    if inputs.tape is not None and (made := [x for x in made if x._array._value.dtype.kind in "fc"]):
        step = Recorded(name, inputs.edges, inputs.tape, inputs.sources, [x._array._value for x in made])
        for at, x in enumerate(made):
            x._edge = step, at
    for array in inputs.shared:
        sharing.push(array)
    return result


def _wrapped(result: Any, made: list[Tensor], viewed: Any, narrows: bool) -> Any:
    if isinstance(result, Array):
        if isinstance(viewed, Tensor):
            if result is viewed._array:
                return viewed
            if _is_view_of(result, viewed._array):
                made.append(_view_of(viewed, result))
                return made[-1]
        if narrows and result._value.dtype in _SINGLE:
            result = core.cast(result, _SINGLE[result._value.dtype])
        made.append(wrap(Array(result._node)))
        return made[-1]
    if isinstance(result, (tuple, list)):
        items = [_wrapped(item, made, viewed, narrows) for item in result]
        return type(result)(*items) if hasattr(result, "_fields") else type(result)(items)
    return result


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """`run`, for a layer's function, which may write into its first argument, or return it or a view of it.

    A write that is returned, as with `inplace=True`, has a history. Any other, such as to a mean, has none.
    """
    name = getattr(function, "__name__", type(function).__name__)
    first = next((x for x in (*args, *kwargs.values()) if isinstance(x, Tensor)), None)
    if first is None:
        return run(name, function, args, kwargs)
    array, root = first._array, sharing.root_of(first._array)
    outcome, view = "", array

    def watched(*arrays: Any, **named: Any) -> Any:
        nonlocal outcome, view
        before = root._node
        result = function(*arrays, **named)
        if result is array and root._node is not before:
            outcome, result = "written", core.snapshot(array)
            root._rebind(before)
        elif result is array:
            outcome = "same"
        elif isinstance(result, Array) and result._root is root:
            outcome, view = "view", result
        return result

    result = run(name, watched, args, kwargs)
    if outcome == "view":
        edge, result = result._edge, _view_of(first, view)
        result._edge = edge
    return store(name, first, result) if outcome == "written" else first if outcome == "same" else result


def _view_of(parent: Tensor, array: Array) -> Tensor:
    x: Tensor = wrap(array)
    if mode.grad_enabled or edge_of(parent) is None:
        x._base = base = parent if parent._base is None else parent._base
        x._base_edge = base._edge
    return x


def write(target: Tensor, value: Tensor | Array, name: str = "CopyBackwards") -> Tensor:
    """Put `value`, cast and broadcast, into `target` and all that shares its memory. Returns `target`."""
    array = target._array
    source = value if isinstance(value, Tensor) else wrap(core.snapshot(value))
    if MIRRORS:
        sharing.pull(source._array)
        sharing.pull_root(array)
    if mode.grad_enabled and array.dtype.kind in "fc" and (edge_of(target) or edge_of(source)):
        _write_with_history(target, source, name)
    else:
        assign(array, _fitted(source._array, array))
    if MIRRORS:
        sharing.push(array)
    return target


def _fitted(value: Array, like: Array) -> Array:
    if value._value.shape == like._value.shape and value._value.dtype is like._value.dtype:
        return value
    if value.dtype.kind == "c" and like.dtype.kind not in "cb":
        value = value.real
    return broadcast_value("copy_", core.cast(value, like.dtype), like.shape)


def _write_with_history(target: Tensor, value: Tensor, name: str) -> None:
    whole = _whole_of(target)
    if whole._requires_grad:
        what = "a leaf Variable" if whole is target else "a view of a leaf Variable"
        raise RuntimeError(f"{what} that requires grad is being used in an in-place operation.")

    if mode.compiling is not None and id(whole) not in mode.compiling.born:
        mode.not_replayable("gives an older tensor a history")

    def written(old: Array, new: Array) -> Array:
        old = core.snapshot(old)
        part = old if whole is target else _same_view(target, old)
        assign(part, _fitted(new, part))
        return old

    is_result = name == "" and whole is target and value._array.dtype is target._array.dtype
    if not is_result:
        name = name or "CopyBackwards" if whole is target else "CopySlices"
        value = run(name, written, (whole, value), exact=True)
    assign(whole._array, value._array)
    old, whole._edge = whole._edge, value._edge
    if old is not None and whole._edge is not None and old[1] in (old[0]._retained or ()):
        step, at = whole._edge
        step._retained = (step._retained or {}) | {at: old[0]._retained.pop(old[1])}


def rewrite_history(target: Tensor, value: Tensor) -> Tensor:
    """Give `target`, which has been written already, the history of `value`."""
    _write_with_history(target, value, "")
    return target


def store(op: str, target: Tensor, result: Tensor) -> Tensor:
    """Put an operator's new result into `target`, as its in-place form does."""
    old, new = target._array._value, result._array._value
    if new.shape != old.shape:
        raise RuntimeError(
            f"{op}: output with shape {list(old.shape)} doesn't match the broadcast shape {list(new.shape)}"
        )
    if new.dtype is not old.dtype and not dtypes.is_castable(new.dtype, old.dtype):
        raise RuntimeError(
            f"{op}: result type {new.dtype} can't be cast to the desired output type {old.dtype}"
        )
    return target if result is target else write(target, result, "")

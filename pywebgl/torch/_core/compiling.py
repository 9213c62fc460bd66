"""`torch.compile`: `pw.compile`, wherever that gives what the plain function gives.

A function runs plainly until one call has shown that it can be replayed: it read no tensor's value, changed
no Python value, kept no new tensor, and left no history for a later `backward`. So an optimiser can make its
state first.
"""

import functools
import gc
import types
import weakref
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ..._arrays.array import Array
from ..._lazy import state
from ..._lazy.trace import guarded
from ..._transforms.compile import Call, Compiled
from ..._transforms.guards import is_atom, signature
from ..._transforms.trees import flatten, mapped, unflatten
from ..._transforms.watching import watched
from . import mode, sharing
from .calls import array_of, edge_of
from .tensor import Tensor, wrap

_MOST_TRIALS = 3
_MOST_SIGNATURES = 64
_FOR_LATER = "takes or returns a tensor that a later backward may need"
_KEPT = "kept"  # in place of a gradient that is still the tensor that it was


class _Watch:
    """What one call does besides computing. While it is traced, older tensors' gradients are kept here."""

    def __init__(self, grads: dict[int, Tensor | None] | None = None) -> None:
        self.born: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()
        self.leaves: dict[int, Tensor] = {}  # the older tensors whose `.grad` is used
        self.grads = grads
        self.obstacle = ""

    def note(self, x: Tensor) -> None:
        self.born[id(x)] = x

    def refuse(self, obstacle: str) -> None:
        """The call does something that a replay would not do again."""
        if self.grads is not None:
            raise RuntimeError(f"compile: the function {obstacle}")
        self.obstacle = self.obstacle or obstacle

    def _holds(self, x: Tensor) -> bool:
        if id(x) in self.born:
            return False
        self.leaves[id(x)] = x
        if self.grads is not None and id(x) not in self.grads:
            self.refuse("uses the gradient of a tensor that it did not use before")
        return self.grads is not None

    def grad_of(self, x: Tensor) -> Tensor | None:
        return self.grads[id(x)] if self._holds(x) else x._grad  # type: ignore[index]

    def set_grad(self, x: Tensor, grad: Tensor | None) -> None:
        if self._holds(x):
            self.grads[id(x)] = grad  # type: ignore[index]
        else:
            x._grad = grad

    def call(self, function: Callable[..., Any], args: Any, kwargs: Any) -> tuple[Any, list[Any]]:
        """The result, and the tensors in it."""
        mode.compiling = self
        try:
            result = function(*args, **kwargs)
        finally:
            mode.compiling = None
        leaves: list[Any] = []
        flatten(result, leaves)
        tensors = [x for x in leaves if isinstance(x, Tensor)]
        for x in tensors:
            if id(x) not in self.born or x._base is not None and id(x._base) not in self.born:
                self.refuse("returns a tensor that it did not make")
            elif (edge := edge_of(x)) and (x._requires_grad or not edge[0]._is_used):
                self.refuse(_FOR_LATER)
        return result, tensors


class _Untraceable(Exception):
    pass


class _Replayer:
    """The function in `pw.compile`, on arrays, with the gradients of its leaves going in and out."""

    def __init__(self, function: Callable[..., Any], leaves: list[Tensor]) -> None:
        self._leaves = leaves
        self._roots: set[int] = set()  # the ids of the arrays that its traces took from outside

        def traced(args: Any, kwargs: Any, grads: list[Array | None]) -> Any:
            return self._trace(function, args, kwargs, grads)

        self._compiled = Compiled(traced, watch=True)

    def _trace(self, function: Callable[..., Any], args: Any, kwargs: Any, grads: list[Array | None]) -> Any:
        assert state.trace is not None
        for x in self._leaves:
            guarded(x, "_identity")
        before = list(map(_as_tensor, grads))
        after = dict(zip(map(id, self._leaves), before, strict=True))
        result, _ = _Watch(after).call(function, *mapped(_as_tensor, (args, kwargs)))
        pairs = zip(before, after.values(), strict=True)
        changed = [_KEPT if new is old is not None else new for old, new in pairs]
        self._roots.update(state.trace.captured)
        return mapped(lambda x: x._array if isinstance(x, Tensor) else x, (result, changed))

    def __call__(self, args: Any, kwargs: Any) -> Any:
        given: list[Any] = []
        structure = flatten((args, kwargs, [x._grad for x in self._leaves]), given)
        arrays = [array_of(x) if isinstance(x, Tensor) else x for x in given]
        try:
            call = Call(self._compiled, unflatten(structure, iter(arrays)), {})
        except (RuntimeError, TypeError) as error:  # no array has changed yet
            raise _Untraceable(error) from error
        shared = list(map(sharing.root_by_id, self._roots.intersection(sharing.MIRRORS)))
        for x in shared:
            sharing.pull(x)
        result, grads = call.run()
        for x, grad in zip(self._leaves, grads, strict=True):
            if grad is not _KEPT:
                x._grad = _as_tensor(grad)
        for x in (*shared, *call.arguments.arrays) if sharing.MIRRORS else ():
            sharing.push(x)
        return mapped(_as_tensor, result)


class _Plan:
    """What is known about the calls with one signature."""

    def __init__(self) -> None:
        self.trials, self.obstacle = 0, ""
        self.replayer: _Replayer | None = None

    def try_out(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """Call the function plainly, and find out whether a replay would do all that it does."""
        given: list[Any] = []
        flatten((args, kwargs), given)
        watch, reads = _Watch(), state.reads
        objects = [x for x in given if not isinstance(x, Tensor) and not is_atom(x)]
        (result, tensors), reach = watched(lambda: watch.call(function, args, kwargs), function, objects)
        if state.reads != reads:
            watch.refuse("reads a tensor's value")
        if source := reach.draws.source_used():
            watch.refuse(f"draws random numbers from {source}")
        if name := reach.what_was_only_changed() or reach.what_differs_next_time():
            watch.refuse(f"changes `{name}`")
        if any(isinstance(x, (Array, np.ndarray)) or not isinstance(x, Hashable) for x in objects):
            watch.refuse("takes an array that is no tensor, or an object that has no hash")
        for x in given:
            if isinstance(x, Tensor) and (type(x) is not Tensor or edge_of(x)):
                watch.refuse(_FOR_LATER if type(x) is Tensor else "takes a subclass of Tensor")
        expected = [x for x in (*tensors, *(x._grad for x in watch.leaves.values())) if x is not None]
        known = {id(y) for x in expected for y in (x, x._base)}
        if not watch.obstacle and not known.issuperset(watch.born):
            gc.collect()
            if not known.issuperset(watch.born):
                watch.refuse("keeps a new tensor")
        self.trials = _MOST_TRIALS if watch.obstacle == _FOR_LATER else self.trials + 1
        self.obstacle = watch.obstacle or self.obstacle
        if not watch.obstacle:
            self.replayer = _Replayer(function, list(watch.leaves.values()))
        return result


class CompiledFunction:
    """What `torch.compile` makes of a function."""

    def __init__(self, function: Callable[..., Any], fullgraph: bool) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._fullgraph = function, fullgraph
        self._plans: dict[Hashable, _Plan] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledFunction, (self._function, self._fullgraph)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if mode.compiling is not None or state.trace is not None or state.tapes:
            return self._function(*args, **kwargs)
        plan = self._plan_for((args, kwargs))
        if plan.replayer is not None:
            try:
                return plan.replayer(args, kwargs)
            except _Untraceable as error:
                plan.replayer, plan.obstacle = None, f"cannot be traced: {error}"
        if plan.trials < _MOST_TRIALS:
            return plan.try_out(self._function, args, kwargs)
        if self._fullgraph and plan.obstacle != _FOR_LATER:
            raise RuntimeError(f"compile: fullgraph=True, but the function {plan.obstacle}")
        return self._function(*args, **kwargs)

    def _plan_for(self, arguments: Any) -> _Plan:
        leaves: list[Any] = []
        key = flatten(arguments, leaves), mode.grad_enabled, mode.default_float, *map(_signature, leaves)
        if key not in self._plans and len(self._plans) >= _MOST_SIGNATURES:
            del self._plans[next(iter(self._plans))]
        return self._plans.get(key) or self._plans.setdefault(key, _Plan())


def _signature(x: Any) -> Hashable:
    if isinstance(x, Tensor):
        return type(x), signature(x._array), edge_of(x) is None
    return signature(x) if is_atom(x) else (id(x), getattr(x, "training", None))


def _as_tensor(x: Any) -> Any:
    return wrap(x) if isinstance(x, Array) else x

"""Trace a function once for each signature, then replay it."""

import functools
import types
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, ParamSpec, TypeVar, overload

import numpy as np

from .._arrays.array import Array
from .._arrays.convert import from_host
from .._arrays.placement import assign
from .._errors import FAULTS, ContextLostError
from .._graph import state
from .._graph.losses import holders, is_lost
from .._graph.node import Node, placeholder
from .._graph.replay import Replay
from .._graph.trace import Trace
from .trees import flatten, unflatten

__all__ = ["compile"]

P = ParamSpec("P")
R = TypeVar("R")

_MOST_SIGNATURES = 32
_MOST_VARIANTS = 8  # of one signature, told apart by flags such as `training`
_TUNING_SECONDS = 10.0
_ARRAY = object()


class _Plan:
    """One trace of the function, and how its results are put back into Python objects."""

    def __init__(
        self, function: Callable[..., Any], structure: Hashable, leaves: list[Any], tune: float
    ) -> None:
        state.trace = trace = Trace()
        try:
            arguments, results = self._trace(function, structure, leaves)
            if trace.has_escaped_arrays():
                raise RuntimeError(
                    "compile: the function stored a new array outside itself, which a replay would not do "
                    "again. Return it, alone or in tuples, lists and dicts, or make it beforehand and write "
                    "into it with `x[...] = value`"
                )
            self.replay = Replay(trace, arguments, results, tune)
        finally:
            state.trace = None
            trace.close()
        self._written = {id(handle) for handle in self.replay.written}

    def _trace(
        self, function: Callable[..., Any], structure: Hashable, leaves: list[Any]
    ) -> tuple[list[Node], list[Node]]:
        leaves = [Array(placeholder(x._value)) if isinstance(x, Array) else x for x in leaves]
        stand_ins = [x for x in leaves if isinstance(x, Array)]
        arguments = [x._node for x in stand_ins]
        args, kwargs = unflatten(structure, iter(leaves))
        returned: list[Any] = []
        self._structure = flatten(function(*args, **kwargs), returned)
        self._returned = [_ARRAY if isinstance(x, Array) else x for x in returned]
        self._written_arguments = [at for at, x in enumerate(stand_ins) if x._node is not arguments[at]]
        results = [*(stand_ins[at] for at in self._written_arguments), *returned]
        return arguments, [x._node for x in results if isinstance(x, Array)]

    def __call__(self, arrays: list[Array]) -> Any:
        if self._written or self._written_arguments:
            self._refuse_aliases(arrays)
        results = map(Array, self.replay([x._node for x in arrays]))
        for at in self._written_arguments:
            assign(arrays[at], next(results))
        return unflatten(self._structure, (next(results) if x is _ARRAY else x for x in self._returned))

    async def warm_up(self, arrays: list[Array]) -> None:
        if self.replay.executable is not None:
            await self.replay.executable.warm_up(self.replay.load([x._node for x in arrays]))

    def _refuse_aliases(self, arrays: list[Array]) -> None:
        """The trace took its inputs to be separate, so a write to one would not show in its twin."""
        roots = [id(x if x._root is None else x._root) for x in arrays]
        shared = not self._written.isdisjoint(roots)
        for at in self._written_arguments:
            shared |= roots.count(roots[at]) > 1 or roots[at] in map(id, self.replay.read)
        if shared:
            raise ValueError(
                "compile: the function writes to an array that it also receives under another name; "
                "pass a copy"
            )


class Compiled(Generic[P, R]):
    """What `compile` returns."""

    def __init__(self, function: Callable[P, R], tune: bool | float = False) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._tune = function, tuning_seconds("compile", tune)
        self._plans: OrderedDict[Hashable, list[_Plan]] = OrderedDict()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if state.trace is not None or state.tapes:  # an outer trace or gradient must see each primitive
            return self._function(*args, **kwargs)
        result: R
        plan, arrays = self._plan(args, kwargs)
        try:
            result = plan(arrays)
        except FAULTS:
            if not self._retire_if_damaged(plan, arrays):
                raise
            plan, arrays = self._rebuilt(args, kwargs)
            result = plan(arrays)
        return result

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _CompiledMethod(self, instance)

    async def warm_up(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Trace for these arguments and link the programs, without blocking the page or changing state."""
        plan, arrays = self._plan(args, kwargs)
        try:
            await plan.warm_up(arrays)
        except FAULTS:
            if not self._retire_if_damaged(plan, arrays):
                raise
            plan, arrays = self._rebuilt(args, kwargs)
            await plan.warm_up(arrays)

    def glsl(self, *args: P.args, **kwargs: P.kwargs) -> list[str]:
        """The fragment shaders that a call with these arguments draws with, in order of first use."""
        plan, arrays = self._plan(args, kwargs)
        if plan.replay.executable is None:
            return []
        return plan.replay.executable.sources(plan.replay.load([x._node for x in arrays]))

    def _plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Plan, list[Array]]:
        leaves: list[Any] = []
        structure = flatten((args, kwargs), leaves)
        leaves = [from_host("compile", x) if isinstance(x, np.ndarray) else x for x in leaves]
        key = (structure, state.backend.name, *map(_signature, leaves))
        variants = self._plans.get(key, [])
        plan = next((plan for plan in variants if plan.replay.applies()), None)
        if plan is None:
            plan = _Plan(self._function, structure, leaves, self._tune)
            self._plans[key] = [plan, *variants[: _MOST_VARIANTS - 1]]
            if len(self._plans) > _MOST_SIGNATURES:
                self._plans.popitem(last=False)
        self._plans.move_to_end(key)
        return plan, [x for x in leaves if isinstance(x, Array)]

    def _retire_if_damaged(self, plan: _Plan, arrays: list[Array]) -> bool:
        """Whether a fault has destroyed something that the call needs. Tracing again may replace it."""
        if plan.replay.has_lost_own_values() or plan.replay.lost_handles():
            for variants in self._plans.values():
                variants[:] = [other for other in variants if other is not plan]
            return True
        return any(is_lost(x._node) for x in arrays)

    def _rebuilt(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Plan, list[Array]]:
        """A plan whose inputs all exist, or an error that names those to reload."""
        plan, arrays = self._plan(args, kwargs)
        lost = [*plan.replay.lost_handles(), *(x for x in arrays if is_lost(x._node))]
        if not lost:
            return plan, arrays
        self._retire_if_damaged(plan, arrays)
        arguments = {f"argument {at}": x for at, x in enumerate(args, 1)} | kwargs
        names = ", ".join(holders(lost, self._function, arguments))
        forms = [f"{x._value.dtype}{list(x._value.shape)}" for x in lost]
        raise ContextLostError(
            f"compile: the GPU has lost arrays that the function needs: {', '.join(forms[:4])}"
            f"{f' and {len(lost) - 4} more' if len(lost) > 4 else ''}. Reload {names or 'them'}, with "
            "load_state_dict or `x[...] = values`, and call it again"
        )


class _CompiledMethod:
    def __init__(self, compiled: Compiled[..., Any], instance: object) -> None:
        self._call = types.MethodType(compiled, instance)
        self.warm_up = types.MethodType(compiled.warm_up, instance)
        self.glsl = types.MethodType(compiled.glsl, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)


def tuning_seconds(op: str, tune: bool | float) -> float:
    if not tune >= 0:
        raise ValueError(f"{op}: tune is True, False or a number of seconds, not {tune}")
    return _TUNING_SECONDS if tune is True else float(tune)


def _signature(leaf: Any) -> Hashable:
    if isinstance(leaf, Array):
        return leaf._value.shape, leaf._value.dtype, leaf._value.backend.name
    if not isinstance(leaf, Hashable):
        raise TypeError(f"compile: a {type(leaf).__name__} argument is neither an array nor hashable")
    # As text, so that -0.0 is not 0.0 and NaN is itself.
    return type(leaf), repr(leaf) if isinstance(leaf, (float, np.floating)) else leaf


@overload
def compile(function: Callable[P, R], *, tune: bool | float = False) -> Compiled[P, R]: ...
@overload
def compile(*, tune: bool | float = False) -> Callable[[Callable[P, R]], Compiled[P, R]]: ...
def compile(function: Callable[P, R] | None = None, *, tune: bool | float = False) -> Any:
    """Make `function` fast: trace it once for each signature, fuse its work, and replay the draws.

    The signature is the arrays' shapes and types, the other arguments' values, and modules' `training`
    flags. Arrays that the function reads or writes from outside are looked at on every call, so new
    weights take effect. Other Python values that it captures are frozen at the trace.

    With `tune`, the first call for each signature times several methods for its heaviest kernels on this
    device, for about that many seconds (True means 10). See `export_tuning`.
    """
    return functools.partial(Compiled, tune=tune) if function is None else Compiled(function, tune)

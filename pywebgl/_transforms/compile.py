"""Trace a function once for each signature, then replay it."""

import functools
import re
import types
import warnings
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, ParamSpec, TypeVar, overload

from .._arrays.array import Array
from .._errors import ContextLostError, retried, retried_async
from .._lazy import state
from .._lazy.damage import is_lost
from .replay import Arguments, Replay
from .trees import flatten

__all__ = ["compile"]

P = ParamSpec("P")
R = TypeVar("R")

_MOST_SIGNATURES = 32
_MOST_VARIANTS = 8  # of one signature, told apart by outside values such as `training`
_MOST_TRACES_IN_A_ROW = 10  # before a warning
_TUNING_SECONDS = 10.0


class Compiled(Generic[P, R]):
    """What `compile` returns."""

    def __init__(self, function: Callable[P, R], tune: bool | float = False, watch: bool = False) -> None:
        """Without `watch`, the caller knows that no Python value that the function reads ever changes."""
        functools.update_wrapper(self, function, updated=())
        self._function, self._tune, self._watch = function, tuning_seconds("compile", tune), watch
        self._replays: OrderedDict[Hashable, list[Replay]] = OrderedDict()
        self._traces_in_a_row = 0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if state.trace is not None or state.tapes:  # an outer trace or gradient must see each primitive
            return self._function(*args, **kwargs)
        result: R = Call(self, args, kwargs).run()
        return result

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _CompiledMethod(self, instance)

    async def warm_up(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Trace for these arguments and link the programs, without blocking the page or changing state."""
        call = Call(self, args, kwargs)
        await retried_async(lambda: call.replay.warm_up(call.arguments), call.recover)

    def glsl(self, *args: P.args, **kwargs: P.kwargs) -> list[str]:
        """The fragment shaders that a call with these arguments draws with, in order of first use."""
        call = Call(self, args, kwargs)
        return call.replay.sources(call.arguments)

    def _replay_for(self, arguments: Arguments) -> Replay:
        key = arguments.signature
        variants = self._replays.setdefault(key, [])
        self._replays.move_to_end(key)
        if len(self._replays) > _MOST_SIGNATURES:
            self._replays.popitem(last=False)
        for fits in (Replay.fits, Replay.adapt):
            for at, replay in enumerate(variants):
                if fits(replay, arguments):
                    variants.insert(0, variants.pop(at))
                    self._traces_in_a_row = 0
                    return replay
        replay = Replay(self._function, arguments, self._tune, self._watch)
        cause = replay.spoiled_by or next((other.changed for other in variants if other.changed), None)
        if not replay.spoiled_by:
            others = [other for other in variants if not replay.takes_over_from(other)]
            variants[:] = [replay, *others[: _MOST_VARIANTS - 1]]
        self._traces_in_a_row += cause is not None
        if cause is not None and self._traces_in_a_row == _MOST_TRACES_IN_A_ROW:
            warnings.warn(
                f"compile: the function is traced again on every call, which is slow, because `{cause}` may "
                "differ each time. Pass what changes as an array argument, or keep it in a pywebgl array",
                RuntimeWarning,
                stacklevel=4,
            )
        return replay

    def _forget(self, replay: Replay) -> None:
        for variants in self._replays.values():
            variants[:] = [other for other in variants if other is not replay]


class Call:
    """One call's arguments, and the replay that serves them."""

    def __init__(self, compiled: Compiled[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._compiled, self._args, self._kwargs = compiled, args, kwargs
        self.arguments = Arguments(args, kwargs)
        self.replay = compiled._replay_for(self.arguments)

    def run(self) -> Any:
        return retried(lambda: self.replay.run(self.arguments), self.recover)

    def recover(self) -> bool:
        """Trace again if a fault has destroyed something that the call needs, or name what to reload."""
        if self.replay.has_lost_own_values() or self.replay.lost_handles():
            self._compiled._forget(self.replay)
        elif not any(is_lost(x._node) for x in self.arguments.arrays):
            return False
        self.arguments = Arguments(self._args, self._kwargs)
        self.replay = self._compiled._replay_for(self.arguments)
        lost = [*self.replay.lost_handles(), *(x for x in self.arguments.arrays if is_lost(x._node))]
        if not lost:
            return True
        self._compiled._forget(self.replay)
        forms = [f"{x._value.dtype}{list(x._value.shape)}" for x in lost]
        raise ContextLostError(
            f"compile: the GPU has lost arrays that the function needs: {', '.join(forms[:4])}"
            f"{f' and {len(lost) - 4} more' if len(lost) > 4 else ''}. Reload "
            f"{', '.join(self._holders(set(map(id, lost)))) or 'them'}, with load_state_dict or "
            "`x[...] = values`, and call it again"
        )

    def _holders(self, lost: set[int]) -> list[str]:
        """The arguments and variables that lead to the arrays with these ids."""
        guards = self.replay.guards
        arrays = [(guards.names[id(x)], x) for x in guards.objects if isinstance(x, Array)]
        for name, tree in [
            *((f"argument {at}", x) for at, x in enumerate(self._args, 1)),
            *self._kwargs.items(),
        ]:
            leaves: list[Any] = []
            flatten(tree, leaves)
            arrays += [(name, x) for x in leaves if isinstance(x, Array)]
        found = [(name, key) for name, x in arrays for key in (id(x), id(x._root)) if key in lost]
        names = [name for name, _ in found]
        if lost.difference(key for _, key in found):  # an optimiser keeps its arrays to itself
            names += [
                guards.names[id(x)]
                for x in guards.objects
                if hasattr(type(x), "load_state_dict") and not hasattr(type(x), "forward")
            ]
        return sorted({re.split(r"[.\[]", name)[0] for name in names})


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


@overload
def compile(function: Callable[P, R], *, tune: bool | float = False) -> Compiled[P, R]: ...
@overload
def compile(*, tune: bool | float = False) -> Callable[[Callable[P, R]], Compiled[P, R]]: ...
def compile(function: Callable[P, R] | None = None, *, tune: bool | float = False) -> Any:
    """Make `function` fast: trace it once for each signature, fuse its work, and replay the draws.

    The signature is the arrays' shapes and types, and the other arguments' values. What the function reads
    from outside is looked at on every call: new contents of arrays are used, and a changed Python value,
    such as a global or an attribute, makes it trace again. Its Python code runs only when it is traced.

    With `tune`, the first call for each signature times several methods for its heaviest kernels on this
    device, for about that many seconds (True means 10). See `export_tuning`.
    """
    if function is None:
        return functools.partial(compile, tune=tune)
    return Compiled(function, tune, watch=True)

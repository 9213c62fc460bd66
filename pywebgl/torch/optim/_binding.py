"""Running `pywebgl.optim`'s rules for an optimiser whose plain dicts a program may change at any time."""

import contextlib
import functools
from collections.abc import Iterator
from operator import is_
from typing import Any

import numpy as np

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.placement import assign
from ..._lazy import state as lazy
from ..._lazy.transaction import atomically
from ..._transforms.compile import Compiled
from ...optim._group import configure
from .._core.calls import array_of, run
from .._core.tensor import Tensor, wrap


@contextlib.contextmanager
def _outside_any_trace() -> Iterator[None]:
    trace, lazy.trace = lazy.trace, None
    try:
        yield
    finally:
        lazy.trace = trace


def _switches(settings: dict[str, Any]) -> list[bool]:
    """What decides which state there is."""
    return [bool(value) for name, value in settings.items() if name != "lr"]


class _Part:
    """An optimiser of `pywebgl.optim` for some parameters of one group. It starts from what `state` holds."""

    def __init__(self, owner: Any, group: dict[str, Any], parameters: list[Tensor]) -> None:
        self.group, self.parameters, self.settings = group, parameters, owner._settings(group)
        self.engine = owner._rule_for(group)([x._array for x in parameters], **self.settings)
        self.held = held = self.engine.param_groups[0]
        kept = [owner.state.get(x, {}) for x in parameters]
        steps = [float(x.get("step", any(value is not None for value in x.values()))) for x in kept]
        held._steps = held._uploaded(np.array(steps, np.float32))
        for buffers, values in zip(held._buffers, kept, strict=True):
            for name, target in buffers.items():
                if values.get(name) is not None:
                    assign(target, _fitted(type(owner).__name__, name, values[name], target))

    def publish(self, at: int, kept: dict[str, Any], counts: bool) -> None:
        """Make the tensors in a parameter's state those that the rule writes."""
        arrays = {"step": self.held._steps[at, ...]} if counts else {}
        for name, array in (arrays | self.held._buffers[at]).items():
            if isinstance(kept.get(name), Tensor):
                kept[name]._array = array
            else:
                kept[name] = wrap(array)


def _fitted(op: str, name: str, value: Any, target: Array) -> Array:
    x = array_of(value) if isinstance(value, Tensor) else core.filled(value, target)
    if x.shape != target.shape:
        raise ValueError(f"{op}: the state {name!r} has the shape {x.shape}, not {target.shape}")
    return core.cast(x, target.dtype)


def _update(parts: list[_Part], grads: list[list[Array | None]]) -> None:
    for part, own in zip(parts, grads, strict=True):
        pairs = zip(part.held._parameters, own, strict=True)
        part.engine._apply({id(x): grad for x, grad in pairs if grad is not None})


class Binding:
    """The rules' arrays for an optimiser as it is now. Its `state` holds tensors that share them."""

    def __init__(self, owner: Any) -> None:
        self.version = object()  # a trace holds only while this stays
        self._parts: list[_Part] = []
        self._others = [x for x in owner._parameters() if not x.is_floating_point()]
        with _outside_any_trace():
            for group in owner.param_groups:
                waiting = [x for x in group["params"] if x.is_floating_point()]
                while waiting:  # parameters that share an array are updated one after the other
                    places = sorted({id(x._array): at for at, x in enumerate(waiting)}.values())
                    self._parts.append(_Part(owner, group, [waiting.pop(at) for at in places[::-1]][::-1]))
        self._publish(owner, [[owner.state.get(x) or None for x in part.parameters] for part in self._parts])
        self._plain = functools.partial(_update, self._parts)
        self._compiled: Any = Compiled(self._plain)

    def _publish(self, owner: Any, marks: list[list[Any]]) -> None:
        with _outside_any_trace():
            for part, own in zip(self._parts, marks, strict=True):
                for at, x in enumerate(part.parameters):
                    if own[at] is not None:
                        part.publish(at, owner.state.setdefault(x, {}), owner._counts_steps)
        self._seen = _contents(owner)

    def follow(self, owner: Any) -> bool:
        """Take over new settings and new `.data`. False if more has changed, so that this is of no use."""
        now = _contents(owner)
        if len(now) != len(self._seen) or not all(map(is_, now, self._seen)):
            return False
        with _outside_any_trace():
            for part in self._parts:
                if (settings := owner._settings(part.group)) != part.settings:
                    if _switches(settings) != _switches(part.settings):
                        return False
                    configure([(part.held, part.held._settings | settings)])
                    part.settings = settings
                arrays, before = [x._array for x in part.parameters], part.held._parameters
                if not all(map(is_, arrays, before)):
                    alike = [x.shape for x in arrays] == [x.shape for x in before]
                    if not alike or len(set(map(id, arrays))) < len(arrays):
                        return False
                    part.held._parameters, self.version, self._compiled = arrays, object(), None
        return True

    def step(self, owner: Any) -> None:
        for x in self._others:
            if x.grad is not None:
                raise TypeError(f"{type(owner).__name__}: parameters of {x.dtype} are not supported")
        grads = [[x.grad for x in part.parameters] for part in self._parts]
        run("step", self._apply, ([part.parameters for part in self._parts], grads), differentiable=False)
        for part, own in zip(self._parts, grads, strict=True):
            pairs = zip(part.parameters, own, strict=True)
            if any(grad is not None and not owner.state.get(x) for x, grad in pairs if part.held._buffers[0]):
                self._publish(owner, grads)
                break

    def _apply(self, _: Any, grads: list[list[Array | None]]) -> None:
        """A replay costs little Python. A program that sets `.data` in each step never gets to one."""
        grads = [[None if x is None else core.snapshot(x) for x in own] for own in grads]
        if self._compiled is None:
            self._compiled = Compiled(self._plain)
            atomically(self._plain, grads)
        else:
            self._compiled(grads)


def _contents(owner: Any) -> list[Any]:
    """All the objects that a binding was made from."""
    found: list[Any] = []
    for group in owner.param_groups:
        found += (group, owner._rule_for(group))
        for x in group["params"]:
            found += (x, x.dtype)
            if kept := owner.state.get(x):
                found += [
                    getattr(value, "_array", value) for value in kept.values() if isinstance(value, Tensor)
                ]
                found += [kept.get("step")] if owner._counts_steps else []
    return found

"""What a function touched while `compile` watched it."""

from __future__ import annotations

import gc
import weakref
from typing import TYPE_CHECKING, Any

from . import state
from .node import INPUT, TRACED, Node, placeholder

if TYPE_CHECKING:
    from .handle import Handle


class Captured:
    """A handle from outside the function: its stand-in, and its value so far."""

    __slots__ = ("current", "handle", "initial")

    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        self.initial = self.current = placeholder(handle._value)


class Trace:
    def __init__(self) -> None:
        self.captured: dict[int, Captured] = {}
        self.guards: dict[tuple[int, str], tuple[object, str, Any]] = {}
        self.born: list[weakref.ref[Handle]] = []
        self.deep: list[Node] = []  # too far down a chain to be freed by recursion

    def read(self, handle: Handle) -> Node:
        return self._entry(handle).current

    def write(self, handle: Handle, node: Node) -> None:
        self._entry(handle).current = node

    def _entry(self, handle: Handle) -> Captured:
        entry = self.captured.get(id(handle))
        if entry is None:
            entry = self.captured[id(handle)] = Captured(handle)
        return entry

    def has_escaped_arrays(self) -> bool:
        """Whether the function stored a traced array somewhere, which a replay would not do again."""

        def any_alive() -> bool:
            return any((handle := ref()) is not None and handle._value.depth >= TRACED for ref in self.born)

        if not any_alive():
            return False
        gc.collect()
        return any_alive()

    def close(self) -> None:
        """Let go of everything: handles made during the trace keep it alive."""
        for node in self.deep:
            node.op, node.inputs = INPUT, ()
        self.captured, self.guards, self.born, self.deep = {}, {}, [], []


def guarded(owner: object, attribute: str) -> Any:
    """Read an attribute, such as a module's `training`, and make it part of the trace's signature."""
    value = getattr(owner, attribute)
    if state.trace is not None:
        state.trace.guards.setdefault((id(owner), attribute), (owner, attribute, value))
    return value

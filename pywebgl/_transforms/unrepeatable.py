"""What gives another answer each time that it is asked: the host's random numbers, clocks and iterators."""

import contextvars
import os
import pickle
import sys
import time
import weakref
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

from .guards import is_foreign, is_in_c, package_of

_CLOCKS = ("time", "monotonic", "perf_counter", "process_time")
_SOURCES = {
    id(os.urandom),
    id(os.getenv),
    *(id(getattr(time, name + unit)) for name in _CLOCKS for unit in ("", "_ns")),
}
_STATES: dict[str, Callable[[Any], Any]] = {
    "Random": lambda source: source.getstate(),
    "RandomState": lambda source: source.get_state(legacy=False),
    "Generator": lambda source: source.bit_generator.state,
    "BitGenerator": lambda source: source.state,
}
_SHARED = {"random": ("random", "_inst"), "np.random": ("numpy.random.mtrand", "_rand")}


def is_unreadable(value: Any) -> bool:
    """Whether no guard can tell what the function would get from this."""
    kind = type(value)
    if package_of(kind.__module__) in ("pyodide", "_pyodide"):  # a JavaScript object
        return True
    if hasattr(kind, "__next__") and not isinstance(kind.__next__, FunctionType):
        return True
    if not callable(value) and any(
        is_in_c(base) and not is_foreign(base.__module__) for base in kind.__mro__
    ):
        return True  # another package's extension type, such as a data frame's storage
    is_datetime = kind is type and value.__module__ == "datetime" and hasattr(value, "today")
    return is_datetime or id(value) in _SOURCES or kind in (contextvars.ContextVar, *weakref.ProxyTypes)


def asks_for_entropy(frame: FrameType) -> bool:
    if frame.f_globals.get("__name__") != "random":
        return False
    name = frame.f_code.co_qualname
    return name.startswith("SystemRandom.") or (name == "Random.seed" and frame.f_locals["a"] is None)


class Draws:
    """Notices a draw by the state of the generator. Neither module is imported for that."""

    def __init__(self) -> None:
        self.has_fresh_seed = False
        self._sources: dict[int, tuple[str, Callable[[], bytes], bytes]] = {}
        self._missing = dict(_SHARED)
        self.note_modules()

    def note_modules(self) -> None:
        """The function may be the first to import them."""
        for label, (module, name) in list(self._missing.items()):
            if (source := getattr(sys.modules.get(module), name, None)) is not None:
                del self._missing[label]
                self.note(source, label)

    def note(self, source: Any, label: str) -> bool:
        """False if this is not a generator."""
        for base in type(source).__mro__:
            if base.__name__ == "SystemRandom":  # which has no state, and is seen at work
                return True
            if base.__name__ in _STATES and package_of(base.__module__) in ("random", "numpy"):

                def state(read: Callable[[Any], Any] = _STATES[base.__name__]) -> bytes:
                    return pickle.dumps(read(source))

                self._sources.setdefault(id(source), (label, state, state()))
                return True
        return False

    def source_used(self) -> str | None:
        used = [f"`{label}`" for label, state, before in self._sources.values() if state() != before]
        return used[0] if used else "a fresh seed" if self.has_fresh_seed else None

    def refuse(self) -> None:
        if source := self.source_used():
            raise RuntimeError(
                f"compile: the function drew random numbers from {source}, and "
                "every later call would repeat them. Use pw.random, or draw them outside and pass them in"
            )

"""Finding the Python values that a function reads while it is traced.

The interpreter tells us of each function as it starts. Its bytecode gives the globals, closure variables
and attributes that it can read, and their values are noted before it runs.
"""

import contextlib
import gc
import importlib.util
import sys
import threading
from collections.abc import Callable, Iterator
from operator import getitem
from types import CodeType, FrameType
from typing import Any

from .guards import package_of
from .reach import Reach, is_ours, is_watched
from .reads import Reads, Use, reads_of
from .unrepeatable import asks_for_entropy

# Nothing that these do or call reaches a result.
_BYSTANDERS = ("_frozen_importlib", "importlib", "logging")


def watched(call: Callable[[], Any], function: Any, arguments: list[Any]) -> tuple[Any, Reach]:
    """The result of `call`, which calls `function`, and all that this could read."""
    watcher = _Watcher(sys._getframe())
    reach = watcher.reach
    reach.pin(function, getattr(function, "__name__", type(function).__name__))
    for at, argument in enumerate(arguments):
        reach.follow(getitem, arguments, at, Use(), type(argument).__name__)
    reach.explore()
    with watcher.ignoring_the_collector(), _reporting_calls(watcher.on_call):
        result = call()
    watcher.follow_imports()
    reach.explore()
    return result, reach


class _Watcher:
    def __init__(self, base: FrameType) -> None:
        self.reach = Reach()
        self._base = id(base)
        self._thread = threading.get_ident()
        self._started: dict[tuple[int, int], tuple[CodeType, Reads]] = {}  # by code and globals
        self._imports: list[str] = []
        self._is_collecting = False

    @contextlib.contextmanager
    def ignoring_the_collector(self) -> Iterator[None]:
        """It runs finalisers and other libraries' callbacks at any moment."""

        def first(phase: str, info: object) -> None:
            self._is_collecting = True

        def last(phase: str, info: object) -> None:
            self._is_collecting = phase == "start"

        gc.callbacks[:] = [first, *gc.callbacks, last]
        try:
            yield
        finally:
            gc.callbacks.remove(first)
            gc.callbacks.remove(last)

    def on_call(self, frame: FrameType) -> bool:
        """False if this code will never matter."""
        code, module, reach = frame.f_code, frame.f_globals.get("__name__"), self.reach
        if package_of(module) == "pywebgl" and not is_watched(module):
            return False
        if self._is_collecting or threading.get_ident() != self._thread:
            return True
        if (started := self._started.get((id(code), id(frame.f_globals)))) is not None:
            opens_first = started[1].any_attribute_of_first
        elif not is_watched(module):
            reach.draws.note_modules()
            reach.draws.has_fresh_seed |= asks_for_entropy(frame) and not self._serves_a_bystander(frame)
            opens_first = True  # as `dataclasses.asdict(settings)` does, and the methods of a `UserDict`
        elif self._serves_a_bystander(frame):
            return True
        else:
            opens_first = self._start(code, frame.f_globals).any_attribute_of_first
        if opens_first and code.co_argcount:
            reach.open(id(frame.f_locals.get(code.co_varnames[0])))
        reach.explore()
        return True

    def _serves_a_bystander(self, frame: FrameType | None) -> bool:
        while frame is not None and id(frame) != self._base:
            if package_of(frame.f_globals.get("__name__")) in _BYSTANDERS or _is_printing(frame):
                return True
            frame = frame.f_back
        return False

    def _start(self, code: CodeType, scope: dict[str, Any]) -> Reads:
        reads, reach = reads_of(code), self.reach
        self._started[id(code), id(scope)] = code, reads
        reach.add_code(code, reads)
        if "globals" in reads.globals:
            reach.unreadable = "globals()"
        for name, uses in reads.globals.items():
            for use in uses:
                reach.follow(dict.get, scope, name, use, name)
        for name, uses in reads.attributes.items():
            for use in uses:
                reach.add_attribute(name, use)
        for owner, name, use in reads.attributes_of_globals:
            if not is_ours(scope.get(owner)):
                reach.add_attribute(name, use)
        if not all(name and is_ours(scope.get(name)) for name in reads.reflected):
            reach.open_all()
        for name in filter(None, reads.imports):
            with contextlib.suppress(ImportError):
                self._imports.append(importlib.util.resolve_name(name, scope.get("__package__")))
        self.follow_imports()
        return reads

    def follow_imports(self) -> None:
        for name in filter(sys.modules.__contains__, self._imports):
            self.reach.pin(sys.modules[name], name)


def _is_printing(frame: FrameType) -> bool:
    """A notebook's `print` ends in Python code."""
    if frame.f_code.co_name not in ("write", "flush"):
        return False
    return id(frame.f_locals.get("self")) in (id(sys.stdout), id(sys.stderr))


@contextlib.contextmanager
def _reporting_calls(on_call: Callable[[FrameType], bool]) -> Iterator[None]:
    """Call `on_call` as each Python function starts. Debuggers and coverage tools go on working."""
    if sys.version_info >= (3, 12):
        monitoring, start = sys.monitoring, sys.monitoring.events.PY_START
        tool = next(tool for tool in (4, 3, 5, 2, 1, 0) if monitoring.get_tool(tool) is None)
        monitoring.use_tool_id(tool, "pywebgl")
        monitoring.register_callback(
            tool, start, lambda code, offset: None if on_call(sys._getframe(1)) else monitoring.DISABLE
        )
        monitoring.set_events(tool, start)
        try:
            yield
        finally:
            monitoring.set_events(tool, 0)
            monitoring.register_callback(tool, start, None)
            monitoring.free_tool_id(tool)
    else:
        previous: Any = sys.getprofile()
        sys.setprofile(lambda frame, event, argument: event == "call" and on_call(frame))
        try:
            yield
        finally:
            if previous is None or callable(previous):
                sys.setprofile(previous)
            else:
                previous.enable()  # cProfile's

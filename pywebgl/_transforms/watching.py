"""Finding the Python values that a function reads while it is traced.

The interpreter tells us of each function as it starts. Its bytecode gives the globals, closure variables
and attribute names that it can read. Those names are followed from the compiled function and its
arguments, before the code that names them runs, so an object that no code names is never looked at.
"""

import contextlib
import gc
import io
import numbers
import sys
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import cached_property, partial, partialmethod
from operator import contains, getitem
from types import CodeType, FrameType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._arrays.array import Array
from .guards import ATOMS, CONTAINERS, Getter, Guards, is_atom, is_foreign, package_of
from .reads import Extent, Reads, Use, reads_of
from .unrepeatable import Draws, is_unreadable

_WHOLE = Use()
# These read their settings as a user's code does.
_LAYERS = "pywebgl.nn._layers."
# Library code calls these, under names that no bytecode of the user's has.
_CALLABLES = (FunctionType, MethodType, partial, partialmethod, property, cached_property)
_CALLABLES += (staticmethod, classmethod)
# These change as they work, and nothing that they do or call reaches a result.
_BYSTANDERS = ("_frozen_importlib", "importlib", "logging")
_NOTHING = object()


class Watcher:
    def __init__(self, function: Any, arguments: list[Any]) -> None:
        self.guards = Guards()
        self._draws = Draws()
        self._unreadable: str | None = None
        self._waiting: deque[tuple[Any, Use, str]] = deque()
        self._visited: dict[int, list[Use]] = {}
        self._places: set[tuple[int, Any]] = set()
        self._started: dict[tuple[int, int], tuple[CodeType, Reads]] = {}
        self._reads: dict[int, Reads] = {}  # of the code that has started
        self._functions: dict[int, list[FunctionType]] = defaultdict(list)  # by their code
        self._attributes: dict[str, list[Use]] = defaultdict(list, __wrapped__=[_WHOLE])
        self._namespaces: dict[int, tuple[Any, Any]] = {}  # each object that has attributes, and its dict
        self._opened: set[int] = set()
        self._open_all = False
        self._imports: list[str] = []
        self._tallies: list[tuple[Getter, Any, Any, Any, str]] = []
        self._logs: dict[int, tuple[Any, int, str]] = {}  # containers that are appended to
        self._pin(function, getattr(function, "__name__", type(function).__name__))
        for at, argument in enumerate(arguments):
            self._follow(getitem, arguments, at, _WHOLE, type(argument).__name__)
        self._explore()

    def run(self, function: Callable[[], Any]) -> Any:
        self._base = sys._getframe()
        try:
            with _reporting_calls(self._on_call):
                result = function()
        finally:
            del self._base
        self._follow_imports()
        self._explore()
        self._draws.refuse()
        return result

    def what_differs_next_time(self) -> str | None:
        """The name of a value that the function both read and changed, or that no guard can test."""
        for getter, owner, key, before, label in self._tallies:
            is_read = (id(owner), key) in self._places or _WHOLE in self._visited.get(id(owner), ())
            if is_read and _read(getter, owner, key) is not before:
                return label
        for log, size, label in self._logs.values():
            if id(log) in self._visited and len(log) != size:
                return label
        moves = self.guards.moves()
        if isinstance(moves, str):
            return moves
        for old, new in moves.items():
            if isinstance(new, Array):
                return self.guards.names[old]
        self.guards.follow(moves)
        return self._unreadable

    def _on_call(self, frame: FrameType) -> bool:
        """False if this code will never matter."""
        code, module = frame.f_code, frame.f_globals.get("__name__")
        if (started := self._started.get((id(code), id(frame.f_globals)))) is not None:
            opens_first = started[1].any_attribute_of_first
        elif not _is_watched(module):
            if package_of(module) == "pywebgl":
                return False
            self._draws.note_modules()
            if Draws.asks_for_entropy(frame) and not self._is_for_a_bystander(frame):
                self._draws.has_fresh_seed = True
            opens_first = True  # as `dataclasses.asdict(settings)` does, and the methods of a `UserDict`
        elif self._is_for_a_bystander(frame):
            return True
        else:
            opens_first = self._start(frame).any_attribute_of_first
        if opens_first and code.co_argcount:
            self._open(id(frame.f_locals.get(code.co_varnames[0])))
        self._explore()
        return True

    def _is_for_a_bystander(self, frame: FrameType | None) -> bool:
        while frame is not None and frame is not self._base:
            if package_of(frame.f_globals.get("__name__")) in _BYSTANDERS:
                return True
            frame = frame.f_back
        return False

    def _start(self, frame: FrameType) -> Reads:
        code, scope = frame.f_code, frame.f_globals
        reads = self._reads[id(code)] = reads_of(code)
        self._started[id(code), id(scope)] = code, reads
        if "globals" in reads.globals:
            self._unreadable = "globals()"
        for name, uses in reads.globals.items():
            for use in uses:
                self._follow(dict.get, scope, name, use, name)
        for function in self._functions.get(id(code), ()):
            self._follow_variables(function, reads)
        self._imports += reads.imports
        self._follow_imports()
        for name, uses in reads.attributes.items():
            for use in uses:
                if use not in self._attributes[name]:
                    self._attributes[name].append(use)
                    for owner, namespace in list(self._namespaces.values()):
                        self._follow_attribute(owner, namespace, name, use)
        if reads.any_attribute and not self._open_all:
            self._open_all = True
            for owner in list(self._namespaces):
                self._open(owner)
        return reads

    def _follow_imports(self) -> None:
        for name in self._imports:
            for found in {name, *(known for known in sys.modules if known.endswith(f".{name}"))}:
                if found in sys.modules:
                    self._pin(sys.modules[found], found)
        self._imports = [name for name in self._imports if name not in sys.modules]

    def _follow_variables(self, function: FunctionType, reads: Reads | None) -> None:
        """Its closure and defaults. Of library code, which is not read, the whole closure."""
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            for use in [_WHOLE] if reads is None else reads.variables.get(name, ()):
                self._follow(getattr, cell, "cell_contents", use, name)
        if reads is None or is_foreign(function.__module__):
            return
        label = self.guards.names[id(function)]
        self._follow(getattr, function, "__code__", _WHOLE, label)
        positional = code.co_varnames[: code.co_argcount][::-1][: len(function.__defaults__ or ())]
        defaults = [("__defaults__", -at, name) for at, name in enumerate(positional, 1)]
        defaults += [("__kwdefaults__", name, name) for name in function.__kwdefaults__ or ()]
        for kind, key, name in defaults:
            for keys, extent in reads.variables.get(name, ()):
                self._follow(getattr, function, kind, Use((key, *keys), extent), f"{label}.{kind}")

    def _follow_attribute(self, owner: Any, namespace: Any, name: str, use: Use) -> None:
        label = f"{self.guards.names[id(owner)]}.{name}"
        if name in namespace:
            if not isinstance(namespace[name], MemberDescriptorType):
                self._follow(getitem, namespace, name, use, label)
        elif isinstance(getattr(type(owner), name, None), MemberDescriptorType) and name[:2] != "__":
            self._follow(getattr if hasattr(owner, name) else hasattr, owner, name, use, label)

    def _open(self, identity: int) -> None:
        """Follow all the attributes of an object, if it is from outside."""
        if identity in self._opened or identity not in self._namespaces:
            return
        self._opened.add(identity)
        owner, namespace = self._namespaces[identity]
        if isinstance(owner, ModuleType) and is_foreign(owner.__name__):
            return
        hidden = "_" if package_of(type(owner).__module__) == "pywebgl" else "__"
        for name in [*namespace, *(name for base in type(owner).__mro__[:-1] for name in vars(base))]:
            if not str(name).startswith(hidden) and not isinstance(namespace.get(name), ModuleType):
                self._follow_attribute(owner, namespace, name, _WHOLE)
        for base in type(owner).__mro__:
            self._open(id(base))

    def _follow(self, getter: Getter, owner: Any, key: Any, use: Use, label: str) -> None:
        """Guard one place, unless this use only writes to it."""
        value = _read(getter, owner, key)
        if value is _NOTHING:
            return
        if not use.keys:
            if use.extent is Extent.TALLY and isinstance(value, numbers.Number):
                self._tallies.append((getter, owner, key, value, label))
                return
            if use.extent is Extent.APPEND and type(value) in (list, set):
                self._logs.setdefault(id(value), (value, len(value), label))
                return
            if use.extent is Extent.STORE and type(value) in (dict, list, np.ndarray):
                return
        if (id(owner), key) not in self._places:
            self._places.add((id(owner), key))
            self.guards.add_place(getter, owner, key, value, label)
        if not is_atom(value):
            self._waiting.append((value, use, label))

    def _pin(self, value: Any, label: str) -> None:
        """Look into a value that no guarded place holds."""
        if not is_atom(value):
            self.guards.pinned.add(id(value))
            self._waiting.append((value, _WHOLE, label))

    def _name(self, value: Any, label: str) -> None:
        if id(value) not in self.guards.names:
            self.guards.names[id(value)] = label
            self.guards.objects.append(value)

    def _explore(self) -> None:
        while self._waiting:
            value, use, label = self._waiting.popleft()
            kind = type(value)
            is_partial = kind is np.ndarray or kind in CONTAINERS
            if not is_partial or (not use.keys and use.extent is not Extent.SIZE):
                use = _WHOLE
            uses = self._visited.setdefault(id(value), [])
            if use in uses or _WHOLE in uses:
                continue
            uses.append(use)
            self._name(value, label)
            if kind is np.ndarray and not value.dtype.hasobject:
                self.guards.add_content(value, None if use == Use((), Extent.SIZE) else use.keys)
            elif kind in CONTAINERS:
                self._explore_container(value, use, label)
            elif not issubclass(kind, Array):
                self._explore_object(value, label)

    def _explore_container(self, container: Any, use: Use, label: str) -> None:
        if use.keys and isinstance(key := use.keys[0], (int, str)):
            if _read(getitem, container, key) is not _NOTHING:
                self._follow(getitem, container, key, Use(use.keys[1:], use.extent), f"{label}[{key!r}]")
            elif type(container) is dict:
                self._follow(contains, container, key, _WHOLE, f"{label}[{key!r}]")
            else:
                self.guards.add_size(container)
        elif use == Use((), Extent.SIZE):
            self.guards.add_size(container)
        else:
            self.guards.add_items(container)
            if not set(map(type, container)).issubset(ATOMS):
                items = [(at, item) for at, item in enumerate(container) if not is_atom(item)]
                self._waiting += [(item, _WHOLE, f"{label}[{at}]") for at, item in items]
            is_members = label.endswith(("._modules", "._parameters", "._buffers"))
            for key in list(container) if isinstance(container, dict) else ():
                item = f"{label.rpartition('.')[0]}.{key}" if is_members else f"{label}[{key!r}]"
                self._follow(dict.get, container, key, _WHOLE, item)

    def _explore_object(self, value: Any, label: str) -> None:
        kind = type(value)
        if issubclass(kind, (io.IOBase, CodeType, FrameType)) or package_of(kind.__module__) in _BYSTANDERS:
            return
        if self._draws.note(value, label):
            return
        if is_unreadable(value):
            self._unreadable = label
        elif kind is FunctionType:
            self._namespaces[id(value)] = value, vars(value)
            self._functions[id(value.__code__)].append(value)
            reads, module = self._reads.get(id(value.__code__)), value.__globals__.get("__name__")
            if reads is not None or not _is_watched(module):
                self._follow_variables(value, reads)
            self._follow_named(value, vars(value))
        elif kind is MethodType:
            self._follow(getattr, value, "__self__", _WHOLE, type(value.__self__).__name__)
            self._follow(getattr, value, "__func__", _WHOLE, label)
        elif issubclass(kind, ModuleType):
            if package_of(value.__name__) not in ("numpy", "pywebgl"):
                self._add_namespace(value, vars(value), label)
        elif issubclass(kind, type):
            if _is_watched(value.__module__):
                self._add_namespace(value, vars(value), label)
                for base in value.__bases__:
                    self._pin(base, base.__name__)
        else:
            self._explore_instance(value, label)

    def _explore_instance(self, value: Any, label: str) -> None:
        kind = type(value)
        if _is_watched(kind.__module__):
            self._follow(getattr, value, "__class__", _WHOLE, kind.__name__)
        namespace = value.__dict__ if kind.__dictoffset__ else {}
        if kind.__dictoffset__:
            self.guards.add_place(getattr, value, "__dict__", namespace, label)
        self._add_namespace(value, namespace, label)
        for name in getattr(kind, "_read_by_calls", ()):
            self._follow_attribute(value, namespace, name, _WHOLE)
        if issubclass(kind, (*CONTAINERS, deque)):
            self._explore_container(value, _WHOLE, label)
        elif issubclass(kind, weakref.ref):
            self._pin(value(), label)
        elif _has_buffer(value):
            self.guards.add_content(value, ())
            for item in value.flat if issubclass(kind, np.ndarray) and value.dtype.hasobject else ():
                self._pin(item, label)
        elif kind.__module__ in ("builtins", "functools"):
            for part in gc.get_referents(value):  # written in C, as partials, properties and caches are
                if part is not namespace and part is not kind:
                    self._pin(part, label)

    def _add_namespace(self, owner: Any, namespace: Any, label: str) -> None:
        self._namespaces[id(owner)] = owner, namespace
        self._name(namespace, label)
        is_module = isinstance(owner, ModuleType)
        if not is_foreign(
            owner.__name__ if is_module else owner.__module__ if isinstance(owner, type) else ""
        ):
            self.guards.add_size(namespace)  # a new attribute may hide the class's, or end a search
            for name, value in () if is_module else list(namespace.items()):
                if issubclass(type(value), _CALLABLES):
                    self._follow_attribute(owner, namespace, name, _WHOLE)
        self._follow_named(owner, namespace)

    def _follow_named(self, owner: Any, namespace: Any) -> None:
        for name, uses in self._attributes.items():
            for use in uses:
                self._follow_attribute(owner, namespace, name, use)
        if self._open_all:
            self._open(id(owner))


def _is_watched(module: Any) -> bool:
    return not is_foreign(module) or module.startswith(_LAYERS)


def _read(getter: Getter, owner: Any, key: Any) -> Any:
    try:
        return getter(owner, key)
    except (LookupError, TypeError, ValueError):  # ValueError is for a cell that has no value yet
        return _NOTHING


def _has_buffer(value: Any) -> bool:
    with contextlib.suppress(TypeError), memoryview(value):
        return True
    return False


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
            sys.setprofile(previous) if previous is None or callable(previous) else previous.enable()

"""Following names from a function to the objects that they lead to, and guarding each step.

An attribute is followed in every known object that has one of that name, since bytecode does not say which
object it is read from. An object that no name leads to is never looked at.
"""

import contextlib
import gc
import io
import numbers
import sys
import weakref
from collections import defaultdict, deque
from functools import cached_property, partial, partialmethod
from operator import attrgetter, contains, getitem
from types import CodeType, FrameType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .._arrays.array import Array
from .guards import ATOMS, CONTAINERS, Getter, Guards, is_atom, is_foreign, package_of
from .reads import Extent, Reads, Use
from .unrepeatable import Draws, is_unreadable

_WHOLE = Use()
# These read their settings as a user's code does.
_LAYERS = "pywebgl.nn._layers."
# Library code calls these, under names that no bytecode of the user's has.
_CALLABLES = (
    FunctionType,
    MethodType,
    partial,
    partialmethod,
    property,
    cached_property,
    staticmethod,
    classmethod,
)
_NOTHING = object()


class _Owner(NamedTuple):
    value: Any
    namespace: Any
    slots: list[str]


class Reach:
    """What the code seen so far can reach. `follow` and `pin` add to it, and `explore` goes on from there."""

    def __init__(self) -> None:
        self.guards = Guards()
        self.draws = Draws()
        self.unreadable: str | None = None
        self._waiting: deque[tuple[Any, Use, str]] = deque()
        self._visited: dict[int, list[Use]] = {}
        self._places: set[tuple[int, Any]] = set()
        self._reads: dict[int, Reads] = {}  # of the code that has started
        self._functions: dict[int, list[FunctionType]] = defaultdict(list)  # by their code
        self._attributes: dict[str, list[Use]] = defaultdict(list, __wrapped__=[_WHOLE])
        self._owners: dict[int, _Owner] = {}  # the objects that have attributes
        self._opened: set[int] = set()  # those of which any attribute may be read
        self._open_all = False
        self._tallies: list[tuple[Getter, Any, Any, Any, str]] = []
        self._logs: dict[int, tuple[Any, int, str]] = {}  # containers that are appended to

    def add_code(self, code: CodeType, reads: Reads) -> None:
        self._reads[id(code)] = reads
        for function in self._functions.get(id(code), ()):
            self._follow_variables(function, reads)

    def add_attribute(self, name: str, use: Use) -> None:
        if use not in self._attributes[name]:
            self._attributes[name].append(use)
            for owner in self._owners.values():
                if name in owner.namespace or name in owner.slots:
                    self._follow_attribute(owner, name, use)

    def open_all(self) -> None:
        self._open_all = True
        for identity in self._owners:
            self.open(identity)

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
        return self.unreadable

    def what_was_only_changed(self) -> str | None:
        """The name of a counter or a log that the function added to, which a replay would not do again."""
        counters = [
            x for getter, owner, key, before, x in self._tallies if _read(getter, owner, key) is not before
        ]
        return next(iter([*counters, *(x for log, size, x in self._logs.values() if len(log) != size)]), None)

    def _follow_variables(self, function: FunctionType, reads: Reads | None) -> None:
        """Its closure and defaults. Of library code, which is not read, the whole closure."""
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            for use in [_WHOLE] if reads is None else reads.variables.get(name, ()):
                self.follow(getattr, cell, "cell_contents", use, name)
        if reads is None or is_foreign(function.__module__):
            return
        label = self.guards.names[id(function)]
        self.follow(getattr, function, "__code__", _WHOLE, label)
        positional = code.co_varnames[: code.co_argcount][::-1][: len(function.__defaults__ or ())]
        defaults: list[tuple[str, Any, str]] = [
            ("__defaults__", -at, name) for at, name in enumerate(positional, 1)
        ]
        defaults += [("__kwdefaults__", name, name) for name in function.__kwdefaults__ or ()]
        for kind, key, name in defaults:
            for keys, extent in reads.variables.get(name, ()):
                self.follow(getattr, function, kind, Use((key, *keys), extent), f"{label}.{kind}")

    def _follow_attribute(self, owner: _Owner, name: str, use: Use) -> None:
        label = f"{self.guards.names[id(owner.value)]}.{name}"
        if name in owner.slots:
            self.follow(getattr if hasattr(owner.value, name) else hasattr, owner.value, name, use, label)
        elif not isinstance(owner.namespace.get(name), MemberDescriptorType):
            self.follow(getitem, owner.namespace, name, use, label)

    def open(self, identity: int) -> None:
        """Follow all the attributes of an object, if it is from outside."""
        if identity in self._opened or identity not in self._owners:
            return
        self._opened.add(identity)
        value, namespace, slots = owner = self._owners[identity]
        if isinstance(value, ModuleType) and is_foreign(value.__name__):
            return
        hidden = "_" if package_of(type(value).__module__) == "pywebgl" else "__"
        for name in [*namespace, *slots]:
            if not str(name).startswith(hidden) and not isinstance(namespace.get(name), ModuleType):
                self._follow_attribute(owner, name, _WHOLE)
        for base in value.__mro__ if isinstance(value, type) else type(value).__mro__:
            self.open(id(base))

    def follow(self, getter: Getter, owner: Any, key: Any, use: Use, label: str) -> None:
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
            if use.extent is Extent.CALL and not callable(value):
                return
            # A PyTorch parameter group is read by its optimiser, whose code is not watched.
            is_group = type(value) is dict and "params" in value
            if use.extent is Extent.STORE and type(value) in (dict, list, np.ndarray) and not is_group:
                return
        if (id(owner), key) not in self._places:
            self._places.add((id(owner), key))
            self.guards.add_place(getter, owner, key, value, label)
        if not is_atom(value):
            self._waiting.append((value, use, label))

    def pin(self, value: Any, label: str) -> None:
        """Look into a value that no guarded place holds."""
        if not is_atom(value):
            self.guards.pinned.add(id(value))
            self._waiting.append((value, _WHOLE, label))

    def _name(self, value: Any, label: str) -> None:
        if id(value) not in self.guards.names:
            self.guards.names[id(value)] = label
            self.guards.objects.append(value)

    def explore(self) -> None:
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
                self.follow(getitem, container, key, Use(use.keys[1:], use.extent), f"{label}[{key!r}]")
            elif type(container) is dict:
                self.follow(contains, container, key, _WHOLE, f"{label}[{key!r}]")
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
                self.follow(dict.get, container, key, _WHOLE, item)

    def _explore_object(self, value: Any, label: str) -> None:
        kind = type(value)
        if issubclass(kind, (io.IOBase, CodeType, FrameType)) or package_of(kind.__module__) == "logging":
            return
        if value is sys.stdout or value is sys.stderr or self.draws.note(value, label):
            return
        if is_unreadable(value):
            self.unreadable = label
        elif kind is FunctionType:
            self._functions[id(value.__code__)].append(value)
            reads, module = self._reads.get(id(value.__code__)), value.__globals__.get("__name__")
            if reads is not None or not is_watched(module):
                self._follow_variables(value, reads)
            self._add_owner(value, vars(value))
        elif kind is MethodType:
            self.follow(getattr, value, "__self__", _WHOLE, type(value.__self__).__name__)
            self.follow(getattr, value, "__func__", _WHOLE, label)
        elif issubclass(kind, ModuleType):
            if not is_ours(value):
                self._add_owner(value, vars(value))
                if not is_foreign(value.__name__):
                    self._add_size(vars(value), label)
        elif issubclass(kind, type):
            if is_watched(value.__module__):
                self._add_object(value, vars(value), label)
                for base in value.__bases__:
                    self.pin(base, base.__name__)
        else:
            self._explore_instance(value, label)

    def _explore_instance(self, value: Any, label: str) -> None:
        kind = type(value)
        namespace = value.__dict__ if kind.__dictoffset__ else {}
        if package_of(kind.__module__) == "pywebgl" and not vars(kind).get("_is_replaceable"):
            # It keeps its class and its dict.
            self.pin(kind, kind.__name__)
        else:
            if is_watched(kind.__module__):
                self.follow(getattr, value, "__class__", _WHOLE, kind.__name__)
            if kind.__dictoffset__:
                self.guards.add_place(getattr, value, "__dict__", namespace, label)
        self._add_object(value, namespace, label)
        for name in getattr(kind, "_read_by_calls", ()):
            if type(namespace.get(name)) is dict:
                self.pin(namespace[name], f"{label}.{name}")
            else:
                self.follow(getitem, namespace, name, _WHOLE, f"{label}.{name}")
        if issubclass(kind, (*CONTAINERS, deque)):
            self._explore_container(value, _WHOLE, label)
        elif kind is attrgetter:
            self.open_all()
        elif issubclass(kind, weakref.ref):
            self.pin(value(), label)
        elif _has_buffer(value):
            self.guards.add_content(value, ())
            for item in value.flat if issubclass(kind, np.ndarray) and value.dtype.hasobject else ():
                self.pin(item, label)
        elif kind.__module__ in ("builtins", "functools"):
            for part in gc.get_referents(value):  # written in C, as partials, properties and caches are
                if part is not namespace and part is not kind:
                    self.pin(part, label)

    def _add_object(self, value: Any, namespace: Any, label: str) -> None:
        """An instance or a class."""
        owner = self._add_owner(value, namespace)
        self._add_size(namespace, label)
        for name, item in list(namespace.items()):
            if issubclass(type(item), _CALLABLES):
                self._follow_attribute(owner, name, _WHOLE)

    def _add_size(self, namespace: Any, label: str) -> None:
        """A new attribute may hide the class's, or be what `hasattr` looks for."""
        self._name(namespace, label)
        self.guards.add_size(namespace)

    def _add_owner(self, value: Any, namespace: Any) -> _Owner:
        slots = [
            name
            for base in type(value).__mro__
            if vars(base).get("__slots__")
            for name, item in vars(base).items()
            if isinstance(item, MemberDescriptorType)
        ]
        owner = self._owners[id(value)] = _Owner(value, namespace, slots)
        for name in filter(self._attributes.__contains__, [*namespace, *slots]):
            for use in self._attributes[name]:
                self._follow_attribute(owner, name, use)
        if self._open_all:
            self.open(id(value))
        return owner


def is_ours(value: Any) -> bool:
    """Whether this is a module of NumPy's or pywebgl's, whose attributes are taken to stay."""
    return type(value) is ModuleType and package_of(value.__name__) in ("numpy", "pywebgl")


def is_watched(module: Any) -> bool:
    """Whether the bytecode of the module of this name is read."""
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

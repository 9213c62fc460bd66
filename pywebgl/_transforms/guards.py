"""The Python values that a trace was made from, and the quick test that they are still the same."""

import sys
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, count
from operator import call, is_, is_not
from types import BuiltinFunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from .._arrays.array import Array

Getter = Callable[[Any, Any], Any]
Moves = dict[int, Any]  # what has taken the place of an object, by that object's id

ATOMS = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype)
CONTAINERS = (dict, list, tuple, set, frozenset)
_MOST_COPIED_BYTES = 2**20  # of one NumPy array; a larger one is known by its checksum
# What a getter raises when its place no longer exists.
_GONE = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def package_of(module: Any) -> str:
    return str(module).partition(".")[0]


def is_foreign(module: Any) -> bool:
    """Whether the module of this name is part of Python, Pyodide, NumPy or pywebgl."""
    package = package_of(module)
    return package in sys.stdlib_module_names or package in ("numpy", "pywebgl", "pyodide", "_pyodide")


def is_atom(value: Any) -> bool:
    """Whether the value has nothing in it that can change."""
    if type(value) is tuple:
        return all(map(is_atom, value))
    return issubclass(type(value), ATOMS) and is_foreign(type(value).__module__)


class Guards:
    """Flat lists, so that the test on each call runs no Python for each value.

    A place is read by `getter(owner, key)`. It holds the same object as before, unless the program has
    changed it. Only then does `moves` take a closer look.
    """

    def __init__(self) -> None:
        self.names: dict[int, str] = {}  # by id, how the program reaches each of `objects`
        self.objects: list[Any] = []
        self.pinned: set[int] = set()  # objects that are also reached in some way that no place stands for
        self._getters: list[Getter] = []
        self._owners: list[Any] = []
        self._keys: list[Any] = []
        self._labels: list[str] = []
        self._values: list[Any] = []
        self._sized: list[Any] = []
        self._sizes: list[int] = []
        self._wholes: list[Any] = []  # containers, whose items or keys are all in `_items`
        self._items: list[Any] = []
        self._ends: list[int] = []
        self._hosts: list[np.ndarray] = []
        self._parts: list[tuple[Any, ...] | None] = []
        self._contents: list[Any] = []

    def add_place(self, getter: Getter, owner: Any, key: Any, value: Any, label: str) -> None:
        self._getters.append(getter)
        self._owners.append(owner)
        self._keys.append(key)
        self._values.append(value)
        self._labels.append(label)

    def add_size(self, container: Any) -> None:
        self._sized.append(container)
        self._sizes.append(len(container))

    def add_items(self, container: Any) -> None:
        self.add_size(container)
        if len(container):
            self._wholes.append(container)
            self._items += container
            self._ends.append(len(self._items))

    def add_content(self, host: np.ndarray, part: tuple[Any, ...] | None) -> None:
        """Keep a copy of `host[key][key]...`, or for None only the shape and type."""
        self._hosts.append(host)
        self._parts.append(part)
        self._contents.append(_content(host, part))

    def hold(self) -> bool:
        try:
            return (
                list(map(len, self._sized)) == self._sizes
                and all(map(is_, map(call, self._getters, self._owners, self._keys), self._values))
                and all(map(is_, chain.from_iterable(self._wholes), self._items))
                and list(map(_content, self._hosts, self._parts)) == self._contents
            )
        except _GONE:
            return False

    def moves(self) -> Moves | str:
        """The objects that equivalent ones have replaced, or else the name of a value that has changed.

        An equivalent pywebgl array has the same shape and type. Anything else holds equivalent values,
        which the next round finds out by reading the same places in the new object.
        """
        moves: Moves = {}
        before = [*self._values, *self._items]
        while True:
            owners = moved(self._owners, moves)
            now: list[Any] = []
            try:
                now += map(call, self._getters, owners, self._keys)
            except _GONE:
                return self._label(len(now))
            for at in _differences(map(len, moved(self._sized, moves)), self._sizes, int.__ne__):
                return self.names[id(self._sized[at])]
            now += chain.from_iterable(moved(self._wholes, moves))
            known = len(moves)
            for at in _differences(now, moved(before, moves), is_not):
                old, new = before[at], now[at]
                if id(old) in self.pinned or moves.get(id(old), new) is not new:
                    return self._label(at)
                if _can_replace(old, new):
                    moves[id(old)] = new
                elif not _is_equal(old, new):
                    return self._label(at)
            if len(moves) == known:
                break
        for at in _differences(map(_content, moved(self._hosts, moves), self._parts), self._contents):
            return self.names[id(self._hosts[at])]
        if moves and len(set(map(id, moved(self.objects, moves)))) < len(self.objects):
            return self.names[next(iter(moves))]  # two objects have become one
        return moves

    def follow(self, moves: Moves) -> None:
        """Guard what is there now, which `moves` has found to be equivalent."""
        if moves:
            renamed = {id(new): self.names.pop(old) for old, new in moves.items()}
            self.names.update(renamed)
            for objects in (self.objects, self._owners, self._sized, self._wholes, self._hosts):
                objects[:] = moved(objects, moves)
        self._values = list(map(call, self._getters, self._owners, self._keys))
        self._items = list(chain.from_iterable(self._wholes))

    def _label(self, at: int) -> str:
        if at < len(self._labels):
            return self._labels[at]
        return self.names[id(self._wholes[bisect_right(self._ends, at - len(self._labels))])]


def moved(objects: list[Any], moves: Moves) -> list[Any]:
    return list(map(moves.get, map(id, objects), objects)) if moves else objects


def _differences(now: Iterable[Any], before: list[Any], differ: Getter = tuple.__ne__) -> Iterator[int]:
    return compress(count(), map(differ, now, before))


def _content(host: np.ndarray, part: tuple[Any, ...] | None) -> tuple[Any, ...]:
    selected = np.asarray(host)
    form = selected.shape, selected.dtype
    try:
        for key in part or ():
            selected = np.asarray(selected[key])
    except _GONE:
        selected = np.asarray(host)
    if part is None:
        return form
    if selected.nbytes <= _MOST_COPIED_BYTES or selected.dtype.hasobject:
        return form, selected.tobytes()
    return form, zlib.crc32(selected.ravel("K").view(np.uint8).data), selected.strides


def _can_replace(old: Any, new: Any) -> bool:
    kind = type(old)
    if kind is not type(new) or is_atom(old):
        return False
    if issubclass(kind, Array):
        return old._root is None and new._root is None and signature(old) == signature(new)
    if kind in (np.ndarray, MethodType):
        return True
    # Any other base class may keep state where no guard sees it.
    return all(base in (*CONTAINERS, SimpleNamespace, object) or _is_plain(base) for base in kind.__mro__)


def _is_plain(cls: type) -> bool:
    if vars(cls).get("_is_replaceable"):
        return True
    return cls.__module__ in ("abc", "typing") or not (is_in_c(cls) or is_foreign(cls.__module__))


def is_in_c(cls: type) -> bool:
    return isinstance(vars(cls).get("__new__"), BuiltinFunctionType)


def _is_equal(old: Any, new: Any) -> bool:
    if type(old) is tuple:
        return type(new) is tuple and len(old) == len(new) and all(map(_is_equal, old, new))
    if old is new:
        return True
    is_value = is_atom(old) or (is_foreign(type(old).__module__) and type(old).__hash__ is not None)
    return is_value and not isinstance(old, Array) and signature(old) == signature(new)


def signature(leaf: Any) -> Any:
    """What a trace can depend on in one argument."""
    if isinstance(leaf, Array):
        return leaf._value.shape, leaf._value.dtype, leaf._value.backend.name, leaf._is_scalar
    # As text, so that -0.0 is not 0.0 and NaN is itself.
    return type(leaf), repr(leaf) if isinstance(leaf, (float, complex, np.inexact)) else leaf

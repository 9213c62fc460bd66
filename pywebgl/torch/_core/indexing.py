"""`x[key]` with PyTorch's meaning: integers select first, and only then are index tensors applied."""

from collections.abc import Iterator
from operator import index as as_integer
from typing import Any

import numpy as np

from ..._arrays import core, indexing
from ..._arrays.array import Array
from ..._arrays.views import basic_index
from ..._ir.dtypes import BOOL, UINT8
from ..._lazy import state
from ..._lazy.node import TRACED
from . import mode, sharing
from .calls import array_of, edge_of, run, write
from .operator import converted
from .overriding import overridable
from .tensor import Tensor

_BASIC = frozenset({int, slice, type(None), type(Ellipsis)})
_ALL = slice(None)


def _items(key: Any) -> tuple[Any, ...]:
    if type(key) is int:
        return (key,)
    if isinstance(key, list) and len(key) < 32:  # as NumPy once did
        nested = (list, tuple, slice, Tensor, np.ndarray, type(None), type(Ellipsis))
        key = tuple(key) if any(isinstance(item, nested) for item in key) else key
    return tuple(map(_item, key)) if isinstance(key, tuple) else (_item(key),)


def _item(item: Any) -> Any:
    if type(item) is slice:
        if item.step is not None and item.step <= 0:
            raise ValueError("step must be greater than zero")
    elif isinstance(item, Tensor):
        node = item._array._value
        if not node.shape and node.dtype.kind == "i" and state.trace is None and node.depth < TRACED:
            return as_integer(item)  # so that the result is a view
    elif isinstance(item, np.integer):
        return int(item)
    return item


def _selected(x: Array, key: tuple[Any, ...]) -> tuple[Array, tuple[Any, ...]]:
    """The view after the integers and slices, and the key that is left for it."""
    basic: list[Any] = []
    rest: list[Any] = []
    for item in key:
        if isinstance(item, Array) and item.dtype == UINT8:
            item = core.cast(item, BOOL)
        if type(item) in _BASIC:
            basic.append(item)
            rest += [] if type(item) is int else [item if item is Ellipsis else _ALL]
        else:
            item = indexing.index_array("index", item, x)
            basic += [_ALL] * (item.ndim if item.dtype.kind == "b" else 1)
            rest.append(item)
    return basic_index(x, tuple(basic)), tuple(rest)


def index(x: Array, key: tuple[Any, ...]) -> Array:
    return indexing.get_item(*_selected(x, key))


def put(x: Array, key: tuple[Any, ...], value: Any) -> Array:
    """A copy of `x` with `value` at `key`."""
    result = core.snapshot(x)._mutable()
    if isinstance(value, (int, float, complex)):
        value = converted(value, x.dtype, x)
    indexing.set_item(*_selected(result, key), value)
    return result


def _get(self: Tensor, key: Any) -> Any:
    items = _items(key)
    if _BASIC.issuperset(map(type, items)):
        name = "slice" if items and type(items[-1]) is slice else "select"
        return run(name, lambda x: basic_index(x, items), (self,), view=True, pulls=False)
    if sharing.MIRRORS and len(items) == 1 and sharing.is_costly(self._array):  # as in a batch of a data set
        rows = indexing.index_array("index", array_of(items[0]), None)
        if rows.dtype.kind == "i":
            rows = np.asarray(rows)
            sharing.pull(self._array, rows)
            return run("index", index, (self, (rows,)), pulls=False)
    return run("index", index, (self, items))


def _set(self: Tensor, key: Any, value: Any) -> None:
    items = _items(key)
    if sharing.MIRRORS:
        sharing.pull_root(self._array)
    name = "CopySlices" if _BASIC.issuperset(map(type, items)) else "index_put"
    if name == "CopySlices" and isinstance(value, Tensor) and not (mode.grad_enabled and edge_of(value)):
        view = basic_index(self._array, items)
        if indexing.is_same_view(value._array, view) and not edge_of(self):  # `x[i] += y` has written already
            return
    write(self, run(name, put, (self, items, value), exact=True), "")


def _iterate(self: Tensor) -> Iterator[Tensor]:
    if not self._array.shape:
        raise TypeError("iteration over a 0-d tensor")
    return map(self.__getitem__, range(len(self)))


_MEMBERS: dict[str, Any] = {"__getitem__": _get, "__setitem__": _set, "__iter__": _iterate}
for _name, _member in _MEMBERS.items():
    setattr(Tensor, _name, overridable(_member, _name))

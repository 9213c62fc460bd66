"""`copy`, `deepcopy` and `pickle`, for `Array` and its subclasses."""

import copy
from typing import Any, TypeVar

import numpy as np

from .._lazy.handle import Handle
from .array import Array
from .convert import from_host

A = TypeVar("A", bound=Array)


def own_state(x: Array) -> tuple[None, dict[str, Any]]:
    """The attributes that a subclass adds, in the form that pickle sets one by one."""
    state: Any = object.__getstate__(x)
    attributes, slots = state
    return None, {
        name: value for name, value in ((attributes or {}) | slots).items() if name not in Handle.__slots__
    }


def _holding(cls: type[A], values: Array) -> A:
    result = cls.__new__(cls)
    Handle.__init__(result, values._node)
    return result


def duplicate(x: A, memo: dict[int, Any] | None) -> A:
    """A copy that stays on the GPU; with a `memo`, a deep one."""
    result = _holding(type(x), x)
    if memo is not None:
        memo[id(x)] = result
    for name, value in own_state(x)[1].items():
        setattr(result, name, value if memo is None else copy.deepcopy(value, memo))
    return result


def restore(cls: type[A], values: np.ndarray) -> A:
    """Unpickle onto the current backend, so that a file made in a browser opens outside one."""
    return _holding(cls, from_host("pickle", values, values.dtype))

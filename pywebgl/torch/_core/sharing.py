"""Memory that is shared with NumPy, as after `from_numpy` and `.numpy()`.

The GPU cannot share memory with the host, so the two are kept equal: a use of the tensor first looks for
changes on the host, and a write to the tensor is read back at once.
"""

import sys
import weakref
from typing import Any

import numpy as np

from ..._arrays.array import Array
from ..._arrays.convert import from_host
from ..._ir import primitives as ir
from ..._lazy import state
from ..._lazy.handle import Handle
from ..._lazy.node import TRACED, Part


class _Mirror:
    def __init__(self, root: Handle, host: np.ndarray) -> None:
        key = id(root)
        self.root = weakref.ref(root, lambda _, mirrors=MIRRORS: mirrors.pop(key, None))  # type: ignore[misc]
        self.host, self.seen, self.node = host, host.copy(), weakref.ref(root._value)

    def is_abandoned(self) -> bool:
        """Whether the program has no way left to reach the host's memory."""
        if sys.getrefcount(self.host) > 2:
            return False
        if self.host.base is None:
            return True
        owns = isinstance(self.host.base, np.ndarray) and self.host.base.base is None
        return owns and sys.getrefcount(self.host.base) <= 2


MIRRORS: dict[int, _Mirror] = {}  # by the id of the root array


def root_of(x: Array) -> Any:
    return x if x._root is None else x._root


def root_by_id(key: int) -> Any:
    return MIRRORS[key].root()


def _part(host: Any, x: Array) -> np.ndarray:
    """The view of `host` that `x` is of its root."""
    for step in x._steps():
        match step.op:
            case ir.Reshape():
                host = host.reshape(step.shape)
            case ir.Transpose(order):
                host = host.transpose(order)
            case ir.Broadcast():
                host = np.broadcast_to(host, step.shape)
            case Part(which):
                host = host.imag if which else host.real
            case ir.Slice(starts, steps):
                host = host[(*[slice(at, None, by) for at, by in zip(starts, steps, strict=True)], ...)]
                host = host[(*map(slice, step.shape), ...)]
    return host


def _differ(a: np.ndarray, b: np.ndarray) -> bool:
    if a.nbytes <= 2**16 or a.itemsize > 8:
        return a.tobytes() != b.tobytes()
    return not np.array_equal(a.view(f"u{a.itemsize}"), b.view(f"u{a.itemsize}"))


def is_costly(x: Array) -> bool:
    """Whether looking for changes in all of `x` takes longer than reading a few indices back."""
    return x.nbytes > 2**22 and id(root_of(x)) in MIRRORS and state.trace is None and not state.examples


def pull(x: Array, rows: Any = ...) -> None:
    """Bring changes that were made on the host to `x`, or at least to these rows of it."""
    root = root_of(x)
    mirror = MIRRORS.get(id(root))
    if mirror is None or state.trace is not None:
        return
    if _differ(_part(mirror.host, x)[rows], _part(mirror.seen, x)[rows]):
        mirror.seen = mirror.host.copy()
        root._value = from_host("from_numpy", mirror.seen.copy(), root.dtype, root)._node
        mirror.node = weakref.ref(root._value)
    if x is root and rows is ... and mirror.is_abandoned():
        del MIRRORS[id(root)]


def pull_root(x: Array) -> None:
    """Before a write, which replaces the whole of the host's copy."""
    pull(root_of(x))


def push(x: Array) -> None:
    """Bring a write to `x`, if there was one, to the host."""
    root = root_of(x)
    mirror = MIRRORS.get(id(root))
    if mirror is None or mirror.node() is root._value or root._value.depth >= TRACED:
        return
    if mirror.is_abandoned() or not mirror.host.flags.writeable:
        del MIRRORS[id(root)]
        return
    mirror.host[...] = mirror.seen = root.numpy()
    mirror.node = weakref.ref(root._value)


def from_numpy(host: np.ndarray) -> Array:
    x = from_host("from_numpy", host, host.dtype)
    if state.trace is None:
        MIRRORS[id(x)] = _Mirror(x, host)
    return x


def to_numpy(x: Array) -> np.ndarray:
    root = root_of(x)
    push(x)
    if id(root) not in MIRRORS:
        MIRRORS[id(root)] = _Mirror(root, np.array(root.numpy()))
    return _part(MIRRORS[id(root)].host, x).view()

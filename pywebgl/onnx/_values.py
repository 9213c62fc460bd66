"""What flows along a graph's edges: arrays, host arrays, lists of either (sequences), and None."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._arrays import Array, core
from .._arrays.convert import from_host
from .._lazy import evaluate
from .._lazy.damage import is_lost

# A constant or a feed with more elements than this takes no part in shape arithmetic.
SMALL = 64


def map_tensors(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list):
        return [map_tensors(function, item) for item in value]
    return None if value is None else function(value)


def arrays_in(value: Any) -> list[Array]:
    if isinstance(value, list):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, Array) else []


def to_gpu(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.size == 1:  # becomes a uniform
            return core.broadcast(from_host("upload", value.reshape(()), value.dtype), value.shape)
        return from_host("upload", value, value.dtype)
    return [to_gpu(item) for item in value] if isinstance(value, list) else value


class Constant:
    """An initializer or a folded value. It is uploaded once, and every plan shares that copy."""

    def __init__(self, values: np.ndarray, code: int = 0) -> None:
        self.code = code  # of its type in the model, which tells apart those that NumPy holds alike
        self.dtype, self.shape, self.is_small = values.dtype, values.shape, values.size <= SMALL
        # What stays on the host is copied, or it would keep a whole file alive.
        self._host: np.ndarray | None = values.copy() if self.is_small else values
        self._array: Array | None = None

    @classmethod
    def uploaded(cls, array: Array) -> Self:
        made = cls(np.empty(0, array.dtype))
        made.shape, made.is_small, made._host, made._array = array.shape, False, None, array
        return made

    @property
    def value(self) -> Array | np.ndarray:
        return self.host if self.is_small else self.array

    @property
    def host(self) -> np.ndarray:
        if self._host is None:
            self._host = evaluate.read([self.array._value])[0]
        return self._host

    @property
    def array(self) -> Array:
        array = self._array
        if array is None:
            array = to_gpu(self.host)
            if self.host.size > 1:  # a scalar made afresh in each trace is a uniform, not a texture
                self._array = array
        return array

    @property
    def is_lost(self) -> bool:
        return self._array is not None and is_lost(self._array._value)

    def restore(self) -> bool:
        """Have a lost value uploaded again at its next use. False if the host has no copy."""
        if self._host is not None:
            self._array = None
        return self._host is not None

    def offload(self) -> None:
        """Upload a weight, and let go of the host's copy."""
        if not self.is_small:
            self._array, self._host = self.array, None


class Frozen:
    """A host value that `compile` passes through untouched, and compares by content in a signature."""

    __slots__ = ("_key", "value")

    def __init__(self, value: np.ndarray) -> None:
        self.value = value
        self._key = (value.dtype, value.shape, value.tobytes())

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frozen) and self._key == other._key


def freeze(values: list[Any]) -> list[Any]:
    return list(map_tensors(lambda x: Frozen(x) if isinstance(x, np.ndarray) else x, values))


def thaw(values: list[Any]) -> list[Any]:
    return list(map_tensors(lambda x: x.value if isinstance(x, Frozen) else x, values))

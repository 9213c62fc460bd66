"""The array type."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._graph import evaluate
from .._graph.handle import Handle
from .._primitives import Shape


class Array(Handle):
    """An n-dimensional array. Make one with `asarray`, not by calling the class."""

    __slots__ = ()

    @property
    def shape(self) -> Shape:
        return self._value.shape

    @property
    def dtype(self) -> np.dtype:
        return self._value.dtype

    @property
    def ndim(self) -> int:
        return len(self._value.shape)

    @property
    def size(self) -> int:
        return math.prod(self._value.shape)

    @property
    def device(self) -> str:
        """The name of the array's backend."""
        return self._value.backend.name

    def numpy(self) -> np.ndarray:
        """A NumPy copy. This waits for the GPU."""
        return evaluate.read([self._node])[0]

    async def numpy_async(self) -> np.ndarray:
        """A NumPy copy, leaving the page responsive while the GPU works."""
        return (await evaluate.read_async([self._node]))[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("asarray: a pywebgl array cannot become a NumPy array without a copy")
        return np.asarray(self.numpy(), dtype)

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __getitem__(self, key: Any) -> Array:
        return views.basic_index(self, key if isinstance(key, tuple) else (key,))

    def __neg__(self) -> Array:
        return elementwise.negative(self)

    def __invert__(self) -> Array:
        return elementwise.bitwise_invert(self)

    def __matmul__(self, other: Any) -> Array:
        return products.matmul(self, other)

    def __add__(self, other: Any) -> Array:
        return elementwise.add(self, other)

    def __radd__(self, other: Any) -> Array:
        return elementwise.add(other, self)

    def __sub__(self, other: Any) -> Array:
        return elementwise.subtract(self, other)

    def __rsub__(self, other: Any) -> Array:
        return elementwise.subtract(other, self)

    def __mul__(self, other: Any) -> Array:
        return elementwise.multiply(self, other)

    def __rmul__(self, other: Any) -> Array:
        return elementwise.multiply(other, self)

    def __truediv__(self, other: Any) -> Array:
        return elementwise.divide(self, other)

    def __rtruediv__(self, other: Any) -> Array:
        return elementwise.divide(other, self)

    def __mod__(self, other: Any) -> Array:
        return elementwise.remainder(self, other)

    def __rmod__(self, other: Any) -> Array:
        return elementwise.remainder(other, self)

    def __and__(self, other: Any) -> Array:
        return elementwise.bitwise_and(self, other)

    def __rand__(self, other: Any) -> Array:
        return elementwise.bitwise_and(other, self)

    def __or__(self, other: Any) -> Array:
        return elementwise.bitwise_or(self, other)

    def __ror__(self, other: Any) -> Array:
        return elementwise.bitwise_or(other, self)

    def __eq__(self, other: Any) -> Array:  # type: ignore[override]
        return elementwise.equal(self, other)

    def __ne__(self, other: Any) -> Array:  # type: ignore[override]
        return elementwise.not_equal(self, other)

    def __lt__(self, other: Any) -> Array:
        return elementwise.less(self, other)

    def __le__(self, other: Any) -> Array:
        return elementwise.less_equal(self, other)

    def __gt__(self, other: Any) -> Array:
        return elementwise.greater(self, other)

    def __ge__(self, other: Any) -> Array:
        return elementwise.greater_equal(self, other)


from . import elementwise, products, views  # noqa: E402

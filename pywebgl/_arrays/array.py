"""The array type: its shape, its kind, and reading it. `methods` adds all that computes with it."""

from __future__ import annotations

import math
import operator
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._ir import Shape
from .._lazy import evaluate

if TYPE_CHECKING:
    from .methods import ArrayMethods as _Base
else:
    from .._lazy.handle import Handle as _Base

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Array(_Base):
    """An n-dimensional array. Make one with `asarray`, not by calling the class."""

    __slots__ = ("_is_mutable",)  # set only on an array without axes that is no scalar
    __hash__ = None  # type: ignore[assignment]

    @property
    def _is_scalar(self) -> bool:
        """Whether this stands for a NumPy scalar: `+=` gives a new array, and no view leads back to it.

        A result without axes is one, unless it is a view, of a subclass, or has been through `_mutable`.
        """
        if self._value.shape or self._root is not None:
            return False
        return type(self) is Array and not hasattr(self, "_is_mutable")

    def _mutable(self, wanted: bool = True) -> Self:
        """This new array, marked as one that `+=` changes in place even if it has no axes."""
        if wanted and not self._value.shape:
            self._is_mutable = True
        return self

    @property
    def shape(self) -> Shape:
        """The size of each axis."""
        return self._value.shape

    @property
    def dtype(self) -> np.dtype:
        """The elements' NumPy type."""
        return self._value.dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._value.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._value.shape)

    @property
    def device(self) -> str:
        """The name of the array's backend."""
        return self._value.backend.name

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all elements. A texture may take more, and a view or constant none."""
        return self.size * self.itemsize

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

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"__array_namespace__: the version {api_version!r} is not one of {API_VERSIONS}")
        return sys.modules["pywebgl"]

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> Any:
        if copy is False:
            raise BufferError("dlpack: a pywebgl array can only be exported as a copy")
        return self.numpy().__dlpack__(stream=stream)

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    def __format__(self, spec: str) -> str:
        return format(self._scalar("format"), spec) if spec else str(self)

    def item(self, *index: Any) -> Any:
        """The only element, or the one at an index, as a Python scalar. This waits for the GPU."""
        if index:
            key = index[0] if len(index) == 1 else index
            return (self if isinstance(key, tuple) else self.ravel())[key].item()
        if self.size != 1:
            raise ValueError(f"item: an array of shape {self.shape} is not one element")
        return self.numpy().item()

    def tolist(self) -> Any:
        """The elements as nested lists. This waits for the GPU."""
        return self.numpy().tolist()

    def _scalar(self, op: str) -> Any:
        if self.size != 1:
            raise TypeError(f"{op}: an array of shape {self.shape} is not one number")
        return self.item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"bool: an array of shape {self.shape} is neither true nor false; use any or all"
            )
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._scalar("int"))

    def __float__(self) -> float:
        return float(self._scalar("float"))

    def __complex__(self) -> complex:
        return complex(self._scalar("complex"))

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError(f"index: a {self.dtype} array of shape {self.shape} is not an integer")
        return operator.index(self.item())

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len: the array has no axes")
        return self.shape[0]

    def copy(self) -> Array:
        """A copy. It costs nothing until one of the two is written to."""
        return Array(self._node)._mutable(not self._is_scalar)

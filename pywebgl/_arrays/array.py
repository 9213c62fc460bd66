"""The array type."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, NoReturn, Self

import numpy as np

from .._graph import evaluate
from .._graph.handle import Handle
from .._primitives import Shape
from .shapes import Axes

_OPERANDS = (Handle, int, float, np.ndarray, np.generic, list, tuple, range)


def _operator(name: str, reflected: bool = False) -> Callable[[Array, Any], Array]:
    def method(self: Array, other: Any) -> Any:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        function = products.matmul if name == "matmul" else getattr(elementwise, name)
        return function(other, self) if reflected else function(self, other)

    return method


def _in_place(name: str) -> Callable[[Array, Any], Array]:
    compute = _operator(name)

    def method(self: Array, other: Any) -> Any:
        result = compute(self, other)
        return result if result is NotImplemented or self._is_scalar else indexing.store(name, self, result)

    return method


def _operators(name: str) -> tuple[Callable[[Array, Any], Array], ...]:
    """The plain, reflected and in-place methods of one operator."""
    return _operator(name), _operator(name, reflected=True), _in_place(name)


def _one_or_many(arguments: tuple[Any, ...]) -> Any:
    """Methods take `(2, 3)` as well as `2, 3`."""
    return arguments[0] if len(arguments) == 1 else arguments


class Array(Handle):
    """An n-dimensional array. Make one with `asarray`, not by calling the class."""

    __slots__ = ("_is_mutable",)  # set only on an array without axes that is no scalar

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
        """The elements' NumPy type, at most 32 bits wide."""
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

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return views.transpose(self)

    @property
    def mT(self) -> Array:
        """A view with the last two axes exchanged."""
        return views.matrix_transpose(self)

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
        return protocols.namespace(api_version)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return protocols.call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(self, func: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return protocols.call_function(func, args, kwargs)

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

    def __copy__(self) -> Self:
        return copying.duplicate(self, None)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copying.duplicate(self, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return copying.restore, (type(self), self.numpy()), copying.own_state(self)

    def __repr__(self) -> str:
        return printing.describe(self)

    def __str__(self) -> str:
        return printing.values_text(self)

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows, if this is an image."""
        return previews.as_png(self)

    def __format__(self, spec: str) -> str:
        return format(self._scalar("format"), spec) if spec else str(self)

    def item(self) -> Any:
        """The only element, as a Python scalar. This waits for the GPU."""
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

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._scalar("round")) if ndigits is None else self.round(ndigits)

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError(f"index: a {self.dtype} array of shape {self.shape} is not an integer")
        return operator.index(self.item())

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len: the array has no axes")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, _OPERANDS) and bool((self == value).any())

    def __getitem__(self, key: Any) -> Array:
        return indexing.get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        indexing.set_item(self, key, value)

    def __neg__(self) -> Array:
        return elementwise.negative(self)

    def __pos__(self) -> Array:
        return elementwise.positive(self)

    def __abs__(self) -> Array:
        return elementwise.abs(self)

    def __invert__(self) -> Array:
        return elementwise.bitwise_invert(self)

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return elementwise.floor_divide(other, self), elementwise.remainder(other, self)

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("bitwise_right_shift")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __ne__ = _operator("not_equal")  # type: ignore[assignment]
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")

    def backward(self) -> NoReturn:
        """Raises, and shows how gradients are taken here."""
        raise RuntimeError(
            "backward: pywebgl arrays keep no graph. Use `loss, grads = pw.value_and_grad("
            "lambda m: loss_fn(m(x), y))(model)` and then `opt.step(grads)`"
        )

    def copy(self) -> Array:
        """A copy. It costs nothing until one of the two is written to."""
        return Array(self._node)._mutable(not self._is_scalar)

    def astype(self, dtype: Any, *, copy: bool = True) -> Array:
        """The array converted to `dtype`, as by `pw.astype`."""
        return typeinfo.astype(self, dtype, copy=copy)

    def to_device(self, device: str, /, stream: None = None) -> Array:
        """The array on "webgl" or "numpy". Moving it waits for the GPU."""
        return typeinfo.astype(self, self.dtype, copy=False, device=device)

    def reshape(self, *shape: int | Sequence[int], copy: bool | None = None) -> Array:
        """The same elements in another shape, given as a tuple or as separate sizes. One may be -1."""
        return views.reshape(self, _one_or_many(shape), copy=copy)

    def transpose(self, *axes: int | Sequence[int] | None) -> Array:
        """A view with the axes in the given order, by default reversed."""
        return views.transpose(self, _one_or_many(axes) if axes else None)

    def flatten(self) -> Array:
        """A copy along one axis."""
        return views.reshape(self, self.size, copy=True)

    def fill(self, value: Any) -> None:
        """Set every element to `value`."""
        self[...] = value

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = True) -> None:
        """Sort in place."""
        self[...] = sorting.sort(self, operator.index(axis), kind)

    def clip(self, min: Any = None, max: Any = None) -> Array:
        """The elements limited to the range from `min` to `max`."""
        return elementwise.clip(self, min, max)

    def round(self, decimals: int = 0) -> Array:
        """The elements rounded to `decimals` places, halves to even."""
        return elementwise.round(self, decimals)

    def ravel(self) -> Array:
        """The elements along one axis, as by `pw.ravel`."""
        return views.ravel(self)

    def squeeze(self, axis: Axes = None) -> Array:
        """A view without the given axes of size 1, by default without any."""
        return views.squeeze(self, axis)

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        """A view with two axes exchanged."""
        return views.swapaxes(self, axis1, axis2)

    def take(self, indices: Any, axis: int | None = None) -> Array:
        """The elements at `indices` along `axis`, as by `pw.take`."""
        return gathering.take(self, indices, axis)

    def repeat(self, repeats: Any, axis: int | None = None) -> Array:
        """Each element `repeats` times, as by `pw.repeat`."""
        return repeating.repeat(self, repeats, axis)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """A copy of the diagonal across two axes."""
        return diagonals.diagonal(self, offset, axis1, axis2)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
        """The sum of the diagonal across two axes."""
        return diagonals.trace(self, offset, axis1, axis2, dtype)

    def dot(self, other: Any) -> Array:
        """The product with `other`, as by `pw.dot`."""
        return products.dot(self, other)

    def sum(self, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        """The sum along `axis`, by default of everything."""
        return reductions.sum(self, axis, dtype, keepdims=keepdims)

    def prod(self, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        """The product along `axis`, by default of everything."""
        return reductions.prod(self, axis, dtype, keepdims=keepdims)

    def mean(self, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        """The mean along `axis`, by default of everything."""
        return statistics.mean(self, axis, dtype, keepdims=keepdims)

    def var(self, axis: Axes = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
        """The variance along `axis`, dividing by the count less `ddof`."""
        return statistics.var(self, axis, dtype, ddof=ddof, keepdims=keepdims)

    def std(self, axis: Axes = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
        """The square root of `var`."""
        return statistics.std(self, axis, dtype, ddof=ddof, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """The largest element along `axis`, by default of all."""
        return reductions.max(self, axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """The smallest element along `axis`, by default of all."""
        return reductions.min(self, axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """Whether any element along `axis` is true."""
        return reductions.any(self, axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """Whether every element along `axis` is true."""
        return reductions.all(self, axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """The index of the first largest element along `axis`, or in the flattened array."""
        return reductions.argmax(self, axis, keepdims=keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """The index of the first smallest element along `axis`, or in the flattened array."""
        return reductions.argmin(self, axis, keepdims=keepdims)

    def cumsum(self, axis: int | None = None, dtype: Any = None) -> Array:
        """The running sum along `axis`, or of the flattened array."""
        return cumulative.cumsum(self, axis, dtype)

    def cumprod(self, axis: int | None = None, dtype: Any = None) -> Array:
        """The running product along `axis`, or of the flattened array."""
        return cumulative.cumprod(self, axis, dtype)

    def argsort(self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = True) -> Array:
        """The indices that sort the array along `axis`. The order is always stable."""
        return sorting.argsort(self, axis, kind)

    def searchsorted(self, v: Any, side: str = "left", sorter: Any = None) -> Array:
        """Where `v` would go in this sorted array, as by `pw.searchsorted`."""
        return searching.searchsorted(self, v, side, sorter)

    def nonzero(self) -> tuple[Array, ...]:
        """The coordinates of the non-zero elements. This waits for the GPU, to learn their number."""
        return searching.nonzero(self)


from . import (  # noqa: E402
    copying,
    cumulative,
    diagonals,
    elementwise,
    gathering,
    indexing,
    previews,
    printing,
    products,
    protocols,
    reductions,
    repeating,
    searching,
    sorting,
    statistics,
    typeinfo,
    views,
)

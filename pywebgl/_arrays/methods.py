"""The array's operators and methods. The functions behind them need `Array`, so they are attached here.

Type checkers take `ArrayMethods` for the base of `Array`. Modules that many programs never need are
imported by the methods that use them.
"""

# mypy: disable-error-code="misc"

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from types import GenericAlias
from typing import Any, ClassVar, NoReturn, TypeVar

import numpy as np

from .._lazy.handle import Handle
from . import convert, elementwise, indexing, products, reductions, views
from .array import Array
from .elementwise.table import shortened
from .keywords import with_keywords
from .shapes import Axes

_OPERANDS = (float, Handle, int, np.ndarray, np.generic, complex, list, tuple, range)

A = TypeVar("A", bound=Array)
Operator = Callable[[Any, Any], Array]


def _operator(function: Operator) -> Operator:
    def plain(self: Array, other: Any) -> Any:
        return function(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    return shortened(function, plain)


def _operators(function: Operator) -> tuple[Operator, Operator, Operator]:
    """The plain, reflected and in-place methods of one operator."""

    def reflected(self: Array, other: Any) -> Any:
        return function(other, self) if isinstance(other, _OPERANDS) else NotImplemented

    def in_place(self: Array, other: Any) -> Any:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        result = function(self, other)
        return result if self._is_scalar else indexing.store(function.__name__, self, result)

    return _operator(function), reflected, in_place


def _one_or_many(arguments: tuple[Any, ...]) -> Any:
    """Methods take `(2, 3)` as well as `2, 3`."""
    return arguments[0] if len(arguments) == 1 else arguments


class ArrayMethods(Handle):
    __slots__ = ()

    # Tables of lambdas use these before a type checker has inferred them.
    __mul__: ClassVar[Operator]
    __rmul__: ClassVar[Operator]
    __mod__: ClassVar[Operator]

    __add__, __radd__, __iadd__ = _operators(elementwise.add)
    __sub__, __rsub__, __isub__ = _operators(elementwise.subtract)
    __mul__, __rmul__, __imul__ = _operators(elementwise.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(elementwise.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(elementwise.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(elementwise.remainder)
    __pow__, __rpow__, __ipow__ = _operators(elementwise.pow)
    __matmul__, __rmatmul__, __imatmul__ = _operators(products.matmul)
    __xor__, __rxor__, __ixor__ = _operators(elementwise.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _operators(elementwise.bitwise_left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators(elementwise.bitwise_right_shift)
    __and__, __rand__, __iand__ = _operators(elementwise.bitwise_and)
    __or__, __ror__, __ior__ = _operators(elementwise.bitwise_or)
    __eq__ = _operator(elementwise.equal)  # type: ignore[assignment]
    __ne__ = _operator(elementwise.not_equal)  # type: ignore[assignment]
    __lt__ = _operator(elementwise.less)
    __le__ = _operator(elementwise.less_equal)
    __gt__ = _operator(elementwise.greater)
    __ge__ = _operator(elementwise.greater_equal)
    __getitem__ = indexing.get_item
    __setitem__ = indexing.set_item

    all = reductions.all
    any = reductions.any
    argmax = reductions.argmax
    argmin = reductions.argmin
    conj = conjugate = elementwise.conj
    diagonal = indexing.diagonal
    max = reductions.max
    mean = reductions.mean
    min = reductions.min
    nonzero = indexing.nonzero
    prod = reductions.prod
    ravel = views.ravel
    round = elementwise.round
    squeeze = views.squeeze
    sum = reductions.sum
    swapaxes = views.swapaxes
    take = indexing.take
    trace = products.trace

    @property
    def T(self: Array) -> Array:
        """A view with the axes reversed."""
        return views.transpose(self)

    @property
    def mT(self: Array) -> Array:
        """A view with the last two axes exchanged."""
        return views.matrix_transpose(self)

    @property
    def real(self: Array) -> Array:
        """The real part, as a view."""
        return elementwise.real(self)

    @real.setter
    def real(self: Array, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self: Array) -> Array:
        """The imaginary part: a view of a complex array, and zeros for any other."""
        return elementwise.imag(self)

    @imag.setter
    def imag(self: Array, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"imag: a {self.dtype} array has no imaginary part to set")
        self.imag[...] = value

    @property
    def base(self: Array) -> Handle | None:
        """The array that this is a view of, or None."""
        return self._root

    @property
    def flat(self: Array) -> Any:
        """The elements in row-major order, to iterate over, index and assign to."""
        from . import selection

        return selection.Flat(self)

    @flat.setter
    def flat(self: Array, value: Any) -> None:
        self.flat[:] = value

    def __class_getitem__(cls, item: Any) -> Any:
        return GenericAlias(cls, item)  # type: ignore[arg-type]

    def __iter__(self: Array) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self: Array, value: Any) -> bool:
        return isinstance(value, _OPERANDS) and bool((self == value).any())

    def __neg__(self: Array) -> Array:
        return elementwise.negative(self)

    def __pos__(self: Array) -> Array:
        return elementwise.positive(self)

    def __abs__(self: Array) -> Array:
        return elementwise.abs(self)

    def __invert__(self: Array) -> Array:
        return elementwise.bitwise_invert(self)

    def __divmod__(self: Array, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self: Array, other: Any) -> tuple[Array, Array]:
        return elementwise.floor_divide(other, self), elementwise.remainder(other, self)

    def __round__(self: Array, ndigits: int | None = None) -> Any:
        return round(self._scalar("round")) if ndigits is None else self.round(ndigits)

    def backward(self: Array) -> NoReturn:
        """Raises, and shows how gradients are taken here."""
        raise RuntimeError(
            "backward: pywebgl arrays keep no graph. Use `loss, grads = pw.value_and_grad("
            "lambda m: loss_fn(m(x), y))(model)` and then `opt.step(grads)`"
        )

    def astype(self: Array, dtype: Any, *, copy: bool = True) -> Array:
        """The array converted to `dtype`, as by `pw.astype`."""
        return convert.astype(self, dtype, copy=copy)

    def to_device(self: Array, device: str, /, stream: None = None) -> Array:
        """The array on "webgl" or "numpy". Moving it waits for the GPU."""
        return convert.astype(self, self.dtype, copy=False, device=device)

    def reshape(
        self: Array, *shape: int | Sequence[int], order: str = "C", copy: bool | None = None
    ) -> Array:
        """The same elements in another shape, given as a tuple or as separate sizes. One may be -1."""
        return views.reshape(self, _one_or_many(shape), order, copy=copy)

    def transpose(self: Array, *axes: int | Sequence[int] | None) -> Array:
        """A view with the axes in the given order, by default reversed."""
        return views.transpose(self, _one_or_many(axes) if axes else None)

    def flatten(self: Array, order: str = "C") -> Array:
        """A copy along one axis: row by row, or with "F" column by column."""
        return views.ravel(self, order).copy()

    def fill(self: Array, value: Any) -> None:
        """Set every element to `value`."""
        self[...] = value

    def clip(self: Array, min: Any = None, max: Any = None) -> Array:
        """The elements limited to the range from `min` to `max`."""
        return elementwise.clip(self, min, max)

    def dot(self: Array, other: Any) -> Array:
        """The product with `other`, as by `pw.dot`."""
        return products.dot(self, other)

    def var(
        self: Array, axis: Axes = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Array:
        """The variance along `axis`, dividing by the count less `ddof`."""
        return reductions.var(self, axis, dtype, ddof=ddof, keepdims=keepdims)

    def std(
        self: Array, axis: Axes = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Array:
        """The square root of `var`."""
        return reductions.std(self, axis, dtype, ddof=ddof, keepdims=keepdims)

    def cumsum(self: Array, axis: int | None = None, dtype: Any = None) -> Array:
        """The running sum along `axis`, or of the flattened array."""
        from . import cumulative

        return cumulative.cumsum(self, axis, dtype)

    def cumprod(self: Array, axis: int | None = None, dtype: Any = None) -> Array:
        """The running product along `axis`, or of the flattened array."""
        from . import cumulative

        return cumulative.cumprod(self, axis, dtype)

    def repeat(self: Array, repeats: Any, axis: int | None = None) -> Array:
        """Each element `repeats` times, as by `pw.repeat`."""
        from . import manipulation

        return manipulation.repeat(self, repeats, axis)

    def sort(self: Array, axis: int = -1, kind: str | None = None, *, stable: bool | None = True) -> None:
        """Sort in place."""
        from . import sorting

        self[...] = sorting.sort(self, operator.index(axis), kind)

    def argsort(
        self: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = True
    ) -> Array:
        """The indices that sort the array along `axis`. The order is always stable."""
        from . import sorting

        return sorting.argsort(self, axis, kind)

    def searchsorted(self: Array, v: Any, side: str = "left", sorter: Any = None) -> Array:
        """Where `v` would go in this sorted array, as by `pw.searchsorted`."""
        from . import sorting

        return sorting.searchsorted(self, v, side, sorter)

    def partition(self: Array, kth: Any, axis: int = -1) -> None:
        """Partition in place, as by `pw.partition`."""
        from . import sets

        self[...] = sets.partition(self, kth, operator.index(axis))

    def argpartition(self: Array, kth: Any, axis: int | None = -1) -> Array:
        """The positions that partition the array, as by `pw.argpartition`."""
        from . import sets

        return sets.argpartition(self, kth, axis)

    def choose(self: Array, choices: Any, *, mode: str = "raise") -> Array:
        """For each element, the one from the array in `choices` that it names."""
        from . import selection

        return selection.choose(self, choices, mode=mode)

    def compress(self: Array, condition: Any, axis: int | None = None) -> Array:
        """The slices along `axis`, or the elements, at which `condition` is true."""
        from . import selection

        return selection.compress(condition, self, axis)

    def put(self: Array, indices: Any, values: Any, mode: str = "raise") -> None:
        """Write `values` at flat positions, as by `pw.put`."""
        from . import selection

        selection.put(self, indices, values, mode)

    def view(self: Array, dtype: Any = None) -> Array:
        """The same bytes as another type. If its size differs, so does the last axis.

        Differs: under another type the result is a copy.
        """
        from . import raw_bytes

        return raw_bytes.reinterpreted(self, self.dtype if dtype is None else dtype)

    def byteswap(self: Array, inplace: bool = False) -> Array:
        """The array with the bytes of each number reversed."""
        from . import raw_bytes

        result = raw_bytes.swapped(self)
        return indexing.store("byteswap", self, result) if inplace else result

    def tobytes(self: Array, order: Any = "C") -> bytes:
        """The elements' bytes. This waits for the GPU."""
        return self.numpy().tobytes(order)

    def tofile(self: Array, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements' bytes to a file, or with `sep` their text. This waits for the GPU."""
        self.numpy().tofile(fid, sep, format)

    def __array_ufunc__(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        from . import protocols

        return protocols.call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(
        self: Array, func: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        from . import protocols

        return protocols.call_function(func, args, kwargs)

    def __copy__(self: A) -> A:
        from . import copying

        return copying.duplicate(self, None)

    def __deepcopy__(self: A, memo: dict[int, Any]) -> A:
        from . import copying

        return copying.duplicate(self, memo)

    def __reduce__(self: Array) -> tuple[Any, ...]:
        from . import copying

        return copying.restore, (type(self), self.numpy()), copying.own_state(self)

    def __repr__(self: Array) -> str:
        from . import printing

        return printing.describe(self)

    def __str__(self: Array) -> str:
        from . import printing

        return printing.values_text(self)

    def _repr_png_(self: Array) -> bytes | None:
        """The picture that a notebook shows, if this is an image."""
        from . import printing

        return printing.as_png(self)

    def _repr_text_(self: Array) -> str:
        """What marimo shows if there is no picture. It would otherwise show nothing."""
        return repr(self)


for _name, _member in vars(ArrayMethods).items():
    if callable(_member) or isinstance(_member, (property, classmethod)):
        setattr(Array, _name, with_keywords(_name, _member))

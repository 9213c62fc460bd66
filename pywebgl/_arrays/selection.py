"""Choosing elements by conditions, and writing to the chosen ones."""

import functools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._ir.dtypes import BOOL, INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array
from .cumulative import cumsum
from .dtypes import is_scalar, result_type
from .editing import resize
from .elementwise import where
from .grids import bounded
from .indexing import fitted, flatnonzero, gather_along_axis, index_array, take
from .inspection import ndim
from .manipulation import stack
from .operands import shielded, writable
from .views import broadcast_arrays

__all__ = [
    "choose",
    "compress",
    "copyto",
    "extract",
    "fill_diagonal",
    "piecewise",
    "place",
    "put",
    "putmask",
    "select",
]


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Array:
    """For each element, the choice of the first condition that holds, or else `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("select: needs as many choices as conditions, and at least one")
    conditions = [as_array("select", x, first_array((*condlist, *choicelist))) for x in condlist]
    if any(x.dtype != BOOL for x in conditions):
        raise TypeError("select: the conditions are bool arrays")
    items = [x if is_scalar(x) else as_array("select", x, conditions[0]) for x in (*choicelist, default)]
    result = converted("select", items[-1], result_type(*items), conditions[0])
    for condition, choice in zip(conditions[::-1], items[-2::-1], strict=True):
        result = where(condition, choice, result)
    return result


def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """For each element, the function or constant of the last condition that holds.

    An extra one is the default.

    Differs: each function is given all of `x`, so that nothing is read back. It must work element by element.
    """
    x = as_array("piecewise", x)
    conditions = [condlist] if ndim(condlist) <= x.ndim and (x.ndim or not ndim(condlist)) else list(condlist)
    if len(funclist) - len(conditions) not in (0, 1):
        raise ValueError(f"piecewise: {len(funclist)} functions do not suit {len(conditions)} conditions")
    masks = [converted("piecewise", condition, BOOL, x) for condition in conditions]
    masks.insert(0, ~functools.reduce(operator.or_, masks, core.constant(False, (), BOOL, x)))
    default = funclist[-1] if len(funclist) > len(conditions) else 0
    result = core.filled(0, x)
    for mask, f in zip(masks, [default, *funclist], strict=False):
        piece = f(shielded(x, mask), *args, **kw) if callable(f) else f
        result = where(mask, converted("piecewise", piece, x.dtype, x), result)
    return result


def choose(a: ArrayLike, choices: Any, *, mode: str = "raise") -> Array:
    """For each element, the one from the array in `choices` that `a` names."""
    options = list(choices)
    index = bounded("choose", a, len(options), mode, first_array(options))
    options = [x if is_scalar(x) else as_array("choose", x, index) for x in options]
    dtype = result_type(*options)
    index, *options = broadcast_arrays(index, *[converted("choose", x, dtype, index) for x in options])
    return gather_along_axis(stack(options), core.cast(index, INT32)[None], 0)[0].copy()


def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None) -> Array:
    """The slices along `axis`, or the elements, at which the vector `condition` is true."""
    x, flags = as_array("compress", a, first_array((condition,))), index_array("compress", condition, None)
    if flags.ndim != 1:
        raise ValueError(f"compress: the condition is a vector, not of shape {flags.shape}")
    return take(x, flatnonzero(flags) if isinstance(flags, Array) else np.flatnonzero(flags), axis)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements of `arr` at which `condition` is true, both flattened."""
    return compress(index_array("extract", condition, None).ravel(), arr)


def copyto(dst: Array, src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    """Write `src` into `dst`, wherever `where` is true."""
    dst = writable("copyto", dst)
    given = result_type(src, dst) if is_scalar(src) else as_array("copyto", src, dst).dtype
    if not np.can_cast(given, dst.dtype, casting):
        raise TypeError(f"copyto: cannot convert {given} to {dst.dtype} under the rule {casting!r}")
    _write(dst, as_array("copyto", where, dst), fitted("copyto", src, dst.shape, dst))


def _write(x: Array, mask: Array, values: Array) -> None:
    x[...] = where(mask, values, x)


def _flags(op: str, x: Array, mask: ArrayLike) -> Array:
    flags = converted(op, mask, BOOL, writable(op, x))
    if flags.size != x.size:
        raise ValueError(f"{op}: a mask of shape {flags.shape} does not suit {x.shape}")
    return core.reshape(flags, x.shape)


def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where `mask` is true, write the element of `values` at the same flat position. `values` repeats."""
    flags, source = _flags("putmask", a, mask), converted("putmask", values, a.dtype, a)
    if source.size:
        _write(a, flags, resize(source, a.shape))


def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Write the elements of `vals` in turn where `mask` is true. `vals` repeats."""
    flags, source = _flags("place", arr, mask), converted("place", vals, arr.dtype, arr)
    if source.size == 0:
        raise ValueError("place: there are no values to write")
    turn = (cumsum(flags, dtype=INT32) - 1) % source.size
    _write(arr, flags, core.reshape(core.gather(source, turn), arr.shape))


def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Write `v` at the flat positions `ind`. `v` repeats."""
    flat, source = writable("put", a).flatten(), converted("put", v, a.dtype, a)
    index = index_array("put", ind, a) if mode == "raise" else bounded("put", ind, a.size, mode, a)
    if source.size:
        flat[index.ravel()] = resize(source, index.size)
        a[...] = flat.reshape(a.shape)


def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Write `val`, which repeats, on the main diagonal. With `wrap`, a tall matrix has several."""
    shape = writable("fill_diagonal", a).shape
    if len(shape) < 2 or (len(shape) > 2 and len(set(shape)) > 1):
        raise ValueError(f"fill_diagonal: the shape {shape} has no main diagonal")
    step = sum(math.prod(shape[at + 1 :]) for at in range(a.ndim))
    end = a.size if wrap or a.ndim > 2 else shape[1] ** 2
    source = converted("fill_diagonal", val, a.dtype, a)
    at = core.reshape(core.iota((a.size,), 0, a), shape)
    if source.size:
        _write(a, (at % step == 0) & (at < min(end, a.size)), core.gather(source, at // step % source.size))


class Flat:
    """`x.flat`: the elements in row-major order, to iterate over, index and assign to."""

    def __init__(self, base: Array) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.copy(), dtype)

    def __getitem__(self, key: Any) -> Array:
        return self.copy()[key]

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        put(self.base, core.iota((len(self),), 0, self.base)[key], value)

    def copy(self) -> Array:
        return self.base.flatten()

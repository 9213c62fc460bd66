"""Coordinates: grids, index tricks, and the indices of diagonals and triangles."""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._ir import Shape
from .._ir.dtypes import BOOL, FLOAT32, INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, as_arrays, first_array, from_host, promoted
from .creation import arange, linspace, meshgrid, ones
from .dtypes import default_dtype
from .indexing import flatnonzero, index_array, nonzero
from .manipulation import join, stack
from .operands import one_of, require
from .shapes import Sizes, as_ints, as_shape

__all__ = [
    "c_",
    "diag_indices",
    "diag_indices_from",
    "fromfunction",
    "indices",
    "ix_",
    "mask_indices",
    "mgrid",
    "ogrid",
    "r_",
    "ravel_multi_index",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "unravel_index",
]


def _range(part: slice) -> Array:
    """A slice as numbers. An imaginary step is a count, and includes the end."""
    start = 0 if part.start is None else part.start
    if isinstance(part.step, (complex, np.complexfloating)):
        return linspace(start, part.stop, int(abs(complex(part.step))))
    return arange(start, part.stop, 1 if part.step is None else part.step)


class _Grid:
    """`grid[0:5, -1:1:9j]` gives the coordinates of every point in those ranges."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _range(key)
        lines = meshgrid(*promoted("mgrid", *map(_range, key)), indexing="ij", sparse=self._sparse)
        return lines if self._sparse else stack(lines)


class _Joiner:
    """`joiner[a, 0, 2:5]` joins arrays, numbers and ranges. A leading "axis,rank,place" says how."""

    def __init__(self, op: str, *settings: int) -> None:
        self._op, self._settings = op, settings

    def __getitem__(self, key: Any) -> Array:
        items: list[Any] = list(key) if isinstance(key, tuple) else [key]
        given = []
        if isinstance(items[0], str):
            given = [int(number) for number in items.pop(0).split(",")]
        axis, rank, place = *given, *self._settings[len(given) :]
        parts = []
        for x in promoted(self._op, *[_range(x) if isinstance(x, slice) else x for x in items]):
            added = max(rank - x.ndim, 0)
            before = place if place >= 0 else place + added + 1
            parts.append(x.reshape((1,) * before + x.shape + (1,) * (added - before)) if added else x)
        return join(self._op, parts, axis)


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)
r_ = _Joiner("r_", 0, 1, -1)
c_ = _Joiner("c_", -1, 2, 0)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Index vectors, shaped so that `x[ix_(rows, columns)]` selects every combination."""
    lines = as_arrays("ix_", *args)
    if any(x.ndim != 1 for x in lines):
        raise ValueError("ix_: each index is a vector")
    lines = [flatnonzero(x) if x.dtype == BOOL or not x.size else x for x in lines]
    return meshgrid(*lines, indexing="ij", sparse=True)


def indices(dimensions: Sequence[int], dtype: Any = None, sparse: bool = False) -> Any:
    """Each element's coordinates in an array of that shape, along a new first axis."""
    lines = [arange(size, dtype=dtype) for size in as_shape("indices", dimensions)]
    grids = meshgrid(*lines, indexing="ij", sparse=sparse)
    return grids if sparse else stack(grids) if grids else arange(0, dtype=dtype)


def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: Any = FLOAT32, **kwargs: Any
) -> Any:
    """`function`, called once with an array of coordinates for each axis."""
    return function(*indices(shape, dtype), **kwargs)


def _strides(op: str, shape: Shape, order: str) -> list[int]:
    one_of(op, "order", order, "CF")
    return [math.prod(shape[at + 1 :] if order == "C" else shape[:at]) for at in range(len(shape))]


def _whole(op: str, x: Array) -> Array:
    if x.dtype.kind not in "iub":
        raise TypeError(f"{op}: indices are integers, not {x.dtype}")
    return core.cast(x, default_dtype(0))


def unravel_index(indices: ArrayLike, shape: Sizes, order: str = "C") -> tuple[Array, ...]:
    """The coordinates of flat positions in an array of `shape`."""
    op, sizes = "unravel_index", as_ints(shape)
    flat = _whole(op, as_array(op, indices))
    known = index_array(op, indices, flat)
    flat = require(
        flat, (known >= 0) & (known < math.prod(sizes)), f"{op}: an index is outside the shape {sizes}"
    )
    return tuple([flat // step % size for step, size in zip(_strides(op, sizes, order), sizes, strict=True)])


def ravel_multi_index(multi_index: Any, dims: Sizes, mode: Any = "raise", order: str = "C") -> Array:
    """The flat positions of coordinates in an array of the shape `dims`."""
    op, sizes, given = "ravel_multi_index", as_ints(dims), list(multi_index)
    if len(given) != len(sizes):
        raise ValueError(f"{op}: {len(given)} coordinates do not suit the shape {sizes}")
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    terms = [
        bounded(op, x, size, how, first_array(given)) * step
        for x, size, how, step in zip(given, sizes, modes, _strides(op, sizes, order), strict=True)
    ]
    return functools.reduce(operator.add, terms)


def bounded(op: str, index: ArrayLike, size: int, mode: str, like: Array | None) -> Array:
    """`index` from 0 up to `size`, by one of NumPy's three modes."""
    one_of(op, "mode", mode, ("raise", "wrap", "clip"))
    x = _whole(op, as_array(op, index, like))
    if mode != "raise":
        return x % size if mode == "wrap" else x.clip(0, size - 1)
    known = index_array(op, index, like)
    return require(x, (known >= 0) & (known < size), f"{op}: an index is out of range for the size {size}")


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array with `ndim` axes of size `n`."""
    return (arange(n),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """The indices of the main diagonal of `arr`, whose axes have one size."""
    x = as_array("diag_indices_from", arr)
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"diag_indices_from: the shape {x.shape} is not square")
    return (arange(len(x), device=x.device),) * x.ndim


def _uploaded(op: str, coordinates: Iterable[np.ndarray], like: Array | None = None) -> tuple[Array, ...]:
    """These depend on sizes alone. Finding them on the GPU would take a read, which `compile` forbids."""
    return tuple([from_host(op, x, default_dtype(0), like) for x in coordinates])


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns on and below diagonal `k` of an `n` by `m` matrix."""
    return _uploaded("tril_indices", np.tril_indices(n, k, m))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns on and above diagonal `k` of an `n` by `m` matrix."""
    return _uploaded("triu_indices", np.triu_indices(n, k, m))


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for the shape of the matrix `arr`."""
    x = as_array("tril_indices_from", arr)
    return _uploaded("tril_indices_from", np.tril_indices_from(np.broadcast_to(0, x.shape), k), x)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for the shape of the matrix `arr`."""
    x = as_array("triu_indices_from", arr)
    return _uploaded("triu_indices_from", np.triu_indices_from(np.broadcast_to(0, x.shape), k), x)


def mask_indices(n: int, mask_func: Callable[..., Any], k: int = 0) -> tuple[Array, ...]:
    """The indices that a function such as `triu` keeps in an `n` by `n` matrix."""
    return nonzero(mask_func(ones((n, n), INT32), k))

"""Matrix products."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from .._ir import Shape
from .._ir import primitives as ir
from .._ir.dtypes import FLOAT16, FLOAT32, INT32
from . import core
from .array import Array
from .convert import ArrayLike, factors, promoted
from .elementwise import conj
from .indexing import diagonal
from .reductions import sum
from .shapes import as_axes, as_axis, as_shape, broadcast_shape, within_size_limit
from .views import moveaxis

__all__ = ["dot", "inner", "matmul", "outer", "tensordot", "trace", "vecdot"]

# Shorter matrices than this fill a kernel's tile badly, so a stack of them is run as one matrix.
_SHORT = 8
_MATMUL = ir.Matmul()


@functools.lru_cache(1024)
def _matmul_shapes(a: Shape, b: Shape) -> tuple[Shape, Shape, Shape]:
    """The operands' shapes as the primitive takes them, and the result's as NumPy gives it."""
    if not a or not b or a[-1] != b[-2 if len(b) > 1 else 0]:
        raise ValueError(f"matmul: the shapes {a} and {b} do not match")
    batch = broadcast_shape("matmul", a[:-2], b[:-2])
    rows, columns = a[-2:-1], b[-1:] if len(b) > 1 else ()
    shape = within_size_limit("matmul", (*batch, *rows, *columns))
    m, k, n = math.prod(rows), a[-1], math.prod(columns)
    if len(b) <= 2 and m < _SHORT and math.prod(batch) > 1:
        return (m * math.prod(batch), k), (k, n), shape
    left, right = ((*[1] * (len(batch) - len(x[:-2])), *x[:-2]) for x in (a, b))
    return (*left, m, k), (*right, k, n), shape


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix product over the last two axes; the others broadcast."""
    a, b = factors("matmul", x1, x2)
    left, right, shape = _matmul_shapes(a.shape, b.shape)
    if a.dtype.kind == "b":
        return matmul(core.cast(a, INT32), core.cast(b, INT32)) != 0
    if left[-1] == 0:
        return core.filled(0, a, shape)
    return core.reshape(core.apply(_MATMUL, core.reshape(a, left), core.reshape(b, right)), shape)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[Any] = 2) -> Array:
    """The sum of products over pairs of axes: the last `axes` of `x1` and the first of `x2`, or two lists."""
    a, b = promoted("tensordot", x1, x2)
    return _contract("tensordot", a, b, axes)._mutable()


def _contract(op: str, a: Array, b: Array, axes: Any) -> Array:
    if not isinstance(axes, Sequence):
        if axes < 0:
            raise ValueError(f"{op}: cannot sum over {axes} axes")
        axes = range(-axes, 0), range(axes)
    summed_a, summed_b = (as_axes(op, named, x.ndim) for named, x in zip(axes, (a, b), strict=True))
    sizes = [a.shape[axis] for axis in summed_a]
    if sizes != [b.shape[axis] for axis in summed_b]:
        raise ValueError(f"{op}: axes {summed_a} of {a.shape} do not match axes {summed_b} of {b.shape}")
    free_a = [axis for axis in range(a.ndim) if axis not in summed_a]
    free_b = [axis for axis in range(b.ndim) if axis not in summed_b]
    rows, columns = [a.shape[axis] for axis in free_a], [b.shape[axis] for axis in free_b]
    shape = as_shape(op, [*rows, *columns])
    a = core.reshape(core.transpose(a, (*free_a, *summed_a)), (math.prod(rows), math.prod(sizes)))
    b = core.reshape(core.transpose(b, (*summed_b, *free_b)), (math.prod(sizes), math.prod(columns)))
    return core.reshape(matmul(a, b), shape)


def dot(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The sum of products over the last axis of `x1` and the last but one of `x2`."""
    a, b = promoted("dot", x1, x2)
    return _contract("dot", a, b, (-1, max(b.ndim - 2, 0))) if a.ndim and b.ndim else a * b


def inner(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The sum of products over the last axes, for every pair of lines."""
    a, b = promoted("inner", x1, x2)
    return _contract("inner", a, b, (-1, -1)) if a.ndim and b.ndim else a * b


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Every element of `x1` times every element of `x2`, as a matrix."""
    a, b = promoted("outer", x1, x2)
    return core.reshape(a, (a.size, 1)) * core.reshape(b, (b.size,))


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The dot products of matching lines along `axis`, with `x1` conjugated; the other axes broadcast."""
    a, b = (moveaxis(x, as_axis("vecdot", axis, x.ndim), -1) for x in promoted("vecdot", x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: lines of {a.shape[-1]} and {b.shape[-1]} elements do not match")
    broadcast_shape("vecdot", a.shape, b.shape)
    wide = FLOAT32 if a.dtype == FLOAT16 else a.dtype
    return core.cast(sum(core.cast(conj(a), wide) * core.cast(b, wide), -1, wide), a.dtype)


def trace(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
    """The sum of a diagonal."""
    return sum(diagonal(x, offset, axis1, axis2), -1, dtype)

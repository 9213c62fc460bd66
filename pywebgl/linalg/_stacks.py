"""What the algorithms work on: stacks of shape (count, rows, columns), and their parts."""

import math
from collections.abc import Callable

from numpy.linalg import LinAlgError

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, as_array, promoted
from .._arrays.dtypes import beside, float_type
from .._arrays.elementwise import conj, real, where
from .._arrays.reductions import any as any_of
from .._arrays.reductions import reduce
from .._arrays.shapes import broadcast_shape
from .._ir import Shape
from .._ir import primitives as ir
from ._scaling import is_complex, real_type, working


def matrices(op: str, x: ArrayLike, square: bool = False) -> Array:
    x = as_array(op, x)
    if x.ndim < 2:
        raise LinAlgError(f"{op}: the shape {x.shape} has fewer than two axes")
    if square and x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"{op}: the last two axes of {x.shape} are not square")
    return x


class Batch:
    """An argument as a `stack` of its working type, and the way back for results."""

    def __init__(self, op: str, x: ArrayLike, square: bool = False) -> None:
        x = matrices(op, x, square)
        self.shape, self.dtype = x.shape[:-2], float_type(x)
        self.stack = core.reshape(working(x), (math.prod(self.shape), *x.shape[-2:]))

    def restore(self, result: Array) -> Array:
        if result.dtype.kind == "f":
            result = core.cast(result, real_type(self.dtype))
        return core.reshape(result, (*self.shape, *result.shape[1:]))


def system(op: str, a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    """Matrices and right sides, as floats of one type."""
    a, b = promoted(op, a, b)
    dtype = beside(float_type(a), b)
    return core.cast(a, dtype), core.cast(b, dtype)


def solved(
    op: str, a: ArrayLike, b: ArrayLike, square: bool, solve: Callable[[Array, Array], Array]
) -> Array:
    """`solve` on stacks, for broadcast arguments. Sides that share a matrix become its further columns."""
    a, b = system(op, a, b)
    batch, vector = Batch(op, a, square), b.ndim == 1
    if not b.ndim or b.shape[0 if vector else -2] != a.shape[-2]:
        raise ValueError(f"{op}: a right side of shape {b.shape} does not match matrices of shape {a.shape}")
    sides = b[:, None] if vector else b
    shape = broadcast_shape(op, batch.shape, sides.shape[:-2])
    rank, sizes = len(shape), (1,) * (len(shape) - len(batch.shape)) + batch.shape
    own = [axis for axis in range(rank) if sizes[axis] != 1]
    order = (*own, rank, *(axis for axis in range(rank) if axis not in own), rank + 1)
    sides = core.transpose(core.broadcast(working(sides), (*shape, *sides.shape[-2:])), order)
    before, after = sides.shape[: len(own)], sides.shape[len(own) + 1 :]
    x = solve(batch.stack, core.reshape(sides, (*batch.stack.shape[:2], math.prod(after))))
    x = core.transpose(
        core.reshape(x, (*before, x.shape[1], *after)), tuple(map(order.index, range(rank + 2)))
    )
    return core.cast(core.reshape(x, x.shape[:-1]) if vector else x, batch.dtype)


def refused(x: Array, failed: Array, message: str) -> Array:
    """`x`, such that reading it raises if anything has `failed`."""
    return core.checked(x, any_of(failed), message, LinAlgError) if failed.size else x


def rows_of(x: Array, shape: Shape | None = None) -> Array:
    """The row of each place in `x`, or in another shape."""
    return core.iota(shape or x.shape, 1, x)


def columns_of(x: Array, shape: Shape | None = None) -> Array:
    return core.iota(shape or x.shape, 2, x)


def entries(x: Array, shape: Shape, rows: Array | None = None, columns: Array | None = None) -> Array:
    """A stack of `shape`, from these int32 rows and columns of `x`. None stands for each place's own."""
    # Arithmetic at the full shape joins the gather's shader.
    rows = rows_of(x, shape) if rows is None else core.broadcast(rows, shape)
    columns = columns_of(x, shape) if columns is None else core.broadcast(columns, shape)
    return core.gather(x, (core.iota(shape, 0, x) * x.shape[1] + rows) * x.shape[2] + columns)


def row(x: Array, at: Array) -> Array:
    return entries(x, (len(x), 1, x.shape[2]), rows=at)


def column(x: Array, at: Array) -> Array:
    return entries(x, (len(x), x.shape[1], 1), columns=at)


def reordered(x: Array, order: Array) -> Array:
    """The rows that the column `order` names."""
    return entries(x, (len(x), order.shape[1], x.shape[2]), rows=order)


def diagonal_of(x: Array) -> Array:
    """As a column."""
    shape = (len(x), min(x.shape[1:]), 1)
    return entries(x, shape, columns=rows_of(x, shape))


def identity(like: Array, rows: int, columns: int | None = None) -> Array:
    shape = (len(like), rows, rows if columns is None else columns)
    return core.cast(rows_of(like, shape) == columns_of(like, shape), like.dtype)


def zeros(like: Array, *shape: int) -> Array:
    return core.filled(0, like, (len(like), *shape))


def with_diagonal(x: Array, values: Array | float) -> Array:
    return where(rows_of(x) == columns_of(x), values, x)


def lower(x: Array, strictly: bool = False) -> Array:
    return where(rows_of(x) > columns_of(x) if strictly else rows_of(x) >= columns_of(x), x, 0)


def upper(x: Array) -> Array:
    return where(rows_of(x) <= columns_of(x), x, 0)


def adjoint(x: Array) -> Array:
    return conj(x.mT)


def hermitian(x: Array) -> Array:
    """The Hermitian matrices that have the lower triangles of `x`."""
    mirrored = where(rows_of(x) > columns_of(x), x, adjoint(x))
    return with_diagonal(mirrored, real(x)) if is_complex(x) else mirrored


def total(x: Array, axis: int | tuple[int, ...]) -> Array:
    return reduce("linalg", "sum", x, axis, True)


def padded(x: Array, rows: int, columns: int) -> Array:
    """With zeros below and to the right, which let a shrinking problem keep one shape and so one plan."""
    if x.shape[1:] == (rows, columns):
        return x
    wide = core.window(x, (0, 0, 0), (len(x), rows, columns))
    return where((rows_of(wide) < x.shape[1]) & (columns_of(wide) < x.shape[2]), wide, 0)


def written(base: Array, part: Array, top: int, left: int) -> Array:
    """`base` with `part` written into it."""
    if part.shape == base.shape:
        return part
    return core.apply(ir.Update((0, top, left)), base, part) if part.size else base

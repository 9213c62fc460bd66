"""Norms of vectors and matrices, and condition numbers."""

import math

from numpy.linalg import LinAlgError

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, as_array
from .._arrays.dtypes import float_type
from .._arrays.elementwise import isfinite, isnan, sqrt, where
from .._arrays.reductions import any as any_of
from .._arrays.reductions import reduce
from .._arrays.shapes import Axes, as_axes, reduced_shape
from .._arrays.views import moveaxis
from ._scaling import (
    exponent_of,
    peak,
    power_of_two,
    real_type,
    size_of,
    squared,
    times,
    working,
)

__all__ = ["cond", "matrix_norm", "norm", "vector_norm"]

Order = float | str | None


def _sum(op: str, x: Array, axes: Axes) -> Array:
    return reduce(op, "sum", x, axes, True)


def _extreme(op: str, x: Array, sign: float, axes: Axes) -> Array:
    return reduce(op, "min", x, axes, True) if sign < 0 else peak(x, axes)


def _length(op: str, x: Array, axes: Axes) -> Array:
    scale = power_of_two(-exponent_of(peak(size_of(core.detached(x)), axes)))
    total = _sum(op, squared(times(x, scale)), axes)
    return where(total == 0, 0, sqrt(where(total == 0, 1, total))) / scale  # at zero the gradient is zero


def _of_vectors(op: str, x: Array, order: Order, axes: tuple[int, ...]) -> Array:
    if isinstance(order, str):
        raise ValueError(f"{op}: the order {order!r} is not one for vectors")
    if order is None or order == 2:
        return _length(op, x, axes)
    sizes, order = abs(x), float(order)
    if math.isinf(order):
        return _extreme(op, sizes, order, axes)
    if order in (0, 1):
        return _sum(op, sizes if order else core.cast(x != 0, sizes.dtype), axes)
    if not x.size:
        return _sum(op, sizes, axes) ** (1 / order)
    # The term that counts most becomes 1, so no power overflows.
    unit = _extreme(op, core.detached(sizes), order, axes)
    is_plain = isfinite(unit) & (unit != 0)
    scale = power_of_two(-exponent_of(unit))  # a GPU cannot divide by the very largest floats
    ratios = where(is_plain, sizes * scale, 1) / where(is_plain, unit * scale, 1)
    powers = where(ratios == 0, 0, where(ratios == 0, 1, ratios) ** order)
    return where(is_plain, _sum(op, powers, axes) ** (1 / order) * unit, unit)


def _of_matrices(op: str, x: Array, order: Order, axes: tuple[int, ...]) -> Array:
    if order in (None, "fro", "f"):
        return _length(op, x, axes)
    if order in (2, -2, "nuc"):
        from ._singular import svdvals

        values = svdvals(moveaxis(x, axes, (-2, -1)))
        return _sum(op, values, -1) if isinstance(order, str) else _extreme(op, values, order, -1)
    if isinstance(order, str) or order not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"{op}: the order {order!r} is not one for matrices")
    summed, compared = axes if abs(order) == 1 else axes[::-1]
    return _extreme(op, _sum(op, abs(x), summed), order, compared)


def _finished(result: Array, x: Array, axes: tuple[int, ...], keepdims: bool) -> Array:
    return core.reshape(core.cast(result, real_type(float_type(x))), reduced_shape(x.shape, axes, keepdims))


def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of the elements along any axes, taken as one vector."""
    op = "linalg.vector_norm"
    x = as_array(op, x)
    axes = as_axes(op, axis, x.ndim)
    return _finished(_of_vectors(op, working(x), ord, axes), x, axes, keepdims)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Order = "fro") -> Array:
    """The norm of each matrix, of the order "fro", "nuc", ±1, ±2 or ±inf."""
    op = "linalg.matrix_norm"
    x = as_array(op, x)
    axes = as_axes(op, (-2, -1), x.ndim)
    return _finished(_of_matrices(op, working(x), ord, axes), x, axes, keepdims)


def norm(x: ArrayLike, /, ord: Order = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """A vector norm over one axis or a matrix norm over two; by default the root of the sum of squares."""
    op = "linalg.norm"
    x = as_array(op, x)
    axes = as_axes(op, axis, x.ndim)
    if ord is not None and len(axes) not in (1, 2):
        raise ValueError(f"{op}: the order {ord!r} is not supported over {len(axes)} axes")
    measure = _of_matrices if len(axes) == 2 else _of_vectors
    return _finished(measure(op, working(x), ord, axes), x, axes, keepdims)


def cond(x: ArrayLike, p: Order = None) -> Array:
    """The condition number in the matrix norm `p`, by default 2; huge or infinite if `x` is singular."""
    from ._singular import normalised, svdvals
    from ._solvers import inverse_or_identity
    from ._stacks import Batch

    op = "linalg.cond"
    batch = Batch(op, x, square=p not in (None, 2, -2))
    if 0 in batch.stack.shape[1:]:
        raise LinAlgError(f"{op}: an empty matrix has no condition number")
    a, _ = normalised(batch.stack)
    if p in (None, 2, -2):
        values = svdvals(a)
        ratio = values[:, -1] / values[:, 0] if p == -2 else values[:, 0] / values[:, -1]
    else:
        inverse, is_singular = inverse_or_identity(op, a)
        ratio = where(is_singular, math.inf, matrix_norm(a, ord=p) * matrix_norm(inverse, ord=p))
    return batch.restore(where(isnan(ratio) & ~any_of(isnan(a), (1, 2)), math.inf, ratio))

"""Products, powers and diagonals, over the last axes."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from numpy.linalg import LinAlgError

from .._arrays import core, indexing, products
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, promoted
from .._arrays.products import matmul, tensordot, vecdot
from .._arrays.shapes import as_axis, broadcast_shape
from .._arrays.views import matrix_transpose, moveaxis
from ._stacks import matrices

__all__ = [
    "cross",
    "diagonal",
    "matmul",
    "matrix_power",
    "matrix_transpose",
    "multi_dot",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of three elements along `axis`; the other axes broadcast."""
    op = "linalg.cross"
    a, b = (moveaxis(x, as_axis(op, axis, x.ndim), -1) for x in promoted(op, x1, x2))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"{op}: the vectors have {a.shape[-1]} and {b.shape[-1]} elements, not 3")
    broadcast_shape(op, a.shape, b.shape)
    from .._arrays.manipulation import stack

    return stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A diagonal of each matrix."""
    return indexing.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: Any = None) -> Array:
    """The sum of a diagonal of each matrix."""
    return products.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Every element of one vector times every element of another."""
    a, b = promoted("linalg.outer", x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"linalg.outer: the shapes {a.shape} and {b.shape} are not both those of vectors")
    return products.outer(a, b)


def matrix_power(a: ArrayLike, n: int, /) -> Array:
    """Each matrix to a whole power, by repeated squaring. A negative one is a power of the inverse."""
    a = matrices("linalg.matrix_power", a, square=True)
    try:
        n = operator.index(n)
    except TypeError:
        raise TypeError(f"linalg.matrix_power: the power is an integer, not {n!r}") from None
    if n == 0:
        return core.cast(core.iota(a.shape, a.ndim - 2, a) == core.iota(a.shape, a.ndim - 1, a), a.dtype)
    if n < 0:
        from ._solvers import inv

        a = inv(a)
    result = core.snapshot(a)
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ a if bit == "1" else result @ result
    return result


def multi_dot(arrays: Sequence[ArrayLike]) -> Array:
    """The product of several matrices, in the order that takes the least work. The ends may be vectors."""
    op = "linalg.multi_dot"
    if len(arrays) < 2:
        raise ValueError(f"{op}: at least two arrays are needed")
    given = promoted(op, *arrays)
    if len(given) == 2:
        return products.dot(*given)
    first, *middle, last = given
    factors = [first[None] if first.ndim == 1 else first, *middle, last[:, None] if last.ndim == 1 else last]
    if any(x.ndim != 2 for x in factors):
        raise LinAlgError(f"{op}: the shapes {[x.shape for x in given]} are not those of matrices")
    sides = [*(len(x) for x in factors), factors[-1].shape[1]]

    @functools.cache
    def cheapest(start: int, end: int) -> tuple[int, int]:
        """The multiplications that these factors take, and where to split them."""
        splits = (
            (cheapest(start, at)[0] + cheapest(at, end)[0] + sides[start] * sides[at] * sides[end], at)
            for at in range(start + 1, end)
        )
        return min(splits, default=(0, start))

    def product(start: int, end: int) -> Array:
        _, at = cheapest(start, end)
        return factors[start] if at == start else product(start, at) @ product(at, end)

    return core.reshape(product(0, len(factors)), (*first.shape[:-1], *last.shape[1:]))

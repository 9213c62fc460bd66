"""Diagonals and triangles of matrices."""

import operator
from typing import Any

from . import core
from .array import Array
from .blocks import gather_block
from .convert import ArrayLike, as_array
from .creation import diagonal_number, zeros_like
from .elementwise import where
from .padding import pad
from .reductions import sum
from .views import moveaxis

__all__ = ["diag", "diagonal", "trace", "tril", "triu"]


def _triangle(op: str, x: ArrayLike, k: int, lower: bool) -> Array:
    x = as_array(op, x)
    if x.ndim == 0:
        raise ValueError(f"{op}: the array has no axes")
    number = diagonal_number(x.shape[-2:] if x.ndim > 1 else x.shape * 2, x)
    return where(number <= operator.index(k) if lower else number >= operator.index(k), x, zeros_like(x))


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros above diagonal `k` of its last two axes."""
    return _triangle("tril", x, k, lower=True)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros below diagonal `k` of its last two axes."""
    return _triangle("triu", x, k, lower=False)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """The diagonal across two axes, as a new last axis.

    Differs: it is a copy, not a read-only view.
    """
    x = as_array("diagonal", x)
    if x.ndim < 2:
        raise ValueError(f"diagonal: the shape {x.shape} has fewer than two axes")
    x = moveaxis(x, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    rows, columns = x.shape[-2:]
    return gather_block(x, x.ndim - 2, x.ndim, core.iota((min(rows, columns),), 0, x) * (columns + 1))


def diag(x: ArrayLike, /, k: int = 0) -> Array:
    """Diagonal `k` of a matrix, or the matrix that has a vector on that diagonal."""
    x = as_array("diag", x)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag: the shape {x.shape} is neither a vector's nor a matrix's")
    if x.ndim == 2:
        return diagonal(x, k)
    row = pad(x, (max(k, 0), max(-k, 0)))
    return where(diagonal_number(row.shape * 2, x) == k, row, zeros_like(row))


def trace(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
    """The sum of a diagonal."""
    return sum(diagonal(x, offset, axis1, axis2), -1, dtype)

"""Truth values."""

import dataclasses
from typing import Any, overload

from ..._ir.dtypes import BOOL
from ..._ir.elementwise import SELECT
from .. import core
from ..array import Array
from ..convert import ArrayLike, as_array, as_type, common_type
from ..dtypes import is_scalar
from .bits import bitwise_and, bitwise_invert, bitwise_or, bitwise_xor
from .table import apply_row

__all__ = ["logical_and", "logical_not", "logical_or", "logical_xor", "where"]

_WHERE = dataclasses.replace(
    SELECT, gradient=lambda g, y, condition, a, b: (None, where(condition, g, 0), where(condition, 0, g))
)


def _truth(op: str, x: ArrayLike, *others: Any) -> Array:
    """`x != 0`, on the backend of an array among the others."""
    if not isinstance(x, Array):
        like = next((other for other in others if isinstance(other, Array)), None)
        x = as_array(op, bool(x) if is_scalar(x) else x, like)
    return x if x._value.dtype == BOOL else core.cast(x, BOOL)


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...


@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...


def where(condition: ArrayLike, x1: ArrayLike = None, x2: ArrayLike = None, /) -> Array | tuple[Array, ...]:
    """`x1` where `condition` is true, else `x2`. The side not chosen has no effect, even if it is NaN.

    With a condition alone, this is `nonzero`.
    """
    if x1 is None and x2 is None:
        return as_array("where", condition).nonzero()
    chosen = _truth("where", condition, x1, x2)
    like = x1 if isinstance(x1, Array) else x2 if isinstance(x2, Array) else chosen
    x1, x2 = [x if is_scalar(x) else as_array("where", x, like) for x in (x1, x2)]
    dtype = common_type("where", (x1, x2))[1]
    x1, x2 = as_type("where", x1, dtype, chosen), as_type("where", x2, dtype, chosen)
    return apply_row(_WHERE, chosen, x1, x2)._mutable()


def logical_not(x: ArrayLike, /) -> Array:
    """Whether x is zero."""
    return bitwise_invert(_truth("logical_not", x))


def logical_and(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether both are non-zero."""
    return bitwise_and(_truth("logical_and", x1, x2), _truth("logical_and", x2, x1))


def logical_or(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether either is non-zero."""
    return bitwise_or(_truth("logical_or", x1, x2), _truth("logical_or", x2, x1))


def logical_xor(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether exactly one is non-zero."""
    return bitwise_xor(_truth("logical_xor", x1, x2), _truth("logical_xor", x2, x1))

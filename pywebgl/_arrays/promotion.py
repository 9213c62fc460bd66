"""Bringing several operands to one type."""

import numpy as np

from .._primitives import Scalar
from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .dtypes import SCALAR_TYPES, default_dtype, fit_scalar, promote, promote_with_scalar


def common_type(
    op: str, operands: tuple[ArrayLike, ...]
) -> tuple[list[Array | Scalar], np.dtype, Array | None]:
    """The operands as arrays or Python scalars, their promoted type, and an array among them."""
    like = None
    for x in operands:
        if isinstance(x, Array):
            like = x
            break
    items, dtype = [], None
    for x in operands:
        if type(x) not in SCALAR_TYPES:
            x = as_array(op, x, like)
            found = x._value.dtype
            dtype = found if dtype is None or dtype is found else promote(op, dtype, found)
        items.append(x)
    for x in items:
        if type(x) in SCALAR_TYPES:
            dtype = default_dtype(x) if dtype is None else promote_with_scalar(dtype, x)
    assert dtype is not None
    return items, dtype, like


def as_type(op: str, x: Array | Scalar, dtype: np.dtype, like: Array | None) -> Array:
    if isinstance(x, Array):
        return x if x._value.dtype == dtype else core.cast(x, dtype)
    return core.constant(fit_scalar(op, x, dtype), (), dtype, like)


def promoted(op: str, *operands: ArrayLike) -> list[Array]:
    """The operands as arrays of one type."""
    items, dtype, like = common_type(op, operands)
    return [as_type(op, x, dtype, like) for x in items]

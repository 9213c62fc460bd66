"""Naming types, and promoting them."""

import functools
from typing import Any

import numpy as np

from .._primitives import Scalar
from .._primitives.dtypes import BOOL, DTYPES, FLOAT32, INT32, INTEGER_RANGES, UINT32

SCALAR_TYPES = (bool, int, float)
_NARROWED: dict[np.dtype, np.dtype] = {
    np.dtype(np.int64): INT32,
    np.dtype(np.uint64): UINT32,
    np.dtype(np.float64): FLOAT32,
}
_NARROWED |= {dtype: dtype for dtype in DTYPES}


def is_scalar(x: Any) -> bool:
    """Whether `x` is a Python scalar, which adapts to an array's type."""
    return type(x) in SCALAR_TYPES


def as_dtype(op: str, dtype: Any) -> np.dtype:
    """The supported type that `dtype` means: 64-bit types mean the 32-bit ones."""
    named = np.dtype(dtype)
    narrowed = _NARROWED.get(named if named.isnative else named.newbyteorder())
    if narrowed is None:
        raise TypeError(f"{op}: {named} is not supported; arrays hold bool, integers, float16 or float32")
    return narrowed


@functools.cache
def promote(op: str, a: np.dtype, b: np.dtype) -> np.dtype:
    wide = np.promote_types(a, b)
    if wide == np.int64:
        raise TypeError(f"{op}: no 32-bit type holds both {a} and {b}; convert one with astype")
    return _NARROWED[wide]


def promote_with_scalar(dtype: np.dtype, value: Scalar) -> np.dtype:
    """A Python scalar takes the array's type unless it is of a higher kind."""
    if isinstance(value, float):
        return dtype if dtype.kind == "f" else FLOAT32
    return INT32 if dtype.kind == "b" and not isinstance(value, bool) else dtype


def default_dtype(value: Scalar) -> np.dtype:
    return promote_with_scalar(BOOL, value)


def floating(dtype: np.dtype) -> np.dtype:
    """The type in which a function of real numbers treats `dtype`."""
    return dtype if dtype.kind == "f" else FLOAT32


def fit_scalar(op: str, value: Scalar, dtype: np.dtype) -> Scalar:
    """`value` as the Python scalar of `dtype`'s kind."""
    if dtype.kind == "f":
        return float(value)
    if dtype.kind == "b":
        return bool(value)
    lowest, highest = INTEGER_RANGES[dtype]
    if not lowest <= int(value) <= highest:
        raise OverflowError(f"{op}: {value} does not fit {dtype}")
    return int(value)

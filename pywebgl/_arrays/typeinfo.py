"""Converting between types, and asking about them."""

from typing import Any

import numpy as np

from .array import Array
from .convert import ArrayLike, as_array, asarray
from .dtypes import as_dtype, default_dtype, is_scalar, promote, promote_with_scalar

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]


def _dtype_of(op: str, x: Any) -> np.dtype:
    return as_dtype(op, x.dtype if isinstance(x, (Array, np.ndarray, np.generic)) else x)


def astype(x: ArrayLike, dtype: Any, /, *, copy: bool = True, device: str | None = None) -> Array:
    """`x` converted to `dtype`.

    Differs: a float past 32 bits becomes the nearest 32-bit integer, and NaN becomes 0.
    """
    x = as_array("astype", x)
    result = asarray(x, as_dtype("astype", dtype), device=device, copy=copy or None)
    return Array(result._node) if x._is_scalar else result


def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> bool:
    """Whether one type converts to another under the rule `casting`."""
    return np.can_cast(_dtype_of("can_cast", from_), as_dtype("can_cast", to), casting)


def finfo(type: Any, /) -> np.finfo:
    """The limits of a float type, or of an array's."""
    return np.finfo(_dtype_of("finfo", type))


def iinfo(type: Any, /) -> np.iinfo:
    """The limits of an integer type, or of an array's."""
    return np.iinfo(_dtype_of("iinfo", type))


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether `dtype` is of a kind such as "integral" or "real floating", or of one in a tuple."""
    kinds = kind if isinstance(kind, tuple) else (kind,)
    narrowed = tuple([item if isinstance(item, str) else as_dtype("isdtype", item) for item in kinds])
    return np.isdtype(as_dtype("isdtype", dtype), narrowed)


def result_type(*arrays_and_dtypes: Any) -> np.dtype:
    """The type in which arrays, types and Python scalars combine."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: at least one array or type is needed")
    result = None
    for x in sorted(arrays_and_dtypes, key=is_scalar):
        if is_scalar(x):
            result = default_dtype(x) if result is None else promote_with_scalar(result, x)
        else:
            dtype = _dtype_of("result_type", x)
            result = dtype if result is None else promote("result_type", result, dtype)
    assert result is not None
    return result

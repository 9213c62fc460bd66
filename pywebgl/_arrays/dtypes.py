"""Naming types, promoting them, and asking about them."""

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .._ir import Scalar
from .._ir.dtypes import (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    COMPLEX_DTYPES,
    DTYPES,
    FLOAT32,
    FLOAT64,
    INT64,
    INTEGER_RANGES,
)
from .._lazy.magnitude import MAY_BE_LARGE, is_large
from .array import Array

__all__ = ["can_cast", "finfo", "iinfo", "isdtype", "result_type"]

SCALAR_TYPES = (bool, int, float, complex)

# Types are compared by identity, and NumPy has equal ones that are not the same object.
_SUPPORTED = {dtype: dtype for dtype in (*DTYPES, *COMPLEX_DTYPES)}
_SINGLE = {FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}
_PYTHON_TYPES = {int: INT64, float: FLOAT32, complex: COMPLEX64}


# float32 rounds a number outside these to zero or to infinity.
LEAST_SINGLE, MOST_SINGLE = 2.0**-150, 2.0**128 - 2.0**103


def is_scalar(x: Any) -> bool:
    """Whether `x` is a Python scalar, which adapts to an array's type."""
    return type(x) in SCALAR_TYPES


def as_dtype(op: str, dtype: Any) -> np.dtype:
    """The type that `dtype` names. Python's `int`, `float` and `complex` name the default of their kind."""
    if type(dtype) is type and dtype in _PYTHON_TYPES:
        return _PYTHON_TYPES[dtype]
    named = np.dtype(dtype)
    supported = _SUPPORTED.get(named if named.isnative else named.newbyteorder())
    if supported is None:
        raise TypeError(f"{op}: {named} is not supported; arrays hold bool and numbers of up to 64 bits")
    return supported


@functools.cache
def promote(op: str, a: np.dtype, b: np.dtype) -> np.dtype:
    """As NumPy, except that an integer does not bring a float to double precision."""
    wide = _SUPPORTED[np.promote_types(a, b)]
    if a in _SINGLE or b in _SINGLE or (a.kind in "iu" and b.kind in "iu"):
        return wide
    return _SINGLE.get(wide, wide)


def is_beyond_single(value: float) -> bool:
    """Whether float32 would turn a number into zero or infinity."""
    return 0 < abs(value) <= LEAST_SINGLE or MOST_SINGLE <= abs(value) < math.inf


def promote_with_scalar(dtype: np.dtype, value: Scalar | complex) -> np.dtype:
    """A Python scalar takes the array's type unless it is of a higher kind, or out of float32's range."""
    if isinstance(value, float) or (isinstance(value, int) and dtype.kind in "fc"):
        return promote("", dtype, FLOAT64) if is_beyond_single(value) else floating(dtype)
    if isinstance(value, complex):
        beyond = is_beyond_single(max(abs(value.real), abs(value.imag)))
        return COMPLEX128 if dtype in _SINGLE or beyond else COMPLEX64
    return INT64 if dtype.kind == "b" and not isinstance(value, bool) else dtype


def default_dtype(value: Scalar) -> np.dtype:
    return promote_with_scalar(BOOL, value)


def floating(dtype: np.dtype) -> np.dtype:
    """The type in which a function of real numbers treats `dtype`."""
    return dtype if dtype.kind in "fc" else FLOAT32


def needs_double(x: Array) -> bool:
    """Whether `x` has double precision, or holds integers that float32 would destroy."""
    dtype = x._value.dtype
    return dtype in _SINGLE or (dtype in MAY_BE_LARGE and is_large(x._node))


def beside(dtype: np.dtype, *arrays: Array) -> np.dtype:
    """`dtype`, but if that is a float or complex type, in double precision if any array needs it."""
    return promote("", dtype, FLOAT64) if dtype.kind in "fc" and any(map(needs_double, arrays)) else dtype


def float_type(x: Array) -> np.dtype:
    """The type of a function of real numbers, such as the mean, of `x`."""
    dtype = x._value.dtype
    return dtype if dtype.kind in "fc" else beside(FLOAT32, x)


def working_type(*arrays: Array) -> np.dtype:
    """The type for the steps of such a function: never float16, in which sums overflow."""
    dtype = FLOAT32
    for x in arrays:
        if x._value.dtype is not dtype:
            dtype = promote("", dtype, float_type(x))
    return dtype


def only_real(op: str, x: Array) -> Array:
    """For a formula that would run on complex numbers, and mean nothing."""
    if x.dtype.kind == "c":
        raise TypeError(f"{op}: complex numbers are not supported; take .real, .imag or abs first")
    return x


def fit_scalar(op: str, value: Scalar, dtype: np.dtype) -> Scalar:
    """`value` as the Python scalar of `dtype`'s kind."""
    if dtype.kind == "f":
        return float(value)
    if dtype.kind == "c":
        return complex(value)  # type: ignore[return-value]
    if dtype.kind == "b":
        return bool(value)
    lowest, highest = INTEGER_RANGES[dtype]
    if not lowest <= int(value) <= highest:
        raise OverflowError(f"{op}: {value} does not fit {dtype}")
    return int(value)


def _dtype_of(op: str, x: Any) -> np.dtype:
    return as_dtype(op, x.dtype if isinstance(x, (Array, np.ndarray, np.generic)) else x)


def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> bool:
    """Whether one type converts to another under the rule `casting`."""
    return np.can_cast(_dtype_of("can_cast", from_), as_dtype("can_cast", to), casting)


class FloatLimits:
    """The attributes of `np.finfo`, with Python floats for its scalars, as the standard asks."""

    def __init__(self, limits: np.finfo) -> None:
        self._limits = limits
        for name in dir(limits):
            if not name.startswith("_"):
                value = getattr(limits, name)
                setattr(self, name, float(value) if isinstance(value, np.floating) else value)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __repr__(self) -> str:
        return repr(self._limits)


_float_limits = functools.cache(FloatLimits)


def finfo(type: Any, /) -> FloatLimits:
    """The limits of a float type, or of an array's.

    Differs: they are Python floats, and not NumPy scalars.
    """
    return _float_limits(np.finfo(_dtype_of("finfo", type)))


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
    return beside(result, *[x for x in arrays_and_dtypes if isinstance(x, Array)])

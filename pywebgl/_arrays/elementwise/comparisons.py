"""Comparisons."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._primitives.dtypes import BOOL, INT32, INTEGER_RANGES
from .. import core
from ..array import Array
from ..convert import ArrayLike
from ..dtypes import floating
from ..promotion import as_type, common_type
from .floats import abs, isfinite, isnan
from .table import Binary, binary, named

__all__ = ["equal", "greater", "greater_equal", "isclose", "less", "less_equal", "not_equal"]

_NUMBERS = (int, float, np.int64, np.uint64, np.float64)


def _comparison(name: str, symbol: str, numpy: np.ufunc, builtin: str) -> Binary:
    # A compiler that assumes there is no NaN may turn `a < b` into `!(a >= b)`.
    unordered = "either(is_nan(a), is_nan(b))"
    plain = f"{builtin}(a, b)"
    floats = f"either({plain}, {unordered})" if symbol == "!=" else f"both({plain}, not({unordered}))"
    compare = binary(name, "", numpy, {"f": floats, "iub": plain}, predicate=True)

    def function(x1: ArrayLike, x2: ArrayLike, /) -> Array:
        if type(x2) in _NUMBERS and isinstance(x1, Array) and not _is_like(x2, x1):
            return _with_number(x1, x2, compare, numpy)
        if type(x1) in _NUMBERS and isinstance(x2, Array) and not _is_like(x1, x2):
            return _with_number(x2, x1, lambda a, b: compare(b, a), lambda a, b: numpy(b, a))
        return compare(x1, x2)

    return named(function, name, f"x1 {symbol} x2.")


def _is_like(number: Any, x: Array) -> bool:
    """Whether ordinary promotion compares the two exactly."""
    dtype = x._value.dtype
    if type(number) is int and dtype in INTEGER_RANGES:
        lowest, highest = INTEGER_RANGES[dtype]
        return lowest <= number <= highest
    return dtype.kind == "f"


def _with_number(
    x: Array, number: Any, compare: Callable[[Any, Any], Array], on_host: Callable[[float, float], Any]
) -> Array:
    """Compare integers with a number that their type may not hold, without rounding either."""
    if x.dtype == BOOL:
        x = core.cast(x, INT32)
    lowest, highest = INTEGER_RANGES[x.dtype]
    if not lowest <= number <= highest:
        beyond = math.inf if number > 0 else -math.inf if number < 0 else math.nan
        answer = bool(on_host(0.0, beyond))
    elif number == int(number):
        return compare(x, int(number))
    else:
        below, answer = bool(on_host(0.0, 0.5)), bool(on_host(1.0, 0.5))
        if below != answer:
            return (less_equal if below else greater)(x, math.floor(number))
    return equal(x, x) if answer else not_equal(x, x)


equal = _comparison("equal", "==", np.equal, "equal")
not_equal = _comparison("not_equal", "!=", np.not_equal, "notEqual")
less = _comparison("less", "<", np.less, "lessThan")
less_equal = _comparison("less_equal", "<=", np.less_equal, "lessThanEqual")
greater = _comparison("greater", ">", np.greater, "greaterThan")
greater_equal = _comparison("greater_equal", ">=", np.greater_equal, "greaterThanEqual")


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself."""
    items, dtype, like = common_type("isclose", (a, b))
    a, b = [as_type("isclose", x, floating(dtype), like) for x in items]
    close = ((abs(a - b) <= abs(b) * rtol + atol) & isfinite(b)) | equal(a, b)
    return close | (isnan(a) & isnan(b)) if equal_nan else close

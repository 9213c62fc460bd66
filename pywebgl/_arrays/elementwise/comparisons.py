"""Comparisons, and choosing the larger or smaller value. At a tie, gradients follow PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._ir import Elementwise
from ..._ir.dtypes import BOOL, INT32, INTEGER_RANGES, UINT64
from .. import core
from ..array import Array
from ..convert import ArrayLike, as_array, as_type, common_type, first_array
from ..dtypes import beside, floating
from .floats import abs, isfinite, isnan
from .logic import where
from .table import Binary, apply_promoted, binary, named

__all__ = [
    "allclose",
    "array_equal",
    "clip",
    "equal",
    "fmax",
    "fmin",
    "greater",
    "greater_equal",
    "isclose",
    "less",
    "less_equal",
    "maximum",
    "minimum",
    "not_equal",
]

_NUMBERS = (int, float, np.int64, np.uint64, np.float64)


def _comparison(name: str, symbol: str, numpy: np.ufunc, builtin: str, doubles: str) -> Binary:
    # A compiler that assumes there is no NaN may turn `a < b` into `!(a >= b)`.
    unordered = "either(is_nan(a), is_nan(b))"
    plain = f"{builtin}(a, b)"
    floats = f"either({plain}, {unordered})" if symbol == "!=" else f"both({plain}, not({unordered}))"
    compare = binary(name, "", numpy, {"f": floats, "d": doubles, "iub": plain}, predicate=True)

    def function(x1: ArrayLike, x2: ArrayLike, /) -> Array:
        if type(x2) in _NUMBERS and isinstance(x1, Array) and not _is_like(x2, x1):
            return _with_number(x1, x2, compare, numpy)
        if type(x1) in _NUMBERS and isinstance(x2, Array) and not _is_like(x1, x2):
            return _with_number(x2, x1, lambda a, b: compare(b, a), lambda a, b: numpy(b, a))
        if isinstance(x1, Array) and isinstance(x2, Array) and x1._value.dtype is not x2._value.dtype:
            # uint64 and a signed type promote to float64, which would round them.
            if x1.dtype.kind == "i" and x2.dtype == UINT64:
                return core.snapshot(where(x1 < 0, bool(numpy(-1, 0)), compare(core.cast(x1, UINT64), x2)))
            if x2.dtype.kind == "i" and x1.dtype == UINT64:
                return core.snapshot(where(x2 < 0, bool(numpy(0, -1)), compare(x1, core.cast(x2, UINT64))))
        return compare(x1, x2)

    return named(function, name, f"x1 {symbol} x2.")


def _is_like(number: Any, x: Array) -> bool:
    """Whether ordinary promotion compares the two exactly."""
    dtype = x._value.dtype
    if type(number) is int and dtype in INTEGER_RANGES:
        lowest, highest = INTEGER_RANGES[dtype]
        return lowest <= number <= highest
    return dtype.kind in "fc"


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


equal = _comparison("equal", "==", np.equal, "equal", "f64_equal(a, b)")

not_equal = _comparison("not_equal", "!=", np.not_equal, "notEqual", "!f64_equal(a, b)")

less = _comparison("less", "<", np.less, "lessThan", "f64_less(a, b)")

less_equal = _comparison("less_equal", "<=", np.less_equal, "lessThanEqual", "f64_less_equal(a, b)")

greater = _comparison("greater", ">", np.greater, "greaterThan", "f64_less(b, a)")

greater_equal = _comparison(
    "greater_equal", ">=", np.greater_equal, "greaterThanEqual", "f64_less_equal(b, a)"
)


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself."""
    items, dtype, like = common_type("isclose", (a, b))
    dtype = beside(floating(dtype), *[x for x in items if isinstance(x, Array)])
    a, b = [as_type("isclose", x, dtype, like) for x in items]
    close = ((abs(a - b) <= abs(b) * rtol + atol) & isfinite(b)) | equal(a, b)
    return close | (isnan(a) & isnan(b)) if equal_nan else close


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(x1: ArrayLike, x2: ArrayLike, /, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal."""
    a, b = (as_array("array_equal", x, first_array((x1, x2))) for x in (x1, x2))
    return a.shape == b.shape and bool(((a == b) | (isnan(a) & isnan(b)) if equal_nan else a == b).all())


def _to_larger(g: Array, a: Array, b: Array) -> tuple[Array, Array]:
    shared = where(a == b, g * 0.5, g)
    return where(a < b, 0, shared), where(a > b, 0, shared)


def _to_first(g: Array, first: Array) -> tuple[Array, Array]:
    return where(first, g, 0), where(first, 0, g)


maximum = binary(
    "maximum",
    "The larger of each pair; NaN if either is.",
    np.maximum,
    {"fiub": "greatest(a, b)", "d": "f64_max(a, b)"},
    lambda g, y, a, b: _to_larger(g, a, b),
)

minimum = binary(
    "minimum",
    "The smaller of each pair; NaN if either is.",
    np.minimum,
    {"fiub": "least(a, b)", "d": "f64_min(a, b)"},
    lambda g, y, a, b: _to_larger(g, b, a),
)

fmax = binary(
    "fmax",
    "The larger of each pair, ignoring a NaN.",
    np.fmax,
    {
        "f": "select(is_nan(a), b, select(is_nan(b), a, max(a, b)))",
        "d": "pick(f64_is_nan(a), b, pick(f64_less(a, b), b, a))",
        "iub": "max(a, b)",
    },
    lambda g, y, a, b: _to_first(g, (a >= b) | isnan(b)),
)

fmin = binary(
    "fmin",
    "The smaller of each pair, ignoring a NaN.",
    np.fmin,
    {
        "f": "select(is_nan(a), b, select(is_nan(b), a, min(a, b)))",
        "d": "pick(f64_is_nan(a), b, pick(f64_less(b, a), b, a))",
        "iub": "min(a, b)",
    },
    lambda g, y, a, b: _to_first(g, (a <= b) | isnan(b)),
)

_AT_LEAST = Elementwise(
    "clip_below",
    np.maximum,
    {"fiub": "greatest(a, b)", "d": "f64_max(a, b)"},
    lambda g, y, a, b: _to_first(g, a >= b),
)

_AT_MOST = Elementwise(
    "clip_above",
    np.minimum,
    {"fiub": "least(a, b)", "d": "f64_min(a, b)"},
    lambda g, y, a, b: _to_first(g, a <= b),
)

# For `nn`. These gradients look at the result, not the input, so training need not store both.
RELU = Elementwise(
    "relu",
    lambda x: np.maximum(x, x.dtype.type(0)),
    {
        # As integers, the bits of negative numbers lie at or below those of -inf, and a NaN's lie above.
        "f": """ivec4 bits = floatBitsToInt(a);
            return intBitsToFloat(bits & -ivec4(greaterThan(bits, ivec4(-0x800000))));""",
        "iu": "greatest(a, T(0))",
        "d": "f64_max(a, F64_ZERO)",
    },
    lambda g, y, a: (where(y <= 0, 0, g),),
)
HARDTANH = Elementwise(  # for bounds that are not NaN
    "hardtanh",
    np.clip,
    {
        "f": "keep_nan(a, min(max(a, b), c))",
        "iu": "least(greatest(a, b), c)",
        "d": "f64_min(f64_max(a, b), c)",
    },
    lambda g, y, a, low, high: (where((y <= low) | (y >= high), 0, g), None, None),
)


def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """x limited to [min, max]; None leaves that side open. `a_min` and `a_max` are NumPy's older names."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("clip: a bound is given under both of its names")
    x = as_array("clip", x)
    low: Any = a_min if min is None else min
    high: Any = a_max if max is None else max
    lowest, highest = INTEGER_RANGES.get(x.dtype, (-np.inf, np.inf))
    result = core.snapshot(x)
    if low is not None and not (type(low) is int and low <= lowest):
        result = apply_promoted(_AT_LEAST, result, low)
    if high is not None and not (type(high) is int and high >= highest):
        result = apply_promoted(_AT_MOST, result, high)
    return result

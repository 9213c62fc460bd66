"""Signs, rounding, and the special values of floats."""

import operator

import numpy as np

from ..._ir.dtypes import FLOAT32, FLOAT64, INT32, INT64, INTEGER_RANGES, UINT32, UINT64
from ..._lazy import state
from ..._lazy.node import Part, joined
from .. import core
from ..array import Array
from ..convert import ArrayLike, as_array
from .arithmetic import floor_divide, negative, remainder
from .logic import where
from .table import Unary, binary, no_slope, unary

__all__ = [
    "abs",
    "absolute",
    "around",
    "ceil",
    "conj",
    "conjugate",
    "copysign",
    "fabs",
    "floor",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "nan_to_num",
    "nextafter",
    "real",
    "rint",
    "round",
    "sign",
    "signbit",
    "trunc",
]


def _test(name: str, doc: str, floats: str, doubles: str, others: str = "bvec4(false)") -> Unary:
    return unary(name, doc, getattr(np, name), {"f": floats, "d": doubles, "iub": others}, predicate=True)


isnan = _test("isnan", "Whether x is NaN.", "is_nan(a)", "f64_is_nan(a)")

isinf = _test("isinf", "Whether x is infinite.", "is_infinite(a)", "f64_is_infinite(a)")

isfinite = _test(
    "isfinite", "Whether x is neither infinite nor NaN.", "is_finite(a)", "f64_is_finite(a)", "bvec4(true)"
)

isposinf = _test(
    "isposinf", "Whether x is +inf.", "equal(floatBitsToUint(a), uvec4(0x7f800000u))", "a == F64_INFINITY"
)

isneginf = _test(
    "isneginf",
    "Whether x is -inf.",
    "equal(floatBitsToUint(a), uvec4(0xff800000u))",
    "f64_negative(a) == F64_INFINITY",
)

signbit = unary(
    "signbit",
    "Whether the sign bit is set, as it is in -0.0.",
    np.signbit,
    {"f": "has_sign_bit(a)", "d": "f64_is_negative(a)"},
    predicate=True,
)

abs = unary(
    "abs",
    "The absolute value.",
    np.abs,
    {"f": "magnitude_of(a)", "d": "f64_abs(a)", "i": "ivec4(magnitude_of(a))", "ub": "a"},
    lambda g, y, a: (g * sign(a),),
)

fabs = unary(
    "fabs",
    "The absolute value, as a float.",
    np.fabs,
    {"f": "magnitude_of(a)", "d": "f64_abs(a)"},
    lambda g, y, a: (g * sign(a),),
)

sign: Unary = unary(
    "sign",
    "-1, 0 or 1; NaN for NaN.",
    np.sign,
    {
        "f": "keep_nan(a, vec4(greaterThan(a, vec4(0))) - vec4(lessThan(a, vec4(0))))",
        "d": "f64_sign(a)",
        "i": "clamp(a, -1, 1)",
        "u": "min(a, 1u)",
    },
    no_slope,
    refuse_bool=True,
)

copysign = binary(
    "copysign",
    "The magnitude of x1 with the sign of x2.",
    np.copysign,
    {"f": "with_sign_of(a, b)", "d": "f64_copysign(a, b)"},
    lambda g, y, a, b: (g * sign(a) * sign(y), None),
)

nextafter = binary(
    "nextafter",
    "The float next to x1 in the direction of x2.",
    lambda a, b: np.where(a == b, b, np.nextafter(a, b)),  # of two float16 zeros, NumPy keeps the first
    {"f": "BITS == 16 ? next_float16(a, b) : next_float32(a, b)", "d": "f64_next(a, b)"},
    lambda g, y, a, b: (where(a != b, g, 0), None),
)


def _rounding(name: str, doc: str, numpy: np.ufunc, builtin: str, away: str) -> Unary:
    glsl = {"f": f"with_sign_of({builtin}(a), a)", "d": f"f64_whole(a, {away})", "iub": "a"}
    return unary(name, doc, lambda x: numpy(x) if x.dtype.kind == "f" else x, glsl, no_slope)


floor = _rounding("floor", "The largest whole number not above x.", np.floor, "floor", "f64_is_negative(a)")

ceil = _rounding("ceil", "The smallest whole number not below x.", np.ceil, "ceil", "!f64_is_negative(a)")

trunc = _rounding("trunc", "x without its fraction.", np.trunc, "trunc", "false")

rint = unary(
    "rint",
    "The nearest whole number, as a float; halves go to the even one.",
    np.rint,
    {"f": "with_sign_of(roundEven(a), a)", "d": "f64_rint(a)"},
    no_slope,
)


def round(x: ArrayLike, /, decimals: int = 0) -> Array:
    """The nearest multiple of `10 ** -decimals`; halves go to the even one."""
    x, decimals = as_array("round", x), operator.index(decimals)
    if x.dtype.kind == "c":
        return _from_parts(round(real(x), decimals), round(imag(x), decimals))
    if x.dtype.kind != "f":
        return core.snapshot(x) if decimals >= 0 else _round_integers(x, 10 ** min(-decimals, 20))
    if decimals == 0:
        return rint(x)
    places = max(decimals, -decimals)
    scale = 10.0**places if places <= 308 else np.inf
    return rint(x * scale) / scale if decimals > 0 else rint(x / scale) * scale


def _round_integers(x: Array, unit: int) -> Array:
    """In integers, because floats do not hold them all."""
    signed, unsigned = (INT64, UINT64) if x.dtype.itemsize == 8 else (INT32, UINT32)
    size = core.cast(abs(x if x.dtype.kind == "u" else core.cast(x, signed)), unsigned)
    if unit > INTEGER_RANGES[unsigned][1]:
        return core.cast(size * 0, x.dtype)
    units, rest = floor_divide(size, unit), remainder(size, unit)
    rounded = core.cast((units + (rest + (units & 1) > unit // 2)) * unit, x.dtype)
    return core.snapshot(where(x < 0, -rounded, rounded)) if x.dtype.kind == "i" else rounded


def nan_to_num(
    x: ArrayLike, /, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    """x with NaN and the infinities replaced: by default with 0 and the type's extreme finite values.

    Differs: the result is always a copy, and there is no `copy` argument.
    """
    x = as_array("nan_to_num", x)
    if x.dtype.kind == "c":
        return _from_parts(
            *[nan_to_num(part(x), nan=nan, posinf=posinf, neginf=neginf) for part in (real, imag)]
        )
    if x.dtype.kind != "f":
        return core.snapshot(x)
    largest = float(np.finfo(x.dtype).max)
    result = where(isposinf(x), largest if posinf is None else float(posinf), x)
    result = where(isneginf(x), -largest if neginf is None else float(neginf), result)
    return core.snapshot(where(isnan(x), float(nan), result))


def _part(z: Array, which: int) -> Array:
    part = Array(z._node.inputs[which])
    return part if z._is_scalar else part._become_view(z, Part(which))


def _from_parts(real: Array, imaginary: Array) -> Array:
    return Array(joined(real._node, imaginary._node))


def real(x: ArrayLike, /) -> Array:
    """The real part, as a view."""
    x = as_array("real", x)
    return _part(x, 0) if x.dtype.kind == "c" else x


def imag(x: ArrayLike, /) -> Array:
    """The imaginary part: a view of a complex array, and zeros for any other."""
    x = as_array("imag", x)
    return _part(x, 1) if x.dtype.kind == "c" else core.filled(0, x)


def conj(x: ArrayLike, /) -> Array:
    """The complex conjugate."""
    x = as_array("conj", x)
    return _from_parts(real(x), negative(imag(x))) if x.dtype.kind == "c" else core.snapshot(x)


absolute = abs

around = round

conjugate = conj


def order_key(x: Array, nan_largest: bool = True) -> Array:
    """Integers that compare as `sort` orders `x`: both zeros are one value, and so are all NaNs."""
    if x.dtype.kind == "c":
        return state.complex_rules().order_key(x, nan_largest)  # type: ignore[no-any-return]
    if x.dtype.kind != "f":
        return x
    floats, integers = (FLOAT64, INT64) if x.dtype == FLOAT64 else (FLOAT32, INT32)
    bits, largest = core.bitcast(core.cast(x, floats), integers), INTEGER_RANGES[integers][1]
    magnitude, nan_key = bits & largest, largest if nan_largest else -largest
    return where(
        magnitude > int(np.array(np.inf, floats).view(integers)),
        nan_key,
        where(bits < 0, -magnitude, magnitude),
    )

"""Sums, products, quotients, powers and bits of two or three operands."""

from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.complex_numbers.parts import join
from .._core.arithmetic import floor_divide
from .._core.operator import promoted
from .arguments import Operand, as_floats, operands, real_only
from .defining import define, offered

# Its names, its function, how its operands are promoted, and whether it has an in-place form.
_PAIRS: list[tuple[str, Callable[..., Array], Callable[..., list[Any]], bool]] = [
    ("floor_divide", floor_divide, operands, True),
    ("remainder", pw.remainder, operands, True),
    ("fmod", pw.fmod, operands, True),
    ("maximum", pw.maximum, operands, False),
    ("minimum", pw.minimum, operands, False),
    ("fmax", pw.fmax, operands, False),
    ("fmin", pw.fmin, operands, False),
    ("atan2 arctan2", pw.atan2, as_floats, True),
    ("hypot", pw.hypot, as_floats, True),
    ("copysign", pw.copysign, as_floats, True),
    ("nextafter", pw.nextafter, as_floats, True),
    ("logaddexp", pw.logaddexp, as_floats, False),
    ("logaddexp2", lambda a, b: pw.logaddexp2(a, b), as_floats, False),
    ("gcd", pw.gcd, operands, True),
    ("lcm", pw.lcm, operands, True),
    ("bitwise_and", pw.bitwise_and, operands, True),
    ("bitwise_or", pw.bitwise_or, operands, True),
    ("bitwise_xor", pw.bitwise_xor, operands, True),
    ("bitwise_left_shift", pw.left_shift, operands, True),
    ("bitwise_right_shift", pw.right_shift, operands, True),
]


def _pair(function: Callable[..., Array], promote: Callable[..., list[Any]]) -> Callable[..., Array]:
    return lambda input, other: function(*promote(input, other))


for _names, _function, _promote, _in_place in _PAIRS:
    define(_names, _pair(_function, _promote), inplace=_in_place)


def scaled(op: str, x: Any, factor: Operand) -> Any:
    """`factor * x`, in the type of `x`."""
    if not isinstance(factor, Array) and factor == 1:
        return x
    if not isinstance(x, Array):
        return x * factor
    if x.dtype.kind in "iu" and isinstance(factor, float) and factor % 1:
        raise RuntimeError(f"{op}: integer tensors cannot be scaled by {factor}")
    return x * (core.cast(factor, x.dtype) if isinstance(factor, Array) else core.filled(factor, x, ()))


@offered(inplace=True)
def add(input: Operand, other: Operand, *, alpha: Operand = 1) -> Array:
    if type(alpha) is int and alpha == 1:
        return pw.add(*operands(input, other))
    a, b = promoted(input, other)
    return a + scaled("add", b, alpha)


@offered("subtract", inplace=True)
def sub(input: Operand, other: Operand, *, alpha: Operand = 1) -> Array:
    if type(alpha) is int and alpha == 1:
        return pw.subtract(*operands(input, other))
    a, b = promoted(input, other)
    return a - scaled("sub", b, alpha)


@offered(method=False)
def rsub(input: Operand, other: Operand, *, alpha: Operand = 1) -> Array:
    return sub(other, input, alpha=alpha)


def _scaling(function: Callable[..., Array], a: Any, b: Any) -> Array:
    if isinstance(a, Array) and a.dtype == pw.float16 and type(b) in (int, float):  # b may not fit float16
        return core.cast(function(a.astype(pw.float32), b), a.dtype)
    return function(*(as_floats if function is pw.divide else operands)(a, b))


define("mul multiply", lambda input, other: _scaling(pw.multiply, input, other), inplace=True)
define("true_divide", lambda input, other: _scaling(pw.divide, input, other), inplace=True)


@offered("divide", inplace=True)
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Array:
    if rounding_mode is None:
        return _scaling(pw.divide, input, other)
    a, b = promoted(input, other)
    if rounding_mode == "floor":
        return floor_divide(a, b)
    if rounding_mode != "trunc":
        raise RuntimeError(f"div: rounding_mode is None, 'trunc' or 'floor', not {rounding_mode!r}")
    return pw.trunc(a / b) if a.dtype.kind == "f" else (a - pw.fmod(a, b)) // b


@offered(inplace=True)
def pow(input: Operand, exponent: Operand) -> Array:
    base, power = operands(input, exponent)
    result = pw.pow(base, power)
    return core.cast(result, base.dtype) if isinstance(base, Array) else result


@offered(inplace=True, exact=True)
def float_power(input: Operand, exponent: Operand) -> Array:
    return pw.float_power(input, exponent)


@offered(inplace=True)
def ldexp(input: Array, other: Array) -> Array:
    if input.dtype.kind == "f" and other.dtype.kind in "iu":
        return pw.ldexp(input, other)
    x, exponent = as_floats(input, other)
    return x * pw.exp2(exponent)


@offered(inplace=True)
def heaviside(input: Array, values: Array) -> Array:
    x, middle = promoted(real_only("heaviside", input), values)
    return pw.where(x == 0, middle, core.cast(x > 0, x.dtype))


def times_logarithm(input: Operand, other: Operand, logarithm: Callable[[Array], Array], one: int) -> Array:
    """`input * logarithm(other)`, and 0 where `input` is. `one` is where that logarithm vanishes."""
    x, y = promoted(*as_floats(input, other))
    is_void = (x == 0) & (y <= one - 1)
    result = x * logarithm(pw.where(is_void, one, y))
    return pw.where((x == 0) & (y == pw.inf), 0, result)


@offered(inplace=True)
def xlogy(input: Operand, other: Operand) -> Array:
    return times_logarithm(input, other, pw.log, 1)


@offered(inplace=True)
def addcmul(input: Array, tensor1: Array, tensor2: Array, *, value: Operand = 1) -> Array:
    x, a, b = promoted(input, tensor1, tensor2)
    return x + scaled("addcmul", a, value) * b


@offered(inplace=True)
def addcdiv(input: Array, tensor1: Array, tensor2: Array, *, value: Operand = 1) -> Array:
    x, a, b = promoted(input, tensor1, tensor2)
    if x.dtype.kind not in "fc":
        raise RuntimeError("addcdiv: integers cannot be divided here; convert them to floats")
    return x + scaled("addcdiv", a, value) / b


@offered(inplace=True)
def lerp(input: Array, end: Array, weight: Operand) -> Array:
    start, stop, share = operands(input, end, weight)
    # From the nearer end, so that both ends are exact.
    if not isinstance(share, Array):
        return start + share * (stop - start) if abs(share) < 0.5 else stop - (stop - start) * (1 - share)
    return pw.where(abs(share) < 0.5, start + share * (stop - start), stop - (stop - start) * (1 - share))


@offered("clip", inplace=True)
def clamp(input: Array, min: Operand | None = None, max: Operand | None = None) -> Array:
    if min is None and max is None:
        raise RuntimeError("clamp: at least one of min and max is needed")
    x, *bounds = operands(real_only("clamp", input), *[bound for bound in (min, max) if bound is not None])
    return pw.clip(x, None if min is None else bounds[0], None if max is None else bounds[-1])


define("clamp_min", lambda input, min: clamp(input, min), inplace=True)
define("clamp_max", lambda input, max: clamp(input, None, max), inplace=True)


@offered(method=False)
def complex(real: Array, imag: Array) -> Array:
    if real.dtype != imag.dtype or real.dtype not in (pw.float32, pw.float64):
        raise RuntimeError(
            f"complex: both parts are float32 or both float64, not {real.dtype} and {imag.dtype}"
        )
    return join(real, imag)


@offered(method=False)
def polar(abs: Array, angle: Array) -> Array:
    return complex(abs * pw.cos(angle), abs * pw.sin(angle))

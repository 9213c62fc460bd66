"""Elementwise arithmetic, comparisons and bits."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import from_host
from ..._arrays.shapes import broadcast_shape
from ..._ir.dtypes import FLOAT32, FLOAT64
from .attributes import Flag
from .common import fold
from .registry import Value, operator


def _unary(name: str, since: int, takes: str, function: Callable[..., Array], host: Any = None) -> None:
    operator(name, since, takes, on_host=bool(host) and (lambda x: host(x)))(lambda x: function(x))


def _binary(name: str, since: int, takes: str, function: Callable[..., Array], host: Any = None) -> None:
    operator(name, since, takes, on_host=bool(host) and (lambda a, b: host(a, b)))(
        lambda a, b: function(a, b)
    )


def _variadic(name: str, function: Callable[..., Array], host: np.ufunc) -> None:
    operator(name, 6, "number", on_host=lambda *xs: fold(host, xs))(
        lambda x, *rest: fold(function, (x, *rest))
    )


_unary("Abs", 6, "number", pw.abs, np.abs)
_unary("Neg", 6, "number", pw.negative, np.negative)
_unary("Sign", 9, "number", pw.sign, np.sign)
_unary("Floor", 6, "float", pw.floor, np.floor)
_unary("Ceil", 6, "float", pw.ceil, np.ceil)
_unary("Round", 11, "float", pw.round, np.round)
_unary("Reciprocal", 6, "float", pw.reciprocal, np.reciprocal)
_unary("Sqrt", 6, "float", pw.sqrt, np.sqrt)
_unary("Exp", 6, "float", pw.exp)
_unary("Expm1", 29, "float", pw.expm1)
_unary("Log", 6, "float", pw.log)
_unary("Log1p", 29, "float", pw.log1p)
_unary("Erf", 9, "number", lambda x: pw.astype(pw.erf(x), x.dtype))
_unary("Sin", 7, "float", pw.sin)
_unary("Cos", 7, "float", pw.cos)
_unary("Tan", 7, "float", pw.tan)
_unary("Asin", 7, "float", pw.asin)
_unary("Acos", 7, "float", pw.acos)
_unary("Atan", 7, "float", pw.atan)
_unary("Sinh", 9, "float", pw.sinh)
_unary("Cosh", 9, "float", pw.cosh)
_unary("Tanh", 6, "float", pw.tanh)
_unary("Asinh", 9, "float", pw.asinh)
_unary("Acosh", 9, "float", pw.acosh)
_unary("Atanh", 9, "float", pw.atanh)
_unary("IsNaN", 9, "float", pw.isnan, np.isnan)
_unary("Not", 1, "bool", pw.logical_not, np.logical_not)
_unary("BitwiseNot", 18, "int", pw.bitwise_invert, np.invert)

_binary("Add", 7, "number", pw.add, np.add)
_binary("Sub", 7, "number", pw.subtract, np.subtract)
_binary("Mul", 7, "number", pw.multiply, np.multiply)
_binary("Equal", 7, "any", pw.equal, np.equal)
_binary("Less", 7, "number", pw.less, np.less)
_binary("Greater", 7, "number", pw.greater, np.greater)
_binary("LessOrEqual", 12, "number", pw.less_equal, np.less_equal)
_binary("GreaterOrEqual", 12, "number", pw.greater_equal, np.greater_equal)
_binary("And", 7, "bool", pw.logical_and, np.logical_and)
_binary("Or", 7, "bool", pw.logical_or, np.logical_or)
_binary("Xor", 7, "bool", pw.logical_xor, np.logical_xor)
_binary("BitwiseAnd", 18, "int", pw.bitwise_and, np.bitwise_and)
_binary("BitwiseOr", 18, "int", pw.bitwise_or, np.bitwise_or)
_binary("BitwiseXor", 18, "int", pw.bitwise_xor, np.bitwise_xor)

_variadic("Max", pw.maximum, np.maximum)
_variadic("Min", pw.minimum, np.minimum)
_variadic("Sum", pw.add, np.add)


def _library(x: Value) -> Any:
    return pw if isinstance(x, Array) else np


@operator("Mean", 6)
def mean(x: Array, *rest: Array) -> Array:
    return fold(pw.add, (x, *rest)) / (1 + len(rest))


@operator("Div", 7, "number", on_host=True)
def divide(a: Any, b: Any) -> Value:
    if a.dtype.kind == "f":
        return a / b
    return (a - modulo(a, b, fmod=1)) // b  # towards zero


@operator("Mod", 10, "number", on_host=True, choices={"fmod": (0, 1)})
def modulo(a: Any, b: Any, *, fmod: int = 0) -> Value:
    if isinstance(b, np.ndarray) and b.dtype.kind != "f" and not b.all():
        raise ValueError("an integer is divided by zero")
    return _library(a).fmod(a, b) if fmod else a % b


def _host_power(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    exact = x.dtype.kind != "f" and y.dtype.kind != "f" and (y >= 0).all()
    return np.power(x, y.astype(x.dtype) if exact else y.astype(np.float64)).astype(x.dtype)


@operator("Pow", 7, "number number'", either=["y"], on_host=_host_power)
def power(x: Array, y: Value) -> Array:
    if isinstance(y, np.ndarray) and y.size == 1 and y.item() in (1, 2, 3):  # as in layer norm and GELU
        return pw.reshape(fold(pw.multiply, [x] * int(y.item())), broadcast_shape("Pow", x.shape, y.shape))
    y = from_host("Pow", y, y.dtype, x) if isinstance(y, np.ndarray) else y
    if "f" not in (x.dtype.kind, y.dtype.kind):  # a negative power of anything but 1 or -1 is a fraction
        whole = pw.pow(x, pw.astype(pw.where(y < 0, y & 1, y), x.dtype))
        return pw.where((y >= 0) | (abs(x) == 1), whole, 0)
    working = FLOAT64 if x.itemsize == 8 or y.dtype == FLOAT64 else FLOAT32
    real = pw.astype(pw.pow(pw.astype(x, working), pw.astype(y, working)), x.dtype)
    if x.dtype.kind == "f":  # a float forgets whether a large integer was odd
        return real if y.dtype.kind == "f" else pw.where((y & 1) == 1, pw.copysign(real, x), real)
    # A float power is not exact, and truncation would turn its error into a whole unit.
    whole = pw.astype(y, x.dtype)
    return pw.where((y >= 0) & (pw.astype(whole, y.dtype) == y), pw.pow(x, pw.maximum(whole, 0)), real)


@operator("BitShift", 11, "int", on_host=True, choices={"direction": ("LEFT", "RIGHT")})
def bit_shift(x: Any, y: Any, *, direction: str) -> Value:
    return x << y if direction == "LEFT" else x >> y


@operator("IsInf", 10)
def is_inf(x: Array, *, detect_negative: Flag = 1, detect_positive: Flag = 1) -> Array:
    return pw.isinf(x) & pw.where(x > 0, bool(detect_positive), bool(detect_negative))


@operator("Where", 9, "bool any", on_host=True)
def where(condition: Value, x: Value, y: Value) -> Value:
    return _library(x).where(condition, x, y)


def _nearest_scalar(value: float, dtype: np.dtype) -> float:
    """A bound may be wider than the type, as one that is an attribute is."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return float(dtype.type(value))
    return min(max(value, np.iinfo(dtype).min), np.iinfo(dtype).max)


@operator("Clip", 11, "number number[]", either=["low", "high"], on_host=True)
def clip(x: Any, low: Value | None = None, high: Value | None = None) -> Value:
    xp = _library(x)
    for bound, limit, sign in ((low, xp.maximum, -1), (high, xp.minimum, 1)):
        if bound is None and x.dtype.kind == "f":  # the default is the largest finite number
            bound = np.array(sign * np.finfo(x.dtype).max)
        if isinstance(bound, np.ndarray) and xp is pw:
            x = limit(x, _nearest_scalar(bound.item(), x.dtype))
        elif bound is not None:
            x = limit(x, xp.reshape(bound, ()))
    return x


@operator("Clip", 6)
def clip_by_attributes(x: Array, *, min: float | None = None, max: float | None = None) -> Value:
    return clip(x, *[None if bound is None else np.asarray(bound) for bound in (min, max)])

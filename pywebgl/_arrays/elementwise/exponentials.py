"""Exponentials, logarithms, powers and roots, and the functions built on them."""

import math
from collections.abc import Callable

import numpy as np

from .. import core
from ..array import Array
from ..convert import ArrayLike, common_type
from .arithmetic import reciprocal
from .logic import where
from .table import Unary, binary, unary

__all__ = [
    "cbrt",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "hypot",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "pow",
    "power",
    "sigmoid",
    "sqrt",
    "square",
]

_LN2, _LN10 = math.log(2), math.log(10)


def one_by_one(function: Callable[[float], float]) -> Callable[[np.ndarray], np.ndarray]:
    """For the functions that NumPy lacks."""
    return lambda x: np.fromiter(map(function, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)


def _in_float64(function: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """So that whole results are exact: on some processors, NumPy's float32 routines miss them."""
    return lambda *xs: function(*[x.astype(np.float64) if x.dtype.kind == "f" else x for x in xs])


def _numpy_sigmoid(x: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(x), dtype=np.promote_types(x.dtype, np.float32))
    return np.where(x < 0, small, 1) / (1 + small)


def _erf_slope(x: Array) -> Array:
    return exp(-(x * x)) * (2 / math.sqrt(math.pi))


exp = unary(
    "exp", "e to the power x.", np.exp, {"f": "exp_of(a)", "d": "f64_exp(a)"}, lambda g, y, a: (g * y,)
)

exp2 = unary(
    "exp2",
    "2 to the power x.",
    _in_float64(np.exp2),
    {"f": "exp2_of(a)", "d": "f64_exp2(a)"},
    lambda g, y, a: (g * y * _LN2,),
)

expm1 = unary(
    "expm1",
    "exp(x) - 1, accurate near 0.",
    np.expm1,
    {"f": "expm1_of(a)", "d": "f64_expm1(a)"},
    lambda g, y, a: (g * exp(a),),
)

log = unary(
    "log", "The natural logarithm.", np.log, {"f": "log_of(a)", "d": "f64_log(a)"}, lambda g, y, a: (g / a,)
)

log2 = unary(
    "log2",
    "The logarithm to base 2.",
    _in_float64(np.log2),
    {"f": "log2_of(a)", "d": "f64_log2(a)"},
    lambda g, y, a: (g / a / _LN2,),
)

log10 = unary(
    "log10",
    "The logarithm to base 10.",
    _in_float64(np.log10),
    {"f": "log10_of(a)", "d": "f64_log10(a)"},
    lambda g, y, a: (g / a / _LN10,),
)

log1p = unary(
    "log1p",
    "log(1 + x), accurate near 0.",
    np.log1p,
    {"f": "log1p_of(a)", "d": "f64_log1p(a)"},
    lambda g, y, a: (g / (a + 1),),
)

logaddexp = binary(
    "logaddexp",
    "log(exp(x1) + exp(x2)), without overflow.",
    np.logaddexp,
    {"f": "logaddexp_of(a, b)", "d": "f64_logaddexp(a, b)"},
    lambda g, y, a, b: (g * sigmoid(a - b), g * sigmoid(b - a)),
)

sigmoid: Unary = unary(
    "sigmoid",
    "1 / (1 + exp(-x)).",
    _numpy_sigmoid,
    {"f": "sigmoid_of(a)", "d": "f64_sigmoid(a)"},
    lambda g, y, a: (g * y * (1 - y),),
)

erf = unary(
    "erf",
    "The error function.",
    one_by_one(math.erf),
    {"f": "erf_of(a)", "d": "f64_erf(a)"},
    lambda g, y, a: (g * _erf_slope(a),),
)

erfc = unary(
    "erfc",
    "1 - erf(x), accurate for large x.",
    one_by_one(math.erfc),
    {"f": "erfc_of(a)", "d": "f64_erfc(a)"},
    lambda g, y, a: (-g * _erf_slope(a),),
)

square = unary(
    "square", "x * x.", np.square, {"fiu": "a * a", "d": "f64_mul(a, a)"}, lambda g, y, a: (g * (a + a),)
)

sqrt = unary(
    "sqrt",
    "The square root.",
    np.sqrt,
    {"f": "sqrt_of(a)", "d": "f64_sqrt(a)"},
    lambda g, y, a: (g / (y + y),),
)

cbrt = unary(
    "cbrt",
    "The cube root.",
    _in_float64(np.cbrt),
    {"f": "cbrt_of(a)", "d": "f64_cbrt(a)"},
    lambda g, y, a: (g / (3 * y * y),),
)

hypot = binary(
    "hypot",
    "sqrt(x1**2 + x2**2), without overflow.",
    np.hypot,
    {"f": "hypot_of(a, b)", "d": "f64_hypot(a, b)"},
    lambda g, y, a, b: (g * (a / y), g * (b / y)),
)


def _numpy_power(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if a.dtype.kind == "i":
        return np.where(
            b < 0, np.where((a == 1) | (a == -1), np.power(a, b & 1), 0), np.power(a, np.maximum(b, 0))
        )
    # NumPy takes a square root for a repeated exponent of 0.5, which differs at -0.0 and -inf.
    return np.where(b == 0.5, np.power(np.where(np.isinf(a) | (a == 0), np.abs(a), a), b), np.power(a, b))


def _power_gradient(g: Array, y: Array, a: Array, b: Array) -> tuple[Array, Array]:
    # The inner `where`s keep infinities out of the sides not chosen, for second derivatives.
    by_base = b * _power(a, where(b == 0, 1, b - 1))
    flat = (a == 0) & (b >= 0)
    return where(b == 0, 0, g * by_base), where(flat, 0, g * y * log(where(flat, 1, a)))


_power = binary(
    "pow", "", _in_float64(_numpy_power), {"fiu": "power_of(a, b)", "d": "f64_power(a, b)"}, _power_gradient
)

_cube = unary(
    "cube",
    "",
    _in_float64(lambda x: np.power(x, 3)),
    {"fiu": "a * a * a", "d": "f64_cube(a)"},
    lambda g, y, a: (g * (3 * square(a)),),
)

_SHORTCUTS: dict[float, Callable[[Array], Array]] = {
    -1: reciprocal,
    0.5: sqrt,
    1: core.snapshot,
    2: square,
    3: _cube,
}


def pow(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 ** x2.

    Differs: an integer to a negative power raises ValueError only if the exponents are on the host. On
    the GPU the result is truncated, to 0 unless the base is 1 or -1.
    """
    if type(x2) in (int, float) and x2 in _SHORTCUTS and isinstance(x1, Array) and x1.dtype.kind == "f":
        return _SHORTCUTS[x2](x1)
    (base, exponent), dtype, _ = common_type("pow", (x1, x2))
    if dtype.kind not in "fc" and not isinstance(x2, Array) and np.any(np.asarray(x2) < 0):
        raise ValueError("pow: integers cannot be raised to negative powers; use a float exponent")
    if (
        not isinstance(exponent, Array)
        and exponent in _SHORTCUTS
        and isinstance(base, Array)
        and dtype.kind != "b"
    ):
        return _SHORTCUTS[exponent](core.cast(base, dtype))
    return _power(base, exponent)


power = pow

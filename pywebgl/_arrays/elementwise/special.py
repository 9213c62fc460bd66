"""Gamma and Bessel functions, the inverse error function, and exponents."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._ir import Elementwise
from ..._ir.dtypes import FLOAT64, INT32, INTEGER_RANGES
from .. import core
from ..array import Array
from ..convert import ArrayLike, as_array, first_array
from ..dtypes import float_type
from .comparisons import clip
from .exponentials import exp, one_by_one
from .logic import where
from .table import Gradient, Unary, apply_row, named, no_slope, unary

__all__ = ["digamma", "erfinv", "frexp", "i0", "ldexp", "lgamma"]

_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)  # B2, B4...

_HALF_ROOT_PI = math.sqrt(math.pi) / 2


def _through_float64(
    name: str, doc: str, numpy: Callable[..., Any], glsl: str, gradient: Gradient | None
) -> Unary:
    """A function with one form for every type, as its terms cancel too much for float32."""
    row = Elementwise(name, numpy, {"d": glsl}, gradient)

    def function(x: ArrayLike, /) -> Array:
        x = as_array(name, x)
        return core.cast(apply_row(row, core.cast(x, FLOAT64)), float_type(x))

    return named(function, name, doc)


def _numpy_digamma(x: np.ndarray) -> np.ndarray:
    """The recurrence leads ten steps up, to the asymptotic series. Negative numbers are reflected."""
    start = np.where(x < 0, 1 - x, x)
    far = start + 10
    series = sum(b / (2 * k) / far ** (2 * k) for k, b in enumerate(_BERNOULLI, 1))
    value = np.log(far) - 0.5 / far - series - sum(1 / (start + k) for k in range(9, 0, -1)) - 1 / start
    fraction = x - np.rint(x)
    return np.where(x < 0, np.where(fraction == 0, np.nan, value - np.pi / np.tan(np.pi * fraction)), value)


def _numpy_trigamma(x: np.ndarray) -> np.ndarray:
    start = np.where(x < 0, 1 - x, x)
    far = start + 10
    series = sum(b / far ** (2 * k + 1) for k, b in enumerate(_BERNOULLI, 1))
    value = 1 / far + 0.5 / far**2 + series + sum((start + k) ** -2.0 for k in range(10))
    return np.where(x < 0, (np.pi / np.sin(np.pi * (x - np.rint(x)))) ** 2 - value, value)


def _host_lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # a pole, or too large
        return math.inf


def _numpy_lgamma(x: np.ndarray) -> np.ndarray:
    """Python's loses digits next to the zeros at 1 and 2, so there digamma is integrated from the zero."""
    result, near = one_by_one(_host_lgamma)(x), (np.abs(x - 1) < 0.1) | (np.abs(x - 2) < 0.1)
    zero = np.rint(x[near])
    nodes, weights = np.polynomial.legendre.leggauss(6)
    slopes = _numpy_digamma(zero[:, None] + (x[near] - zero)[:, None] * (nodes + 1) / 2)
    result[near] = (x[near] - zero) * (slopes @ weights) / 2 + 0.0
    return result


def _numpy_erfinv(y: np.ndarray) -> np.ndarray:
    """Newton's steps on log erfc(x)."""
    size = np.abs(y)
    x = np.where(size < 1e-9, size, np.sqrt(-np.log1p(-size * size))) * _HALF_ROOT_PI
    for _ in range(4):
        body, tail = one_by_one(math.erf)(x), one_by_one(math.erfc)(x)
        miss = np.where(size < 0.5, size - body, tail - (1 - size))
        x = x + np.log1p(miss / (1 - size)) * tail * _HALF_ROOT_PI * np.exp(x * x)
    return np.copysign(np.where(size == 1, np.inf, x), y)


def _numpy_bessel(x: np.ndarray, order: int) -> np.ndarray:
    """The power series under 32, and the asymptotic series from there."""
    size = np.abs(x)
    small, term, total = size < 32, np.ones_like(x), np.ones_like(x)
    for k in range(1, 57):
        term = term * np.where(small, x * x / 4 / (k + order), ((2 * k - 1) ** 2 - 4 * order) / 8 / size) / k
        total = total + term
    root = np.exp(size / 2)  # whose square overflows before the result does
    large = np.where(size > 720, np.inf, total * root / np.sqrt(2 * np.pi * size) * root)
    return np.where(small, total * (x / 2) ** order, large * np.sign(x) ** order)


def _i1_gradient(g: Array, y: Array, a: Array) -> tuple[Array]:
    return (g * where(a == 0, 0.5, i0(a) - y / where(a == 0, 1, a)),)


_trigamma = _through_float64("trigamma", "", _numpy_trigamma, "f64_polygamma(a, true)", None)

digamma = _through_float64(
    "digamma",
    "The derivative of `lgamma`.",
    _numpy_digamma,
    "f64_polygamma(a, false)",
    lambda g, y, a: (g * _trigamma(a),),
)

lgamma = _through_float64(
    "lgamma",
    "The natural logarithm of the gamma function's absolute value.",
    _numpy_lgamma,
    "f64_lgamma(a)",
    lambda g, y, a: (g * digamma(a),),
)

erfinv = unary(
    "erfinv",
    "The inverse of `erf`.",
    lambda x: _numpy_erfinv(x.astype(np.float64)),
    {"f": "erfinv_of(a)", "d": "f64_erfinv(a)"},
    lambda g, y, a: (g * exp(y * y) * _HALF_ROOT_PI,),
)

_i1 = _through_float64("i1", "", lambda x: _numpy_bessel(x, 1), "f64_bessel_i(a, 1)", _i1_gradient)

i0: Unary = _through_float64(
    "i0",
    "The modified Bessel function of the first kind, of order 0.",
    lambda x: _numpy_bessel(x, 0),
    "f64_bessel_i(a, 0)",
    lambda g, y, a: (g * _i1(a),),
)

_LDEXP = Elementwise(
    "ldexp", lambda n, x: np.ldexp(x, n), {"d": "f64_ldexp(b, a)"}, lambda g, y, n, x: (None, ldexp(g, n))
)

_EXPONENT = Elementwise(
    "frexp", lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0), {"d": "f64_frexp_exponent(a)"}, no_slope
)


def ldexp(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 * 2**x2 for integers x2, rounded once."""
    x, n = (as_array("ldexp", operand, first_array((x1, x2))) for operand in (x1, x2))
    if n.dtype.kind not in "iub":
        raise TypeError(f"ldexp: the exponents must be integers, not {n.dtype}")
    if not np.can_cast(n.dtype, INT32):
        n = clip(n, *INTEGER_RANGES[INT32])
    return core.cast(apply_row(_LDEXP, core.cast(n, INT32), core.cast(x, FLOAT64)), float_type(x))


def frexp(x: ArrayLike, /) -> tuple[Array, Array]:
    """A fraction, from 0.5 to under 1 in size, and an int32 exponent, such that x is their `ldexp`."""
    x = as_array("frexp", x)
    exponent = core.cast(apply_row(_EXPONENT, core.cast(x, FLOAT64)), INT32)
    return ldexp(x, -exponent), exponent

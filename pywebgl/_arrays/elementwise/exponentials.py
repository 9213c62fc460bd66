"""Exponentials, logarithms, and the functions built on them."""

import math
from collections.abc import Callable

import numpy as np

from ..array import Array
from .table import Unary, binary, unary

__all__ = ["erf", "erfc", "exp", "exp2", "expm1", "log", "log1p", "log2", "log10", "logaddexp", "sigmoid"]

_LN2, _LN10 = math.log(2), math.log(10)


def _each(function: Callable[[float], float]) -> Callable[[np.ndarray], np.ndarray]:
    """NumPy has no error function."""
    return lambda x: np.fromiter(map(function, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)


def _erf_slope(x: Array) -> Array:
    return exp(-(x * x)) * (2 / math.sqrt(math.pi))


exp = unary("exp", "e to the power x.", np.exp, {"f": "exp_of(a)"}, lambda g, y, a: (g * y,))
exp2 = unary("exp2", "2 to the power x.", np.exp2, {"f": "exp2_of(a)"}, lambda g, y, a: (g * y * _LN2,))
expm1 = unary(
    "expm1", "exp(x) - 1, accurate near 0.", np.expm1, {"f": "expm1_of(a)"}, lambda g, y, a: (g * exp(a),)
)
log = unary("log", "The natural logarithm.", np.log, {"f": "log_of(a)"}, lambda g, y, a: (g / a,))
log2 = unary(
    "log2", "The logarithm to base 2.", np.log2, {"f": "log2_of(a)"}, lambda g, y, a: (g / a / _LN2,)
)
log10 = unary(
    "log10", "The logarithm to base 10.", np.log10, {"f": "log10_of(a)"}, lambda g, y, a: (g / a / _LN10,)
)
log1p = unary(
    "log1p", "log(1 + x), accurate near 0.", np.log1p, {"f": "log1p_of(a)"}, lambda g, y, a: (g / (a + 1),)
)
logaddexp = binary(
    "logaddexp",
    "log(exp(x1) + exp(x2)), without overflow.",
    np.logaddexp,
    {"f": "logaddexp_of(a, b)"},
    lambda g, y, a, b: (g * sigmoid(a - b), g * sigmoid(b - a)),
)
sigmoid: Unary = unary(
    "sigmoid",
    "1 / (1 + exp(-x)).",
    lambda x: 1 / (1 + np.exp(-x, dtype=np.float32)),
    {"f": "sigmoid_of(a)"},
    lambda g, y, a: (g * y * (1 - y),),
)
erf = unary(
    "erf", "The error function.", _each(math.erf), {"f": "erf_of(a)"}, lambda g, y, a: (g * _erf_slope(a),)
)
erfc = unary(
    "erfc",
    "1 - erf(x), accurate for large x.",
    _each(math.erfc),
    {"f": "erfc_of(a)"},
    lambda g, y, a: (-g * _erf_slope(a),),
)

"""Circular and hyperbolic functions, and their inverses."""

import math

import numpy as np

from ..array import Array
from ..convert import ArrayLike, as_array
from .exponentials import hypot, sqrt
from .floats import imag, real
from .table import Unary, binary, unary

__all__ = [
    "acos",
    "acosh",
    "angle",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "deg2rad",
    "degrees",
    "rad2deg",
    "radians",
    "sin",
    "sinh",
    "tan",
    "tanh",
]


def _one_minus_square(x: Array) -> Array:
    return (1 - x) * (1 + x)


def _atan2_gradient(g: Array, y: Array, a: Array, b: Array) -> tuple[Array, Array]:
    radius = hypot(a, b)
    radius = radius + (radius == 0)  # the origin gets no gradient
    return g * (b / radius) / radius, -g * (a / radius) / radius


sin = unary("sin", "The sine.", np.sin, {"f": "sin_of(a)", "d": "f64_sin(a)"}, lambda g, y, a: (g * cos(a),))

cos: Unary = unary(
    "cos", "The cosine.", np.cos, {"f": "cos_of(a)", "d": "f64_cos(a)"}, lambda g, y, a: (-g * sin(a),)
)

tan = unary(
    "tan", "The tangent.", np.tan, {"f": "tan_of(a)", "d": "f64_tan(a)"}, lambda g, y, a: (g * (1 + y * y),)
)

asin = unary(
    "asin",
    "The inverse sine.",
    np.arcsin,
    {"f": "atan2_of(a, sqrt_of((1.0 - a) * (1.0 + a)))", "d": "f64_asin(a)"},
    lambda g, y, a: (g / sqrt(_one_minus_square(a)),),
)

acos = unary(
    "acos",
    "The inverse cosine.",
    np.arccos,
    {"f": "atan2_of(sqrt_of((1.0 - a) * (1.0 + a)), a)", "d": "f64_acos(a)"},
    lambda g, y, a: (-g / sqrt(_one_minus_square(a)),),
)

atan = unary(
    "atan",
    "The inverse tangent.",
    np.arctan,
    {"f": "atan2_of(a, vec4(1))", "d": "f64_atan2(a, F64_ONE)"},
    lambda g, y, a: (g / (1 + a * a),),
)

atan2 = binary(
    "atan2",
    "The angle of the point (x2, x1), in [-pi, pi].",
    np.arctan2,
    {"f": "atan2_of(a, b)", "d": "f64_atan2(a, b)"},
    _atan2_gradient,
)

sinh = unary(
    "sinh",
    "The hyperbolic sine.",
    np.sinh,
    {"f": "sinh_of(a)", "d": "f64_sinh(a)"},
    lambda g, y, a: (g * cosh(a),),
)

cosh: Unary = unary(
    "cosh",
    "The hyperbolic cosine.",
    np.cosh,
    {"f": "cosh_of(a)", "d": "f64_cosh(a)"},
    lambda g, y, a: (g * sinh(a),),
)

tanh = unary(
    "tanh",
    "The hyperbolic tangent.",
    np.tanh,
    {"f": "tanh_of(a)", "d": "f64_tanh(a)"},
    lambda g, y, a: (g * (1 - y * y),),
)

asinh = unary(
    "asinh",
    "The inverse hyperbolic sine.",
    np.arcsinh,
    {"f": "asinh_of(a)", "d": "f64_asinh(a)"},
    lambda g, y, a: (g / hypot(a, 1),),
)

acosh = unary(
    "acosh",
    "The inverse hyperbolic cosine.",
    lambda x: np.arccosh(np.maximum(x, 0)),  # Pyodide's C library gives numbers for some negative x
    {"f": "acosh_of(a)", "d": "f64_acosh(a)"},
    lambda g, y, a: (g / (sqrt(a - 1) * sqrt(a + 1)),),
)

atanh = unary(
    "atanh",
    "The inverse hyperbolic tangent.",
    np.arctanh,
    {"f": "atanh_of(a)", "d": "f64_atanh(a)"},
    lambda g, y, a: (g / _one_minus_square(a),),
)

deg2rad = unary(
    "deg2rad",
    "Degrees as radians.",
    np.deg2rad,
    {"f": "radians(a)", "d": "f64_mul(a, F64_DEGREE)"},
    lambda g, y, a: (g * (math.pi / 180),),
)

rad2deg = unary(
    "rad2deg",
    "Radians as degrees.",
    np.rad2deg,
    {"f": "degrees(a)", "d": "f64_mul(a, F64_RADIAN)"},
    lambda g, y, a: (g * (180 / math.pi),),
)


def angle(z: ArrayLike, /, deg: bool = False) -> Array:
    """The angle of a complex number from the positive real axis, in [-pi, pi], or with `deg` in degrees."""
    z = as_array("angle", z)
    turn = atan2(imag(z), real(z))
    return rad2deg(turn) if deg else turn


arcsin, arccos, arctan, arctan2 = asin, acos, atan, atan2

arcsinh, arccosh, arctanh = asinh, acosh, atanh

degrees, radians = rad2deg, deg2rad

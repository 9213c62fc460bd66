"""Sums, products and quotients."""

import numpy as np

from ..array import Array
from ..convert import ArrayLike
from .table import binary, no_slope, unary

__all__ = [
    "add",
    "divide",
    "divmod",
    "floor_divide",
    "fmod",
    "mod",
    "multiply",
    "negative",
    "positive",
    "reciprocal",
    "remainder",
    "subtract",
    "true_divide",
]

positive = unary("positive", "+x.", np.positive, {"fdiu": "a"}, lambda g, y, a: (g,), refuse_bool=True)
negative = unary(
    "negative",
    "-x.",
    np.negative,
    {"f": "negated(a)", "d": "f64_negative(a)", "iu": "T(0) - a"},
    lambda g, y, a: (-g,),
    refuse_bool=True,
)
add = binary(
    "add", "x1 + x2.", np.add, {"fiu": "a + b", "d": "f64_add(a, b)", "b": "a | b"}, lambda g, y, a, b: (g, g)
)
# Without `opaque`, compilers take x - x to be 0 and x / x to be 1, even for an infinity or NaN.
subtract = binary(
    "subtract",
    "x1 - x2.",
    np.subtract,
    {"f": "a - opaque(b)", "d": "f64_subtract(a, b)", "iu": "a - b"},
    lambda g, y, a, b: (g, -g),
    refuse_bool=True,
)
multiply = binary(
    "multiply",
    "x1 * x2.",
    np.multiply,
    {"fiu": "a * b", "d": "f64_mul(a, b)", "b": "a & b"},
    lambda g, y, a, b: (g * b, g * a),
)
divide = binary(
    "divide",
    "x1 / x2.",
    np.divide,
    {"f": "a / opaque(b)", "d": "f64_divide(a, b)"},
    lambda g, y, a, b: (g / b, -g * y / b),
)
reciprocal = unary(
    "reciprocal",
    "1 / x.\n\nDiffers: integers give floats, where NumPy truncates.",
    np.reciprocal,
    {"f": "1.0 / a", "d": "f64_divide(F64_ONE, a)"},
    lambda g, y, a: (-g * y * y,),
)


def _floored_quotient(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    quotient = np.floor_divide(a, b)
    return np.where(np.isinf(a), np.divide(a, b), quotient) if quotient.dtype.kind == "f" else quotient


floor_divide = binary(
    "floor_divide",
    "x1 // x2. An integer divided by zero gives 0.\n\n"
    "Differs: an infinity over a finite number is infinite, as in the standard, where NumPy gives NaN.",
    _floored_quotient,
    {"fiu": "floored_quotient(a, b)", "d": "f64_floored_quotient(a, b)"},
    no_slope,
)
remainder = binary(
    "remainder",
    "x1 % x2, with the sign of x2. An integer divided by zero leaves 0.",
    np.remainder,
    {"fiu": "floored_remainder(a, b)", "d": "f64_floored_remainder(a, b)"},
    lambda g, y, a, b: (g, -g * floor_divide(a, b)),
)
fmod = binary(
    "fmod",
    "The remainder with the sign of x1, as in C. An integer divided by zero leaves 0.",
    np.fmod,
    {"fiu": "truncated_remainder(a, b)", "d": "f64_truncated_remainder(a, b)"},
    lambda g, y, a, b: (g, -g * floor_divide(a - y + b / 2, b)),
)


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    """`(x1 // x2, x1 % x2)`."""
    return floor_divide(x1, x2), remainder(x1, x2)


mod = remainder
true_divide = divide

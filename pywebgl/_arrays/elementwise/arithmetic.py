"""Arithmetic."""

import numpy as np

from .logic import where
from .table import binary, unary

__all__ = [
    "add",
    "divide",
    "exp",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "remainder",
    "sqrt",
    "subtract",
]

add = binary("add", "x1 + x2.", np.add, {"fiu": "a + b", "b": "a | b"}, lambda g, y, a, b: (g, g))
subtract = binary("subtract", "x1 - x2.", np.subtract, {"fiu": "a - b"}, lambda g, y, a, b: (g, -g))
multiply = binary(
    "multiply", "x1 * x2.", np.multiply, {"fiu": "a * b", "b": "a & b"}, lambda g, y, a, b: (g * b, g * a)
)
divide = binary("divide", "x1 / x2.", np.divide, {"f": "a / b"}, lambda g, y, a, b: (g / b, -g * y / b))
remainder = binary("remainder", "x1 % x2.", np.remainder, {"iu": "a % b"})
negative = unary("negative", "-x.", np.negative, {"fiu": "-a"}, lambda g, y, a: (-g,))
sqrt = unary("sqrt", "The square root.", np.sqrt, {"f": "sqrt(a)"}, lambda g, y, a: (g / (2 * y),))
exp = unary("exp", "e to the power x.", np.exp, {"f": "exp(a)"}, lambda g, y, a: (g * y,))
maximum = binary(
    "maximum",
    "The larger of each pair; NaN if either is.",
    np.maximum,
    {"fiub": "greatest(a, b)"},
    lambda g, y, a, b: (where(a >= b, g, 0), where(a >= b, 0, g)),
)
minimum = binary(
    "minimum",
    "The smaller of each pair; NaN if either is.",
    np.minimum,
    {"fiub": "least(a, b)"},
    lambda g, y, a, b: (where(a <= b, g, 0), where(a <= b, 0, g)),
)

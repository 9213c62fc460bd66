"""Comparisons, bits and selection."""

import numpy as np

from ..._primitives import Elementwise
from ..._primitives.dtypes import BOOL
from .. import core
from ..array import Array
from ..convert import ArrayLike, as_array, as_type, common_type
from .table import apply_row, binary, unary

__all__ = [
    "bitwise_and",
    "bitwise_invert",
    "bitwise_or",
    "equal",
    "greater",
    "greater_equal",
    "isnan",
    "less",
    "less_equal",
    "not_equal",
    "where",
]


def _ordered(comparison: str) -> dict[str, str]:
    return {"f": f"both({comparison}(a, b), not(either(is_nan(a), is_nan(b))))", "iub": f"{comparison}(a, b)"}


equal = binary("equal", "x1 == x2.", np.equal, _ordered("equal"), predicate=True)
less = binary("less", "x1 < x2.", np.less, _ordered("lessThan"), predicate=True)
less_equal = binary("less_equal", "x1 <= x2.", np.less_equal, _ordered("lessThanEqual"), predicate=True)
greater = binary("greater", "x1 > x2.", np.greater, _ordered("greaterThan"), predicate=True)
greater_equal = binary(
    "greater_equal", "x1 >= x2.", np.greater_equal, _ordered("greaterThanEqual"), predicate=True
)
not_equal = binary(
    "not_equal",
    "x1 != x2.",
    np.not_equal,
    {"f": "either(notEqual(a, b), either(is_nan(a), is_nan(b)))", "iub": "notEqual(a, b)"},
    predicate=True,
)
isnan = unary(
    "isnan", "Whether x is NaN.", np.isnan, {"f": "is_nan(a)", "iub": "bvec4(false)"}, predicate=True
)
bitwise_and = binary("bitwise_and", "x1 & x2.", np.bitwise_and, {"iub": "a & b"})
bitwise_or = binary("bitwise_or", "x1 | x2.", np.bitwise_or, {"iub": "a | b"})
bitwise_invert = unary("bitwise_invert", "~x.", np.invert, {"iu": "~a", "b": "a ^ 1u"})

_WHERE = Elementwise(
    "where",
    np.where,
    {"fiub": "select(bvec4(a), b, c)"},
    lambda g, y, condition, a, b: (None, where(condition, g, 0), where(condition, 0, g)),
)


def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """`x1` where `condition` is true, else `x2`. The side not chosen has no effect, even if it is NaN."""
    like = next((x for x in (condition, x1, x2) if isinstance(x, Array)), None)
    items, dtype, _ = common_type("where", (x1, x2))
    chosen = core.cast(as_array("where", condition, like), BOOL)
    return apply_row(_WHERE, chosen, *[as_type("where", x, dtype, like) for x in items])

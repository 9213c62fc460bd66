"""Common divisors and counts of bits. As in NumPy, these look at absolute values."""

import numpy as np

from ..._ir import Elementwise
from ..._ir.dtypes import UINT8, UINT32, UINT64
from .. import core
from ..array import Array
from ..convert import ArrayLike, as_array, as_type, common_type
from .floats import abs
from .table import apply_row

__all__ = ["bitwise_count", "gcd", "lcm"]

_GCD = Elementwise("gcd", np.gcd, {"Q": "u64_gcd(a, b)"})

_COUNT = Elementwise(
    "bitwise_count",
    np.bitwise_count,
    {
        "u": """
            a -= a >> 1 & 0x55555555u;
            a = (a & 0x33333333u) + (a >> 2 & 0x33333333u);
            return (a + (a >> 4) & 0x0f0f0f0fu) * 0x01010101u >> 24;
        """
    },
)


def _size(x: Array) -> Array:
    """Unsigned, so that the lowest value of a signed type has one."""
    return core.cast(abs(x), np.dtype(f"u{x.dtype.itemsize}"))


def _sizes(op: str, x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array, np.dtype]:
    items, dtype, like = common_type(op, (x1, x2))
    if dtype.kind not in "iu":
        raise TypeError(f"{op}: {dtype} is not supported")
    a, b = [core.cast(_size(as_type(op, x, dtype, like)), UINT64) for x in items]
    return a, b, dtype


def gcd(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The greatest common divisor."""
    a, b, dtype = _sizes("gcd", x1, x2)
    return core.cast(apply_row(_GCD, a, b), dtype)


def lcm(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The least common multiple."""
    a, b, dtype = _sizes("lcm", x1, x2)
    return core.cast(a // apply_row(_GCD, a, b) * b, dtype)


def bitwise_count(x: ArrayLike, /) -> Array:
    """How many bits of the absolute value are set, as uint8."""
    x = as_array("bitwise_count", x)
    if x.dtype.kind not in "iub":
        raise TypeError(f"bitwise_count: {x.dtype} is not supported")
    size = _size(x)
    count = apply_row(_COUNT, core.cast(size, UINT32))
    if size.dtype == UINT64:
        count = count + apply_row(_COUNT, core.cast(size >> 32, UINT32))
    return core.cast(count, UINT8)

"""Operations on the bits of integers and bools, and the hash that random numbers come from."""

import numpy as np

from ..._ir import Elementwise
from .table import binary, unary

__all__ = [
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "invert",
    "left_shift",
    "right_shift",
]

bitwise_and = binary("bitwise_and", "x1 & x2.", np.bitwise_and, {"iub": "a & b"})
bitwise_or = binary("bitwise_or", "x1 | x2.", np.bitwise_or, {"iub": "a | b"})
bitwise_xor = binary("bitwise_xor", "x1 ^ x2.", np.bitwise_xor, {"iub": "a ^ b"})
bitwise_invert = unary("bitwise_invert", "~x.", np.invert, {"iu": "~a", "b": "a ^ 1u"})


def _count(b: np.ndarray) -> np.ndarray:
    """Pyodide's NumPy looks only at the low 32 bits of a shift's count."""
    return np.where((b < 0) | (b > 64), b.dtype.type(64), b)


# GLSL leaves counts outside 0..31 undefined. Seen as unsigned, a negative count is a huge one.
bitwise_left_shift = binary(
    "bitwise_left_shift",
    "x1 << x2. A negative count, or one past the type's width, shifts every bit out.",
    lambda a, b: np.left_shift(a, _count(b)),
    {"iu": "T(uvec4(a) << (uvec4(b) & 31u)) * T(lessThan(uvec4(b), uvec4(32)))"},
)
bitwise_right_shift = binary(
    "bitwise_right_shift",
    "x1 >> x2, keeping the sign. A negative count, or one past the type's width, shifts every bit out.",
    lambda a, b: np.right_shift(a, _count(b)),
    {
        "i": "a >> ivec4(min(uvec4(b), 31u))",
        "u": "(a >> (b & 31u)) * uvec4(lessThan(b, uvec4(32)))",
    },
)

bitwise_not = invert = bitwise_invert
left_shift = bitwise_left_shift
right_shift = bitwise_right_shift

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


def _threefry(position: np.ndarray, key: np.ndarray, counter: np.ndarray) -> np.ndarray:
    """The first word of Threefry-2x32-20 (Salmon et al., 2011) of (position, 0) under (key, counter)."""
    keys = (key, counter, key ^ counter ^ np.uint32(0x1BD11BDA))
    x, y = position + key, counter
    for group in range(1, 6):
        for by in _ROTATIONS[(group - 1) % 2]:
            x = x + y
            y = (y << by | y >> (32 - by)) ^ x
        x, y = x + keys[group % 3], y + keys[(group + 1) % 3] + np.uint32(group)
    return x


def _scaled(high: np.ndarray, low: np.ndarray, count: np.ndarray) -> np.ndarray:
    wide = count.astype(np.uint64)
    return np.where(count == 0, high, (high * wide + (low * wide >> 32)) >> 32)


HASH = Elementwise("random_bits", _threefry, {"u": "threefry(a, b, c)"})
SCALE = Elementwise("random_below", _scaled, {"u": "scaled_fraction(a, b, c)"})

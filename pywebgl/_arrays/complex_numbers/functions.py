"""The elementary functions of a complex array, with the branch cuts and special values of C99.

The inverse functions and `tanh` follow Kahan, "Branch cuts for complex elementary functions" (1987).
"""

import math

import numpy as np

from .. import elementwise as real
from ..array import Array
from ..elementwise import copysign, isfinite, isinf, isnan, where
from .arithmetic import headroom, whole_power
from .parts import join, known_value, parts, swapped

_LN2 = math.log(2)
_LARGEST_WHOLE_POWER = 100


def _epsilon(x: Array) -> float:
    return float(np.finfo(x.dtype).eps)


def _near_overflow(x: Array) -> Array:
    """Whether `exp(x)` is about to overflow, though its product with a sine may not."""
    return x > math.log(np.finfo(x.dtype).max) - 1


def _turned(z: Array) -> Array:
    """`1j * z`, keeping infinities and the signs of zeros."""
    x, y = parts(z)
    return join(-y, x)


def exp(z: Array) -> Array:
    x, y = parts(z)
    large = _near_overflow(x)
    first = real.exp(where(large, x * 0.5, x))
    second = where(large, first, 1)
    aimless = isinf(x) & ~isfinite(y)
    a = where(aimless, first, first * real.cos(y) * second)
    b = where(aimless & (x < 0), 0, first * real.sin(y) * second)
    return join(a, where(y == 0, y, b))


def expm1(z: Array) -> Array:
    (x, y), (a, b) = parts(z), parts(exp(z))
    near = real.expm1(x) * real.cos(y) - 2 * real.square(real.sin(y * 0.5))
    return join(where(abs(x) < 1, where(near == 0, 0, near), a - 1), b)


def _log_magnitude(x: Array, y: Array) -> Array:
    scale = headroom(x, y)
    size = real.hypot(x * scale, y * scale)
    larger, smaller = real.maximum(abs(x), abs(y)), real.minimum(abs(x), abs(y))
    near_one = 0.5 * real.log1p((larger - 1) * (larger + 1) + smaller * smaller)
    far = real.log(size)
    return where((size > 0.75) & (size < 1.5), near_one, where(scale < 1, far + 2 * _LN2, far))


def log(z: Array) -> Array:
    x, y = parts(z)
    return join(_log_magnitude(x, y), real.atan2(y, x))


def log1p(z: Array) -> Array:
    x, y = parts(z)
    near = 0.5 * real.log1p(x * (2 + x) + y * y)
    return join(where((abs(x) < 0.5) & (abs(y) < 0.5), near, _log_magnitude(1 + x, y)), real.atan2(y, 1 + x))


def sqrt(z: Array) -> Array:
    x, y = parts(z)
    tiny = (abs(x) < 2.0**-64) & (abs(y) < 2.0**-64)  # half of it could underflow
    scale = where(tiny, 2.0**64, headroom(x, y))
    larger = real.sqrt((abs(x * scale) + real.hypot(x * scale, y * scale)) * 0.5)
    larger = where(tiny, larger * 2.0**-32, where(scale < 1, larger * 2, larger))
    smaller = where(larger == 0, 0, abs(y) / (larger + larger))
    a, b = where(x < 0, smaller, larger), where(x < 0, larger, smaller)
    return join(where(isinf(y), math.inf, a), where(isinf(y), y, copysign(b, y)))


def pow(z: Array, w: Array) -> Array:
    c, d = parts(w)
    whole = known_value(c) if known_value(d) == 0 else None
    if whole is not None and abs(whole) <= _LARGEST_WHOLE_POWER and whole == int(whole):
        return whole_power(z, int(whole))
    at_zero = where(c > 0, 0, w * math.nan)
    return where(w == 0, 1, where(z == 0, at_zero, exp(w * log(z))))


def _hyperbolic(x: Array, by_cosh: Array, by_sinh: Array) -> tuple[Array, Array]:
    """`cosh(x) * by_cosh` and `sinh(x) * by_sinh`, which overflow only if their values do."""
    large = _near_overflow(abs(x))
    inner = where(large, x * 0.5, x)
    even, odd = real.cosh(inner), real.sinh(inner)
    rest = where(large, even + even, 1)
    return even * by_cosh * rest, odd * by_sinh * rest


def cosh(z: Array) -> Array:
    x, y = parts(z)
    a, b = _hyperbolic(x, real.cos(y), real.sin(y))
    b = where(y == 0, where(real.signbit(x), -y, y), where((x == 0) & ~isfinite(y), 0, b))
    return join(where(isinf(x) & ~isfinite(y), math.inf, a), b)


def sinh(z: Array) -> Array:
    x, y = parts(z)
    b, a = _hyperbolic(x, real.sin(y), real.cos(y))
    return join(where((isinf(x) | (x == 0)) & ~isfinite(y), x, a), where(y == 0, y, b))


def tanh(z: Array) -> Array:
    x, y = parts(z)
    slope, odd = real.tan(y), real.sinh(x)
    secant_squared = 1 + slope * slope
    divisor = 1 + secant_squared * odd * odd
    flat = (abs(x) > 1 - math.log(_epsilon(x)) / 2) & (isfinite(y) | isinf(x))
    a = where(flat, real.sign(x), secant_squared * real.sqrt(1 + odd * odd) * odd / divisor)
    b = where(flat, 4 * slope / secant_squared * real.exp(-2 * abs(x)), slope / divisor)
    return join(where(x == 0, x, a), where(y == 0, y, where(isinf(x), copysign(0.0, y), b)))


def cos(z: Array) -> Array:
    return cosh(_turned(z))


def sin(z: Array) -> Array:
    return swapped(sinh(swapped(z)))


def tan(z: Array) -> Array:
    return swapped(tanh(swapped(z)))


def _arcs(z: Array) -> tuple[Array, Array, Array]:
    """The real parts of `asin(z)` and of `acos(z)`, and the size of the imaginary part of both."""
    x, y = parts(z)
    (a, b), (c, d) = parts(sqrt(join(1 - x, -y))), parts(sqrt(join(1 + x, y)))
    far = real.fmax(abs(x), abs(y)) > 1 / _epsilon(x)
    sine = real.atan2(x, where(far, abs(y), a * c - b * d))
    cosine = real.atan2(where(far, abs(y), a), where(far, x, c))
    height = where(far, _log_magnitude(x, y) + _LN2, real.asinh(abs(a * d - b * c)))
    return where(x == 0, x, sine), where(x == 0, math.pi / 2, where(far, cosine, 2 * cosine)), height


def asin(z: Array) -> Array:
    angle, _, height = _arcs(z)
    return join(angle, copysign(height, parts(z)[1]))


def acos(z: Array) -> Array:
    _, angle, height = _arcs(z)
    return join(angle, -copysign(height, parts(z)[1]))


def acosh(z: Array) -> Array:
    _, angle, height = _arcs(z)
    return join(height, copysign(angle, parts(z)[1]))


def asinh(z: Array) -> Array:
    return swapped(asin(swapped(z)))


def atanh(z: Array) -> Array:
    x, y = parts(z)
    width = abs(x)
    to_pole = real.hypot(1 - width, y)
    a = where(
        to_pole < _epsilon(x),
        0.5 * (_LN2 - real.log(to_pole)),
        0.25 * real.log1p(4 * (width / to_pole) / to_pole),
    )
    b = 0.5 * real.atan2(2 * abs(y), (1 - width) * (1 + width) - y * y)
    far = (to_pole > 1 / _epsilon(x)) & ~isnan(y)
    a = where(isinf(to_pole) | (x == 0), 0, a)
    return join(copysign(a, x), copysign(where(far, math.pi / 2, b), y))


def atan(z: Array) -> Array:
    return swapped(atanh(swapped(z)))

"""Products, quotients, magnitudes and order of complex arrays."""

import numpy as np

from .. import core
from .. import elementwise as real
from ..array import Array
from ..elementwise import where
from ..elementwise.floats import order_key as real_order_key
from .parts import join, known_value, parts


def multiply(z: Array, w: Array) -> Array:
    (a, b), (c, d) = parts(z), parts(w)
    return join(a * c - b * d, a * d + b * c)


def headroom(*values: Array) -> Array:
    """A quarter where a value is so large that a sum with it could overflow, and elsewhere 1."""
    limit = float(np.finfo(values[0].dtype).max) / 4
    scale = core.filled(1, values[0], ())
    for x in values:
        scale = where(abs(x) > limit, 0.25, scale)
    return scale


def divide(z: Array, w: Array) -> Array:
    """Smith's method: it divides through by the divisor's larger part, and so squares nothing."""
    (a, b), (c, d) = parts(z), parts(w)
    if known_value(d) == 0:
        return join(a / c, b / c)
    scale = headroom(a, b, c, d)
    a, b, c, d = a * scale, b * scale, c * scale, d * scale
    wide = abs(c) >= abs(d)
    larger, smaller = where(wide, c, d), where(wide, d, c)
    by_zero = wide & (c == 0)
    ratio = smaller / where(by_zero, 1, larger)
    divisor = where(by_zero, 0, larger + smaller * ratio)
    return join(
        where(wide, a + b * ratio, a * ratio + b) / divisor,
        where(wide, b - a * ratio, b * ratio - a) / divisor,
    )


def reciprocal(z: Array) -> Array:
    return divide(core.filled(1, z, ()), z)


def whole_power(z: Array, exponent: int) -> Array:
    """By squaring, so that `1j ** 2` is exactly -1."""
    if exponent < 0:
        return reciprocal(whole_power(z, -exponent))
    if exponent < 2:
        return z if exponent else core.filled(1, z)
    half = whole_power(z, exponent // 2)
    return half * half * z if exponent % 2 else half * half


def magnitude(z: Array) -> Array:
    # The gradient of `hypot` is NaN at the origin.
    return core.with_gradient(real.hypot(*parts(z)), (z,), lambda grad, result, z: (grad * sign(z),))


def sign(z: Array) -> Array:
    x, y = parts(z)
    scale, zero = headroom(x, y), (x == 0) & (y == 0)
    x, y = where(zero, 1, x * scale), y * scale
    size = real.hypot(x, y)
    # One infinite part gives the direction alone.
    a = where(real.isinf(x) & real.isfinite(y), real.sign(x), x / size)
    b = where(real.isinf(y) & real.isfinite(x), real.sign(y), y / size)
    return join(where(zero, 0, a), where(zero, 0, b))


def has_nan(z: Array) -> Array:
    x, y = parts(z)
    return real.isnan(x) | real.isnan(y)


def precedes(z: Array, w: Array, or_equal: bool) -> Array:
    """NumPy's order: by the real parts, and then by the imaginary ones."""
    (a, b), (c, d) = parts(z), parts(w)
    return ((a < c) & ~real.isnan(b) & ~real.isnan(d)) | ((a == c) & (b <= d if or_equal else b < d))


def order_key(z: Array, nan_largest: bool = True) -> Array:
    """A pair of integers that compares as `sort` orders `z`. It can be moved, compared and sorted."""
    x, y = parts(z)
    if x.dtype.kind != "f":
        return z
    unordered = has_nan(z)
    return join(*[real_order_key(where(unordered, np.nan, part), nan_largest) for part in (x, y)])

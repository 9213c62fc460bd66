"""Elementwise functions that are short formulas in the others."""

import math

import numpy as np

from . import core
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array, promoted
from .dtypes import only_real
from .elementwise import copysign, exp2, isinf, log1p, maximum, nextafter, rint, sign, sin, trunc, where
from .operands import inexact
from .reductions import widened

__all__ = ["fix", "float_power", "heaviside", "logaddexp2", "modf", "sinc", "spacing"]


def fix(x: ArrayLike) -> Array:
    """The same as `trunc`."""
    return trunc(x)


def sinc(x: ArrayLike) -> Array:
    """sin(pi x) / (pi x), and 1 at 0."""
    x = inexact("sinc", x)
    wide = widened(x)
    # Whole half turns are taken off exactly, before pi is rounded.
    turns = rint(wide.real)
    ratio = sin((wide - turns) * math.pi) * (1 - turns % 2 * 2) / (where(x == 0, 1, wide) * math.pi)
    return core.cast(where(x == 0, 1, ratio), x.dtype)


def heaviside(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """0 where x1 is negative, 1 where it is positive, and x2 where it is zero."""
    x, middle = (inexact("heaviside", only_real("heaviside", x)) for x in promoted("heaviside", x1, x2))
    return core.snapshot(where(x == 0, middle, maximum(sign(x), 0)))


def float_power(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 ** x2 in float64, or in complex128."""
    like = first_array((x1, x2))
    is_complex = any(as_array("float_power", x, like).dtype.kind == "c" for x in (x1, x2))
    base, exponent = (
        converted("float_power", x, np.complex128 if is_complex else np.float64, like) for x in (x1, x2)
    )
    return base**exponent


def logaddexp2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """log2(2 ** x1 + 2 ** x2), without overflow."""
    a, b = (inexact("logaddexp2", only_real("logaddexp2", x)) for x in promoted("logaddexp2", x1, x2))
    gap = where(isinf(a) & (a == b), 0, a - b)
    return core.snapshot(where(gap > 0, a, b) + log1p(exp2(where(gap > 0, -gap, gap))) / math.log(2))


def modf(x: ArrayLike, /) -> tuple[Array, Array]:
    """The fractional and the whole part, both with the sign of x."""
    x = inexact("modf", x)
    whole = trunc(x)
    return copysign(where(isinf(x), 0, x - whole), x), whole


def spacing(x: ArrayLike, /) -> Array:
    """The step from x to the next float further from zero."""
    x = inexact("spacing", x)
    return nextafter(x, where(x < 0, -math.inf, core.filled(math.inf, x))) - x

"""Floats of any size: the types that work is done in, and exact scaling by powers of two."""

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.dtypes import working_type
from .._arrays.elementwise import clip, exp2, floor, imag, isfinite, log2, maximum, real, where
from .._arrays.reductions import reduce
from .._arrays.shapes import Axes


def is_complex(x: Array) -> bool:
    return x.dtype.kind == "c"


def real_type(dtype: np.dtype) -> np.dtype:
    return np.finfo(dtype).dtype


def working(x: Array) -> Array:
    """`x` as floats of at least 32 bits."""
    return core.cast(x, working_type(x))


def epsilon(x: Array) -> float:
    return float(np.finfo(x.dtype).eps)


def from_parts(re: Array, im: Array) -> Array:
    from .._arrays.complex_numbers.parts import join

    return join(re, im)


def times(x: Array, factor: Array) -> Array:
    """`x` times a real factor. A complex product would turn an infinite part into NaN."""
    return from_parts(real(x) * factor, imag(x) * factor) if is_complex(x) else x * factor


def squared(x: Array) -> Array:
    """The square of the magnitude."""
    return squared(real(x)) + squared(imag(x)) if is_complex(x) else x * x


def size_of(x: Array) -> Array:
    """The magnitude, to within a factor of √2. It cannot overflow."""
    return maximum(abs(real(x)), abs(imag(x))) if is_complex(x) else abs(x)


def peak(x: Array, axis: Axes) -> Array:
    """The largest along axes, which are kept, or 0 if they are empty."""
    return reduce("linalg", "max" if x.size else "sum", x, axis, True)


def exponent_of(size: Array) -> Array:
    """A whole number near the binary logarithm; 0 if there is none."""
    logarithm = log2(size)
    return where(isfinite(logarithm), floor(logarithm), 0)


def power_of_two(exponent: Array) -> Array:
    """Limited to those whose reciprocals are normal floats too."""
    most = -int(np.finfo(exponent.dtype).minexp)
    return exp2(clip(exponent, -most, most))


def shifted(x: Array, exponent: Array) -> Array:
    """`x * 2 ** exponent`, also where that power is no float."""
    half = floor(exponent * 0.5)
    return times(times(x, power_of_two(half)), power_of_two(exponent - half))

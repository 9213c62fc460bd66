"""The order of floats, as integers, which every driver compares exactly."""

from .._primitives.dtypes import FLOAT32, INT32
from . import core
from .array import Array
from .elementwise import where

_MAGNITUDE_BITS = 0x7FFFFFFF
_INFINITY_BITS = 0x7F800000


def order_key(x: Array, nan_largest: bool = True) -> Array:
    """Integers that compare as `sort` orders `x`: both zeros are one value, and so are all NaNs."""
    if x.dtype.kind != "f":
        return x
    bits = core.bitcast(core.cast(x, FLOAT32), INT32)
    magnitude, nan_key = bits & _MAGNITUDE_BITS, _MAGNITUDE_BITS if nan_largest else -_MAGNITUDE_BITS
    return where(magnitude > _INFINITY_BITS, nan_key, where(bits < 0, -magnitude, magnitude))

"""An array's bytes under another type, in little-endian order."""

import math
from typing import Any

import numpy as np

from . import core
from .array import Array
from .dtypes import as_dtype
from .manipulation import stack
from .views import with_rank


def _unsigned(size: int) -> np.dtype:
    return as_dtype("view", f"u{size}")


def _as_bits(x: Array) -> Array:
    """Unsigned integers. A complex number gives two, along the last axis."""
    if x.dtype.kind == "c":
        parts = stack([x.real, x.imag], -1)
        x = core.reshape(parts, (*x.shape[:-1], 2 * math.prod(x.shape[-1:])))
    return _same_width(x, _unsigned(x.itemsize))


def _same_width(x: Array, dtype: np.dtype) -> Array:
    return core.bitcast(x, dtype) if "f" in (x.dtype.kind, dtype.kind) else core.cast(x, dtype)


def _resized(bits: Array, size: int) -> Array:
    """Unsigned integers of another size."""
    if size == bits.itemsize:
        return bits
    ratio, shape = max(size, bits.itemsize) // min(size, bits.itemsize), bits.shape[:-1]
    wide = _unsigned(max(size, bits.itemsize))
    shifts = core.cast(core.iota((ratio,), 0, bits) * (8 * min(size, bits.itemsize)), wide)
    if size < bits.itemsize:
        pieces = core.reshape(bits, (*bits.shape, 1)) >> shifts
        return core.reshape(core.cast(pieces, _unsigned(size)), (*shape, bits.shape[-1] * ratio))
    groups = core.reshape(core.cast(bits, wide), (*shape, bits.shape[-1] // ratio, ratio))
    return (groups << shifts).sum(-1, wide)


def reinterpreted(x: Array, dtype: Any) -> Array:
    dtype = as_dtype("view", dtype)
    if dtype == x.dtype:
        return x[...]
    if dtype.itemsize != x.itemsize and (x.ndim == 0 or x.shape[-1] * x.itemsize % dtype.itemsize):
        raise ValueError(f"view: the last axis of {x.shape} in {x.dtype} is no whole number of {dtype}")
    part = as_dtype("view", np.finfo(dtype).dtype) if dtype.kind == "c" else dtype
    result = _same_width(_resized(_as_bits(with_rank(x, 1)), part.itemsize), part)
    if dtype.kind == "c":
        parts, result = result, core.cast(result[..., ::2], dtype)
        result.imag = parts[..., 1::2]
    return result if x.ndim else core.reshape(result, ())


def swapped(x: Array) -> Array:
    octets = reinterpreted(x.flatten(), np.uint8).reshape(-1, x.real.itemsize)
    return core.reshape(reinterpreted(octets[:, ::-1].flatten(), x.dtype), x.shape)

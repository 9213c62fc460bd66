"""The discrete Fourier transform along one axis, for any length. `pywebgl.fft` builds the rest on it."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._ir import primitives as ir
from .._ir.fourier import radices_of, unit_roots
from . import core
from .array import Array
from .complex_numbers.parts import join, known_value, parts, swapped
from .convert import from_host
from .placement import place
from .shapes import with_size
from .views import along, moveaxis

_LONGEST_KEPT = 2**20  # tables for longer transforms would hold too much of a page's memory


def transform(z: Array, axis: int, inverse: bool) -> Array:
    """The sums of a complex array, unscaled. The inverse is the same with the two parts exchanged."""
    if z.shape[axis] == 1 or z.size == 0:
        return core.snapshot(z)
    z = moveaxis(z, axis, 0)
    return core.snapshot(moveaxis(swapped(_forward(swapped(z))) if inverse else _forward(z), 0, axis))


def resized(x: Array, axis: int, size: int) -> Array:
    """Cut short, or padded with zeros."""
    if size <= x.shape[axis]:
        return along(x, axis, slice(size))
    return place(x, (0,) * x.ndim, (1,) * x.ndim, core.filled(0, x, with_size(x.shape, axis, size)))


def _forward(z: Array) -> Array:
    radices = radices_of(len(z))
    if radices is None:
        return _by_convolution(z)
    real, imaginary = map(_compact, parts(z))
    both = core.apply(ir.Fourier(radices), real, imaginary, _table(_roots, len(z), real))
    return join(both[0], both[1])


def _compact(x: Array) -> Array:
    """A filled array as a view of one element, because a kernel would be given a whole texture of it."""
    value = known_value(x)
    return x if value is None else core.broadcast(core.filled(value, x, ()), x.shape)


def _by_convolution(z: Array) -> Array:
    """Bluestein's method: between two products with a chirp, the transform is a convolution with another."""
    length = len(z)
    column = (-1, *[1] * (z.ndim - 1))
    chirp, response = (_table(make, length, z).reshape(column) for make in (_chirp, _chirp_response))
    spectrum = transform(resized(z * chirp, 0, len(response)), 0, False)
    return transform(spectrum * response, 0, True)[:length] * chirp


def _roots(length: int) -> np.ndarray:
    return unit_roots(np.arange(length, dtype=np.int64), length).view(np.float64).reshape(length, 2)


def _chirp(length: int) -> np.ndarray:
    return unit_roots(np.arange(length, dtype=np.int64) ** 2 % (2 * length), 2 * length)


def _chirp_response(length: int) -> np.ndarray:
    """The spectrum of the conjugate chirp about 0, on a circle long enough that its ends do not meet."""
    chirp, size = _chirp(length).conj(), 2 ** math.ceil(math.log2(2 * length - 1))
    return np.fft.fft(np.concatenate([chirp, np.zeros(size - 2 * length + 1), chirp[:0:-1]])) / size


def _table(make: Callable[[int], np.ndarray], length: int, like: Array) -> Array:
    """Constants that depend on the length alone, worked out on the host in float64."""
    rounded: Any = _rounded if length <= _LONGEST_KEPT else _rounded.__wrapped__
    return from_host("fft", rounded(make, length, like.dtype), like.dtype, like)


@functools.lru_cache(12)
def _rounded(make: Callable[[int], np.ndarray], length: int, dtype: np.dtype) -> np.ndarray:
    return make(length).astype(dtype)

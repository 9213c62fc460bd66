"""More new arrays: geometric ranges, special matrices, and the windows of signal processing."""

from typing import Any

import numpy as np

from .._ir.dtypes import FLOAT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array, from_host
from .creation import diag, linspace, ones, tril
from .cumulative import cumprod
from .elementwise import where
from .operands import require, vector
from .reductions import accumulated
from .shapes import as_shape
from .views import broadcast_arrays, moveaxis

__all__ = [
    "bartlett",
    "blackman",
    "diagflat",
    "geomspace",
    "hamming",
    "hanning",
    "kaiser",
    "logspace",
    "tri",
    "vander",
]


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Array:
    """`base` to the powers that `linspace` gives."""
    if first_array((start, stop, base)) is None:  # like linspace, with the host's 64 bits
        return from_host("logspace", np.logspace(start, stop, num, endpoint, base, dtype, axis), dtype)
    start, stop, base = broadcast_arrays(start, stop, base)
    return converted("logspace", moveaxis(base ** linspace(start, stop, num, endpoint), 0, axis), dtype, None)


def geomspace(
    start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Array:
    """`num` values from `start` to `stop`, each a fixed multiple of the one before."""
    if first_array((start, stop)) is None:
        return from_host("geomspace", np.geomspace(start, stop, num, endpoint, dtype, axis), dtype)
    first, last = broadcast_arrays(start, stop)
    first = require(first, (first != 0) & (last != 0), "geomspace: an end is zero")
    share = linspace(0, 1, num, endpoint, dtype=(last / first).dtype, device=first.device).reshape(
        -1, *[1] * first.ndim
    )
    values = where(share == 1, last, first * (last / first) ** share)
    return converted("geomspace", moveaxis(values, 0, axis), dtype, None)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> Array:
    """A matrix with ones on and below diagonal `k`."""
    return tril(ones((N, N if M is None else M), dtype), k)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """The matrix that has the elements of `v` on diagonal `k`."""
    return diag(as_array("diagflat", v).ravel(), k)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """A column for each of the first `N` powers of the vector `x`, the highest first."""
    x = accumulated("vander", vector("vander", x), None)
    shape = as_shape("vander", (x.size, x.size if N is None else N))
    powers = cumprod(where(core.iota(shape, 1, x) == 0, 1, x[:, None]), 1)
    return powers if increasing else core.flip(powers, [1])


def bartlett(M: int) -> Array:
    """The triangular window of `M` points."""
    return from_host("bartlett", np.bartlett(M), FLOAT32)


def blackman(M: int) -> Array:
    """The Blackman window of `M` points."""
    return from_host("blackman", np.blackman(M), FLOAT32)


def hamming(M: int) -> Array:
    """The Hamming window of `M` points."""
    return from_host("hamming", np.hamming(M), FLOAT32)


def hanning(M: int) -> Array:
    """The Hann window of `M` points."""
    return from_host("hanning", np.hanning(M), FLOAT32)


def kaiser(M: int, beta: float) -> Array:
    """The Kaiser window of `M` points, which narrows as `beta` grows."""
    return from_host("kaiser", np.kaiser(M, float(beta)), FLOAT32)

"""Discrete Fourier transforms, as in `numpy.fft` and the array API standard."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arrays import core
from ._arrays.array import Array
from ._arrays.complex_numbers.parts import join, parts, scaled
from ._arrays.convert import ArrayLike, as_array, from_host, on_device
from ._arrays.dtypes import as_dtype, float_type, promote_with_scalar
from ._arrays.elementwise import where
from ._arrays.fourier import resized, transform
from ._arrays.manipulation import roll
from ._arrays.shapes import Axes, as_axis, as_ints, as_shape, with_size

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

Several = Sequence[int] | None
Lengths = Sequence[int | None] | None
Plan = list[tuple[int, int]]  # each axis, with the number of points along it

# The powers of the length that the forward and the inverse transform are divided by.
_NORMS = {None: (0, 1), "backward": (0, 1), "ortho": (0.5, 0.5), "forward": (1, 0)}


def __dir__() -> list[str]:
    return __all__


def _complex(op: str, x: ArrayLike, must_be_real: bool = False) -> Array:
    x = as_array(op, x)
    if must_be_real and x.dtype.kind == "c":
        raise TypeError(f"{op}: the input must be real, not {x.dtype}; use fft, or take .real first")
    return core.cast(x, promote_with_scalar(float_type(x), 1j))


def _plan(op: str, x: Array, lengths: Lengths, axes: Several, halved: bool = False) -> Plan:
    """A `halved` input has only the terms up to the middle of its last axis."""
    if axes is None:
        axes = range(-(x.ndim if lengths is None else len(lengths)), 0)
    if lengths is not None and len(lengths) != len(axes):
        raise ValueError(f"{op}: s has {len(lengths)} lengths for {len(axes)} axes")
    plan = []
    for at, named in enumerate(axes):
        axis, length = as_axis(op, named, x.ndim), None if lengths is None else lengths[at]
        if length is None:
            length = 2 * (x.shape[axis] - 1) if halved and at == len(axes) - 1 else x.shape[axis]
        elif length == -1 and op.endswith(("2", "n")):
            length = x.shape[axis]
        if operator.index(length) < 1:
            raise ValueError(f"{op}: a transform needs at least 1 point, not {length}")
        as_shape(op, with_size(x.shape, axis, length))
        plan.append((axis, operator.index(length)))
    return plan


def _factor(op: str, plan: Plan, norm: str | None, inverse: bool) -> float:
    if norm not in _NORMS:
        raise ValueError(f"{op}: norm is 'backward', 'ortho' or 'forward', not {norm!r}")
    return float(math.prod(length for _, length in plan) ** -_NORMS[norm][inverse])


def _sums(z: Array, plan: Plan, inverse: bool) -> Array:
    for axis, length in reversed(plan):
        z = transform(resized(z, axis, length), axis, inverse)
    return z


def _full(op: str, x: ArrayLike, s: Lengths, axes: Several, norm: str | None, inverse: bool) -> Array:
    z = _complex(op, x)
    plan = _plan(op, z, s, axes)
    factor = _factor(op, plan, norm, inverse)
    z = _sums(z, plan, inverse)
    return z if factor == 1 else scaled(z, factor)


def _is_own_mirror(z: Array, axis: int, length: int) -> Array:
    """The terms at 0 and at the middle, which for a real signal are real."""
    at = core.coordinate(z, axis)
    return (at == 0) | (at == (-1 if length % 2 else length // 2))


def _split_last(op: str, plan: Plan) -> tuple[Plan, int, int]:
    if not plan:
        raise ValueError(f"{op}: there is no axis to transform")
    return plan[:-1], *plan[-1]


def _from_real(
    op: str, x: ArrayLike, s: Lengths, axes: Several, norm: str | None, inverse: bool = False
) -> Array:
    z = _complex(op, x, must_be_real=True)
    plan = _plan(op, z, s, axes)
    factor, (others, axis, length) = _factor(op, plan, norm, inverse), _split_last(op, plan)
    z = resized(_sums(z, plan[-1:], inverse), axis, length // 2 + 1)
    real, imaginary = parts(z)
    z = _sums(join(real, where(_is_own_mirror(z, axis, length), 0, imaginary)), others, inverse)
    return z if factor == 1 else scaled(z, factor)


def _to_real(
    op: str, x: ArrayLike, s: Lengths, axes: Several, norm: str | None, inverse: bool = True
) -> Array:
    z = _complex(op, x)
    plan = _plan(op, z, s, axes, halved=True)
    factor, (others, axis, length) = _factor(op, plan, norm, inverse), _split_last(op, plan)
    z = resized(_sums(z, others, inverse), axis, length // 2 + 1)
    # Every other term also stands for its mirror image, which adds as much again to the real part.
    (real, imaginary), alone = parts(z), _is_own_mirror(z, axis, length)
    z = join(where(alone, real, real * 2), where(alone, 0, imaginary * 2))
    signal, _ = parts(_sums(z, plan[-1:], inverse))
    return signal if factor == 1 else signal * factor


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """The transform along `axis`, which is first cut or padded with zeros to `n` points.

    `norm` says which direction is divided by `n`: "backward", "forward", or with "ortho" both by its root.
    """
    return _full("fft", x, [n], [axis], norm, False)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """The inverse of `fft`."""
    return _full("ifft", x, [n], [axis], norm, True)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """The first `n // 2 + 1` terms of the `fft` of a real signal. The others mirror them."""
    return _from_real("rfft", x, [n], [axis], norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """The inverse of `rfft`: a real signal of `n` points, by default an even number."""
    return _to_real("irfft", x, [n], [axis], norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """The real spectrum, of `n` points, of a signal with Hermitian symmetry whose first half is `x`."""
    return _to_real("hfft", x, [n], [axis], norm, inverse=False)


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """The inverse of `hfft`."""
    return _from_real("ihfft", x, [n], [axis], norm, inverse=True)


def fftn(x: ArrayLike, /, s: Lengths = None, axes: Several = None, norm: str | None = "backward") -> Array:
    """`fft` along each of `axes`, by default all, with the numbers of points in `s`."""
    return _full("fftn", x, s, axes, norm, False)


def ifftn(x: ArrayLike, /, s: Lengths = None, axes: Several = None, norm: str | None = "backward") -> Array:
    """The inverse of `fftn`."""
    return _full("ifftn", x, s, axes, norm, True)


def rfftn(x: ArrayLike, /, s: Lengths = None, axes: Several = None, norm: str | None = "backward") -> Array:
    """`fftn` of a real array, keeping half of the last of `axes` as `rfft` does."""
    return _from_real("rfftn", x, s, axes, norm)


def irfftn(x: ArrayLike, /, s: Lengths = None, axes: Several = None, norm: str | None = "backward") -> Array:
    """The inverse of `rfftn`. `s` is the shape of the result along `axes`."""
    return _to_real("irfftn", x, s, axes, norm)


def fft2(
    x: ArrayLike, /, s: Lengths = None, axes: Several = (-2, -1), norm: str | None = "backward"
) -> Array:
    """`fftn`, by default over the last two axes."""
    return _full("fft2", x, s, axes, norm, False)


def ifft2(
    x: ArrayLike, /, s: Lengths = None, axes: Several = (-2, -1), norm: str | None = "backward"
) -> Array:
    """The inverse of `fft2`."""
    return _full("ifft2", x, s, axes, norm, True)


def rfft2(
    x: ArrayLike, /, s: Lengths = None, axes: Several = (-2, -1), norm: str | None = "backward"
) -> Array:
    """`rfftn`, by default over the last two axes."""
    return _from_real("rfft2", x, s, axes, norm)


def irfft2(
    x: ArrayLike, /, s: Lengths = None, axes: Several = (-2, -1), norm: str | None = "backward"
) -> Array:
    """The inverse of `rfft2`."""
    return _to_real("irfft2", x, s, axes, norm)


def _frequencies(op: str, n: int, d: float, dtype: Any, device: str | None) -> Array:
    dtype = as_dtype(op, float if dtype is None else dtype)
    if dtype.kind != "f":
        raise TypeError(f"{op}: frequencies are real floats, not {dtype}")
    if as_shape(op, operator.index(n)) == (0,) or float(d) == 0:
        raise ValueError(f"{op}: there are no frequencies for {n} points that are {d} apart")
    return from_host(op, getattr(np.fft, op)(operator.index(n), float(d)), dtype, on_device(device))


def fftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: str | None = None) -> Array:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart."""
    return _frequencies("fftfreq", n, d, dtype, device)


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: str | None = None) -> Array:
    """The frequency of each term of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, dtype, device)


def _shifted(op: str, x: ArrayLike, axes: Axes, direction: int) -> Array:
    x = as_array(op, x)
    named = range(x.ndim) if axes is None else [as_axis(op, axis, x.ndim) for axis in as_ints(axes)]
    return (
        roll(x, tuple([direction * (x.shape[at] // 2) for at in named]), tuple(named)) if named else x.copy()
    )


def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """A spectrum with its zero frequency moved to the middle of `axes`, by default of all."""
    return _shifted("fftshift", x, axes, 1)


def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _shifted("ifftshift", x, axes, -1)

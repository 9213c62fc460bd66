"""Fourier transforms, windows and filter banks. A complex value is a pair along the last axis."""

import math

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.complex_numbers.parts import join
from ..._arrays.convert import from_host
from ..._arrays.fourier import resized
from ..._arrays.shapes import as_axis
from ...nn.functional._positions import steps
from .attributes import Flag
from .common import check_shape, sized
from .element_types import element_type
from .limits import check_table
from .registry import Value, operator


@operator("DFT", 20, "float[_,*,_] index[]", host=["length", "axis"])
def dft(
    x: Array,
    length: np.ndarray | None = None,
    axis: np.ndarray | None = None,
    *,
    inverse: Flag = 0,
    onesided: Flag = 0,
) -> Array:
    at = as_axis("DFT", -2 if axis is None else axis.item(), x.ndim)
    if at == x.ndim - 1 or x.shape[-1] not in (1, 2):
        raise ValueError(
            f"the last axis of {x.shape} must hold real or complex values, and not be transformed"
        )
    to_real = inverse and onesided
    count = length.item() if length is not None else 2 * (x.shape[at] - 1) if to_real else x.shape[at]
    if count < 1:
        raise ValueError(f"the length {count} is not positive")
    check_table(count)
    z = join(x[..., 0], x[..., 1]) if x.shape[-1] == 2 else x[..., 0]
    if to_real:
        return pw.fft.irfft(z, count, at)[..., None]
    if inverse or not onesided:
        y = (pw.fft.ifft if inverse else pw.fft.fft)(z, count, at)
    else:
        y = (
            pw.fft.rfft(z, count, at)
            if x.shape[-1] == 1
            else resized(pw.fft.fft(z, count, at), at, count // 2 + 1)
        )
    return pw.stack([y.real, y.imag], axis=-1)


@operator("DFT", 17, "float[_,*,_] index[]", host=["length"])
def dft_17(
    x: Array, length: np.ndarray | None = None, *, axis: int = 1, inverse: Flag = 0, onesided: Flag = 0
) -> Array:
    return dft(x, length, np.array(axis, np.int64), inverse=inverse, onesided=onesided)


@operator("STFT", 17, "float[_,_,*] index[] float[_] index[]", host=["step", "length"], known=["window"])
def stft(
    x: Array,
    step: np.ndarray,
    window: Value | None = None,
    length: np.ndarray | None = None,
    *,
    onesided: Flag = 1,
) -> Array:
    x = x[..., None] if x.ndim == 2 else x  # PyTorch exports real signals without the last axis
    if x.ndim != 3:
        raise ValueError(f"the signal {x.shape} is not a batch of rows of real or complex values")
    (batch, samples, parts), hop = x.shape, min(step.item(), x.shape[1])
    size = length.item() if length is not None else samples if window is None else window.size
    if hop < 1 or not 1 <= size <= samples:
        raise ValueError(f"frames of {size} samples, {hop} apart, do not fit a signal of {samples}")
    check_shape("the window", window, (size,))
    sample = (
        steps(batch, -4, x) * samples + steps((samples - size) // hop + 1, -3, x) * hop + steps(size, -2, x)
    )
    frames = core.gather(x, sample * parts + steps(parts, -1, x))
    if not isinstance(window, np.ndarray):
        return dft(frames if window is None else frames * window[:, None], onesided=onesided)
    return _windowed_dft(frames, window.astype(np.float64), onesided)


def _windowed_dft(frames: Array, window: np.ndarray, onesided: int) -> Array:
    """The transform of each frame about its level, plus the level's own, from a table made in float64.

    Most terms of a flat frame are far below the rounding of its level. Summed in float32 they cancel to
    0 + 0i, and a vocoder, which takes their phase as Atan(imaginary / real), gives NaN.
    """
    with np.errstate(all="ignore"):
        shares, spectrum = np.nan_to_num(abs(window) / abs(window).sum()), np.fft.fft(window)
    # PyTorch gives a negative mean the phase +pi, but exported models do so only if its imaginary part is
    # above 0. onnxruntime's rounding leaves it there, except at powers of two, and models rely on that.
    if window.size.bit_count() > 1:
        spectrum[0] *= 1 - 1e-12j
    level = pw.sum(frames * from_host("STFT", shares[:, None], None, frames), axis=2, keepdims=True)
    level = pw.where(pw.isfinite(level), level, 0)
    y = dft((frames - level) * from_host("STFT", window[:, None], None, frames), onesided=onesided)
    for part, unit in enumerate((1, 1j)[: frames.shape[3]]):
        terms = unit * spectrum[: y.shape[2]]
        y = y + level[..., part, None] * from_host("STFT", np.stack([terms.real, terms.imag], -1), None, y)
    return y


# What follows depends on sizes alone, so it is a constant, made on the host in float64.


def _cosine_window(size: np.ndarray, periodic: int, code: int, *coefficients: float) -> np.ndarray:
    (count,) = sized(size.item())
    check_table(count)
    angles = 2 * np.pi * np.arange(count) / max(count if periodic else count - 1, 1)
    with np.errstate(all="ignore"):
        return np.sum([c * np.cos(k * angles) for k, c in enumerate(coefficients)], 0).astype(
            element_type(code)
        )


@operator("HannWindow", 17, "index[]", host=["size"])
def hann(size: np.ndarray, *, output_datatype: int = 1, periodic: Flag = 1) -> np.ndarray:
    return _cosine_window(size, periodic, output_datatype, 0.5, -0.5)


@operator("BlackmanWindow", 17, "index[]", host=["size"])
def blackman(size: np.ndarray, *, output_datatype: int = 1, periodic: Flag = 1) -> np.ndarray:
    return _cosine_window(size, periodic, output_datatype, 0.42, -0.5, 0.08)


@operator("HammingWindow", 17, "index[]", host=["size"])
def hamming_17(size: np.ndarray, *, output_datatype: int = 1, periodic: Flag = 1) -> np.ndarray:
    return _cosine_window(size, periodic, output_datatype, 25 / 46, -21 / 46)


@operator("HammingWindow", 29, "index[]", host=["size"])
def hamming(
    size: np.ndarray, *, alpha: float = 0.54, beta: float = 0.46, output_datatype: int = 1, periodic: Flag = 1
) -> np.ndarray:
    return _cosine_window(size, periodic, output_datatype, alpha, -beta)


@operator(
    "MelWeightMatrix",
    17,
    "index[] index[] index[] float[]",
    host=["bands", "length", "rate", "lowest", "highest"],
)
def mel_weights(
    bands: np.ndarray,
    length: np.ndarray,
    rate: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    *,
    output_datatype: int = 1,
) -> np.ndarray:
    bins, count = sized((length.item() // 2 + 1, bands.item()))
    check_table((bins + 1) * (count + 1))
    if not (length >= 0 and rate > 0 and 0 <= lowest.item() <= highest.item() < math.inf):
        raise ValueError(f"there are no bands from {lowest} to {highest} Hz in {length} samples at {rate} Hz")
    low, high = math.log1p(lowest.item() / 700), math.log1p(highest.item() / 700)
    pitches = np.linspace(low, high, count + 2, endpoint=False)
    edges = (length.item() + 1) * 700 * np.expm1(pitches) // rate.item()
    at, left, centre, right = np.arange(bins)[:, None], edges[:-2], edges[1:-1], edges[2:]
    slopes = np.where(at < centre, centre - left, right - centre)
    return np.maximum(1 - abs(at - centre) / np.maximum(slopes, 1), 0).astype(element_type(output_datatype))

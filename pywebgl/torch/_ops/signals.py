"""The short-time Fourier transform, its inverse, and the windows of the main namespace."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import scatter_rows
from ..._arrays.operands import require
from .._core.dtypes import default_float
from .arguments import inexact
from .defining import define, offered
from .pointwise import view_as_real
from .views import unfold


def sampled(op: str, length: int, periodic: bool, dtype: Any, shape: Callable[[int], np.ndarray]) -> Array:
    """The window that `shape` gives for a length. A periodic one lacks the last of one more sample."""
    dtype = dtype or default_float()
    if length < 0 or dtype.kind != "f":
        raise ValueError(f"{op}: there is no {dtype} window of length {length}")
    return pw.asarray(shape(length + periodic)[:length] if length > 1 else np.ones(length), dtype)


def cosine_sum(weights: Any) -> Callable[[int], np.ndarray]:
    return lambda n: np.cos(np.outer(np.linspace(-np.pi, np.pi, n), range(len(weights)))) @ np.array(weights)


def _window(op: str, shape: Callable[[int], np.ndarray]) -> Callable[..., Array]:
    return lambda window_length, periodic=True, *, dtype=None: sampled(
        op, window_length, periodic, dtype, shape
    )


for _name, _shape in {"hann": np.hanning, "blackman": np.blackman, "bartlett": np.bartlett}.items():
    define(f"{_name}_window", _window(f"{_name}_window", _shape), method=False, factory=True)


@offered(method=False, factory=True)
def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, *, dtype: Any = None
) -> Array:
    return sampled("hamming_window", window_length, periodic, dtype, cosine_sum([alpha, beta]))


@offered(method=False, factory=True)
def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, *, dtype: Any = None
) -> Array:
    return sampled("kaiser_window", window_length, periodic, dtype, lambda n: np.kaiser(n, beta))


def _centred(op: str, window: Array | None, length: int | None, n_fft: int, x: Array) -> Array:
    length = n_fft if length is None else length
    window = core.filled(1, x.real, (length,)) if window is None else window
    if window.shape != (length,) or not 0 < length <= n_fft:
        raise RuntimeError(
            f"{op}: a window of shape {window.shape} does not suit win_length={length}, n_fft={n_fft}"
        )
    return pw.pad(window, ((n_fft - length) // 2, (n_fft - length + 1) // 2))


@offered()
def stft(
    input: Array,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Array | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Array:
    from ...nn.functional import pad

    if inexact("stft", input).ndim not in (1, 2):
        raise RuntimeError(f"stft: expected a tensor of 1 or 2 dimensions, not {input.ndim}")
    x = pad(input[None], (n_fft // 2,) * 2, pad_mode)[0] if center else input
    frames = unfold(x, -1, n_fft, n_fft // 4 if hop_length is None else hop_length)
    frames = frames * _centred("stft", window, win_length, n_fft, x)
    is_complex = frames.dtype.kind == "c"
    if (return_complex is None and not is_complex) or (onesided and is_complex):
        raise RuntimeError("stft: real input needs return_complex, and complex input cannot be onesided")
    transform = pw.fft.fft if is_complex or onesided is False else pw.fft.rfft
    spectra = transform(frames, norm="ortho" if normalized else "backward").mT
    return view_as_real(spectra) if return_complex is False else spectra


@offered()
def istft(
    input: Array,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Array | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Array:
    if input.dtype.kind != "c" or input.ndim not in (2, 3):
        raise RuntimeError(
            f"istft: expected complex frames of 2 or 3 dimensions, not {input.dtype} {input.shape}"
        )
    bins, count = input.shape[-2:]
    onesided = bins != n_fft if onesided is None else onesided
    if bins != (n_fft // 2 + 1 if onesided else n_fft) or (onesided and return_complex):
        raise RuntimeError(f"istft: {bins} frequencies do not suit n_fft={n_fft} and the other arguments")
    hop, norm = n_fft // 4 if hop_length is None else hop_length, "ortho" if normalized else "backward"
    window = _centred("istft", window, win_length, n_fft, input)
    frames = (pw.fft.ifft if return_complex else pw.fft.irfft)(input.mT, n_fft, norm=norm) * window
    places = core.iota((count, 1), 0, input) * hop + core.iota((n_fft,), 0, input)
    total, start = n_fft + hop * (count - 1), n_fft // 2 if center else 0
    end = total - start if length is None else start + length

    def overlapped(x: Array) -> Array:
        lines = core.filled(0, x, (*x.shape[:-2], total))
        return scatter_rows("sum", lines, x.ndim - 2, x.ndim - 1, places, x)[..., start:end]

    envelope = overlapped(core.broadcast(window * window, places.shape))
    signal = pw.pad(overlapped(frames) / envelope, [(0, 0)] * (input.ndim - 2) + [(0, max(end - total, 0))])
    return require(signal, abs(envelope) > 1e-11, "istft: the windows leave a gap", RuntimeError)

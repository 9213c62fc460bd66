"""From what a user passes to mono samples at the model's rate."""

import io
import math
import os
import wave
from typing import Any

import numpy as np

from ..._arrays import Array

_MOST_CHANNELS = 8
# A Kaiser-windowed sinc: flat to 90% of the lower Nyquist frequency, and about 90 dB down above it.
_CUTOFF, _CROSSINGS, _BETA = 0.95, 56, 9.0


async def mono_samples(op: str, given: Any, rate: int) -> np.ndarray:
    """Bare samples are taken to have the model's `rate`."""
    given_rate: Any = rate
    if isinstance(given, (str, os.PathLike, bytes, bytearray)):
        given, given_rate = _read_wav(op, given)
    elif isinstance(given, dict):
        if "sampling_rate" not in given or len(given.keys() & {"raw", "array"}) != 1:
            raise ValueError(
                f"{op}: a dict needs 'raw' or 'array', and 'sampling_rate'; it has {list(given)}"
            )
        if unknown := given.keys() - {"raw", "array", "sampling_rate", "path"}:
            raise TypeError(f"{op}: there is no support for {', '.join(sorted(unknown))}")
        given, given_rate = given.get("raw", given.get("array")), given["sampling_rate"]
    if not hasattr(given_rate, "__float__") or not 1000 <= given_rate <= 1_000_000 or given_rate % 1:
        raise ValueError(f"{op}: sampling_rate is a whole number of hertz, from 1000 up, not {given_rate!r}")
    if isinstance(given, Array):
        given = await given.numpy_async()
    samples = np.asarray(given.to_py() if hasattr(given, "to_py") else given)
    if samples.dtype.kind != "f":
        raise TypeError(f"{op}: samples are floats from -1 to 1, not {samples.dtype}; divide int16 by 32768")
    if samples.ndim == 2 and samples.size and min(samples.shape) <= _MOST_CHANNELS:
        samples = samples.mean(axis=int(np.argmin(samples.shape)))
    if samples.ndim != 1 or not samples.size:
        raise ValueError(f"{op}: expected samples, in at most {_MOST_CHANNELS} channels, not {samples.shape}")
    if not np.isfinite(samples).all():
        raise ValueError(f"{op}: a sample is NaN or infinite")
    return resampled(samples.astype(np.float32, copy=False), int(given_rate), rate)


def _read_wav(op: str, file: Any) -> tuple[np.ndarray, int]:
    try:
        with wave.open(
            io.BytesIO(file) if isinstance(file, (bytes, bytearray)) else os.fspath(file)
        ) as sound:
            channels, width, rate, count, *_ = sound.getparams()
            data = np.frombuffer(sound.readframes(count), np.uint8)
    except (wave.Error, EOFError) as error:
        raise ValueError(f"{op}: only PCM WAV files are read; decode others to samples ({error})") from None
    data = data[: len(data) - len(data) % (channels * width)].reshape(-1, width)[:, -4:]
    words = np.zeros((len(data), 4), np.uint8)
    words[:, -width:] = data ^ 128 if width == 1 else data  # only 8-bit samples are unsigned
    return words.view("<i4").reshape(-1, channels).mean(axis=1, dtype=np.float32) / 2**31, rate


def resampled(samples: np.ndarray, old: int, new: int) -> np.ndarray:
    if old == new:
        return samples
    down, up = old // math.gcd(old, new), new // math.gcd(old, new)
    band = _CUTOFF * min(1, up / down)
    reach = math.ceil(_CROSSINGS / band)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, reach), 2 * reach + 1)
    result = np.empty(-(-len(samples) * up // down), np.float32)
    grid = np.linspace(-reach, reach, 4097)
    window = np.kaiser(len(grid), _BETA)
    for phase in range(min(up, len(result))):  # outputs that are `up` apart share their filter
        start, fraction = divmod(phase * down, up)
        offsets = np.arange(-reach, reach + 1) - fraction / up
        taps = band * np.sinc(band * offsets) * np.interp(offsets, grid, window, 0, 0)
        result[phase::up] = np.einsum("ij,j->i", windows[start::down], taps.astype(np.float32))
    return result

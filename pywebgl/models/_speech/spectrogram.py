"""Whisper's log-mel spectrogram."""

import math

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ...nn import functional as F
from .._config import Config

_HIGHEST_HERTZ = 8000
_DECADES = 8  # that are kept below the loudest value


class Spectrogram:
    def __init__(self, config: Config, bands: int, frames: int) -> None:
        self.rate, self.frames = config.count("sampling_rate", 16_000), frames
        self.hop, self._length = config.count("hop_length", 160), config.count("n_fft", 400)
        config.require(feature_size=bands, nb_max_frames=frames, n_samples=frames * self.hop)
        config.require(chunk_length=frames * self.hop / self.rate, padding_value=0, padding_side="right")
        config.require(dither=0, feature_extractor_type="WhisperFeatureExtractor")
        config.skip("processor_class|return_attention_mask|mel_filters")
        config.refuse_the_rest()
        times, bins = np.arange(self._length), np.arange(self._length // 2 + 1)
        angles = math.tau / self._length * np.outer(bins, times)
        hann = np.sin(math.pi / self._length * times) ** 2
        waves = np.concatenate([np.cos(angles), np.sin(angles)]) * hann
        # Frames overlap, so their transform is one convolution over rows of `hop` samples.
        waves = np.pad(waves, ((0, 0), (0, -self._length % self.hop))).reshape(len(waves), -1, self.hop)
        self._waves = pw.asarray(waves.transpose(0, 2, 1), pw.float32)
        self._filters = pw.asarray(_mel_filters(bands, bins * self.rate / self._length), pw.float32)

    async def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(bands, frames), for at least one window. The GPU holds only a window at a time."""
        samples = np.pad(samples, (0, max(self.frames * self.hop - len(samples), 0)))
        count, span = len(samples) // self.hop, (self.frames + self._waves.shape[2] - 1) * self.hop
        samples, pieces = np.pad(samples, self._length // 2, "reflect"), []
        for first in range(0, count, self.frames):
            piece = samples[first * self.hop :][:span]
            rows = pw.asarray(np.pad(piece, (0, span - len(piece))).reshape(1, -1, self.hop))
            pieces.append(await self._decades(rows).numpy_async())
        decades = np.concatenate(pieces, axis=1)[:, :count]
        return np.maximum(decades, decades.max() - _DECADES) / 4 + 1

    def _decades(self, rows: Array) -> Array:
        real, imaginary = F.conv1d(rows.mT, self._waves).reshape(2, -1, self.frames)
        return pw.log10(pw.maximum(self._filters @ (real * real + imaginary * imaginary), 1e-10))


def _mel_filters(bands: int, hertz: np.ndarray) -> np.ndarray:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz and logarithmic above."""
    growth = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(_HIGHEST_HERTZ / 1000) / growth, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(growth * (mels - 15)))
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, three, [0, 2 / (three[2] - three[0]), 0]) for three in corners])

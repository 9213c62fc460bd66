"""Padding, and moving values between channels and space."""

import math
from collections.abc import Sequence

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.shapes import as_ints
from ._arguments import require_choice

__all__ = ["channel_shuffle", "pad", "pixel_shuffle", "pixel_unshuffle"]

_NUMPY_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def pad(input: ArrayLike, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Array:
    """Pad by (before, after) amounts that start from the last axis. Negative amounts crop.

    `mode` is "constant", "reflect", "replicate" or "circular".
    """
    x, amounts = as_array("pad", input), as_ints(pad)
    require_choice("pad", "mode", mode, _NUMPY_MODES)
    if len(amounts) % 2 or len(amounts) > 2 * x.ndim:
        raise ValueError(f"pad: {amounts} is not a pair of amounts for each of the last axes of {x.shape}")
    if value and mode != "constant":
        raise ValueError(f"pad: the mode {mode!r} takes no value")
    pairs = [(0, 0)] * (x.ndim - len(amounts) // 2) + [*zip(amounts[::2], amounts[1::2], strict=True)][::-1]
    shape = tuple([extent + sum(pair) for extent, pair in zip(x.shape, pairs, strict=True)])
    for extent, size, pair in zip(x.shape, shape, pairs, strict=True):
        most = {"reflect": extent - 1, "circular": extent}.get(mode)
        if size < 0 or (most is not None and max(pair) > max(most, 0)):
            raise ValueError(f"pad: {amounts} is too much for the shape {x.shape} in the mode {mode!r}")
    starts = [max(-before, 0) for before, _ in pairs]
    widths = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if mode == "circular":  # PyTorch wraps what the cropping leaves, but reflects the whole
        kept = tuple([size - sum(width) for size, width in zip(shape, widths, strict=True)])
        x, starts = _cropped(x, starts, kept), [0] * x.ndim
    options = {"constant_values": value} if value else {}
    return _cropped(pw.pad(x, widths, mode=_NUMPY_MODES[mode], **options), starts, shape)


def _cropped(x: Array, starts: list[int], shape: tuple[int, ...]) -> Array:
    return x if shape == x.shape else core.window(x, starts, shape)


def pixel_shuffle(input: ArrayLike, upscale_factor: int) -> Array:
    """(..., C * r * r, H, W) as (..., C, H * r, W * r)."""
    x, r = as_array("pixel_shuffle", input), upscale_factor
    if x.ndim < 3 or r < 1 or x.shape[-3] % (r * r):
        raise ValueError(f"pixel_shuffle: the channels of {x.shape} are not a multiple of {r} squared")
    *batch, channels, height, width = x.shape
    blocks = core.reshape(x, (x.size // (r * r * height * width or 1), r, r, height, width))
    shape = (*batch, channels // (r * r), height * r, width * r)
    return core.reshape(core.transpose(blocks, (0, 3, 1, 4, 2)), shape)


def pixel_unshuffle(input: ArrayLike, downscale_factor: int) -> Array:
    """(..., C, H * r, W * r) as (..., C * r * r, H, W)."""
    x, r = as_array("pixel_unshuffle", input), downscale_factor
    if x.ndim < 3 or r < 1 or x.shape[-2] % r or x.shape[-1] % r:
        raise ValueError(f"pixel_unshuffle: the height and width of {x.shape} are not multiples of {r}")
    *batch, channels, height, width = x.shape
    blocks = core.reshape(x, (x.size // (height * width or 1), height // r, r, width // r, r))
    shape = (*batch, channels * r * r, height // r, width // r)
    return core.reshape(core.transpose(blocks, (0, 2, 4, 1, 3)), shape)


def channel_shuffle(input: ArrayLike, groups: int) -> Array:
    """Split the channels of (N, C, ...) into `groups`, and take one from each group in turn."""
    x = as_array("channel_shuffle", input)
    if x.ndim < 3 or groups < 1 or x.shape[1] % groups:
        raise ValueError(f"channel_shuffle: the channels of {x.shape} cannot form {groups} groups")
    grouped = core.reshape(x, (x.shape[0], groups, x.shape[1] // groups, math.prod(x.shape[2:])))
    return core.reshape(core.transpose(grouped, (0, 2, 1, 3)), x.shape)

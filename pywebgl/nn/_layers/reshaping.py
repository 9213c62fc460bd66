"""Layers that change their input's shape."""

import math
from collections.abc import Sequence

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.shapes import Sizes, as_axis
from .. import functional as F
from ..functional._interpolation import Factors
from .base import Layer, settings

__all__ = [
    "ChannelShuffle",
    "Flatten",
    "Fold",
    "PixelShuffle",
    "PixelUnshuffle",
    "Unflatten",
    "Unfold",
    "Upsample",
    "UpsamplingBilinear2d",
    "UpsamplingNearest2d",
]


@settings
class Flatten(Layer):
    """Merges the axes from `start_dim` to `end_dim`."""

    start_dim: int = 1
    end_dim: int = -1

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(self._flattened, input)

    def _flattened(self, input: ArrayLike) -> Array:
        x = as_array("Flatten", input)
        first, last = (as_axis("Flatten", dim, x.ndim or 1) for dim in (self.start_dim, self.end_dim))
        if first > last:
            raise ValueError(
                f"Flatten: start_dim {self.start_dim} is after end_dim {self.end_dim} in {x.shape}"
            )
        return pw.reshape(x, (*x.shape[:first], math.prod(x.shape[first : last + 1]), *x.shape[last + 1 :]))


@settings
class Unflatten(Layer):
    """Splits the axis `dim` into several."""

    dim: int
    unflattened_size: Sequence[int]

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(self._unflattened, input)

    def _unflattened(self, input: ArrayLike) -> Array:
        x = as_array("Unflatten", input)
        axis = as_axis("Unflatten", self.dim, x.ndim)
        return pw.reshape(x, (*x.shape[:axis], *self.unflattened_size, *x.shape[axis + 1 :]))


@settings
class Upsample(Layer):
    """`F.interpolate` as a layer."""

    size: Sizes | None = None
    scale_factor: Factors | None = None
    mode: str = "nearest"
    align_corners: bool | None = None
    recompute_scale_factor: bool | None = None

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(
            F.interpolate,
            input,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.recompute_scale_factor,
        )


@settings
class PixelShuffle(Layer):
    """`F.pixel_shuffle` as a layer."""

    upscale_factor: int

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.pixel_shuffle, input, self.upscale_factor)


@settings
class PixelUnshuffle(Layer):
    """`F.pixel_unshuffle` as a layer."""

    downscale_factor: int

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.pixel_unshuffle, input, self.downscale_factor)


@settings
class ChannelShuffle(Layer):
    """`F.channel_shuffle` as a layer."""

    groups: int

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.channel_shuffle, input, self.groups)


@settings
class Unfold(Layer):
    """`F.unfold` as a layer."""

    kernel_size: Sizes
    dilation: Sizes = 1
    padding: Sizes = 0
    stride: Sizes = 1

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.unfold, input, self.kernel_size, self.dilation, self.padding, self.stride)


@settings
class Fold(Layer):
    """`F.fold` as a layer."""

    output_size: Sizes
    kernel_size: Sizes
    dilation: Sizes = 1
    padding: Sizes = 0
    stride: Sizes = 1

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(
            F.fold, input, self.output_size, self.kernel_size, self.dilation, self.padding, self.stride
        )


class UpsamplingNearest2d(Upsample):
    """`Upsample` in the mode "nearest"."""

    def __init__(self, size: Sizes | None = None, scale_factor: Factors | None = None) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(Upsample):
    """`Upsample` in the mode "bilinear", with `align_corners`."""

    def __init__(self, size: Sizes | None = None, scale_factor: Factors | None = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)

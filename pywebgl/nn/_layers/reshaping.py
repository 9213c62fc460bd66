"""Layers that change their input's shape."""

import math
from collections.abc import Sequence
from typing import ClassVar

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.shapes import Sizes, as_axis
from ..._arrays.windows import per_axis
from .. import functional as F
from ..functional._interpolation import Factors
from .base import Layer, settings

__all__ = [
    "Flatten",
    "PixelShuffle",
    "PixelUnshuffle",
    "ReflectionPad2d",
    "ReplicationPad2d",
    "Unflatten",
    "Upsample",
    "ZeroPad2d",
]


@settings
class Flatten(Layer):
    """Merges the axes from `start_dim` to `end_dim`."""

    start_dim: int = 1
    end_dim: int = -1

    def forward(self, input: ArrayLike) -> Array:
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
        return F.interpolate(
            input, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )


@settings
class PixelShuffle(Layer):
    """`F.pixel_shuffle` as a layer."""

    upscale_factor: int

    def forward(self, input: ArrayLike) -> Array:
        return F.pixel_shuffle(input, self.upscale_factor)


@settings
class PixelUnshuffle(Layer):
    """`F.pixel_unshuffle` as a layer."""

    downscale_factor: int

    def forward(self, input: ArrayLike) -> Array:
        return F.pixel_unshuffle(input, self.downscale_factor)


@settings
class _Pad2d(Layer):
    _mode: ClassVar[str]
    padding: Sizes

    def forward(self, input: ArrayLike) -> Array:
        return F.pad(input, per_axis(type(self).__name__, "padding", self.padding, 4, -(2**31)), self._mode)


class ZeroPad2d(_Pad2d):
    """Pads with zeros, by one amount or by (left, right, top, bottom)."""

    _mode = "constant"


class ReflectionPad2d(_Pad2d):
    """Pads with the mirror image, by one amount or by (left, right, top, bottom)."""

    _mode = "reflect"


class ReplicationPad2d(_Pad2d):
    """Pads with the edge, by one amount or by (left, right, top, bottom)."""

    _mode = "replicate"

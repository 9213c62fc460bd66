"""Reading images at positions that are themselves data.

The taps of a sample lie along an axis of their own, so one draw gathers, weighs and sums them.
"""

import math
from collections.abc import Sequence

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core, windows
from ..._arrays.resample import cubic_weight
from .attributes import Count, Counts, Flag, Sizes
from .common import check_shape, fold, ravel, sized, steps, unravel, zeros
from .convolution import filter_size, geometry, with_bias
from .inputs import widened
from .registry import operator

_TAPS = {"nearest": 1, "linear": 2, "cubic": 4}
_FAR = 2.0**30  # past any image, and safe to add to as an int32


def weighted_taps(
    x: Array, planes: Array, positions: Sequence[Array], mode: str = "linear", border: str = "zeros"
) -> Array:
    """The terms of each sample, along a new first axis.

    `planes` numbers an image of `x`, flat over batch and channel. `positions` has a pixel coordinate for each
    spatial axis. They all broadcast together.
    """
    extents, side = x.shape[2:], _TAPS[mode]
    rank = max(array.ndim for array in (planes, *positions))
    taps = unravel(steps(side ** len(extents), -rank - 1, x), (side,) * len(extents))
    pixels, weights = [], []
    for at, tap, extent in zip(positions, taps, extents, strict=True):
        first = pw.round(at) if mode == "nearest" else pw.floor(at) - (side // 2 - 1)
        pixel = pw.astype(pw.clip(first, -_FAR, _FAR), pw.int32) + tap
        distance = first - at + tap
        weight = (
            1.0 if mode == "nearest" else 1 - abs(distance) if mode == "linear" else cubic_weight(distance)
        )
        weights.append(pw.where((pixel >= 0) & (pixel < extent), weight, 0) if border == "zeros" else weight)
        pixels.append(_inside(pixel, extent, border))
    weight = fold(pw.multiply, weights)
    values = core.gather(x, planes * math.prod(extents) + ravel(pixels, extents))
    return values * weight if isinstance(weight, float) else pw.where(weight == 0, 0, values * weight)


def _inside(pixel: Array, extent: int, border: str) -> Array:
    if border == "mirror" and extent > 1:  # about the centre of the last pixel
        pixel = pixel % (2 * extent - 2)
        return pw.minimum(pixel, 2 * extent - 2 - pixel)
    if border == "reflection":  # about its outer edge
        pixel = pixel % (2 * extent)
        return pw.minimum(pixel, 2 * extent - 1 - pixel)
    return pw.clip(pixel, 0, extent - 1)


@operator(
    "GridSample",
    16,
    "any[N,C,_,*] float[N,*,_]",
    choices={"mode": (*_TAPS, "bilinear", "bicubic"), "padding_mode": ("zeros", "border", "reflection")},
)
def grid_sample(
    x: Array, grid: Array, *, align_corners: Flag = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Array:
    x, rank = widened(x), x.ndim - 2
    if grid.ndim != x.ndim or (grid.shape[0], grid.shape[-1]) != (x.shape[0], rank):
        raise ValueError(f"a grid of shape {grid.shape} does not suit an input of shape {x.shape}")
    if x.size == 0:
        return zeros((*x.shape[:2], *grid.shape[1:-1]), x)
    positions = []
    for axis, extent in enumerate(x.shape[2:]):
        unit = grid[:, None, ..., rank - 1 - axis] + 1
        positions.append(unit / 2 * (extent - 1) if align_corners else (unit * extent - 1) / 2)
    planes = ravel([core.coordinate(x, 0), core.coordinate(x, 1)], x.shape[:2])
    border = "mirror" if padding_mode == "reflection" and align_corners else padding_mode
    terms = weighted_taps(x, planes, positions, mode.removeprefix("bi"), border)
    return pw.astype(pw.sum(terms, axis=0), x.dtype)


@operator("AffineGrid", 20, "float[_,_,_] index[_]", host=["size"])
def affine_grid(theta: Array, size: np.ndarray, *, align_corners: Flag = 0) -> Array:
    batch, rank = len(theta), size.size - 2
    if rank < 1 or theta.shape != (size[0], rank, rank + 1):
        raise ValueError(f"matrices of shape {theta.shape} do not suit the size {size.tolist()}")
    extents = sized(size[2:].tolist())
    columns = pw.reshape(theta, (batch, *[1] * rank, rank, rank + 1))
    terms = []
    for axis, extent in enumerate(extents):
        doubled = pw.astype(2 * steps(extent, axis - rank - 1, theta), theta.dtype)
        unit = doubled / max(extent - 1, 1) - 1 if align_corners else (doubled + 1) / extent - 1
        terms.append(unit * columns[..., rank - 1 - axis])
    return fold(pw.add, terms[::-1]) + columns[..., rank]


@operator("DeformConv", 19, "float[N,C,_,*] float[M,_,_,*] float[N,_,*S] float[M] float[N,_,*S]")
def deformable_conv(
    x: Array,
    weight: Array,
    offset: Array,
    bias: Array | None = None,
    mask: Array | None = None,
    *,
    dilations: Counts = (),
    group: Count = 1,
    kernel_shape: Counts = (),
    offset_group: Count = 1,
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    (batch, channels), size, outputs = x.shape[:2], filter_size(weight, kernel_shape), offset.shape[2:]
    rank, taps, count = len(size), math.prod(size), math.prod(outputs)
    stride, pairs, dilation = geometry(x.shape[2:], size, strides, pads, dilations)
    # The convolution is only recorded, for its checks and its shape.
    plain = windows.convolve("convolution", x, weight, stride, pairs, dilation, group)
    check_shape("the offsets", offset, (batch, offset_group * taps * rank, *plain.shape[2:]))
    check_shape("the mask", mask, (batch, offset_group * taps, *outputs))
    if x.size == 0 or weight.size == 0:
        return with_bias(plain, bias)
    # Axes: batch, offset group, channel within it, the filter's tap, output position.
    shifts = pw.reshape(offset, (batch, offset_group, 1, taps, rank, count))
    tap, output = unravel(steps(taps, -2, x), size), unravel(steps(count, -1, x), outputs)
    positions = [
        output[axis] * stride[axis] + tap[axis] * dilation[axis] - pairs[axis][0] + shifts[..., axis, :]
        for axis in range(rank)
    ]
    planes = pw.reshape(steps(batch * channels, -1, x), (batch, offset_group, -1, 1, 1))
    columns = pw.sum(weighted_taps(x, planes, positions), axis=0)
    if mask is not None:
        columns = columns * pw.reshape(mask, (batch, offset_group, 1, taps, count))
    y = pw.reshape(weight, (group, weight.shape[0] // group, -1)) @ pw.reshape(
        columns, (batch, group, -1, count)
    )
    return with_bias(pw.reshape(y, (batch, weight.shape[0], *outputs)), bias)

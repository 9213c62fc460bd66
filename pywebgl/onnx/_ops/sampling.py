"""Reading images at positions that are themselves data."""

import math

import numpy as np

import pywebgl as pw

from ..._arrays import Array, windows
from ...nn.functional._positions import steps, unravel
from ...nn.functional._sampling import BORDERS, TAPS, mapped_grid, sampled, weighted_taps
from .attributes import Count, Counts, Flag, Sizes
from .common import check_shape, sized
from .convolution import filter_size, geometry, with_bias
from .inputs import widened
from .registry import operator


@operator(
    "GridSample",
    16,
    "any[N,C,_,*] float[N,*,_]",
    choices={"mode": (*TAPS, "bilinear", "bicubic"), "padding_mode": BORDERS},
)
def grid_sample(
    x: Array, grid: Array, *, align_corners: Flag = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Array:
    return sampled(widened(x), grid, mode.removeprefix("bi"), padding_mode, bool(align_corners))


@operator("AffineGrid", 20, "float[_,_,_] index[_]", host=["size"])
def affine_grid(theta: Array, size: np.ndarray, *, align_corners: Flag = 0) -> Array:
    return mapped_grid(theta, [*size[:2].tolist(), *sized(size[2:].tolist())], bool(align_corners))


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

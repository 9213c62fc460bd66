"""Convolution and pooling, over any number of spatial axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core, windows
from ..._arrays.blocks import scatter_rows
from ..._arrays.shapes import as_shape
from .activations import swish
from .common import along, in_float32, in_range, ravel, steps, unravel, zeros
from .registry import operator

Ints = Sequence[int]
AUTO_PADS = {"auto_pad": ("", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")}


def geometry(
    extents: Ints, size: Ints, strides: Ints, pads: Ints, dilations: Ints, auto_pad: str = "NOTSET"
) -> tuple[tuple[int, ...], windows.Pairs, tuple[int, ...]]:
    """The stride, (before, after) padding and dilation of each spatial axis."""
    rank = len(extents)
    if len(size) != rank or len(pads) not in (0, 2 * rank):
        raise ValueError(f"the window {size} with pads {pads} does not suit {rank} spatial axes")
    stride = windows.per_axis("window", "strides", strides or 1, rank)
    dilation = windows.per_axis("window", "dilations", dilations or 1, rank)
    if auto_pad.startswith("SAME"):
        pairs = windows.same_padding(tuple(extents), tuple(size), stride, dilation, auto_pad == "SAME_UPPER")
    elif pads and auto_pad != "VALID":
        pairs = tuple(zip(pads[:rank], pads[rank:], strict=True))
    else:
        pairs = ((0, 0),) * rank
    return stride, pairs, dilation


def filter_size(weight: Array, kernel_shape: Ints) -> Ints:
    if kernel_shape and tuple(kernel_shape) != weight.shape[2:]:
        raise ValueError(f"kernel_shape is {kernel_shape}, but the weight has shape {weight.shape}")
    return weight.shape[2:]


def with_bias(y: Array, bias: Array | None) -> Array:
    return y if bias is None else y + along(bias, 1, y.ndim)


@operator("Conv", choices=AUTO_PADS)
def conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Array:
    path = geometry(x.shape[2:], filter_size(weight, kernel_shape), strides, pads, dilations, auto_pad)
    return with_bias(windows.convolve("convolution", x, weight, *path, group), bias)


@operator("ConvTranspose", choices=AUTO_PADS)
def conv_transpose(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Array:
    extents, size = x.shape[2:], filter_size(weight, kernel_shape)
    stride, pairs, dilation = geometry(extents, size, strides, pads, dilations, auto_pad)
    extra = windows.per_axis("window", "output_padding", output_padding or 0, len(size), least=0)
    if output_shape or auto_pad.startswith("SAME"):
        whole = np.subtract(extents, 1) * stride + extra + np.subtract(size, 1) * dilation + 1
        totals = whole - (output_shape[-len(size) :] if output_shape else np.multiply(extents, stride))
        # An output longer than the whole result grows at its end.
        befores = np.maximum(totals // 2 if auto_pad == "SAME_UPPER" else totals - totals // 2, 0)
        pairs = tuple(zip(befores.tolist(), (totals - befores).tolist(), strict=True))
    y = windows.convolve_transposed("convolution", x, weight, stride, pairs, extra, dilation, group)
    return with_bias(y, bias)


@operator("CausalConvWithState", 27, choices={"activation": ("none", "silu", "swish")})
@in_float32
def causal_conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    past: Array | None = None,
    *,
    activation: str = "none",
    dilation: int = 1,
) -> tuple[Array, Array]:
    batch, channels, length = x.shape
    shape = (batch, channels, (weight.shape[2] - 1) * dilation)
    if past is not None and past.shape != shape:
        raise ValueError(f"the state has shape {past.shape}, not {shape}")
    history = pw.concat([zeros(shape, x) if past is None else past, x], axis=2)
    y = conv(history, weight, bias, dilations=(dilation,), group=channels) if length else x
    return y if activation == "none" else swish(y), history[:, :, length:]


@operator("Col2Im", 18, host=["image_shape", "block_shape"])
@in_float32
def columns_to_image(
    x: Array,
    image_shape: np.ndarray,
    block_shape: np.ndarray,
    *,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Array:
    extents, size = as_shape("Col2Im", image_shape.tolist()), as_shape("Col2Im", block_shape.tolist())
    rank, taps = len(size), math.prod(size)
    axes = zip(extents, size, *geometry(extents, size, strides, pads, dilations), strict=True)
    tap, counts, blocks = steps(taps, -rank - 1, x), [], []
    inside: Any = True
    for axis, (extent, side, stride, (before, after), gap) in enumerate(axes):
        counts.append((extent + before + after - (side - 1) * gap - 1) // stride + 1)
        start = steps(extent, axis - rank, x) + before - unravel(tap, size)[axis] * gap
        blocks.append(start // stride)
        inside = (start >= 0) & (start % stride == 0) & (blocks[-1] < counts[-1]) & inside
    if x.ndim != 3 or x.shape[1] % taps or x.shape[2] != math.prod(counts):
        raise ValueError(f"the shape {x.shape} does not hold {counts} blocks of shape {size}")
    planes = steps(x.shape[0] * x.shape[1] // taps, -rank - 2, x)
    values = core.gather(x, ravel([planes, tap, *blocks], (0, taps, *counts)))
    return pw.reshape(pw.sum(pw.where(inside, values, 0), axis=1), (x.shape[0], -1, *extents))


def _pooled(pool: Any, x: Array, size: Ints, *attributes: Any, **options: Any) -> Any:
    return pool("pooling", x, size, *geometry(x.shape[2:], size, *attributes), **options)


@operator("MaxPool", choices=AUTO_PADS)
def max_pool(
    x: Array,
    *,
    kernel_shape: Ints,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    dilations: Ints = (),
    pads: Ints = (),
    storage_order: int = 0,
    strides: Ints = (),
    outputs: int,
) -> Any:
    path = strides, pads, dilations, auto_pad
    y, found = _pooled(windows.max_pool, x, kernel_shape, *path, ceil_mode=bool(ceil_mode))
    if outputs == 1:
        return y
    if storage_order:  # the first spatial axis varies fastest
        found = ravel(unravel(found, x.shape[2:])[::-1], x.shape[:1:-1])
    return y, ravel(
        [core.coordinate(y, 0), core.coordinate(y, 1), found], (*x.shape[:2], math.prod(x.shape[2:]))
    )


@operator("AveragePool", choices=AUTO_PADS)
@in_float32
def average_pool(
    x: Array,
    *,
    kernel_shape: Ints,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
    opset: int,
) -> Array:
    path, ceil = (strides, pads, dilations, auto_pad), bool(ceil_mode)
    # Is what ceil_mode adds counted as padding? Not by onnxruntime or PyTorch, whose models rely on that. But
    # it is by the newest version's own test, of a dilated window, which PyTorch cannot export.
    if count_include_pad and opset >= 22 and max(dilations, default=1) > 1:
        return _pooled(windows.sum_pool, x, kernel_shape, *path, ceil_mode=ceil) / math.prod(kernel_shape)
    return _pooled(
        windows.average_pool, x, kernel_shape, *path, ceil_mode=ceil, count_padding=bool(count_include_pad)
    )


@operator("LpPool", 2, choices=AUTO_PADS)
@in_float32
def lp_pool(
    x: Array,
    *,
    kernel_shape: Ints,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    dilations: Ints = (),
    p: int = 2,
    pads: Ints = (),
    strides: Ints = (),
) -> Array:
    path = strides, pads, dilations, auto_pad
    return _pooled(windows.sum_pool, abs(x) ** p, kernel_shape, *path, ceil_mode=bool(ceil_mode)) ** (1 / p)


@operator("GlobalAveragePool")
@in_float32
def global_average_pool(x: Array) -> Array:
    return pw.mean(x, axis=tuple(range(2, x.ndim)), keepdims=True)


@operator("GlobalMaxPool")
def global_max_pool(x: Array) -> Array:
    return pw.max(x, axis=tuple(range(2, x.ndim)), keepdims=True)


@operator("GlobalLpPool", 2)
@in_float32
def global_lp_pool(x: Array, *, p: int = 2) -> Array:
    return pw.sum(abs(x) ** p, axis=tuple(range(2, x.ndim)), keepdims=True) ** (1 / p)


@operator("MaxUnpool", 9, host=["output_shape"])
def max_unpool(
    x: Array,
    indices: Array,
    output_shape: np.ndarray | None = None,
    *,
    kernel_shape: Ints,
    pads: Ints = (),
    strides: Ints = (),
) -> Array:
    if indices.shape != x.shape:
        raise ValueError(f"the indices have shape {indices.shape}, but the values {x.shape}")
    stride, pairs, _ = geometry(x.shape[2:], kernel_shape, strides, pads, ())
    extents = np.subtract(x.shape[2:], 1) * stride + kernel_shape - np.sum(pairs, 1)
    y = zeros(as_shape("MaxUnpool", (*x.shape[:2], *extents) if output_shape is None else output_shape), x)
    return scatter_rows("set", y, 0, y.ndim, in_range("MaxUnpool", indices, y.size), x)

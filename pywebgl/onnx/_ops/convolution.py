"""Convolution, over any number of spatial axes."""

import numpy as np

import pywebgl as pw

from ..._arrays import Array, windows
from ...nn.functional._patches import Blocks, summed_blocks
from .attributes import Count, Counts, Sizes
from .common import (
    along,
    check_shape,
    entries,
    sized,
    zeros,
)
from .inputs import widened
from .registry import operator

AUTO_PADS = {"auto_pad": ("", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")}


def geometry(
    extents: Sizes, size: Counts, strides: Counts, pads: Sizes, dilations: Counts, auto_pad: str = "NOTSET"
) -> tuple[tuple[int, ...], windows.Pairs, tuple[int, ...]]:
    """The stride, (before, after) padding and dilation of each spatial axis."""
    rank = len(extents)
    if len(size) != rank or 0 in size or not rank:
        raise ValueError(f"the window {size} does not suit {rank} spatial axes")
    stride, dilation = entries("strides", strides, rank, 1), entries("dilations", dilations, rank, 1)
    pads = entries("pads", pads, 2 * rank)
    if auto_pad.startswith("SAME"):
        pairs = windows.same_padding(tuple(extents), tuple(size), stride, dilation, auto_pad == "SAME_UPPER")
    elif auto_pad != "VALID":
        pairs = tuple(zip(pads[:rank], pads[rank:], strict=True))
    else:
        pairs = ((0, 0),) * rank
    return stride, pairs, dilation


def filter_size(weight: Array, kernel_shape: Counts) -> Counts:
    if kernel_shape and tuple(kernel_shape) != weight.shape[2:]:
        raise ValueError(f"kernel_shape is {kernel_shape}, but the weight has shape {weight.shape}")
    return weight.shape[2:]


def with_bias(y: Array, bias: Array | None) -> Array:
    check_shape("the bias", bias, y.shape[1:2])
    return y if bias is None else y + along(bias, 1, y.ndim)


@operator("Conv", 1, "float[_,_,_,*] float[M,_,_,*] float[M]", narrow=["weight"], choices=AUTO_PADS)
def conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Counts = (),
    group: Count = 1,
    kernel_shape: Counts = (),
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    if any(pads) and auto_pad not in ("", "NOTSET"):
        raise ValueError(f"it has both pads and auto_pad={auto_pad}")
    path = geometry(x.shape[2:], filter_size(weight, kernel_shape), strides, pads, dilations, auto_pad)
    return with_bias(windows.convolve("convolution", x, weight, *path, group), bias)


@operator("ConvTranspose", 1, "float[_,C,_,*] float[C,_,_,*] float[_]", narrow=["weight"], choices=AUTO_PADS)
def conv_transpose(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Counts = (),
    group: Count = 1,
    kernel_shape: Counts = (),
    output_padding: Sizes = (),
    output_shape: Sizes = (),
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    extents, size = x.shape[2:], filter_size(weight, kernel_shape)
    stride, pairs, dilation = geometry(extents, size, strides, pads, dilations, auto_pad)
    extra = entries("output_padding", output_padding, len(size))
    if (np.maximum(stride, dilation) <= extra).any():
        raise ValueError(f"output_padding {extra} must be less than the strides or the dilations")
    if output_shape and len(output_shape) not in (len(size), x.ndim):
        raise ValueError(f"output_shape {output_shape} does not suit {len(size)} spatial axes")
    if output_shape or auto_pad.startswith("SAME"):
        old, taps = np.array([extents, size], np.int64)
        whole = (old - 1) * stride + extra + (taps - 1) * dilation + 1
        totals = whole - (output_shape[-len(size) :] if output_shape else old * stride)
        # An output longer than the whole result grows at its end.
        befores = np.maximum(totals // 2 if auto_pad == "SAME_UPPER" else totals - totals // 2, 0)
        pairs = tuple(zip(befores.tolist(), (totals - befores).tolist(), strict=True))
    y = windows.convolve_transposed("convolution", x, weight, stride, pairs, extra, dilation, group)
    return with_bias(y, bias)


@operator(
    "CausalConvWithState",
    27,
    "float[B,C,_] float[C,1,_] float[C] float[B,C,_]",
    choices={"activation": ("none", "silu", "swish")},
)
def causal_conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    past: Array | None = None,
    *,
    activation: str = "none",
    dilation: Count = 1,
) -> tuple[Array, Array]:
    from ...nn.functional._activations import silu  # which plain convolutions do without

    batch, channels, length = x.shape
    shape = (batch, channels, (weight.shape[2] - 1) * dilation)
    check_shape("the state", past, shape)
    history = pw.concat([zeros(shape, x) if past is None else past, x], axis=2)
    y = conv(history, weight, bias, dilations=(dilation,), group=channels) if x.size else x
    return y if activation == "none" else silu(y), history[:, :, length:]


@operator("Col2Im", 18, "any[_,_,_] index[R]", host=["image_shape", "block_shape"])
def columns_to_image(
    x: Array,
    image_shape: np.ndarray,
    block_shape: np.ndarray,
    *,
    dilations: Counts = (),
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    extents, size = sized(image_shape.tolist()), sized(block_shape.tolist())
    blocks = Blocks(extents, size, *geometry(extents, size, strides, pads, dilations))
    return summed_blocks(widened(x), blocks)

"""Operators that move, pad or mask elements by their position."""

import math
from collections.abc import Sequence

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.placement import place
from ..._arrays.shapes import MAX_SIZE, as_axes, as_axis
from ...nn.functional._positions import steps
from .attributes import Count, Flag
from .common import along, check_shape, in_range, sized, zeros
from .element_types import element_type, type_attributes
from .registry import Value, operator

_PAD_MODES = {"mode": ("constant", "reflect", "edge", "wrap")}
_BLOCK_ORDERS = {"mode": ("DCR", "CRD")}


@operator("Pad", 11, "any index any index[_]", host=["pads", "axes"], choices=_PAD_MODES)
def pad(
    x: Array,
    pads: np.ndarray,
    value: Array | None = None,
    axes: np.ndarray | None = None,
    *,
    mode: str = "constant",
) -> Array:
    chosen = as_axes("Pad", None if axes is None else axes.tolist(), x.ndim)
    if pads.size != 2 * len(chosen):
        raise ValueError(f"{len(chosen)} axes need {2 * len(chosen)} pads, not {pads.size}")
    widths = np.zeros((x.ndim, 2), np.int64)
    widths[list(chosen)] = pads.reshape(2, -1).T
    shape = sized([size + sum(pair) for size, pair in zip(x.shape, widths.tolist(), strict=True)])
    if widths.size and (widths.min() < -MAX_SIZE or widths.max() > MAX_SIZE):
        raise ValueError(f"the pads {pads.tolist()} pass the limit of {MAX_SIZE}")
    if mode == "constant":
        fill = zeros((), x) if value is None or value.size == 0 else pw.reshape(value, ())
        return place(x, widths[:, 0].tolist(), (1,) * x.ndim, core.broadcast(fill, shape))
    cuts = np.maximum(-widths, 0).tolist()
    kept = x[tuple(slice(before, size - after) for (before, after), size in zip(cuts, x.shape, strict=True))]
    return pw.pad(kept, np.maximum(widths, 0).tolist(), mode=mode)


@operator("Pad", 2, "any", choices=_PAD_MODES)
def pad_by_attributes(x: Array, *, pads: Sequence[int], mode: str = "constant", value: float = 0.0) -> Array:
    return pad(x, np.array(pads, np.int64), pw.astype(value, x.dtype), mode=mode)


@operator("CenterCropPad", 18, "any index[_]", host=["shape"])
def center_crop_pad(x: Array, shape: np.ndarray, *, axes: Sequence[int] | None = None) -> Array:
    sizes = list(x.shape)
    chosen = as_axes("CenterCropPad", axes, x.ndim)
    check_shape("the shape", shape, (len(chosen),))
    for axis, size in zip(chosen, shape.tolist(), strict=True):
        sizes[axis] = size
    starts = [math.trunc((new - old) / 2) for new, old in zip(sizes, x.shape, strict=True)]
    return place(x, starts, (1,) * x.ndim, zeros(sizes, x))


@operator("DepthToSpace", 1, "any[N,C,H,W]", choices=_BLOCK_ORDERS)
def depth_to_space(x: Array, *, blocksize: Count, mode: str = "DCR") -> Array:
    (batch, channels, height, width), side = x.shape, blocksize
    depth = channels // side**2
    split, order = (
        ((side, side, depth), (3, 4, 1, 5, 2)) if mode == "DCR" else ((depth, side, side), (1, 4, 2, 5, 3))
    )
    blocks = pw.permute_dims(pw.reshape(x, (batch, *split, height, width)), (0, *order))
    return pw.reshape(blocks, (batch, depth, height * side, width * side))


@operator("SpaceToDepth", 1, "any[N,C,H,W]", choices=_BLOCK_ORDERS)
def space_to_depth(x: Array, *, blocksize: Count, mode: str = "DCR") -> Array:
    (batch, channels, height, width), side = x.shape, blocksize
    blocks = pw.reshape(x, (batch, channels, height // side, side, width // side, side))
    blocks = pw.permute_dims(blocks, (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4))
    return pw.reshape(blocks, (batch, channels * side**2, height // side, width // side))


@operator("Trilu", 14, "any[*,H,W] index[]", either=["k"])
def triangle(x: Array, k: Value | None = None, *, upper: Flag = 1) -> Array:
    rows, columns = x.shape[-2:]
    offset = (
        core.as_int32(pw.reshape(k, ()))
        if isinstance(k, Array)
        else min(max(0 if k is None else k.item(), -rows), columns)
    )
    diagonal = steps(columns, -1, x) - steps(rows, -2, x)
    return pw.where(diagonal >= offset if upper else diagonal <= offset, x, zeros((), x))


@operator("EyeLike", 9, "any[H,W]", check=type_attributes("fiub", "dtype"))
def eye_like(x: Array, *, dtype: int | None = None, k: int = 0) -> Array:
    rows, columns = x.shape
    ones = steps(columns, -1, x) - steps(rows, -2, x) == min(max(k, -rows), columns)
    return pw.astype(ones, x.dtype if dtype is None else element_type(dtype))


@operator("OneHot", 9, "number number'[] any[2]", host=["depth"])
def one_hot(indices: Array, depth: np.ndarray, values: Array, *, axis: int = -1, opset: int) -> Array:
    if not 1 <= depth.item() <= MAX_SIZE:
        raise ValueError(f"the depth must be from 1 to {MAX_SIZE}, not {depth.item()}")
    axis, classes = as_axis("OneHot", axis, indices.ndim + 1), int(depth.item())
    indices = pw.expand_dims(core.as_int32(indices), axis=axis)
    at = core.coordinate(indices, axis, classes)
    # A negative index counts from the end only since opset 11.
    return pw.where((indices == at) | (indices == at - classes * (opset >= 11)), values[1], values[0])


@operator("ReverseSequence", 10, "any[_,_,*] index[_]")
def reverse_sequence(x: Array, lengths: Array, *, batch_axis: Flag = 1, time_axis: Flag = 0) -> Array:
    if batch_axis == time_axis:
        raise ValueError("batch_axis and time_axis are the same")
    check_shape("the lengths", lengths, (x.shape[batch_axis],))
    lengths = in_range("ReverseSequence", lengths, x.shape[time_axis] + 1)
    ends, at = along(lengths, batch_axis, x.ndim), core.coordinate(x, time_axis)
    return pw.take_along_axis(
        x, pw.broadcast_to(pw.where(at < ends, ends - 1 - at, at), x.shape), axis=time_axis
    )

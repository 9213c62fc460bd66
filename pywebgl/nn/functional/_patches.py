"""Cutting images into blocks, and summing blocks into images. Each is the other's gradient."""

import math
from typing import Any, NamedTuple

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike
from ..._arrays.shapes import Sizes, as_shape
from ..._arrays.windows import Pairs, per_axis
from ..._ir import Shape
from ._arguments import batched, unbatched, widened
from ._positions import ravel, steps, unravel

__all__ = ["fold", "unfold"]


class Blocks(NamedTuple):
    extents: Shape
    size: Shape
    stride: Shape
    padding: Pairs
    dilation: Shape

    @property
    def counts(self) -> list[int]:
        return [
            (extent + sum(pair) - (side - 1) * gap - 1) // stride + 1
            for extent, side, stride, pair, gap in zip(*self, strict=True)
        ]


def _cut(x: Array, blocks: Blocks) -> Array:
    taps, counts = math.prod(blocks.size), blocks.counts
    if min(counts) < 1:
        raise ValueError(f"unfold: blocks of shape {blocks.size} do not fit the input {x.shape}")
    shape = as_shape("unfold", (x.shape[0], x.shape[1] * taps, math.prod(counts)))
    if x.size == 0:
        return core.filled(0, x, shape)
    tap, block = unravel(steps(taps, -2, x), blocks.size), unravel(steps(shape[2], -1, x), counts)
    pixels: list[Array] = []
    inside: Any = True
    for axis, (extent, _, stride, (before, _), gap) in enumerate(zip(*blocks, strict=True)):
        pixels.append(block[axis] * stride + tap[axis] * gap - before)
        inside = (pixels[-1] >= 0) & (pixels[-1] < extent) & inside
    values = core.gather(x, ravel([steps(x.shape[0] * x.shape[1], -3, x), *pixels], (0, *blocks.extents)))
    result = core.reshape(pw.where(inside, values, core.filled(0, x, ())), shape)
    return core.with_gradient(result, (x,), lambda grad, *_: (summed_blocks(grad, blocks),))


def summed_blocks(x: Array, blocks: Blocks) -> Array:
    """Each pixel gathers from the blocks that cover it, so nothing is scattered."""
    rank, taps, counts = len(blocks.size), math.prod(blocks.size), blocks.counts
    if min(counts) < 1 or x.shape[1] % taps or x.shape[2] != math.prod(counts):
        raise ValueError(f"fold: the shape {x.shape} does not hold {counts} blocks of shape {blocks.size}")
    shape = as_shape("fold", (x.shape[0], x.shape[1] // taps, *blocks.extents))
    if x.size == 0:
        return core.filled(0, x, shape)
    tap, covering = steps(taps, -rank - 1, x), []
    inside: Any = True
    for axis, (extent, _, stride, (before, _), gap) in enumerate(zip(*blocks, strict=True)):
        start = steps(extent, axis - rank, x) + before - unravel(tap, blocks.size)[axis] * gap
        covering.append(start // stride)
        inside = (start >= 0) & (start % stride == 0) & (covering[-1] < counts[axis]) & inside
    planes = steps(shape[0] * shape[1], -rank - 2, x)
    values = core.gather(x, ravel([planes, tap, *covering], (0, taps, *counts)))
    values = widened(values) if x.dtype.kind == "f" else values
    result = core.cast(core.reshape(pw.sum(pw.where(inside, values, 0), axis=1), shape), x.dtype)
    return core.with_gradient(result, (x,), lambda grad, *_: (_cut(grad, blocks),))


def _blocks(op: str, extents: Shape, size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes) -> Blocks:
    return Blocks(
        extents,
        per_axis(op, "kernel_size", size, 2),
        per_axis(op, "stride", stride, 2),
        tuple([(amount, amount) for amount in per_axis(op, "padding", padding, 2, least=0)]),
        per_axis(op, "dilation", dilation, 2),
    )


def unfold(
    input: ArrayLike, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Array:
    """The sliding blocks of (N, C, H, W), as the columns of (N, C * taps, blocks)."""
    x, single = batched("unfold", input, 2)
    return unbatched(_cut(x, _blocks("unfold", x.shape[2:], kernel_size, dilation, padding, stride)), single)


def fold(
    input: ArrayLike,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Sizes = 0,
    stride: Sizes = 1,
) -> Array:
    """Put the columns that `unfold` gives back into images, summing where blocks overlap."""
    x, single = batched("fold", input, 1)
    extents = per_axis("fold", "output_size", output_size, 2)
    return unbatched(
        summed_blocks(x, _blocks("fold", extents, kernel_size, dilation, padding, stride)), single
    )

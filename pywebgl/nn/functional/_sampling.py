"""Reading images at positions that are themselves data.

The taps of a sample lie along an axis of their own, so one draw gathers, weighs and sums them.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike
from ..._arrays.resample import cubic_weight
from ..._arrays.shapes import as_shape
from ._arguments import as_floats, require_choice, widened
from ._positions import planes_of, ravel, steps, unravel

__all__ = ["affine_grid", "grid_sample"]

TAPS = {"nearest": 1, "linear": 2, "cubic": 4}
BORDERS = ("zeros", "border", "reflection")
_FAR = 2.0**30  # past any image, and safe to add to as an int32


def weighted_taps(
    x: Array, planes: Array, positions: Sequence[Array], mode: str = "linear", border: str = "zeros"
) -> Array:
    """The terms of each sample, along a new first axis.

    `planes` numbers an image of `x`, flat over batch and channel. `positions` has a pixel coordinate for each
    spatial axis. They all broadcast together.
    """
    extents, side = x.shape[2:], TAPS[mode]
    rank = max(array.ndim for array in (planes, *positions))
    taps = unravel(steps(side ** len(extents), -rank - 1, x), (side,) * len(extents))
    pixels, weights = [], []
    for at, tap, extent in zip(positions, taps, extents, strict=True):
        first = pw.round(at) if mode == "nearest" else pw.floor(at) - (side // 2 - 1)
        pixel = pw.astype(pw.clip(first, -_FAR, _FAR), pw.int32) + tap
        weight = _weight(mode, first - at + tap, tap)
        weights.append(pw.where((pixel >= 0) & (pixel < extent), weight, 0) if border == "zeros" else weight)
        pixels.append(_inside(pixel, extent, border))
    weight = functools.reduce(pw.multiply, weights)
    values = core.gather(x, planes * math.prod(extents) + ravel(pixels, extents))
    # A tap of no weight must not spread a NaN, yet its value is part of the position's gradient.
    return pw.where((weight == 0) & ~pw.isfinite(values), 0, values) * weight


def _weight(mode: str, distance: Array, tap: Array) -> Any:
    """On a pixel's very centre, the slope is that towards the next one."""
    if mode == "nearest":
        return 1.0
    if mode == "linear":
        return 1 + pw.where(tap == 0, distance, -distance)

    def rule(grad: Array, _: Array, distance: Array) -> tuple[Array]:
        size = abs(distance)
        slope = pw.where(size < 1, (3.75 * size - 4.5) * size, (size - 2) * (3 - 2.25 * size))
        return (grad * pw.sign(distance) * slope,)

    return core.with_gradient(cubic_weight(distance), (distance,), rule)


def _inside(pixel: Array, extent: int, border: str) -> Array:
    if border == "mirror" and extent > 1:  # about the centre of the last pixel
        pixel = pixel % (2 * extent - 2)
        return pw.minimum(pixel, 2 * extent - 2 - pixel)
    if border == "reflection":  # about its outer edge
        pixel = pixel % (2 * extent)
        return pw.minimum(pixel, 2 * extent - 1 - pixel)
    return pw.clip(pixel, 0, extent - 1)


def sampled(x: Array, grid: Array, mode: str, border: str, align_corners: bool) -> Array:
    rank = x.ndim - 2
    if rank < 1 or grid.ndim != x.ndim or (grid.shape[0], grid.shape[-1]) != (x.shape[0], rank):
        raise ValueError(
            f"grid_sample: a grid of shape {grid.shape} does not suit an input of shape {x.shape}"
        )
    if x.size == 0:
        return core.filled(0, x, as_shape("grid_sample", (*x.shape[:2], *grid.shape[1:-1])))
    positions = []
    for axis, extent in enumerate(x.shape[2:]):
        unit = grid[:, None, ..., rank - 1 - axis] + 1
        at = unit / 2 * (extent - 1) if align_corners else (unit * extent - 1) / 2
        if mode == "linear" and border != "zeros":  # an edge counts as beyond it, where there is no slope
            at = pw.where((at == 0) | (at == extent - 1), pw.stop_gradient(at), at)
        positions.append(at)
    border = "mirror" if border == "reflection" and align_corners else border
    return core.cast(pw.sum(weighted_taps(x, planes_of(x), positions, mode, border), axis=0), x.dtype)


def grid_sample(
    input: ArrayLike,
    grid: ArrayLike,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Array:
    """Read (N, C, H, W) at the (x, y) positions of a grid (N, H', W', 2), or likewise in three dimensions.

    Positions run from -1 to 1. `mode` is "nearest", "bilinear" or "bicubic", and `padding_mode` is "zeros",
    "border" or "reflection".
    """
    op = "grid_sample"
    require_choice(op, "mode", mode, ("nearest", "bilinear", "bicubic"))
    require_choice(op, "padding_mode", padding_mode, BORDERS)
    x = as_floats(op, input)
    positions = widened(as_floats(op, grid, x))
    if (mode, padding_mode) == ("nearest", "reflection"):  # PyTorch reflects before it rounds a tie
        positions = pw.where(abs(positions) > 1, 1 - abs((positions + 1) % 4 - 2), positions)
    y = sampled(widened(x), positions, mode.removeprefix("bi"), padding_mode, bool(align_corners))
    return core.cast(y, x.dtype)


def mapped_grid(theta: Array, size: Sequence[int], align_corners: bool) -> Array:
    rank = len(size) - 2
    if rank < 1 or theta.shape != (size[0], rank, rank + 1):
        raise ValueError(f"affine_grid: matrices of shape {theta.shape} do not suit the size {list(size)}")
    columns = pw.reshape(theta, (size[0], *[1] * rank, rank, rank + 1))
    terms = []
    for axis, extent in enumerate(as_shape("affine_grid", size[2:])):
        doubled = core.cast(2 * steps(extent, axis - rank - 1, theta), widened(theta).dtype)
        unit = doubled / max(extent - 1, 1) - 1 if align_corners else (doubled + 1) / extent - 1
        terms.append(unit * columns[..., rank - 1 - axis])
    return functools.reduce(pw.add, terms[::-1]) + columns[..., rank]


def affine_grid(theta: ArrayLike, size: Sequence[int], align_corners: bool | None = None) -> Array:
    """The grid with which `grid_sample` applies the matrices (N, 2, 3) or (N, 3, 4), for an output `size`."""
    matrices, size = as_floats("affine_grid", theta), as_shape("affine_grid", size)
    if align_corners and 1 in size[2:]:  # a lone pixel lies in the middle
        matrices = matrices * pw.asarray(
            [*(extent > 1 for extent in size[:1:-1]), True], device=matrices.device
        )
    return core.cast(mapped_grid(matrices, size, bool(align_corners)), matrices.dtype)

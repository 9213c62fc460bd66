"""Power-average and fractional pooling, and the inverse of max pooling."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import pywebgl as pw

from ..._arrays import Array, core, windows
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.elementwise.table import named
from ..._arrays.indexing import scatter_rows
from ..._arrays.shapes import Sizes, as_ints, as_shape
from ..._arrays.windows import per_axis
from ..._ir import Shape
from ..._random import random_like
from ._arguments import as_floats, batched, checked_indices, unbatched, widened, with_shape
from ._pooling import geometry
from ._positions import planes_of, ravel, steps, unravel

__all__ = [
    "fractional_max_pool2d",
    "fractional_max_pool3d",
    "lp_pool1d",
    "lp_pool2d",
    "lp_pool3d",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
]


class LpPool(Protocol):
    def __call__(
        self,
        input: ArrayLike,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Array: ...


class MaxUnpool(Protocol):
    def __call__(
        self,
        input: ArrayLike,
        indices: ArrayLike,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Array: ...


class FractionalMaxPool(Protocol):
    def __call__(
        self,
        input: ArrayLike,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: ArrayLike = None,
    ) -> Any: ...


def _lp_pool(rank: int) -> LpPool:
    op = f"lp_pool{rank}d"

    def function(
        input: ArrayLike,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Array:
        """The root of each window's sum of powers. Its gradient at 0 is 0."""
        if norm_type == 0:
            raise ValueError(f"{op}: norm_type cannot be 0")
        x, single = batched(op, as_floats(op, input), rank)
        window = (*geometry(op, rank, kernel_size, stride, 0), 1, bool(ceil_mode))
        if math.isinf(norm_type):
            sign = math.copysign(1, norm_type)
            return unbatched(windows.max_pool(op, abs(x) * sign, *window)[0] * sign, single)
        total = windows.average_pool(op, widened(x) ** norm_type, *window) * math.prod(window[0])
        root = pw.where(total == 0, 0, pw.where(total == 0, 1, total) ** (1 / norm_type))
        return unbatched(core.cast(root, x.dtype), single)

    return named(function, op, function.__doc__)


def _max_unpool(rank: int) -> MaxUnpool:
    op = f"max_unpool{rank}d"

    def function(
        input: ArrayLike,
        indices: ArrayLike,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Array:
        """Zeros, with each maximum back at the index that max pooling gave for it."""
        given = as_array(op, input)
        x, single = batched(op, given, rank)
        size, strides, _ = geometry(op, rank, kernel_size, stride, 0)
        axes = zip(x.shape[2:], size, strides, per_axis(op, "padding", padding, rank, least=0), strict=True)
        extents = tuple([(count - 1) * step + taps - 2 * amount for count, taps, step, amount in axes])
        if output_size is not None:
            wanted = per_axis(op, "output_size", as_ints(output_size)[-rank:], rank)
            if any(abs(a - b) >= step for a, b, step in zip(wanted, extents, strides, strict=True)):
                raise ValueError(f"{op}: output_size {wanted} is a whole stride or more from {extents}")
            extents = wanted
        y = core.filled(0, x, as_shape(op, (*x.shape[:2], *extents)))
        at = checked_indices(op, "indices", indices, math.prod(extents), x)
        at = core.reshape(with_shape(op, "indices", at, given.shape, x), x.shape)
        if x.size:
            at = planes_of(x) * math.prod(extents) + at
            y = core.with_gradient(
                scatter_rows("set", y, 0, y.ndim, at, x),
                (x, at),
                lambda grad, _, x, at: (core.gather(grad, at), None),
            )
        return unbatched(y, single)

    return named(function, op, function.__doc__)


def _fractional_size(op: str, extents: Shape, output_size: Sizes | None, output_ratio: Any) -> Shape:
    if output_size is None:
        if output_ratio is None:
            raise ValueError(f"{op}: give output_size or output_ratio")
        ratios = output_ratio if isinstance(output_ratio, Sequence) else [output_ratio] * len(extents)
        output_size = [int(extent * ratio) for extent, ratio in zip(extents, ratios, strict=True)]
    return per_axis(op, "output_size", output_size, len(extents))


def _fractional_max_pool(rank: int) -> FractionalMaxPool:
    op = f"fractional_max_pool{rank}d"

    def function(
        input: ArrayLike,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: ArrayLike = None,
    ) -> Array | tuple[Array, Array]:
        """The maxima of windows whose steps are random, and differ for each channel."""
        x, single = batched(op, as_floats(op, input), rank)
        extents, size = x.shape[2:], per_axis(op, "kernel_size", kernel_size, rank)
        counts = _fractional_size(op, extents, output_size, output_ratio)
        shape = (*x.shape[:2], rank)
        samples = random_like(x, shape) if _random_samples is None else as_array(op, _random_samples, x)
        samples = with_shape(op, "_random_samples", samples[: len(x)], shape, x)
        taps, pixels = unravel(steps(math.prod(size), -x.ndim - 1, x), size), []
        for axis, (extent, side, count) in enumerate(zip(extents, size, counts, strict=True)):
            if count + side - 1 > extent:
                raise ValueError(f"{op}: {counts} windows of {size} do not fit the input {x.shape}")
            sample = samples[..., 1 - axis if rank == 2 else axis]  # PyTorch's order
            sample = widened(core.reshape(sample, (*x.shape[:2], *[1] * rank)))
            at, step = steps(count, axis - rank, x), (extent - side) / max(count - 1, 1)
            start = pw.astype((at + sample) * step, pw.int32) - pw.astype(sample * step, pw.int32)
            pixels.append(pw.where(at == count - 1, extent - side, start) + taps[axis])
        first, places = planes_of(x) * math.prod(extents), ravel(pixels, extents)
        best = pw.argmax(core.gather(x, first + places), axis=0)
        indices = pw.max(pw.where(steps(len(places), -x.ndim - 1, x) == best, places, 0), axis=0)
        values = unbatched(core.gather(x, first + indices), single)
        return (values, unbatched(pw.astype(indices, pw.int64), single)) if return_indices else values

    return named(function, op, function.__doc__)


lp_pool1d, lp_pool2d, lp_pool3d = map(_lp_pool, (1, 2, 3))
max_unpool1d, max_unpool2d, max_unpool3d = map(_max_unpool, (1, 2, 3))
fractional_max_pool2d, fractional_max_pool3d = map(_fractional_max_pool, (2, 3))

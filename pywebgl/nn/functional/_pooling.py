"""Max, average and adaptive pooling, in one, two and three dimensions."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core, windows
from ..._arrays.convert import ArrayLike, from_host
from ..._arrays.elementwise.table import named
from ..._arrays.resample import resample, select
from ..._arrays.shapes import Sizes
from ..._arrays.windows import per_axis
from ..._ir import Shape
from ._arguments import as_floats, batched, unbatched

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
]

OutputSize = int | Sequence[int | None]


# These show editors and type checkers the parameters of functions that are made for each rank.
class MaxPool(Protocol):
    def __call__(
        self,
        input: ArrayLike,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any: ...


class AvgPool(Protocol):
    def __call__(
        self,
        input: ArrayLike,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Array: ...


class AdaptiveMaxPool(Protocol):
    def __call__(self, input: ArrayLike, output_size: OutputSize, return_indices: bool = False) -> Any: ...


class AdaptiveAvgPool(Protocol):
    def __call__(self, input: ArrayLike, output_size: OutputSize) -> Array: ...


def geometry(
    op: str, rank: int, kernel_size: Sizes, stride: Sizes | None, padding: Sizes
) -> tuple[Shape, Shape, Shape]:
    size = per_axis(op, "kernel_size", kernel_size, rank)
    amounts = per_axis(op, "padding", padding, rank, least=0)
    if any(2 * amount > taps for amount, taps in zip(amounts, size, strict=True)):
        raise ValueError(f"{op}: padding {amounts} is more than half of kernel_size {size}")
    return size, size if stride in (None, (), []) else per_axis(op, "stride", stride, rank), amounts


def _max_pool(rank: int) -> MaxPool:
    op = f"max_pool{rank}d"

    def function(
        input: ArrayLike,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Array | tuple[Array, Array]:
        """Each window's maximum. Indices are flat over the spatial axes, and the first maximum wins."""
        x, single = batched(op, input, rank)
        size, steps, amounts = geometry(op, rank, kernel_size, stride, padding)
        values, indices = windows.max_pool(op, x, size, steps, amounts, dilation, bool(ceil_mode))
        values = unbatched(values, single)
        return (values, unbatched(pw.astype(indices, pw.int64), single)) if return_indices else values

    return named(function, op, function.__doc__)


def _avg_pool(rank: int) -> AvgPool:
    op = f"avg_pool{rank}d"

    def function(
        input: ArrayLike,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Array:
        """Each window's mean, or its sum over `divisor_override`."""
        x, single = batched(op, as_floats(op, input), rank)
        window = (*geometry(op, rank, kernel_size, stride, padding), 1, bool(ceil_mode))
        if divisor_override is None:
            return unbatched(windows.average_pool(op, x, *window, count_include_pad), single)
        if divisor_override == 0:
            raise ValueError(f"{op}: divisor_override cannot be 0")
        return unbatched(windows.sum_pool(op, x, *window) / divisor_override, single)

    return named(function, op, function.__doc__)


def _output_size(op: str, x: Array, output_size: OutputSize) -> Shape:
    extents = x.shape[2:]
    if 0 in extents:
        raise ValueError(f"{op}: there is nothing to pool in an empty axis of {x.shape}")
    wanted: Any = output_size
    if isinstance(wanted, (tuple, list)) and len(wanted) == len(extents):
        wanted = [extent if count is None else count for count, extent in zip(wanted, extents, strict=True)]
    return per_axis(op, "output_size", wanted, len(extents))


def _adaptive_windows(extent: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions (tap, output), in which short windows repeat their last, and the windows' lengths."""
    edges = np.arange(count + 1, dtype=np.int64) * extent
    starts, ends = edges[:-1] // count, -(-edges[1:] // count)
    return np.minimum(starts + np.arange((ends - starts).max())[:, None], ends - 1), ends - starts


def adaptive_average(op: str, x: Array, counts: Shape) -> Array:
    if max(counts) == 1:
        return pw.mean(x, axis=tuple(range(2, x.ndim)), keepdims=True)
    dtype, size = x.dtype, []
    for axis, (extent, count) in enumerate(zip(x.shape[2:], counts, strict=True), 2):
        size.append(1 if extent % count else extent // count)
        if extent % count:
            sources, lengths = _adaptive_windows(extent, count)
            x = resample(op, x, axis, sources, (np.arange(len(sources))[:, None] < lengths) / lengths)
    return core.cast(windows.average_pool(op, x, size, size) if max(size) > 1 else x, dtype)


def _adaptive_avg_pool(rank: int) -> AdaptiveAvgPool:
    op = f"adaptive_avg_pool{rank}d"

    def function(input: ArrayLike, output_size: OutputSize) -> Array:
        """The means of windows that cover the input in `output_size` steps. None keeps an axis."""
        x, single = batched(op, as_floats(op, input), rank)
        return unbatched(adaptive_average(op, x, _output_size(op, x, output_size)), single)

    return named(function, op, function.__doc__)


def _adaptive_max_pool(rank: int) -> AdaptiveMaxPool:
    op = f"adaptive_max_pool{rank}d"

    def function(
        input: ArrayLike, output_size: OutputSize, return_indices: bool = False
    ) -> Array | tuple[Array, Array]:
        """The maxima of windows that cover the input in `output_size` steps. None keeps an axis."""
        x, single = batched(op, input, rank)
        extents, counts = x.shape[2:], _output_size(op, x, output_size)
        tables = [_adaptive_windows(*pair)[0] for pair in zip(extents, counts, strict=True)]
        # Laid side by side, the windows make an ordinary pool.
        layouts, size = [table.T.ravel() for table in tables], [len(table) for table in tables]
        for axis, layout in enumerate(layouts, 2):
            x = select(op, x, axis, layout)
        values, indices = windows.max_pool(op, x, size, size)
        if not return_indices:
            return unbatched(values, single)
        if x.shape[2:] != extents:
            origins = np.ravel_multi_index(np.ix_(*layouts), extents)
            indices = core.gather(from_host(op, origins, None, x), indices)
        return unbatched(values, single), unbatched(pw.astype(indices, pw.int64), single)

    return named(function, op, function.__doc__)


max_pool1d, max_pool2d, max_pool3d = map(_max_pool, (1, 2, 3))
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, (1, 2, 3))
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, (1, 2, 3))
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, (1, 2, 3))

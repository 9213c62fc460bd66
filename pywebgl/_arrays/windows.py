"""Convolution and pooling of (N, C, ...) arrays with any number of spatial axes.

`op` is the name that errors start with. Sizes, strides and dilations are one integer or one for each
spatial axis. Padding may also be a (before, after) pair for each axis.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._ir import Shape, Window
from .._ir import primitives as ir
from . import core
from .array import Array
from .convert import ArrayLike, as_array, factors, from_host
from .dtypes import float_type, working_type
from .shapes import MAX_SIZE, Sizes, as_ints, within_size_limit

Padding = int | Sequence[int | Sequence[int]]

Pairs = tuple[tuple[int, int], ...]


def per_axis(op: str, name: str, value: Any, rank: int, least: int = 1) -> tuple[int, ...]:
    """`value` as one integer for each of `rank` axes."""
    try:
        values = as_ints(value)
    except TypeError:
        raise TypeError(f"{op}: {name} must be an integer or {rank} of them, not {value!r}") from None
    if len(values) not in (1, rank):
        raise ValueError(f"{op}: {name} {value} does not have one entry for each of {rank} spatial axes")
    if min(values) < least:
        raise ValueError(f"{op}: {name} must be at least {least}, not {value}")
    return values * (rank // len(values))


def padding_pairs(op: str, padding: Padding, rank: int) -> Pairs:
    """`padding` as (before, after) for each axis. Negative amounts crop."""
    entries = list(padding) if isinstance(padding, (tuple, list)) else [padding]
    if len(entries) not in (1, rank):
        raise ValueError(f"{op}: padding {padding} does not have one entry for each of {rank} spatial axes")
    pairs = [per_axis(op, "padding", entry, 2, least=-(2**31)) for entry in entries]
    return tuple([(before, after) for before, after in pairs]) * (rank // len(pairs))


def same_padding(extents: Shape, size: Shape, stride: Shape, dilation: Shape, upper: bool = True) -> Pairs:
    """The padding that gives ceil(extent / stride) outputs. With `upper`, an odd one goes after."""
    pairs = []
    for extent, taps, step, gap in zip(extents, size, stride, dilation, strict=True):
        total = max((-(-extent // step) - 1) * step + (taps - 1) * gap + 1 - extent, 0)
        before = total // 2 if upper else total - total // 2
        pairs.append((before, total - before))
    return tuple(pairs)


class Sweep(NamedTuple):
    """A window's path over an input."""

    window: Window
    padding: Pairs
    outputs: Shape


def sweep(
    op: str, x: Array, size: Sizes, stride: Sizes, padding: Padding, dilation: Sizes, ceil_mode: bool = False
) -> Sweep:
    rank = x.ndim - 2
    if rank < 1:
        raise ValueError(f"{op}: the input {x.shape} needs a batch, a channel and a spatial axis")
    size, stride = per_axis(op, "kernel_size", size, rank), per_axis(op, "stride", stride, rank)
    dilation, pairs = per_axis(op, "dilation", dilation, rank), padding_pairs(op, padding, rank)
    outputs = []
    for extent, taps, step, gap, (before, after) in zip(
        x.shape[2:], size, stride, dilation, pairs, strict=True
    ):
        room = extent + before + after - (taps - 1) * gap - 1
        count = (room + (step - 1) * ceil_mode) // step + 1
        if ceil_mode and (count - 1) * step >= extent + before:  # no window may start in the padding after
            count -= 1
        if count < 1:
            raise ValueError(
                f"{op}: the window {size} with dilation {dilation} does not fit the input {x.shape} "
                f"with padding {pairs}"
            )
        outputs.append(count)
    window = Window(size, stride, tuple([before for before, _ in pairs]), dilation, (1,) * rank)
    return Sweep(countable(op, window, outputs), pairs, tuple(outputs))


def countable(op: str, window: Window, outputs: Sequence[int]) -> Window:
    """`window`, unless a position passes int32. In a shader it would wrap, perhaps back into the input."""
    for size, stride, padding, dilation, spread, count in zip(*window, outputs, strict=True):
        if max(count * stride + spread + size * dilation + abs(padding), math.prod(window.size)) > MAX_SIZE:
            raise ValueError(f"{op}: the window, with its stride and padding, reaches past {MAX_SIZE} places")
    return window


def slide(op: str, primitive: ir.Conv | ir.Pool, *inputs: Array) -> Array:
    """A primitive that sums, so that an empty input gives zeros."""
    shape = within_size_limit(op, primitive.result(*inputs)[0])
    if any(operand.size == 0 for operand in inputs):
        return core.filled(0, inputs[0], shape)
    return core.apply(primitive, *inputs)


def _operands(op: str, x: ArrayLike, weight: ArrayLike, groups: int) -> list[Array]:
    x, weight = factors(op, x, weight)
    if x.dtype.kind == "b":
        raise TypeError(f"{op}: bool is not supported")
    if x.ndim < 3 or weight.ndim != x.ndim:
        raise ValueError(
            f"{op}: the input {x.shape} and the weight {weight.shape} need equal ranks of at least 3"
        )
    if groups < 1 or weight.shape[0] % groups:
        raise ValueError(f"{op}: the weight {weight.shape} cannot be split into {groups} groups")
    return [x, weight]


def _require_channels(op: str, x: Array, weight: Array, groups: int, channels: int) -> None:
    if x.shape[1] != channels:
        raise ValueError(
            f"{op}: the weight {weight.shape} with groups={groups} takes {channels} channels, "
            f"but the input {x.shape} has {x.shape[1]}"
        )


def convolve(
    op: str,
    x: ArrayLike,
    weight: ArrayLike,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Array:
    """The cross-correlation of (N, C, ...) with (O, C / groups, ...)."""
    x, weight = _operands(op, x, weight, groups)
    _require_channels(op, x, weight, groups, weight.shape[1] * groups)
    window, _, outputs = sweep(op, x, weight.shape[2:], stride, padding, dilation)
    return slide(op, ir.Conv(window, int(groups), outputs), x, weight)


def transposed_filters(weight: Array, groups: int) -> Array:
    """(C, O / groups, ...) as (O, C / groups, ...), reversed along each spatial axis."""
    (channels, filters), size = weight.shape[:2], weight.shape[2:]
    weight = core.flip(weight, range(2, weight.ndim))
    if groups == 1:
        return core.transpose(weight, (1, 0, *range(2, weight.ndim)))
    grouped = core.reshape(weight, (groups, channels // groups, filters, *size))
    swapped = core.transpose(grouped, (0, 2, 1, *range(3, grouped.ndim)))
    return core.reshape(swapped, (groups * filters, channels // groups, *size))


def convolve_transposed(
    op: str,
    x: ArrayLike,
    weight: ArrayLike,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Array:
    """The transpose of `convolve`, for (C, O / groups, ...) weights. Padding crops the result."""
    x, weight = _operands(op, x, weight, groups)
    _require_channels(op, x, weight, groups, weight.shape[0])
    rank = x.ndim - 2
    size, stride = per_axis(op, "kernel_size", weight.shape[2:], rank), per_axis(op, "stride", stride, rank)
    dilation, pairs = per_axis(op, "dilation", dilation, rank), padding_pairs(op, padding, rank)
    extra = per_axis(op, "output_padding", output_padding, rank, least=0)
    reach = [(taps - 1) * gap for taps, gap in zip(size, dilation, strict=True)]
    outputs = [
        (x.shape[2 + i] - 1) * stride[i] + reach[i] + 1 + extra[i] - sum(pairs[i]) for i in range(rank)
    ]
    if min(outputs) < 1:
        raise ValueError(
            f"{op}: padding {pairs} leaves nothing of the input {x.shape} with the weight {weight.shape}"
        )
    leading = tuple([span - before for span, (before, _) in zip(reach, pairs, strict=True)])
    window = countable(op, Window(size, (1,) * rank, leading, dilation, stride), outputs)
    return slide(op, ir.Conv(window, int(groups), tuple(outputs)), x, transposed_filters(weight, groups))


def _pooled(op: str, x: ArrayLike) -> Array:
    x = as_array(op, x)
    if x.dtype.kind == "b":
        raise TypeError(f"{op}: bool is not supported")
    return x


def max_pool(
    op: str,
    x: ArrayLike,
    size: Sizes,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> tuple[Array, Array]:
    """Each window's maximum, and its position flat over the spatial axes. One left unused costs nothing."""
    x = _pooled(op, x)
    window, _, outputs = sweep(op, x, size, stride, padding, dilation, ceil_mode)
    if 0 in x.shape[2:]:
        raise ValueError(f"{op}: there is nothing to choose from in an empty axis of {x.shape}")
    within_size_limit(op, (*x.shape[:2], *outputs))
    return core.apply(ir.Pool("max", window, outputs), x), core.apply(ir.Pool("argmax", window, outputs), x)


def sum_pool(
    op: str,
    x: ArrayLike,
    size: Sizes,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> Array:
    """Each window's sum."""
    x = _pooled(op, x)
    window, _, outputs = sweep(op, x, size, stride, padding, dilation, ceil_mode)
    return slide(op, ir.Pool("sum", window, outputs), x)


def average_pool(
    op: str,
    x: ArrayLike,
    size: Sizes,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    count_padding: bool = False,
) -> Array:
    """Each window's mean. Padding may count as zeros; what `ceil_mode` adds beyond it never does."""
    x = _pooled(op, x)
    dtype = float_type(x)
    x = core.cast(x, working_type(x))  # the sum could overflow a narrower type
    window, pairs, outputs = sweep(op, x, size, stride, padding, dilation, ceil_mode)
    result = slide(op, ir.Pool("sum", window, outputs), x)
    common = 1.0
    for axis, (before, after) in enumerate(pairs):
        extent = x.shape[2 + axis]
        low, high = (-before, extent + after) if count_padding else (0, extent)
        counts = _taps_within(window, axis, outputs[axis], low, high)
        if counts.min() == counts.max():
            common *= float(counts[0])
        else:
            result = result / from_host(op, counts.reshape(-1, *[1] * (len(pairs) - axis - 1)), x.dtype, x)
    return core.cast(result / common, dtype)


def _taps_within(window: Window, axis: int, outputs: int, low: int, high: int) -> np.ndarray:
    """For each output along `axis`, how many taps fall in range(low, high)."""
    starts = np.arange(outputs, dtype=np.int64) * window.stride[axis] - window.padding[axis]
    below = [np.clip(-((starts - end) // window.dilation[axis]), 0, window.size[axis]) for end in (low, high)]
    return below[1] - below[0]

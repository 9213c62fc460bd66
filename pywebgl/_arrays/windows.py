"""The geometry that convolution and pooling share.

`op` is the name that errors start with. Sizes, strides and dilations are one integer or one for each
spatial axis. Padding may also be a (before, after) pair for each axis.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._primitives import Shape, Window
from .._primitives import primitives as ir
from . import core
from .array import Array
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

"""Pooling of (N, C, ...) arrays with any number of spatial axes. `windows` explains the arguments."""

import numpy as np

from .._primitives import Window
from .._primitives import primitives as ir
from . import core
from .array import Array
from .convert import ArrayLike, as_array, from_host
from .dtypes import floating
from .shapes import Sizes, within_size_limit
from .windows import Padding, slide, sweep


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
    dtype = floating(x.dtype)
    x = core.cast(x, np.dtype(np.float32))  # the sum could overflow a narrower type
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

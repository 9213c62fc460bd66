"""Pooling, over any number of spatial axes."""

import math
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core, windows
from ..._arrays.indexing import scatter_rows
from ...nn.functional._positions import unravel
from .attributes import Count, Counts, Flag, Sizes
from .common import in_range, ravel, zeros
from .convolution import AUTO_PADS, geometry
from .limits import unrolled
from .registry import operator


def _pooled(pool: Any, x: Array, size: Counts, *attributes: Any, **options: Any) -> Any:
    if math.prod(size) > math.prod(x.shape[2:]):  # the rest of the window is padding
        unrolled(math.prod(size))
    return pool("pooling", x, size, *geometry(x.shape[2:], size, *attributes), **options)


@operator("MaxPool", 1, "number[N,C,_,*]", choices=AUTO_PADS)
def max_pool(
    x: Array,
    *,
    kernel_shape: Counts,
    auto_pad: str = "NOTSET",
    ceil_mode: Flag = 0,
    dilations: Counts = (),
    pads: Sizes = (),
    storage_order: Flag = 0,
    strides: Counts = (),
    outputs: int,
) -> Any:
    path = strides, pads, dilations, auto_pad
    y, found = _pooled(windows.max_pool, x, kernel_shape, *path, ceil_mode=bool(ceil_mode))
    if outputs == 1:
        return y
    if storage_order:  # the first spatial axis varies fastest
        found = ravel(unravel(found, x.shape[2:])[::-1], x.shape[:1:-1])
    planes = [core.coordinate(y, 0), core.coordinate(y, 1)]
    return y, pw.astype(ravel([*planes, found], (*x.shape[:2], math.prod(x.shape[2:]))), pw.int64)


@operator("AveragePool", 1, "float[N,C,_,*]", choices=AUTO_PADS)
def average_pool(
    x: Array,
    *,
    kernel_shape: Counts,
    auto_pad: str = "NOTSET",
    ceil_mode: Flag = 0,
    count_include_pad: Flag = 0,
    dilations: Counts = (),
    pads: Sizes = (),
    strides: Counts = (),
    opset: int,
) -> Array:
    path, ceil = (strides, pads, dilations, auto_pad), bool(ceil_mode)
    # Is what ceil_mode adds counted as padding? Not by onnxruntime or PyTorch, whose models rely on that. But
    # it is by the newest version's own test, of a dilated window, which PyTorch cannot export.
    if x.size == 0 or (count_include_pad and opset >= 22 and max(dilations, default=1) > 1):
        return _pooled(windows.sum_pool, x, kernel_shape, *path, ceil_mode=ceil) / math.prod(kernel_shape)
    return _pooled(
        windows.average_pool, x, kernel_shape, *path, ceil_mode=ceil, count_padding=bool(count_include_pad)
    )


@operator("LpPool", 2, "float[N,C,_,*]", choices=AUTO_PADS)
def lp_pool(
    x: Array,
    *,
    kernel_shape: Counts,
    auto_pad: str = "NOTSET",
    ceil_mode: Flag = 0,
    dilations: Counts = (),
    p: Count = 2,
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    path = strides, pads, dilations, auto_pad
    return _pooled(windows.sum_pool, abs(x) ** p, kernel_shape, *path, ceil_mode=bool(ceil_mode)) ** (1 / p)


@operator("GlobalAveragePool", 1, "float[N,C,*]")
def global_average_pool(x: Array) -> Array:
    return pw.mean(x, axis=tuple(range(2, x.ndim)), keepdims=True)


@operator("GlobalMaxPool", 1, "float[N,C,*]")
def global_max_pool(x: Array) -> Array:
    return pw.max(x, axis=tuple(range(2, x.ndim)), keepdims=True)


@operator("GlobalLpPool", 2, "float[N,C,*]")
def global_lp_pool(x: Array, *, p: Count = 2) -> Array:
    planes = pw.reshape(x, (*x.shape[:2], math.prod(x.shape[2:])))
    return pw.linalg.norm(planes, p, axis=2).reshape((*x.shape[:2], *[1] * (x.ndim - 2)))


@operator("MaxUnpool", 9, "float[N,C,H,*S] index[N,C,H,*S] index[_]", host=["output_shape"])
def max_unpool(
    x: Array,
    indices: Array,
    output_shape: np.ndarray | None = None,
    *,
    kernel_shape: Counts,
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    stride, pairs, _ = geometry(x.shape[2:], kernel_shape, strides, pads, ())
    extents = (np.array(x.shape[2:], np.int64) - 1) * stride + kernel_shape - np.sum(pairs, 1)
    y = zeros((*x.shape[:2], *extents) if output_shape is None else output_shape.tolist(), x)
    if y.ndim != x.ndim or y.shape[:2] != x.shape[:2]:
        raise ValueError(f"the output shape {y.shape} does not suit the input {x.shape}")
    return scatter_rows("set", y, 0, y.ndim, in_range("MaxUnpool", indices, y.size), x)

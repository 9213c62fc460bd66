"""Pooling layers."""

from collections.abc import Callable
from typing import Any, ClassVar

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from ..._arrays.shapes import Sizes
from .. import functional as F
from ..functional._pooling import OutputSize, geometry
from .base import Layer, settings

__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
]


class _Pool(Layer):
    _function: ClassVar[Callable[..., Any]]


@settings
class _WindowPool(_Pool):
    _rank: ClassVar[int]
    kernel_size: Sizes
    stride: Sizes | None = None
    padding: Sizes = 0

    def __post_init__(self) -> None:
        geometry(type(self).__name__, self._rank, self.kernel_size, self.stride, self.padding)
        if self.stride is None:
            self.stride = self.kernel_size


@settings
class _MaxPool(_WindowPool):
    dilation: Sizes = 1
    return_indices: bool = False
    ceil_mode: bool = False

    def forward(self, input: ArrayLike) -> Any:
        window = (self.kernel_size, self.stride, self.padding, self.dilation)
        return self._on_arrays(type(self)._function, input, *window, self.ceil_mode, self.return_indices)


class MaxPool1d(_MaxPool):
    """`F.max_pool1d` as a layer."""

    _rank, _function = 1, F.max_pool1d


class MaxPool2d(_MaxPool):
    """`F.max_pool2d` as a layer."""

    _rank, _function = 2, F.max_pool2d


class MaxPool3d(_MaxPool):
    """`F.max_pool3d` as a layer."""

    _rank, _function = 3, F.max_pool3d


@settings
class _AvgPool(_WindowPool):
    ceil_mode: bool = False
    count_include_pad: bool = True
    divisor_override: int | None = None

    def forward(self, input: ArrayLike) -> Array:
        window = (self.kernel_size, self.stride, self.padding, self.ceil_mode)
        return self._on_arrays(
            type(self)._function, input, *window, self.count_include_pad, self.divisor_override
        )


class AvgPool1d(_AvgPool):
    """`F.avg_pool1d` as a layer."""

    _rank, _function = 1, F.avg_pool1d


class AvgPool2d(_AvgPool):
    """`F.avg_pool2d` as a layer."""

    _rank, _function = 2, F.avg_pool2d


class AvgPool3d(_AvgPool):
    """`F.avg_pool3d` as a layer."""

    _rank, _function = 3, F.avg_pool3d


@settings
class _AdaptiveAvgPool(_Pool):
    output_size: OutputSize

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(type(self)._function, input, self.output_size)


class AdaptiveAvgPool1d(_AdaptiveAvgPool):
    """`F.adaptive_avg_pool1d` as a layer."""

    _function = F.adaptive_avg_pool1d


class AdaptiveAvgPool2d(_AdaptiveAvgPool):
    """`F.adaptive_avg_pool2d` as a layer."""

    _function = F.adaptive_avg_pool2d


class AdaptiveAvgPool3d(_AdaptiveAvgPool):
    """`F.adaptive_avg_pool3d` as a layer."""

    _function = F.adaptive_avg_pool3d


@settings
class _AdaptiveMaxPool(_Pool):
    output_size: OutputSize
    return_indices: bool = False

    def forward(self, input: ArrayLike) -> Any:
        return self._on_arrays(type(self)._function, input, self.output_size, self.return_indices)


class AdaptiveMaxPool1d(_AdaptiveMaxPool):
    """`F.adaptive_max_pool1d` as a layer."""

    _function = F.adaptive_max_pool1d


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    """`F.adaptive_max_pool2d` as a layer."""

    _function = F.adaptive_max_pool2d


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    """`F.adaptive_max_pool3d` as a layer."""

    _function = F.adaptive_max_pool3d

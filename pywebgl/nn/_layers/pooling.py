"""Pooling layers."""

from collections.abc import Callable
from typing import Any, ClassVar

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from ..._arrays.shapes import Sizes
from ..._arrays.windows import per_axis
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
    "FractionalMaxPool2d",
    "FractionalMaxPool3d",
    "LPPool1d",
    "LPPool2d",
    "LPPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "MaxUnpool1d",
    "MaxUnpool2d",
    "MaxUnpool3d",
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


class _MaxUnpool(_WindowPool):
    def __post_init__(self) -> None:
        op = type(self).__name__
        self.kernel_size, self.stride, _ = geometry(op, self._rank, self.kernel_size, self.stride, 0)
        self.padding = per_axis(op, "padding", self.padding, self._rank, least=0)

    def forward(self, input: ArrayLike, indices: ArrayLike, output_size: Sizes | None = None) -> Array:
        return self._on_arrays(
            type(self)._function, input, indices, self.kernel_size, self.stride, self.padding, output_size
        )


class MaxUnpool1d(_MaxUnpool):
    """`F.max_unpool1d` as a layer."""

    _rank, _function = 1, F.max_unpool1d


class MaxUnpool2d(_MaxUnpool):
    """`F.max_unpool2d` as a layer."""

    _rank, _function = 2, F.max_unpool2d


class MaxUnpool3d(_MaxUnpool):
    """`F.max_unpool3d` as a layer."""

    _rank, _function = 3, F.max_unpool3d


@settings
class _LPPool(_Pool):
    norm_type: float
    kernel_size: Sizes
    stride: Sizes | None = None
    ceil_mode: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(
            type(self)._function, input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode
        )


class LPPool1d(_LPPool):
    """`F.lp_pool1d` as a layer."""

    _function = F.lp_pool1d


class LPPool2d(_LPPool):
    """`F.lp_pool2d` as a layer."""

    _function = F.lp_pool2d


class LPPool3d(_LPPool):
    """`F.lp_pool3d` as a layer."""

    _function = F.lp_pool3d


class _FractionalMaxPool(_Pool):
    def __init__(
        self,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: Any = None,
        return_indices: bool = False,
        _random_samples: ArrayLike = None,
    ) -> None:
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"{type(self).__name__}: give either output_size or output_ratio")
        self.kernel_size, self.output_size, self.output_ratio = kernel_size, output_size, output_ratio
        self.return_indices = return_indices
        self.register_buffer("_random_samples", _random_samples)

    def forward(self, input: ArrayLike) -> Any:
        sizes = (self.kernel_size, self.output_size, self.output_ratio)
        return self._on_arrays(type(self)._function, input, *sizes, self.return_indices, self._random_samples)


class FractionalMaxPool2d(_FractionalMaxPool):
    """`F.fractional_max_pool2d` as a layer."""

    _function = F.fractional_max_pool2d


class FractionalMaxPool3d(_FractionalMaxPool):
    """`F.fractional_max_pool3d` as a layer."""

    _function = F.fractional_max_pool3d

"""Unpooling, and power and fractional pooling, as layers."""

from typing import Any

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from ..._arrays.shapes import Sizes
from ..._arrays.windows import per_axis
from .. import functional as F
from ..functional._pooling import geometry
from .base import settings
from .pooling import _Pool, _WindowPool

__all__ = [
    "FractionalMaxPool2d",
    "FractionalMaxPool3d",
    "LPPool1d",
    "LPPool2d",
    "LPPool3d",
    "MaxUnpool1d",
    "MaxUnpool2d",
    "MaxUnpool3d",
]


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

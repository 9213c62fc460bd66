"""Layers that take their number of inputs from their first call, or from `load_state_dict`.

Until then their arrays are empty. Afterwards each is an instance of the ordinary class.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from .._module import Module
from .convolution import Conv1d, Conv2d, Conv3d, ConvTranspose1d, ConvTranspose2d, ConvTranspose3d
from .linear import Linear
from .normalization import (
    BatchNorm1d,
    BatchNorm2d,
    BatchNorm3d,
    InstanceNorm1d,
    InstanceNorm2d,
    InstanceNorm3d,
)

__all__ = [
    "LazyBatchNorm1d",
    "LazyBatchNorm2d",
    "LazyBatchNorm3d",
    "LazyConv1d",
    "LazyConv2d",
    "LazyConv3d",
    "LazyConvTranspose1d",
    "LazyConvTranspose2d",
    "LazyConvTranspose3d",
    "LazyInstanceNorm1d",
    "LazyInstanceNorm2d",
    "LazyInstanceNorm3d",
    "LazyLinear",
]


class _Lazy(Module):
    _becomes: ClassVar[type[Module]]
    _size_name: ClassVar[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """The arguments are the ordinary class's, without the first."""
        super().__init__(0, *args, **kwargs)  # type: ignore[call-arg]
        self._arguments = args, kwargs

    def _size_of_input(self, shape: tuple[int, ...]) -> int:
        return shape[-self._rank - 1]

    def _size_of_saved(self, shapes: dict[str, tuple[int, ...]]) -> int:
        return next(iter(shapes.values()))[0]

    def _settle(self, size: int) -> None:
        args, kwargs = self._arguments
        ordinary = self._own(self._becomes)
        for name, member in ordinary(size, *args, **kwargs).state_dict().items():  # type: ignore[call-arg]
            self._resize(getattr(self, name), member)
        setattr(self, self._size_name, size)
        del self._arguments
        if type(self).__module__.startswith("pywebgl."):  # a subclass keeps its methods
            self.__class__ = ordinary  # type: ignore[assignment]

    def _prepare_to_load(self, state_dict: Mapping[str, Any], prefix: str) -> None:
        names = [name for name in ("weight", "running_mean") if prefix + name in state_dict]
        shapes = {name: np.shape(state_dict[prefix + name]) for name in names}
        if "_arguments" in vars(self) and shapes and all(map(all, shapes.values())):
            self._settle(self._size_of_saved(shapes))

    def forward(self, input: Any, *args: Any, **kwargs: Any) -> Any:
        forward = super().forward
        if "_arguments" in vars(self):
            self._settle(self._size_of_input(np.shape(input)))
        return forward(input, *args, **kwargs)


class LazyLinear(_Lazy, Linear):
    """`Linear` without `in_features`."""

    _becomes, _size_name, _rank = Linear, "in_features", 0

    def _size_of_saved(self, shapes: dict[str, tuple[int, ...]]) -> int:
        return shapes["weight"][1]


class _LazyConv(_Lazy):
    _size_name = "in_channels"

    def _size_of_saved(self, shapes: dict[str, tuple[int, ...]]) -> int:
        return shapes["weight"][0] if self.transposed else shapes["weight"][1] * self.groups


class _LazyNorm(_Lazy):
    _size_name = "num_features"

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, bias=bias)


class _LazyBatchNorm(_LazyNorm):
    def _size_of_input(self, shape: tuple[int, ...]) -> int:
        return shape[1]


class LazyConv1d(_LazyConv, Conv1d):
    """`Conv1d` without `in_channels`."""

    _becomes = Conv1d


class LazyConv2d(_LazyConv, Conv2d):
    """`Conv2d` without `in_channels`."""

    _becomes = Conv2d


class LazyConv3d(_LazyConv, Conv3d):
    """`Conv3d` without `in_channels`."""

    _becomes = Conv3d


class LazyConvTranspose1d(_LazyConv, ConvTranspose1d):
    """`ConvTranspose1d` without `in_channels`."""

    _becomes = ConvTranspose1d


class LazyConvTranspose2d(_LazyConv, ConvTranspose2d):
    """`ConvTranspose2d` without `in_channels`."""

    _becomes = ConvTranspose2d


class LazyConvTranspose3d(_LazyConv, ConvTranspose3d):
    """`ConvTranspose3d` without `in_channels`."""

    _becomes = ConvTranspose3d


class LazyBatchNorm1d(_LazyBatchNorm, BatchNorm1d):
    """`BatchNorm1d` without `num_features`."""

    _becomes = BatchNorm1d


class LazyBatchNorm2d(_LazyBatchNorm, BatchNorm2d):
    """`BatchNorm2d` without `num_features`."""

    _becomes = BatchNorm2d


class LazyBatchNorm3d(_LazyBatchNorm, BatchNorm3d):
    """`BatchNorm3d` without `num_features`."""

    _becomes = BatchNorm3d


class LazyInstanceNorm1d(_LazyNorm, InstanceNorm1d):
    """`InstanceNorm1d` without `num_features`. It is affine and tracks statistics by default."""

    _becomes = InstanceNorm1d


class LazyInstanceNorm2d(_LazyNorm, InstanceNorm2d):
    """`InstanceNorm2d` without `num_features`. It is affine and tracks statistics by default."""

    _becomes = InstanceNorm2d


class LazyInstanceNorm3d(_LazyNorm, InstanceNorm3d):
    """`InstanceNorm3d` without `num_features`. It is affine and tracks statistics by default."""

    _becomes = InstanceNorm3d

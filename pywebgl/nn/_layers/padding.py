"""Padding layers."""

from collections.abc import Sequence
from typing import ClassVar

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from ..._arrays.shapes import Sizes, as_ints
from .. import functional as F
from .base import Layer

__all__ = [
    "CircularPad1d",
    "CircularPad2d",
    "CircularPad3d",
    "ConstantPad1d",
    "ConstantPad2d",
    "ConstantPad3d",
    "ReflectionPad1d",
    "ReflectionPad2d",
    "ReflectionPad3d",
    "ReplicationPad1d",
    "ReplicationPad2d",
    "ReplicationPad3d",
    "ZeroPad1d",
    "ZeroPad2d",
    "ZeroPad3d",
]


class _Pad(Layer):
    _rank: ClassVar[int]
    _mode: ClassVar[str] = "constant"
    value = 0.0

    def __init__(self, padding: Sizes) -> None:
        self.padding = as_ints(padding) * (1 if isinstance(padding, Sequence) else 2 * self._rank)

    def forward(self, input: ArrayLike) -> Array:
        amounts = self.padding
        if isinstance(amounts, int) or len(amounts) == 1:
            amounts = as_ints(amounts) * 2 * self._rank
        return self._on_arrays(F.pad, input, amounts, self._mode, self.value)


class _ConstantPad(_Pad):
    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value


class ConstantPad1d(_ConstantPad):
    """Pads with `value`, by one amount or by (left, right)."""

    _rank = 1


class ConstantPad2d(_ConstantPad):
    """Pads with `value`, by one amount or by (left, right, top, bottom)."""

    _rank = 2


class ConstantPad3d(_ConstantPad):
    """Pads with `value`, by one amount or by (left, right, top, bottom, front, back)."""

    _rank = 3


class ZeroPad1d(_Pad):
    """Pads with zeros, by one amount or by (left, right)."""

    _rank = 1


class ZeroPad2d(_Pad):
    """Pads with zeros, by one amount or by (left, right, top, bottom)."""

    _rank = 2


class ZeroPad3d(_Pad):
    """Pads with zeros, by one amount or by (left, right, top, bottom, front, back)."""

    _rank = 3


class ReflectionPad1d(_Pad):
    """Pads with the mirror image, by one amount or by (left, right)."""

    _rank, _mode = 1, "reflect"


class ReflectionPad2d(_Pad):
    """Pads with the mirror image, by one amount or by (left, right, top, bottom)."""

    _rank, _mode = 2, "reflect"


class ReflectionPad3d(_Pad):
    """Pads with the mirror image, by one amount or by (left, right, top, bottom, front, back)."""

    _rank, _mode = 3, "reflect"


class ReplicationPad1d(_Pad):
    """Pads with the edge, by one amount or by (left, right)."""

    _rank, _mode = 1, "replicate"


class ReplicationPad2d(_Pad):
    """Pads with the edge, by one amount or by (left, right, top, bottom)."""

    _rank, _mode = 2, "replicate"


class ReplicationPad3d(_Pad):
    """Pads with the edge, by one amount or by (left, right, top, bottom, front, back)."""

    _rank, _mode = 3, "replicate"


class CircularPad1d(_Pad):
    """Pads with the opposite side, by one amount or by (left, right)."""

    _rank, _mode = 1, "circular"


class CircularPad2d(_Pad):
    """Pads with the opposite side, by one amount or by (left, right, top, bottom)."""

    _rank, _mode = 2, "circular"


class CircularPad3d(_Pad):
    """Pads with the opposite side, by one amount or by (left, right, top, bottom, front, back)."""

    _rank, _mode = 3, "circular"

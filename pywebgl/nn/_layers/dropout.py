"""Dropout layers."""

from collections.abc import Callable
from typing import Any, ClassVar

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from ..functional._arguments import require_probability
from .base import Layer, settings

__all__ = ["AlphaDropout", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d", "FeatureAlphaDropout"]


@settings
class _Dropout(Layer):
    _function: ClassVar[Callable[..., Any]]
    p: float = 0.5
    inplace: bool = False

    def __post_init__(self) -> None:
        require_probability(type(self).__name__, "p", self.p)

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(type(self)._function, input, self.p, self.training, self.inplace)


class Dropout(_Dropout):
    """`F.dropout` while the module is training."""

    _function = F.dropout


class Dropout1d(_Dropout):
    """`F.dropout1d` while the module is training."""

    _function = F.dropout1d


class Dropout2d(_Dropout):
    """`F.dropout2d` while the module is training."""

    _function = F.dropout2d


class Dropout3d(_Dropout):
    """`F.dropout3d` while the module is training."""

    _function = F.dropout3d


class AlphaDropout(_Dropout):
    """`F.alpha_dropout` while the module is training."""

    _function = F.alpha_dropout


class FeatureAlphaDropout(_Dropout):
    """`F.feature_alpha_dropout` while the module is training."""

    _function = F.feature_alpha_dropout

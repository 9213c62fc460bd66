"""Normalisation layers."""

from typing import Any

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.dtypes import working_type
from ..._arrays.shapes import Sizes, as_ints
from ..._ir import Shape
from .. import functional as F
from .. import init
from ..functional._arguments import batched, unbatched
from .base import Layer, settings

__all__ = [
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "GroupNorm",
    "InstanceNorm1d",
    "InstanceNorm2d",
    "InstanceNorm3d",
    "LayerNorm",
    "LocalResponseNorm",
    "RMSNorm",
]


class _Norm(Layer):
    def _create(self, shape: Shape, **wanted: bool) -> None:
        for name, present in wanted.items():
            self.register_parameter(name, self._new_parameter(*shape) if present else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the scale to 1 and the shift to 0."""
        for name, parameter in self._parameters.items():
            if parameter is not None:
                self._on_values(init.constant_, parameter, name == "weight")


class _ChannelNorm(_Norm):
    _rank = 0  # any

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *,
        bias: bool = True,
    ) -> None:
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self.register_buffer("running_mean", pw.zeros(num_features) if track_running_stats else None)
        self.register_buffer("running_var", pw.ones(num_features) if track_running_stats else None)
        self.register_buffer("num_batches_tracked", pw.zeros((), pw.int64) if track_running_stats else None)
        self._create((num_features,), weight=affine, bias=affine and bias)

    def reset_running_stats(self) -> None:
        """Forget the running mean and variance."""
        if self.running_mean is not None:
            self._on_values(init.zeros_, self.running_mean)
            self._on_values(init.ones_, self.running_var)
            self._on_values(init.zeros_, self.num_batches_tracked)

    def reset_parameters(self) -> None:
        """Set the scale to 1 and the shift to 0, and forget the running statistics."""
        self.reset_running_stats()
        super().reset_parameters()


class _BatchNorm(_ChannelNorm):
    def forward(self, input: ArrayLike) -> Array:
        running = (self.running_mean, self.running_var)
        return self._on_arrays(
            self._batch_norm, input, running, self.num_batches_tracked, self.weight, self.bias
        )

    def _batch_norm(
        self, input: ArrayLike, running: tuple[Array, Array], count: Array, weight: ArrayLike, bias: ArrayLike
    ) -> Array:
        op = type(self).__name__
        x = as_array(op, input)
        ranks = ((x.ndim,), (2, 3), (4,), (5,))[self._rank]
        if x.ndim not in ranks or x.shape[1:2] != (self.num_features,):
            axes = (", ...", "[, L]", ", H, W", ", D, H, W")[self._rank]
            raise ValueError(f"{op}: the input must be (N, {self.num_features}{axes}), not {x.shape}")
        if not self.training and running[0] is not None:
            return F.batch_norm(x, *running, weight, bias, eps=self.eps)
        if not self.track_running_stats or running[0] is None:
            return F.batch_norm(x, None, None, weight, bias, True, eps=self.eps)
        batches = count + 1
        momentum = 1 / pw.astype(batches, working_type(x)) if self.momentum is None else self.momentum
        y = F.batch_norm(x, *running, weight, bias, True, momentum, self.eps)
        count[...] = batches
        return y


class BatchNorm1d(_BatchNorm):
    """Batch normalisation of (N, C) or (N, C, L). With `momentum=None`, all batches count equally."""

    _rank = 1


class BatchNorm2d(_BatchNorm):
    """Batch normalisation of (N, C, H, W). With `momentum=None`, all batches count equally."""

    _rank = 2


class BatchNorm3d(_BatchNorm):
    """Batch normalisation of (N, C, D, H, W). With `momentum=None`, all batches count equally."""

    _rank = 3


class _InstanceNorm(_ChannelNorm):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, bias=bias)

    def forward(self, input: ArrayLike) -> Array:
        state = (self.running_mean, self.running_var, self.weight, self.bias)
        return self._on_arrays(self._instance_norm, input, state)

    def _instance_norm(self, input: ArrayLike, state: tuple[Any, Any, Any, Any]) -> Array:
        x, single = batched(type(self).__name__, input, self._rank)
        own = self.training or not self.track_running_stats
        return unbatched(F.instance_norm(x, *state, own, self.momentum or 0.0, self.eps), single)


class InstanceNorm1d(_InstanceNorm):
    """`F.instance_norm` of (N, C, L)."""

    _rank = 1


class InstanceNorm2d(_InstanceNorm):
    """`F.instance_norm` of (N, C, H, W)."""

    _rank = 2


class InstanceNorm3d(_InstanceNorm):
    """`F.instance_norm` of (N, C, D, H, W)."""

    _rank = 3


class GroupNorm(_Norm):
    """`F.group_norm` with a learned scale and shift for each channel."""

    def __init__(
        self, num_groups: int, num_channels: int, eps: float = 1e-5, affine: bool = True, *, bias: bool = True
    ) -> None:
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(f"GroupNorm: {num_channels} channels cannot form {num_groups} groups")
        self.num_groups, self.num_channels, self.eps, self.affine = num_groups, num_channels, eps, affine
        self._create((num_channels,), weight=affine, bias=affine and bias)

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.group_norm, input, self.num_groups, self.weight, self.bias, self.eps)


class LayerNorm(_Norm):
    """`F.layer_norm` with a learned scale and shift."""

    def __init__(
        self, normalized_shape: Sizes, eps: float = 1e-5, elementwise_affine: bool = True, bias: bool = True
    ) -> None:
        self.normalized_shape = as_ints(normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._create(self.normalized_shape, weight=elementwise_affine, bias=elementwise_affine and bias)

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.layer_norm, input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(_Norm):
    """`F.rms_norm` with a learned scale."""

    def __init__(
        self, normalized_shape: Sizes, eps: float | None = None, elementwise_affine: bool = True
    ) -> None:
        self.normalized_shape = as_ints(normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._create(self.normalized_shape, weight=elementwise_affine)

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.rms_norm, input, self.normalized_shape, self.weight, self.eps)


@settings
class LocalResponseNorm(Layer):
    """`F.local_response_norm` as a layer."""

    size: int
    alpha: float = 1e-4
    beta: float = 0.75
    k: float = 1.0

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.local_response_norm, input, self.size, self.alpha, self.beta, self.k)

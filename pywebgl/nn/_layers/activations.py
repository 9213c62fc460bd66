"""Activation functions as layers."""

import numpy as np

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from ..init import constant_
from .base import Layer, settings

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "GLU",
    "Hardshrink",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "LeakyReLU",
    "LogSigmoid",
    "LogSoftmax",
    "Mish",
    "PReLU",
    "RReLU",
    "ReLU",
    "ReLU6",
    "SELU",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Softmax2d",
    "Softmin",
    "Softplus",
    "Softshrink",
    "Softsign",
    "Tanh",
    "Tanhshrink",
    "Threshold",
]


@settings
class ReLU(Layer):
    """`F.relu` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.relu, input, self.inplace)


@settings
class ReLU6(Layer):
    """`F.relu6` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.relu6, input, self.inplace)


@settings
class Hardtanh(Layer):
    """`F.hardtanh` as a layer."""

    min_val: float = -1.0
    max_val: float = 1.0
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.hardtanh, input, self.min_val, self.max_val, self.inplace)


@settings
class LeakyReLU(Layer):
    """`F.leaky_relu` as a layer."""

    negative_slope: float = 0.01
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.leaky_relu, input, self.negative_slope, self.inplace)


@settings
class ELU(Layer):
    """`F.elu` as a layer."""

    alpha: float = 1.0
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.elu, input, self.alpha, self.inplace)


@settings
class CELU(Layer):
    """`F.celu` as a layer."""

    alpha: float = 1.0
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.celu, input, self.alpha, self.inplace)


@settings
class SELU(Layer):
    """`F.selu` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.selu, input, self.inplace)


@settings
class GELU(Layer):
    """`F.gelu` as a layer."""

    approximate: str = "none"

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.gelu, input, self.approximate)


class Sigmoid(Layer):
    """`F.sigmoid` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.sigmoid, input)


class Tanh(Layer):
    """`F.tanh` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.tanh, input)


@settings
class SiLU(Layer):
    """`F.silu` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.silu, input, self.inplace)


@settings
class Mish(Layer):
    """`F.mish` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.mish, input, self.inplace)


@settings
class Softplus(Layer):
    """`F.softplus` as a layer."""

    beta: float = 1.0
    threshold: float = 20.0

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.softplus, input, self.beta, self.threshold)


class LogSigmoid(Layer):
    """`F.logsigmoid` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.logsigmoid, input)


class Softsign(Layer):
    """`F.softsign` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.softsign, input)


@settings
class Hardsigmoid(Layer):
    """`F.hardsigmoid` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.hardsigmoid, input, self.inplace)


@settings
class Hardswish(Layer):
    """`F.hardswish` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.hardswish, input, self.inplace)


@settings
class GLU(Layer):
    """`F.glu` as a layer."""

    dim: int = -1

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.glu, input, self.dim)


@settings
class Softmax(Layer):
    """`F.softmax` as a layer."""

    dim: int | None = None

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.softmax, input, self.dim)


@settings
class LogSoftmax(Layer):
    """`F.log_softmax` as a layer."""

    dim: int | None = None

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.log_softmax, input, self.dim)


class PReLU(Layer):
    """`LeakyReLU` with one learned slope, or one for each channel."""

    def __init__(self, num_parameters: int = 1, init: float = 0.25) -> None:
        self.num_parameters, self.init = num_parameters, init
        self.weight = self._new_parameter(num_parameters)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the slopes to `init`."""
        self._on_values(constant_, self.weight, self.init)

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.prelu, input, self.weight)


@settings
class Threshold(Layer):
    """`F.threshold` as a layer."""

    threshold: float
    value: float
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.threshold, input, self.threshold, self.value, self.inplace)


@settings
class RReLU(Layer):
    """`F.rrelu` as a layer."""

    lower: float = 1 / 8
    upper: float = 1 / 3
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.rrelu, input, self.lower, self.upper, self.training, self.inplace)


@settings
class Hardshrink(Layer):
    """`F.hardshrink` as a layer."""

    lambd: float = 0.5

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.hardshrink, input, self.lambd)


@settings
class Softshrink(Layer):
    """`F.softshrink` as a layer."""

    lambd: float = 0.5

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.softshrink, input, self.lambd)


class Tanhshrink(Layer):
    """`F.tanhshrink` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.tanhshrink, input)


@settings
class Softmin(Layer):
    """`F.softmin` as a layer."""

    dim: int | None = None

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.softmin, input, self.dim)


class Softmax2d(Layer):
    """`F.softmax` over the channels of (N, C, H, W) or (C, H, W)."""

    def forward(self, input: ArrayLike) -> Array:
        if len(np.shape(input)) not in (3, 4):
            raise ValueError("Softmax2d: the input must be (N, C, H, W) or (C, H, W)")
        return self._on_arrays(F.softmax, input, -3)

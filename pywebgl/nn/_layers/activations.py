"""Activation functions as layers."""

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
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "LeakyReLU",
    "LogSigmoid",
    "LogSoftmax",
    "Mish",
    "PReLU",
    "ReLU",
    "ReLU6",
    "SELU",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Softplus",
    "Softsign",
    "Tanh",
]


@settings
class ReLU(Layer):
    """`F.relu` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.relu(input, self.inplace)


@settings
class ReLU6(Layer):
    """`F.relu6` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.relu6(input, self.inplace)


@settings
class Hardtanh(Layer):
    """`F.hardtanh` as a layer."""

    min_val: float = -1.0
    max_val: float = 1.0
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.hardtanh(input, self.min_val, self.max_val, self.inplace)


@settings
class LeakyReLU(Layer):
    """`F.leaky_relu` as a layer."""

    negative_slope: float = 0.01
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.leaky_relu(input, self.negative_slope, self.inplace)


@settings
class ELU(Layer):
    """`F.elu` as a layer."""

    alpha: float = 1.0
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.elu(input, self.alpha, self.inplace)


@settings
class CELU(Layer):
    """`F.celu` as a layer."""

    alpha: float = 1.0
    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.celu(input, self.alpha, self.inplace)


@settings
class SELU(Layer):
    """`F.selu` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.selu(input, self.inplace)


@settings
class GELU(Layer):
    """`F.gelu` as a layer."""

    approximate: str = "none"

    def forward(self, input: ArrayLike) -> Array:
        return F.gelu(input, self.approximate)


class Sigmoid(Layer):
    """`F.sigmoid` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return F.sigmoid(input)


class Tanh(Layer):
    """`F.tanh` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return F.tanh(input)


@settings
class SiLU(Layer):
    """`F.silu` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.silu(input, self.inplace)


@settings
class Mish(Layer):
    """`F.mish` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.mish(input, self.inplace)


@settings
class Softplus(Layer):
    """`F.softplus` as a layer."""

    beta: float = 1.0
    threshold: float = 20.0

    def forward(self, input: ArrayLike) -> Array:
        return F.softplus(input, self.beta, self.threshold)


class LogSigmoid(Layer):
    """`F.logsigmoid` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return F.logsigmoid(input)


class Softsign(Layer):
    """`F.softsign` as a layer."""

    def forward(self, input: ArrayLike) -> Array:
        return F.softsign(input)


@settings
class Hardsigmoid(Layer):
    """`F.hardsigmoid` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.hardsigmoid(input, self.inplace)


@settings
class Hardswish(Layer):
    """`F.hardswish` as a layer."""

    inplace: bool = False

    def forward(self, input: ArrayLike) -> Array:
        return F.hardswish(input, self.inplace)


@settings
class GLU(Layer):
    """`F.glu` as a layer."""

    dim: int = -1

    def forward(self, input: ArrayLike) -> Array:
        return F.glu(input, self.dim)


@settings
class Softmax(Layer):
    """`F.softmax` as a layer."""

    dim: int | None = None

    def forward(self, input: ArrayLike) -> Array:
        return F.softmax(input, self.dim)


@settings
class LogSoftmax(Layer):
    """`F.log_softmax` as a layer."""

    dim: int | None = None

    def forward(self, input: ArrayLike) -> Array:
        return F.log_softmax(input, self.dim)


class PReLU(Layer):
    """`LeakyReLU` with one learned slope, or one for each channel."""

    def __init__(self, num_parameters: int = 1, init: float = 0.25) -> None:
        self.num_parameters, self.init = num_parameters, init
        self.weight = self._new_parameter(num_parameters)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the slopes to `init`."""
        constant_(self.weight, self.init)

    def forward(self, input: ArrayLike) -> Array:
        return F.prelu(input, self.weight)

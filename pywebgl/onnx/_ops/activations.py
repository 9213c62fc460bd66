"""Activation functions."""

import math
from collections.abc import Callable

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.shapes import as_axis
from ...nn.functional import _activations as F
from .common import broadcast_into
from .registry import operator

_GELU_FORMS = {"approximate": ("none", "tanh")}


@operator("Relu", 6, "number")
def relu(x: Array) -> Array:
    return F.relu(x)


@operator("Sigmoid", 6)
def sigmoid(x: Array) -> Array:
    return pw.sigmoid(x)


@operator("LeakyRelu", 6)
def leaky_relu(x: Array, *, alpha: float = 0.01) -> Array:
    return F.leaky(x, alpha)


@operator("PRelu", 7, "number")
def parametric_relu(x: Array, slope: Array) -> Array:
    broadcast_into(x, slope)
    return F.leaky(x, slope)


@operator("ThresholdedRelu", 10)
def thresholded_relu(x: Array, *, alpha: float = 1.0) -> Array:
    return pw.where(x > alpha, x, 0)


@operator("Elu", 6)
def elu(x: Array, *, alpha: float = 1.0) -> Array:
    return F.elu(x, alpha)


@operator("Selu", 6)
def selu(x: Array, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323) -> Array:
    return gamma * F.elu(x, alpha)


@operator("Celu", 12)
def celu(x: Array, *, alpha: float = 1.0) -> Array:
    return F.celu(x, alpha)


@operator("HardSigmoid", 6)
def hard_sigmoid(x: Array, *, alpha: float = 0.2, beta: float = 0.5) -> Array:
    return F.hardtanh(alpha * x + beta, 0, 1)


@operator("HardSwish", 14)
def hard_swish(x: Array) -> Array:
    return F.hardswish(x)


@operator("Softplus")
def softplus(x: Array) -> Array:
    return F.softplus(x)


@operator("Softsign")
def softsign(x: Array) -> Array:
    return F.softsign(x)


@operator("Mish", 18)
def mish(x: Array) -> Array:
    return F.mish(x)


@operator("Swish", 24)
def swish(x: Array, *, alpha: float = 1.0) -> Array:
    return F.silu(x) if alpha == 1 else x * pw.sigmoid(alpha * x)


@operator("Gelu", 20, choices=_GELU_FORMS)
def gelu(x: Array, *, approximate: str = "none") -> Array:
    return F.gelu(x, approximate)


@operator("SwiGLU", 28, "float[*S]")
def swish_gate(gate: Array, x: Array, *, alpha: float = 1.0) -> Array:
    return swish(gate, alpha=alpha) * x


@operator("GeGLU", 29, "float[*S]", choices=_GELU_FORMS)
def gelu_gate(gate: Array, x: Array, *, approximate: str = "none") -> Array:
    return gelu(gate, approximate=approximate) * x


@operator("Shrink", 9, "number")
def shrink(x: Array, *, bias: float = 0.0, lambd: float = 0.5) -> Array:
    real = pw.astype(x, pw.float64) if x.itemsize == 8 else x
    return pw.astype(pw.where(real < -lambd, real + bias, pw.where(real > lambd, real - bias, 0)), x.dtype)


@operator("Softmax", 13)
def softmax(x: Array, *, axis: int = -1) -> Array:
    return pw.softmax(x, axis) if x.size else x


@operator("LogSoftmax", 13)
def log_softmax(x: Array, *, axis: int = -1) -> Array:
    return pw.log_softmax(x, axis) if x.size else x


@operator("Hardmax", 13)
def hardmax(x: Array, *, axis: int = -1) -> Array:
    if x.size == 0:
        return x
    at = core.coordinate(x, as_axis("Hardmax", axis, x.ndim))
    return pw.astype(at == pw.argmax(x, axis=axis, keepdims=True), x.dtype)


def _over_trailing_axes(function: Callable[..., Array]) -> Callable[..., Array]:
    """Before opset 13, `axis` and all the axes after it count as one."""

    def flattened(x: Array, *, axis: int = 1) -> Array:
        axis = as_axis(function.__name__, axis, x.ndim)
        return pw.reshape(function(pw.reshape(x, (*x.shape[:axis], math.prod(x.shape[axis:])))), x.shape)

    return flattened


operator("Softmax")(_over_trailing_axes(softmax))
operator("LogSoftmax")(_over_trailing_axes(log_softmax))
operator("Hardmax")(_over_trailing_axes(hardmax))

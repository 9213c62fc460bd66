"""Activation functions."""

import math
from collections.abc import Callable

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.shapes import as_axis
from .common import broadcast_into, in_float32
from .reductions import log_normalizer
from .registry import operator

_GELU_FORMS = {"approximate": ("none", "tanh")}


@operator("Relu", 6, "number")
def relu(x: Array) -> Array:
    return pw.maximum(x, 0)


@operator("Sigmoid", 6)
def sigmoid(x: Array) -> Array:
    return pw.sigmoid(x)


@operator("LeakyRelu", 6)
@in_float32
def leaky_relu(x: Array, *, alpha: float = 0.01) -> Array:
    return pw.where(x < 0, x * alpha, x)


@operator("PRelu", 7, "number")
def parametric_relu(x: Array, slope: Array) -> Array:
    broadcast_into(x, slope)
    return pw.where(x < 0, x * slope, x)


@operator("ThresholdedRelu", 10)
def thresholded_relu(x: Array, *, alpha: float = 1.0) -> Array:
    return pw.where(x > alpha, x, 0)


@operator("Elu", 6)
@in_float32
def elu(x: Array, *, alpha: float = 1.0) -> Array:
    return pw.where(x < 0, alpha * pw.expm1(x), x)


@operator("Selu", 6)
@in_float32
def selu(x: Array, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323) -> Array:
    return gamma * elu(x, alpha=alpha)


@operator("Celu", 12)
@in_float32
def celu(x: Array, *, alpha: float = 1.0) -> Array:
    return pw.where(x < 0, alpha * pw.expm1(x / alpha), x)


@operator("HardSigmoid", 6)
@in_float32
def hard_sigmoid(x: Array, *, alpha: float = 0.2, beta: float = 0.5) -> Array:
    return pw.clip(alpha * x + beta, 0, 1)


@operator("HardSwish", 14)
@in_float32
def hard_swish(x: Array) -> Array:
    return x * hard_sigmoid(x, alpha=1 / 6)


@operator("Softplus")
def softplus(x: Array) -> Array:
    return pw.logaddexp(x, 0)


@operator("Softsign")
@in_float32
def softsign(x: Array) -> Array:
    return x / (1 + abs(x))


@operator("Mish", 18)
@in_float32
def mish(x: Array) -> Array:
    return x * pw.tanh(softplus(x))


@operator("Swish", 24)
@in_float32
def swish(x: Array, *, alpha: float = 1.0) -> Array:
    return x * pw.sigmoid(alpha * x)


@operator("Gelu", 20, choices=_GELU_FORMS)
@in_float32
def gelu(x: Array, *, approximate: str = "none") -> Array:
    if approximate == "tanh":
        return x * pw.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))
    return 0.5 * x * pw.erfc(x * -math.sqrt(0.5))  # 1 + erf would cancel in the negative tail


@operator("SwiGLU", 28, "float[*S]")
@in_float32
def swish_gate(gate: Array, x: Array, *, alpha: float = 1.0) -> Array:
    return swish(gate, alpha=alpha) * x


@operator("GeGLU", 29, "float[*S]", choices=_GELU_FORMS)
@in_float32
def gelu_gate(gate: Array, x: Array, *, approximate: str = "none") -> Array:
    return gelu(gate, approximate=approximate) * x


@operator("Shrink", 9, "number")
@in_float32
def shrink(x: Array, *, bias: float = 0.0, lambd: float = 0.5) -> Array:
    return pw.astype(pw.where(x < -lambd, x + bias, pw.where(x > lambd, x - bias, 0)), x.dtype)


@operator("Softmax", 13)
@in_float32
def softmax(x: Array, *, axis: int = -1) -> Array:
    return pw.softmax(x, axis) if x.size else x


@operator("LogSoftmax", 13)
@in_float32
def log_softmax(x: Array, *, axis: int = -1) -> Array:
    if x.size == 0:
        return x
    peak = pw.max(x, axis=axis, keepdims=True)
    return x - peak - log_normalizer(x, peak, (axis,))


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

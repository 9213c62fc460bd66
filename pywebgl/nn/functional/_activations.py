"""Activation functions. At a kink, each has the gradient that PyTorch gives it."""

import math
from collections.abc import Callable

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.elementwise.comparisons import HARDTANH, RELU
from ..._arrays.elementwise.table import apply_promoted
from ..._arrays.shapes import as_axis
from ..._random import random_like
from ._arguments import as_floats, per_channel, require_choice, written_back

__all__ = [
    "celu",
    "elu",
    "gelu",
    "glu",
    "gumbel_softmax",
    "hardshrink",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "leaky_relu",
    "log_softmax",
    "logsigmoid",
    "mish",
    "prelu",
    "relu",
    "relu6",
    "rrelu",
    "selu",
    "sigmoid",
    "silu",
    "softmax",
    "softmin",
    "softplus",
    "softshrink",
    "softsign",
    "tanh",
    "tanhshrink",
    "threshold",
]

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def relu(input: ArrayLike, inplace: bool = False) -> Array:
    """max(x, 0)."""
    return written_back(apply_promoted(RELU, input), input, inplace)


def hardtanh(input: ArrayLike, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Array:
    """x, kept between `min_val` and `max_val`."""
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val {min_val} is above max_val {max_val}")
    if min_val != min_val or max_val != max_val:
        return written_back(pw.clip(input, min_val, max_val), input, inplace)
    return written_back(apply_promoted(HARDTANH, input, min_val, max_val), input, inplace)


def relu6(input: ArrayLike, inplace: bool = False) -> Array:
    """x, kept between 0 and 6."""
    return hardtanh(input, 0, 6, inplace)


def leaky(x: Array, slope: Array | float) -> Array:
    return pw.where(x > 0, x, x * slope)


def leaky_relu(input: ArrayLike, negative_slope: float = 0.01, inplace: bool = False) -> Array:
    """x where it is positive, else `negative_slope * x`."""
    x = as_floats("leaky_relu", input)
    return written_back(leaky(x, float(negative_slope)), input, inplace)


def prelu(input: ArrayLike, weight: ArrayLike) -> Array:
    """`leaky_relu` with one learned slope, or one for each channel."""
    x = as_floats("prelu", input)
    slopes = as_array("prelu", weight, x)
    if slopes.ndim > 1 or slopes.size not in (1, *x.shape[1:2]):
        raise ValueError(f"prelu: the weight {slopes.shape} is not one slope per channel of {x.shape}")
    return leaky(x, core.reshape(slopes, ()) if slopes.size == 1 else per_channel(slopes, x))


def _exponential_below_zero(x: Array, height: float, width: float = 1.0) -> Array:
    below = pw.where(x > 0, 0, x)  # an overflow on the side not chosen would make the gradient NaN
    return pw.where(x > 0, x, pw.expm1(below if width == 1 else below / width) * height)


def elu(input: ArrayLike, alpha: float = 1.0, inplace: bool = False) -> Array:
    """x where it is positive, else `alpha * (exp(x) - 1)`."""
    return written_back(_exponential_below_zero(as_floats("elu", input), float(alpha)), input, inplace)


def celu(input: ArrayLike, alpha: float = 1.0, inplace: bool = False) -> Array:
    """x where it is positive, else `alpha * (exp(x / alpha) - 1)`."""
    if alpha == 0:
        raise ValueError("celu: alpha cannot be 0")
    result = _exponential_below_zero(as_floats("celu", input), float(alpha), float(alpha))
    return written_back(result, input, inplace)


def selu(input: ArrayLike, inplace: bool = False) -> Array:
    """The self-normalising multiple of `elu`."""
    result = _exponential_below_zero(as_floats("selu", input), SELU_ALPHA) * SELU_SCALE
    return written_back(result, input, inplace)


def gelu(input: ArrayLike, approximate: str = "none") -> Array:
    """x times the normal distribution function of x, or its approximation by "tanh"."""
    require_choice("gelu", "approximate", approximate, ("none", "tanh"))
    x = as_floats("gelu", input)
    if approximate == "none":
        return x * 0.5 * pw.erfc(x * -math.sqrt(0.5))  # 1 + erf would cancel in the negative tail
    return x * pw.sigmoid(x * (x * x * 0.044715 + 1) * math.sqrt(8 / math.pi))


def sigmoid(input: ArrayLike) -> Array:
    """1 / (1 + exp(-x))."""
    return pw.sigmoid(input)


def tanh(input: ArrayLike) -> Array:
    """The hyperbolic tangent."""
    return pw.tanh(input)


def silu(input: ArrayLike, inplace: bool = False) -> Array:
    """x * sigmoid(x), also called swish."""
    x = as_floats("silu", input)
    return written_back(x * pw.sigmoid(x), input, inplace)


def softplus(input: ArrayLike, beta: float = 1.0, threshold: float = 20.0) -> Array:
    """log(1 + exp(beta * x)) / beta, taken to be x once `beta * x` is above `threshold`."""
    x = as_floats("softplus", input)
    scaled = x * float(beta)
    return pw.where(scaled > threshold, x, pw.logaddexp(scaled, 0) / float(beta))


def mish(input: ArrayLike, inplace: bool = False) -> Array:
    """x * tanh(softplus(x))."""
    x = as_floats("mish", input)
    return written_back(x * pw.tanh(pw.logaddexp(x, 0)), input, inplace)


def logsigmoid(input: ArrayLike) -> Array:
    """log(sigmoid(x)), without overflow."""
    return -pw.logaddexp(-as_floats("logsigmoid", input), 0)


def softsign(input: ArrayLike) -> Array:
    """x / (1 + |x|)."""
    x = as_floats("softsign", input)
    return x / (pw.abs(x) + 1)


def hardsigmoid(input: ArrayLike, inplace: bool = False) -> Array:
    """relu6(x + 3) / 6."""
    return written_back(relu6(as_floats("hardsigmoid", input) + 3) / 6, input, inplace)


def hardswish(input: ArrayLike, inplace: bool = False) -> Array:
    """x * hardsigmoid(x)."""
    x = as_floats("hardswish", input)
    return written_back(x * hardsigmoid(x), input, inplace)


def glu(input: ArrayLike, dim: int = -1) -> Array:
    """The first half of `dim`, times the sigmoid of the second."""
    x = as_floats("glu", input)
    axis = as_axis("glu", dim, x.ndim)
    if x.shape[axis] % 2:
        raise ValueError(f"glu: axis {dim} of the shape {x.shape} cannot be halved")
    values, gates = pw.split(x, 2, axis)
    return values * pw.sigmoid(gates)


def _along(function: Callable[[Array, int], Array], x: Array, dim: int | None) -> Array:
    axis = dim if dim is not None else 0 if x.ndim in (0, 1, 3) else 1  # PyTorch's old default
    return function(x, axis) if x.ndim else core.reshape(function(core.reshape(x, (1,)), axis), ())


def softmax(input: ArrayLike, dim: int | None = None) -> Array:
    """exp(x), scaled to sum to 1 along `dim`."""
    x = as_floats("softmax", input)
    return _along(pw.softmax, x, dim)


def log_softmax(input: ArrayLike, dim: int | None = None) -> Array:
    """The logarithm of `softmax`, without overflow."""
    x = as_floats("log_softmax", input)
    return _along(pw.log_softmax, x, dim)


def softmin(input: ArrayLike, dim: int | None = None) -> Array:
    """`softmax` of -x."""
    return softmax(-as_floats("softmin", input), dim)


def gumbel_softmax(logits: ArrayLike, tau: float = 1.0, hard: bool = False, *, dim: int = -1) -> Array:
    """A random sample that is nearly one-hot. With `hard` it is one-hot, and has the soft one's gradient."""
    x = as_floats("gumbel_softmax", logits)
    noise = -pw.log(-pw.log(pw.maximum(random_like(x), 2.0**-25)))
    soft = core.cast(softmax((x + noise) / tau, dim), x.dtype)
    if not hard:
        return soft
    axis = as_axis("gumbel_softmax", dim, x.ndim)
    chosen = pw.argmax(soft, axis=axis, keepdims=True) == core.coordinate(x, axis)
    return core.with_gradient(core.cast(chosen, x.dtype), (soft,), lambda grad, *_: (grad,))


def threshold(input: ArrayLike, threshold: float, value: float, inplace: bool = False) -> Array:
    """x where it is above `threshold`, else `value`."""
    x = as_array("threshold", input)
    return written_back(pw.where(x <= threshold, core.filled(value, x, ()), x), input, inplace)


def rrelu(
    input: ArrayLike,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Array:
    """`leaky_relu` with random slopes from `lower` to `upper` in training, and else with their mean."""
    if lower > upper:
        raise ValueError(f"rrelu: lower {lower} is above upper {upper}")
    x = as_floats("rrelu", input)
    slope = core.cast(random_like(x) * (upper - lower) + lower, x.dtype) if training else (lower + upper) / 2
    return written_back(leaky(x, slope), input, inplace)


def hardshrink(input: ArrayLike, lambd: float = 0.5) -> Array:
    """x, or 0 where its size is at most `lambd`."""
    x = as_floats("hardshrink", input)
    return pw.where(pw.abs(x) <= lambd, 0, x)


def softshrink(input: ArrayLike, lambd: float = 0.5) -> Array:
    """x, moved towards 0 by up to `lambd`."""
    if not lambd >= 0:
        raise ValueError(f"softshrink: lambd cannot be {lambd}")
    x = as_floats("softshrink", input)
    return pw.where(pw.abs(x) <= lambd, 0, x - pw.sign(x) * lambd)


def tanhshrink(input: ArrayLike) -> Array:
    """x - tanh(x)."""
    x = as_floats("tanhshrink", input)
    return x - pw.tanh(x)

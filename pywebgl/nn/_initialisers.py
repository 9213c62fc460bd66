"""The functions of `nn.init`."""

import math

import numpy as np

import pywebgl as pw

from .._arrays import Array, core
from .._arrays.convert import ArrayLike, as_array
from .._arrays.dtypes import working_type
from .._arrays.placement import assign
from .._random import random_like
from .functional._arguments import require_choice

_LINEAR = ("linear", "sigmoid", *(f"conv{kind}{rank}d" for kind in ("", "_transpose") for rank in "123"))
_GAINS = dict.fromkeys(_LINEAR, 1.0) | {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 0.75}


def _fill(tensor: Array, values: ArrayLike) -> Array:
    assign(tensor, core.broadcast(core.cast(as_array("init", values, tensor), tensor.dtype), tensor.shape))
    return tensor


def _scalar(value: float, like: Array) -> Array:
    return core.constant(float(value), (), working_type(like), like)


def constant_(tensor: Array, val: float) -> Array:
    """Fill with `val`."""
    return _fill(tensor, pw.full_like(tensor, val))


def zeros_(tensor: Array) -> Array:
    """Fill with 0."""
    return constant_(tensor, 0)


def ones_(tensor: Array) -> Array:
    """Fill with 1."""
    return constant_(tensor, 1)


def eye_(tensor: Array) -> Array:
    """Fill a matrix with the identity."""
    if tensor.ndim != 2:
        raise ValueError(f"eye_: {tensor.shape} is not the shape of a matrix")
    return _fill(tensor, core.coordinate(tensor, 0) == core.coordinate(tensor, 1))


def uniform_(tensor: Array, a: float = 0.0, b: float = 1.0) -> Array:
    """Fill with values spread evenly from `a` to `b`."""
    if a > b:
        raise ValueError(f"uniform_: a is {a}, which is above b, {b}")
    return _fill(tensor, random_like(tensor) * float(b - a) + float(a))


def normal_(tensor: Array, mean: float = 0.0, std: float = 1.0) -> Array:
    """Fill with Gaussian values."""
    return _fill(tensor, pw.random.normal(_scalar(mean, tensor), float(std), tensor.shape))


def trunc_normal_(
    tensor: Array, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0
) -> Array:
    """Fill with Gaussian values, given that they lie between `a` and `b`."""
    if not (std > 0 and a < b):
        raise ValueError(f"trunc_normal_: std must be positive and a below b, not std={std}, a={a}, b={b}")
    low, high = (math.erf((edge - mean) / (std * math.sqrt(2))) for edge in (a, b))
    wanted = pw.clip(random_like(tensor) * (high - low) + low, -1 + 2**-23, 1 - 2**-23)
    return _fill(tensor, pw.clip(_inverse_erf(wanted) * (std * math.sqrt(2)) + mean, a, b))


def _inverse_erf(y: Array) -> Array:
    """Winitzki's approximation, good to 0.2%, and a step of Newton's method."""
    log = pw.log((1 - y) * (1 + y))
    middle = log / 2 + 2 / (math.pi * 0.147)
    x = pw.sqrt(pw.maximum(pw.sqrt(middle * middle - log / 0.147) - middle, 0))
    x = x + (pw.erfc(x) - (1 - pw.abs(y))) * pw.exp(x * x) * (math.sqrt(math.pi) / 2)
    return pw.copysign(x, y)


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that keeps a signal's size through `nonlinearity`. `param` is leaky_relu's slope."""
    gains = _GAINS | {"leaky_relu": math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))}
    require_choice("calculate_gain", "nonlinearity", nonlinearity, gains)
    return gains[nonlinearity]


def fans_of(op: str, tensor: Array) -> dict[str, int]:
    if tensor.ndim < 2:
        raise ValueError(f"{op}: the shape {tensor.shape} has no input and output axes")
    taps = math.prod(tensor.shape[2:])
    return {"fan_in": tensor.shape[1] * taps or 1, "fan_out": tensor.shape[0] * taps or 1}


def xavier_uniform_(tensor: Array, gain: float = 1.0) -> Array:
    """Glorot's initialisation, with uniform values."""
    bound = gain * math.sqrt(6 / sum(fans_of("xavier_uniform_", tensor).values()))
    return uniform_(tensor, -bound, bound)


def xavier_normal_(tensor: Array, gain: float = 1.0) -> Array:
    """Glorot's initialisation, with Gaussian values."""
    return normal_(tensor, 0, gain * math.sqrt(2 / sum(fans_of("xavier_normal_", tensor).values())))


def _kaiming_std(op: str, tensor: Array, a: float, mode: str, nonlinearity: str) -> float:
    fans = fans_of(op, tensor)
    require_choice(op, "mode", mode, fans)
    return calculate_gain(nonlinearity, a) / math.sqrt(fans[mode])


def kaiming_uniform_(
    tensor: Array, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Array:
    """He's initialisation, with uniform values. `a` is leaky_relu's slope."""
    bound = math.sqrt(3) * _kaiming_std("kaiming_uniform_", tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound)


def kaiming_normal_(
    tensor: Array, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Array:
    """He's initialisation, with Gaussian values. `a` is leaky_relu's slope."""
    return normal_(tensor, 0, _kaiming_std("kaiming_normal_", tensor, a, mode, nonlinearity))


def orthogonal_(tensor: Array, gain: float = 1.0) -> Array:
    """Fill with a random matrix of orthonormal rows or columns. NumPy factorises it, on the CPU."""
    fans_of("orthogonal_", tensor)
    rows, columns = tensor.shape[0], math.prod(tensor.shape[1:])
    noise = pw.random.normal(_scalar(0, tensor), 1.0, (max(rows, columns), min(rows, columns)))
    q, r = np.linalg.qr(noise.numpy())
    q *= np.sign(np.diag(r)) * gain
    return _fill(tensor, (q.T if rows < columns else q).reshape(tensor.shape))


def dirac_(tensor: Array, groups: int = 1) -> Array:
    """Fill a convolution's weight so that it passes on as many channels as it can."""
    if tensor.ndim not in (3, 4, 5) or groups < 1 or len(tensor) % groups:
        raise ValueError(f"dirac_: {tensor.shape} is not the shape of filters in {groups} groups")
    chosen = core.coordinate(tensor, 0) % (len(tensor) // groups) == core.coordinate(tensor, 1)
    for axis in range(2, tensor.ndim):
        chosen = chosen & (core.coordinate(tensor, axis) == tensor.shape[axis] // 2)
    return _fill(tensor, chosen)


def sparse_(tensor: Array, sparsity: float, std: float = 0.01) -> Array:
    """Fill a matrix with Gaussian values, but the share `sparsity` of each column with 0."""
    if tensor.ndim != 2:
        raise ValueError(f"sparse_: {tensor.shape} is not the shape of a matrix")
    dropped = pw.argsort(random_like(tensor), axis=0) < math.ceil(sparsity * len(tensor))
    return _fill(tensor, pw.where(dropped, 0, normal_(tensor, 0, std)))

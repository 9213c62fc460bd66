"""Normalisation. Statistics are computed in at least float32, and variances from centred values."""

import math

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike
from ..._arrays.dtypes import working_type
from ..._arrays.placement import assign
from ..._arrays.shapes import Sizes, as_ints
from ..._lazy.transaction import atomically
from ._arguments import as_floats, per_channel, widened, with_shape
from ._statistics import any_norm, by_neighbours, by_statistics, inverse_rms, standardized

__all__ = [
    "batch_norm",
    "cosine_similarity",
    "group_norm",
    "instance_norm",
    "layer_norm",
    "local_response_norm",
    "normalize",
    "rms_norm",
]


def _channel_values(op: str, name: str, values: ArrayLike, x: Array) -> Array:
    return per_channel(widened(with_shape(op, name, values, x.shape[1:2], x)), x)


def _channel_affine(op: str, y: Array, weight: ArrayLike, bias: ArrayLike) -> Array:
    if weight is not None:
        y = y * _channel_values(op, "the weight", weight, y)
    return y if bias is None else y + _channel_values(op, "the bias", bias, y)


def _with_channels(op: str, input: ArrayLike) -> Array:
    x = as_floats(op, input)
    if x.ndim < 2:
        raise ValueError(f"{op}: the input must be (N, C, ...), not {x.shape}")
    return x


def _by_running_statistics(
    op: str, x: Array, mean: ArrayLike, variance: ArrayLike, weight: ArrayLike, bias: ArrayLike, eps: float
) -> Array:
    if mean is None or variance is None:
        raise ValueError(f"{op}: running_mean and running_var are needed outside training")
    mean = _channel_values(op, "running_mean", mean, x)
    variance = _channel_values(op, "running_var", variance, x)
    weight = None if weight is None else _channel_values(op, "the weight", weight, x)
    bias = None if bias is None else _channel_values(op, "the bias", bias, x)
    return core.cast(by_statistics(x, mean, variance, weight, bias, eps), x.dtype)


def _by_own_statistics(
    op: str,
    x: Array,
    axes: tuple[int, ...],
    running: tuple[Array | None, Array | None],
    weight: ArrayLike,
    bias: ArrayLike,
    momentum: float | Array,
    eps: float,
) -> Array:
    count = math.prod([x.shape[axis] for axis in axes])
    if count == 1:
        raise ValueError(f"{op}: one value for each channel, as in {x.shape}, has no variance; call eval()")
    for name, target in zip(("running_mean", "running_var"), running, strict=True):
        if target is not None and with_shape(op, name, target, x.shape[1:2], x) is not target:
            raise TypeError(f"{op}: {name} is updated in place, so it must be a pywebgl array")
    y, mean, variance, _ = standardized(x, axes, eps)
    y = _channel_affine(op, y, weight, bias)
    for target, found in zip(running, (mean, variance * (count / (count - 1))), strict=True):
        if target is not None and x.size:
            found = pw.mean(core.reshape(found, found.shape[:2]), axis=0)
            moved = target * (1 - momentum) + found * momentum
            assign(target, pw.stop_gradient(core.cast(moved, target.dtype)))
    return core.cast(y, x.dtype)


def batch_norm(
    input: ArrayLike,
    running_mean: ArrayLike,
    running_var: ArrayLike,
    weight: ArrayLike = None,
    bias: ArrayLike = None,
    training: bool = False,
    momentum: float | Array = 0.1,
    eps: float = 1e-5,
) -> Array:
    """Normalise each channel: by the running statistics, or in training by the batch's, which update them."""
    op = "batch_norm"
    if np.shape(input) == (0,):
        return core.snapshot(as_floats(op, input))
    x = _with_channels(op, input)
    if not training:
        return _by_running_statistics(op, x, running_mean, running_var, weight, bias, eps)
    axes = (0, *range(2, x.ndim))
    return atomically(
        _by_own_statistics, op, x, axes, (running_mean, running_var), weight, bias, momentum, eps
    )


def instance_norm(
    input: ArrayLike,
    running_mean: ArrayLike = None,
    running_var: ArrayLike = None,
    weight: ArrayLike = None,
    bias: ArrayLike = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Array:
    """Normalise each channel of each sample."""
    op = "instance_norm"
    x = _with_channels(op, input)
    if not use_input_stats:
        return _by_running_statistics(op, x, running_mean, running_var, weight, bias, eps)
    axes = tuple(range(2, x.ndim))
    return atomically(
        _by_own_statistics, op, x, axes, (running_mean, running_var), weight, bias, momentum, eps
    )


def group_norm(
    input: ArrayLike, num_groups: int, weight: ArrayLike = None, bias: ArrayLike = None, eps: float = 1e-5
) -> Array:
    """Normalise each group of channels of each sample."""
    x = _with_channels("group_norm", input)
    if num_groups < 1 or x.shape[1] % num_groups:
        raise ValueError(f"group_norm: the channels of {x.shape} cannot be split into {num_groups} groups")
    grouped = core.reshape(x, (x.shape[0], num_groups, x.shape[1] // num_groups, *x.shape[2:]))
    y = core.reshape(standardized(grouped, tuple(range(2, grouped.ndim)), eps).values, x.shape)
    return core.cast(_channel_affine("group_norm", y, weight, bias), x.dtype)


def _last_axes(op: str, x: Array, normalized_shape: Sizes) -> tuple[int, ...]:
    shape = as_ints(normalized_shape)
    if not shape or x.shape[-len(shape) :] != shape:
        raise ValueError(f"{op}: the input {x.shape} does not end with normalized_shape {shape}")
    return tuple(range(x.ndim - len(shape), x.ndim))


def layer_norm(
    input: ArrayLike,
    normalized_shape: Sizes,
    weight: ArrayLike = None,
    bias: ArrayLike = None,
    eps: float = 1e-5,
) -> Array:
    """Normalise over the last axes, whose sizes are `normalized_shape`."""
    x = as_floats("layer_norm", input)
    axes = _last_axes("layer_norm", x, normalized_shape)
    y = standardized(x, axes, eps).values
    if weight is not None:
        y = y * with_shape("layer_norm", "the weight", weight, x.shape[axes[0] :], x)
    if bias is not None:
        y = y + with_shape("layer_norm", "the bias", bias, x.shape[axes[0] :], x)
    return core.cast(y, x.dtype)


def rms_norm(
    input: ArrayLike, normalized_shape: Sizes, weight: ArrayLike = None, eps: float | None = None
) -> Array:
    """Divide by the root mean square over the last axes. `eps` defaults to float32's, or float64's."""
    x = as_floats("rms_norm", input)
    axes = _last_axes("rms_norm", x, normalized_shape)
    y = x * inverse_rms(x, axes, float(pw.finfo(working_type(x)).eps) if eps is None else eps)
    if weight is not None:
        y = y * with_shape("rms_norm", "the weight", weight, x.shape[axes[0] :], x)
    return core.cast(y, x.dtype)


def normalize(input: ArrayLike, p: float = 2.0, dim: Sizes = 1, eps: float = 1e-12) -> Array:
    """Divide by the `p`-norm along `dim`, or by `eps` if that is larger."""
    x = as_floats("normalize", input)
    norm = any_norm(x, p, as_ints(dim) if x.ndim else ())
    return core.cast(x / pw.maximum(norm, eps), x.dtype)


def cosine_similarity(x1: ArrayLike, x2: ArrayLike, dim: int = 1, eps: float = 1e-8) -> Array:
    """The cosine of the angle between vectors along `dim`."""
    a, b = pw.broadcast_arrays(x1, x2)
    return pw.sum(normalize(a, 2, dim, eps) * normalize(b, 2, dim, eps), axis=dim if a.ndim else None)


def local_response_norm(
    input: ArrayLike, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Array:
    """Divide by `(k + alpha * mean square) ** beta`, where the mean is over `size` neighbouring channels."""
    if size < 1:
        raise ValueError(f"local_response_norm: size must be at least 1, not {size}")
    return by_neighbours(_with_channels("local_response_norm", input), size, size // 2, alpha, beta, k)

"""Normalisation. Statistics are always taken in float32, whatever `stash_type` asks for."""

from collections.abc import Sequence

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.shapes import as_axis
from .attributes import Count, Flag
from .common import along, broadcast_into, check_shape, fold, in_float32
from .limits import unrolled
from .registry import Unsupported, operator


def _moments(x: Array, axes: Sequence[int]) -> tuple[Array, Array]:
    mean = pw.mean(x, axis=tuple(axes), keepdims=True)
    return mean, pw.mean(pw.square(x - mean), axis=tuple(axes), keepdims=True)


def _standardized(x: Array, axes: Sequence[int], epsilon: float) -> Array:
    mean, variance = _moments(x, axes)
    return (x - mean) * (1 / pw.sqrt(variance + epsilon))


@operator("BatchNormalization", 14, "float[_,*] float'[C] float'[C] float''[C]")
@in_float32
def batch_norm(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: Flag = 0,
) -> tuple[Array, ...]:
    check_shape("the scale", scale, x.shape[1 : 1 + scale.ndim] or (1,))
    running: list[Array] = []
    if training_mode:
        seen = [pw.reshape(m, mean.shape) for m in _moments(x, (0, *range(2, x.ndim)))]
        running = [
            old * momentum + new * (1 - momentum) for old, new in zip((mean, variance), seen, strict=True)
        ]
        mean, variance = seen
    factor = scale / pw.sqrt(variance + epsilon)
    shape = (*scale.shape, *[1] * (x.ndim - 1 - scale.ndim))  # opset 7 allows values for each position
    return x * pw.reshape(factor, shape) + pw.reshape(bias - mean * factor, shape), *running


@operator("BatchNormalization", 7, "float[_,*] float[C,*S]")
def batch_norm_7(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: Flag = 1,
    outputs: int,
) -> tuple[Array, ...]:
    if outputs > 1:
        raise Unsupported("training before opset 14")
    check_shape("the scale", scale, x.shape[1 : 2 if spatial else None] or (1,))
    return batch_norm(x, scale, bias, mean, variance, epsilon=epsilon)


@operator("InstanceNormalization", 6, "float[N,C,*] float[C]")
@in_float32
def instance_norm(x: Array, scale: Array, bias: Array, *, epsilon: float = 1e-5) -> Array:
    return _standardized(x, range(2, x.ndim), epsilon) * along(scale, 1, x.ndim) + along(bias, 1, x.ndim)


@operator("GroupNormalization", 18, "float[N,C,*] float[G]")
@in_float32
def group_norm(
    x: Array,
    scale: Array,
    bias: Array,
    *,
    num_groups: Count,
    epsilon: float = 1e-5,
    stash_type: int = 1,
    opset: int,
) -> Array:
    if x.shape[1] % num_groups:
        raise ValueError(f"{x.shape[1]} channels do not divide into {num_groups} groups")
    groups = pw.reshape(x, (x.shape[0], num_groups, x.shape[1] // num_groups, *x.shape[2:]))
    y = _standardized(groups, range(2, groups.ndim), epsilon)
    shape = (num_groups, 1 if opset < 21 else groups.shape[2], *[1] * (x.ndim - 2))  # per group, then channel
    return pw.reshape(y * pw.reshape(scale, shape) + pw.reshape(bias, shape), x.shape)


@operator("LayerNormalization", 17)
def layer_norm(
    x: Array,
    scale: Array,
    bias: Array | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> tuple[Array, Array, Array]:
    broadcast_into(x, scale, bias)
    wide = pw.astype(x, pw.float32)
    mean, variance = _moments(wide, range(as_axis("LayerNormalization", axis, x.ndim), x.ndim))
    inverse_deviation = 1 / pw.sqrt(variance + epsilon)
    y = (wide - mean) * inverse_deviation * scale
    return pw.astype(y if bias is None else y + bias, x.dtype), mean, inverse_deviation


@operator("RMSNormalization", 23, "float float'")
def rms_norm(x: Array, scale: Array, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1) -> Array:
    broadcast_into(x, scale)
    wide = pw.astype(x, pw.float32)
    axes = tuple(range(as_axis("RMSNormalization", axis, x.ndim), x.ndim))
    power = pw.mean(wide * wide, axis=axes, keepdims=True)
    return pw.astype(wide * (1 / pw.sqrt(power + epsilon)) * scale, scale.dtype)


@operator("MeanVarianceNormalization", 9)
@in_float32
def mean_variance_norm(x: Array, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-9) -> Array:
    mean, variance = _moments(x, axes or range(x.ndim))
    return (x - mean) / (pw.sqrt(variance) + epsilon)


@operator("LpNormalization", choices={"p": (1, 2)})
@in_float32
def lp_norm(x: Array, *, axis: int = -1, p: int = 2) -> Array:
    total = pw.sum(abs(x) if p == 1 else x * x, axis=axis, keepdims=True)
    return pw.where(total == 0, 0, x / (total if p == 1 else pw.sqrt(total)))


@operator("LRN", 1, "float[N,C,*]")
@in_float32
def local_response_norm(
    x: Array, *, size: Count, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Array:
    before, after = min((size - 1) // 2, x.shape[1]), min(size // 2, x.shape[1])
    padded = pw.pad(x, ((0, 0), (before, after), *[(0, 0)] * (x.ndim - 2)))
    power = fold(pw.add, [pw.square(padded[:, at : at + x.shape[1]]) for at in unrolled(before + 1 + after)])
    return x / pw.pow(bias + alpha / size * power, beta)

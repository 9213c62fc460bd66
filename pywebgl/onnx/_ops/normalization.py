"""Normalisation. Statistics are taken in at least float32, whatever `stash_type` asks for."""

from collections.abc import Sequence

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.shapes import as_axis
from ...nn.functional._statistics import (
    by_neighbours,
    by_statistics,
    inverse_rms,
    moments,
    p_norm,
    standardized,
)
from .attributes import Count, Flag
from .common import along, broadcast_into, check_shape
from .registry import Unsupported, operator

_DOUBLE = 11


def _from(axis: int, x: Array) -> tuple[int, ...]:
    return tuple(range(as_axis("axis", axis, x.ndim), x.ndim))


def _stashed(statistic: Array, stash_type: int) -> Array:
    return pw.astype(statistic, pw.float64 if stash_type == _DOUBLE else pw.float32)


@operator("BatchNormalization", 14, "float[_,*] float'[C] float'[C] float''[C]")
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
        seen = [pw.reshape(m, mean.shape) for m in moments(x, (0, *range(2, x.ndim)))]
        running = [
            pw.astype(old * momentum + new * (1 - momentum), old.dtype)
            for old, new in zip((mean, variance), seen, strict=True)
        ]
        mean, variance = seen
    shape = (*scale.shape, *[1] * (x.ndim - 1 - scale.ndim))  # opset 7 allows values for each position
    mean, variance, scale, bias = (pw.reshape(values, shape) for values in (mean, variance, scale, bias))
    return pw.astype(by_statistics(x, mean, variance, scale, bias, epsilon), x.dtype), *running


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
def instance_norm(x: Array, scale: Array, bias: Array, *, epsilon: float = 1e-5) -> Array:
    y = standardized(x, tuple(range(2, x.ndim)), epsilon).values
    return y * along(scale, 1, x.ndim) + along(bias, 1, x.ndim)


@operator("GroupNormalization", 18, "float[N,C,*] float[G]")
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
    y = standardized(groups, _from(2, groups), epsilon).values
    shape = (num_groups, 1 if opset < 21 else groups.shape[2], *[1] * (x.ndim - 2))  # per group, then channel
    return pw.reshape(y * pw.reshape(scale, shape) + pw.reshape(bias, shape), x.shape)


@operator("LayerNormalization")  # onnxruntime had it before opset 17 did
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
    y, mean, _, inverse_deviation = standardized(x, _from(axis, x), epsilon)
    y = y * scale if bias is None else y * scale + bias
    return y, _stashed(mean, stash_type), _stashed(inverse_deviation, stash_type)


@operator("RMSNormalization", 23, "float float'")
@operator("SimplifiedLayerNormalization", 1, "float float'")  # onnxruntime's, which has the second output
def rms_norm(
    x: Array, scale: Array, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> tuple[Array, Array]:
    broadcast_into(x, scale)
    inverse = inverse_rms(x, _from(axis, x), epsilon)
    return pw.astype(x * inverse, scale.dtype) * scale, _stashed(inverse, stash_type)


@operator("MeanVarianceNormalization", 9)
def mean_variance_norm(x: Array, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-9) -> Array:
    mean, variance = moments(x, tuple(axes or range(x.ndim)))
    return (x - mean) / (pw.sqrt(variance) + epsilon)


@operator("LpNormalization", choices={"p": (1, 2)})
def lp_norm(x: Array, *, axis: int = -1, p: int = 2) -> Array:
    norm = p_norm(x, p, (axis,))
    return pw.where(norm == 0, 0, x / norm)


@operator("LRN", 1, "float[N,C,*]")
def local_response_norm(
    x: Array, *, size: Count, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Array:
    return by_neighbours(x, size, (size - 1) // 2, alpha, beta, bias)

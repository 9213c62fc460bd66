"""Classification losses."""

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_along_axis
from .activations import log_softmax
from .common import in_float32, in_range
from .registry import operator

_REDUCTIONS = {"reduction": ("none", "sum", "mean")}


@operator("NegativeLogLikelihoodLoss", 12, "float[N,C,*S] index[N,*S] float[C]", choices=_REDUCTIONS)
@in_float32
def negative_log_likelihood(
    x: Array,
    target: Array,
    weight: Array | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> Array:
    target = pw.astype(target, pw.int32)
    counted = (
        target == target if ignore_index is None or abs(ignore_index) >= 2**31 else target != ignore_index
    )
    target = in_range("NegativeLogLikelihoodLoss", pw.where(counted, target, 0), x.shape[1])
    weights = pw.where(counted, 1.0 if weight is None else core.gather(weight, target), 0.0)
    losses = pw.where(counted, -gather_along_axis(x, target[:, None], 1)[:, 0] * weights, 0)
    if reduction == "none":
        return losses
    return pw.sum(losses) if reduction == "sum" else pw.sum(losses) / pw.sum(weights)


@operator("SoftmaxCrossEntropyLoss", 12, "float[N,C,*S] index[N,*S] float[C]", choices=_REDUCTIONS)
@in_float32
def softmax_cross_entropy(
    x: Array,
    target: Array,
    weight: Array | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> tuple[Array, Array]:
    x = log_softmax(x, axis=1)
    return negative_log_likelihood(x, target, weight, ignore_index=ignore_index, reduction=reduction), x

"""Classification losses."""

import pywebgl as pw

from ..._arrays import Array
from ...nn.functional._losses import REDUCTIONS, nll_loss
from .common import in_range
from .registry import operator

_REDUCTIONS = {"reduction": REDUCTIONS}


@operator("NegativeLogLikelihoodLoss", 12, "float[N,C,*S] index[N,*S] float[C]", choices=_REDUCTIONS)
def negative_log_likelihood(
    x: Array,
    target: Array,
    weight: Array | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> Array:
    if ignore_index is None:  # so that no target is ignored
        target, ignore_index = in_range("NegativeLogLikelihoodLoss", target, x.shape[1]), -1
    return nll_loss(x, target, weight, ignore_index=ignore_index, reduction=reduction)


@operator("SoftmaxCrossEntropyLoss", 12, "float[N,C,*S] index[N,*S] float[C]", choices=_REDUCTIONS)
def softmax_cross_entropy(
    x: Array,
    target: Array,
    weight: Array | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> tuple[Array, Array]:
    x = pw.log_softmax(x, 1) if x.size else x
    return negative_log_likelihood(x, target, weight, ignore_index=ignore_index, reduction=reduction), x

"""The margin and likelihood losses as layers."""

from collections.abc import Callable
from dataclasses import KW_ONLY

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from .base import settings
from .losses import _Loss, _WeightedLoss

__all__ = [
    "CTCLoss",
    "CosineEmbeddingLoss",
    "GaussianNLLLoss",
    "HingeEmbeddingLoss",
    "MarginRankingLoss",
    "MultiLabelMarginLoss",
    "MultiLabelSoftMarginLoss",
    "MultiMarginLoss",
    "PoissonNLLLoss",
    "SoftMarginLoss",
    "TripletMarginLoss",
    "TripletMarginWithDistanceLoss",
]


class SoftMarginLoss(_Loss):
    """`F.soft_margin_loss` as a layer."""

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.soft_margin_loss, input, target, reduction=self.reduction)


class MultiLabelMarginLoss(_Loss):
    """`F.multilabel_margin_loss` as a layer."""

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.multilabel_margin_loss, input, target, reduction=self.reduction)


class MultiLabelSoftMarginLoss(_WeightedLoss):
    """`F.multilabel_soft_margin_loss` as a layer."""

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.multilabel_soft_margin_loss, input, target, self.weight, reduction=self.reduction
        )


@settings
class HingeEmbeddingLoss(_Loss):
    """`F.hinge_embedding_loss` as a layer."""

    margin: float = 1.0
    _: KW_ONLY
    reduction: str = "mean"

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.hinge_embedding_loss, input, target, self.margin, reduction=self.reduction)


@settings
class MarginRankingLoss(_Loss):
    """`F.margin_ranking_loss` as a layer."""

    margin: float = 0.0
    _: KW_ONLY
    reduction: str = "mean"

    def forward(self, input1: ArrayLike, input2: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.margin_ranking_loss, input1, input2, target, self.margin, reduction=self.reduction
        )


@settings
class CosineEmbeddingLoss(_Loss):
    """`F.cosine_embedding_loss` as a layer."""

    margin: float = 0.0
    _: KW_ONLY
    reduction: str = "mean"

    def forward(self, input1: ArrayLike, input2: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.cosine_embedding_loss, input1, input2, target, self.margin, reduction=self.reduction
        )


@settings
class TripletMarginLoss(_Loss):
    """`F.triplet_margin_loss` as a layer."""

    margin: float = 1.0
    p: float = 2.0
    eps: float = 1e-6
    swap: bool = False
    _: KW_ONLY
    reduction: str = "mean"

    def forward(self, anchor: ArrayLike, positive: ArrayLike, negative: ArrayLike) -> Array:
        return self._on_arrays(
            F.triplet_margin_loss,
            anchor,
            positive,
            negative,
            self.margin,
            self.p,
            self.eps,
            self.swap,
            reduction=self.reduction,
        )


@settings
class PoissonNLLLoss(_Loss):
    """`F.poisson_nll_loss` as a layer."""

    log_input: bool = True
    full: bool = False
    _: KW_ONLY
    eps: float = 1e-8
    reduction: str = "mean"

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.poisson_nll_loss,
            input,
            target,
            self.log_input,
            self.full,
            eps=self.eps,
            reduction=self.reduction,
        )


@settings
class GaussianNLLLoss(_Loss):
    """`F.gaussian_nll_loss` as a layer."""

    _: KW_ONLY
    full: bool = False
    eps: float = 1e-6
    reduction: str = "mean"

    def forward(self, input: ArrayLike, target: ArrayLike, var: ArrayLike) -> Array:
        return self._on_arrays(
            F.gaussian_nll_loss, input, target, var, full=self.full, eps=self.eps, reduction=self.reduction
        )


@settings
class CTCLoss(_Loss):
    """`F.ctc_loss` as a layer."""

    blank: int = 0
    reduction: str = "mean"
    zero_infinity: bool = False

    def forward(
        self, log_probs: ArrayLike, targets: ArrayLike, input_lengths: ArrayLike, target_lengths: ArrayLike
    ) -> Array:
        return self._on_arrays(
            F.ctc_loss,
            log_probs,
            targets,
            input_lengths,
            target_lengths,
            self.blank,
            self.reduction,
            self.zero_infinity,
        )


class MultiMarginLoss(_WeightedLoss):
    """`F.multi_margin_loss` as a layer."""

    def __init__(
        self, p: int = 1, margin: float = 1.0, weight: ArrayLike = None, *, reduction: str = "mean"
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.p, self.margin = p, margin

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.multi_margin_loss, input, target, self.p, self.margin, self.weight, reduction=self.reduction
        )


class TripletMarginWithDistanceLoss(_Loss):
    """`F.triplet_margin_with_distance_loss` as a layer."""

    def __init__(
        self,
        *,
        distance_function: Callable[[Array, Array], Array] | None = None,
        margin: float = 1.0,
        swap: bool = False,
        reduction: str = "mean",
    ) -> None:
        super().__init__(reduction=reduction)
        self.distance_function, self.margin, self.swap = distance_function, margin, swap

    def forward(self, anchor: ArrayLike, positive: ArrayLike, negative: ArrayLike) -> Array:
        return self._on_arrays(
            F.triplet_margin_with_distance_loss,
            anchor,
            positive,
            negative,
            distance_function=self.distance_function,
            margin=self.margin,
            swap=self.swap,
            reduction=self.reduction,
        )

"""Loss functions as layers."""

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from ..functional._arguments import require_choice
from ..functional._losses import REDUCTIONS
from .base import Layer

__all__ = [
    "BCELoss",
    "BCEWithLogitsLoss",
    "CrossEntropyLoss",
    "HuberLoss",
    "KLDivLoss",
    "L1Loss",
    "MSELoss",
    "NLLLoss",
    "SmoothL1Loss",
]


class _Loss(Layer):
    _reductions: tuple[str, ...] = REDUCTIONS

    def __init__(self, *, reduction: str = "mean") -> None:
        self.reduction = reduction
        self.__post_init__()

    def __post_init__(self) -> None:
        require_choice(type(self).__name__, "reduction", self.reduction, self._reductions)


class _WeightedLoss(_Loss):
    def __init__(self, weight: ArrayLike = None, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.register_buffer("weight", weight)


class MSELoss(_Loss):
    """`F.mse_loss` as a layer."""

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.mse_loss, input, target, reduction=self.reduction)


class L1Loss(_Loss):
    """`F.l1_loss` as a layer."""

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.l1_loss, input, target, reduction=self.reduction)


class HuberLoss(_Loss):
    """`F.huber_loss` as a layer."""

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction=reduction)
        self.delta = delta

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.huber_loss, input, target, self.reduction, self.delta)


class SmoothL1Loss(_Loss):
    """`F.smooth_l1_loss` as a layer."""

    def __init__(self, *, reduction: str = "mean", beta: float = 1.0) -> None:
        super().__init__(reduction=reduction)
        self.beta = beta

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.smooth_l1_loss, input, target, reduction=self.reduction, beta=self.beta)


class KLDivLoss(_Loss):
    """`F.kl_div` as a layer."""

    _reductions = (*REDUCTIONS, "batchmean")

    def __init__(self, *, reduction: str = "mean", log_target: bool = False) -> None:
        super().__init__(reduction=reduction)
        self.log_target = log_target

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.kl_div, input, target, reduction=self.reduction, log_target=self.log_target)


class BCELoss(_WeightedLoss):
    """`F.binary_cross_entropy` as a layer."""

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(F.binary_cross_entropy, input, target, self.weight, reduction=self.reduction)


class BCEWithLogitsLoss(_WeightedLoss):
    """`F.binary_cross_entropy_with_logits` as a layer."""

    def __init__(
        self, weight: ArrayLike = None, *, reduction: str = "mean", pos_weight: ArrayLike = None
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.register_buffer("pos_weight", pos_weight)

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.binary_cross_entropy_with_logits,
            input,
            target,
            self.weight,
            reduction=self.reduction,
            pos_weight=self.pos_weight,
        )


class NLLLoss(_WeightedLoss):
    """`F.nll_loss` as a layer."""

    def __init__(
        self, weight: ArrayLike = None, *, ignore_index: int = -100, reduction: str = "mean"
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.ignore_index = ignore_index

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.nll_loss, input, target, self.weight, ignore_index=self.ignore_index, reduction=self.reduction
        )


class CrossEntropyLoss(_WeightedLoss):
    """`F.cross_entropy` as a layer."""

    def __init__(
        self,
        weight: ArrayLike = None,
        *,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.ignore_index, self.label_smoothing = ignore_index, label_smoothing

    def forward(self, input: ArrayLike, target: ArrayLike) -> Array:
        return self._on_arrays(
            F.cross_entropy,
            input,
            target,
            self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            label_smoothing=self.label_smoothing,
        )

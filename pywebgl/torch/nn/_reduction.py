"""The losses' older arguments, `size_average` and `reduce`, which `pywebgl.nn` does not have."""

import warnings
from typing import Any

_PLAIN = "size_average reduce reduction"
_LABELS = "weight size_average ignore_index reduce reduction"

# For each loss: its class, its inputs, and the order of its other arguments.
LOSSES = {
    "binary_cross_entropy": ("BCELoss", 2, f"weight {_PLAIN}"),
    "binary_cross_entropy_with_logits": ("BCEWithLogitsLoss", 2, f"weight {_PLAIN} pos_weight"),
    "cosine_embedding_loss": ("CosineEmbeddingLoss", 3, f"margin {_PLAIN}"),
    "cross_entropy": ("CrossEntropyLoss", 2, f"{_LABELS} label_smoothing"),
    "hinge_embedding_loss": ("HingeEmbeddingLoss", 2, f"margin {_PLAIN}"),
    "kl_div": ("KLDivLoss", 2, f"{_PLAIN} log_target"),
    "l1_loss": ("L1Loss", 2, f"{_PLAIN} weight"),
    "margin_ranking_loss": ("MarginRankingLoss", 3, f"margin {_PLAIN}"),
    "mse_loss": ("MSELoss", 2, f"{_PLAIN} weight"),
    "multi_margin_loss": ("MultiMarginLoss", 2, f"p margin weight {_PLAIN}"),
    "multilabel_margin_loss": ("MultiLabelMarginLoss", 2, _PLAIN),
    "multilabel_soft_margin_loss": ("MultiLabelSoftMarginLoss", 2, f"weight {_PLAIN}"),
    "nll_loss": ("NLLLoss", 2, _LABELS),
    "poisson_nll_loss": ("PoissonNLLLoss", 2, "log_input full size_average eps reduce reduction"),
    "smooth_l1_loss": ("SmoothL1Loss", 2, f"{_PLAIN} beta"),
    "soft_margin_loss": ("SoftMarginLoss", 2, _PLAIN),
    "triplet_margin_loss": ("TripletMarginLoss", 3, f"margin p eps swap {_PLAIN}"),
}
ORDERS = {name: order for name, _, order in LOSSES.values()}
ORDERS |= {"_Loss": _PLAIN, "_WeightedLoss": f"weight {_PLAIN}"}


def legacy_get_string(size_average: bool | None, reduce: bool | None, emit_warning: bool = True) -> str:
    sums = size_average is not None and not size_average
    reduction = "none" if reduce is not None and not reduce else "sum" if sums else "mean"
    if emit_warning:
        warnings.warn(f"size_average and reduce are deprecated; use reduction={reduction!r}", stacklevel=3)
    return reduction


def as_keywords(op: str, order: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    names = order.split()
    if len(args) > len(names) or kwargs.keys() & names[: len(args)]:
        raise TypeError(f"{op}() got too many positional arguments, or one of them twice")
    kwargs = dict(zip(names, args, strict=False), **kwargs)
    older = kwargs.pop("size_average", None), kwargs.pop("reduce", None)
    if older != (None, None):
        kwargs["reduction"] = legacy_get_string(*older)
    return kwargs

"""Losses that ask for a margin between scores or distances."""

from collections.abc import Callable

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ._arguments import as_floats, checked_indices, require_choice, with_shape
from ._losses import binary_cross_entropy_with_logits, reduced
from ._pairs import pairwise_distance

__all__ = [
    "cosine_embedding_loss",
    "hinge_embedding_loss",
    "margin_ranking_loss",
    "multi_margin_loss",
    "multilabel_margin_loss",
    "multilabel_soft_margin_loss",
    "soft_margin_loss",
    "triplet_margin_loss",
    "triplet_margin_with_distance_loss",
]


def _hinge(x: Array, slope_at_zero: bool = True) -> Array:
    return pw.where(x < 0 if slope_at_zero else x <= 0, 0, x)


def _of_one_rank(op: str, first: ArrayLike, *others: ArrayLike) -> list[Array]:
    x = as_floats(op, first)
    arrays = [x, *(as_array(op, other, x) for other in others)]
    if any(array.ndim != x.ndim for array in arrays):
        raise ValueError(f"{op}: the shapes {[array.shape for array in arrays]} need equal numbers of axes")
    return arrays


def _rows(op: str, input: ArrayLike) -> tuple[Array, Array]:
    """The input, and the same as (N, C)."""
    x = as_floats(op, input)
    if x.ndim > 2 or x.shape[-1:] == (0,):
        raise ValueError(f"{op}: the input must be (C,) or (N, C), not {x.shape}")
    return x, core.reshape(x, (1,) * (2 - x.ndim) + x.shape)


def margin_ranking_loss(
    input1: ArrayLike, input2: ArrayLike, target: ArrayLike, margin: float = 0.0, *, reduction: str = "mean"
) -> Array:
    """Asks that `input1` be higher by `margin` where the target is 1, and `input2` where it is -1."""
    a, b, y = _of_one_rank("margin_ranking_loss", input1, input2, target)
    return reduced("margin_ranking_loss", _hinge(margin - y * (a - b)), reduction)


def hinge_embedding_loss(
    input: ArrayLike, target: ArrayLike, margin: float = 1.0, *, reduction: str = "mean"
) -> Array:
    """A distance where the target is 1, and what it lacks of `margin` where the target is -1."""
    op = "hinge_embedding_loss"
    x = as_floats(op, input)
    y = as_array(op, target, x)
    return reduced(op, pw.where(y != 1, _hinge(margin - x), 0) + pw.where(y != -1, x, 0), reduction)


def cosine_embedding_loss(
    input1: ArrayLike, input2: ArrayLike, target: ArrayLike, margin: float = 0.0, *, reduction: str = "mean"
) -> Array:
    """1 less the rows' cosine where the target is 1, and its excess over `margin` where that is -1."""
    op = "cosine_embedding_loss"
    a, b = _of_one_rank(op, input1, input2)
    y = as_array(op, target, a)
    if y.ndim > 1 or a.ndim != y.ndim + 1:
        raise ValueError(f"{op}: the inputs must be (N, D) with a target (N,), not {a.shape} with {y.shape}")
    squares = (pw.sum(a * a, axis=-1) + 1e-12) * (pw.sum(b * b, axis=-1) + 1e-12)
    cosine = pw.sum(a * b, axis=-1) / pw.sqrt(squares)
    return reduced(op, pw.where(y == 1, 1 - cosine, pw.where(y == -1, _hinge(cosine - margin), 0)), reduction)


def soft_margin_loss(input: ArrayLike, target: ArrayLike, *, reduction: str = "mean") -> Array:
    """log(1 + exp(-target * input)), for targets of 1 and -1."""
    x = as_floats("soft_margin_loss", input)
    y = pw.broadcast_to(as_array("soft_margin_loss", target, x), x.shape)
    return reduced("soft_margin_loss", pw.logaddexp(-x * y, 0), reduction)


def multilabel_soft_margin_loss(
    input: ArrayLike, target: ArrayLike, weight: ArrayLike = None, *, reduction: str = "mean"
) -> Array:
    """`binary_cross_entropy_with_logits`, averaged over the last axis first."""
    op = "multilabel_soft_margin_loss"
    losses = binary_cross_entropy_with_logits(input, target, reduction="none")
    losses = losses if weight is None else losses * as_array(op, weight, losses)
    return reduced(op, pw.mean(losses, axis=-1), reduction)


def multi_margin_loss(
    input: ArrayLike,
    target: ArrayLike,
    p: int = 1,
    margin: float = 1.0,
    weight: ArrayLike = None,
    *,
    reduction: str = "mean",
) -> Array:
    """Asks that the label's score be higher by `margin` than each other class's. `p` is 1 or 2."""
    op = "multi_margin_loss"
    require_choice(op, "p", p, (1, 2))
    _, x = _rows(op, input)
    labels = checked_indices(op, "the target", target, x.shape[1], x)
    if labels.ndim > 1 or labels.size != len(x):
        raise ValueError(f"{op}: the target {labels.shape} is not one label for each row of {x.shape}")
    is_label = core.reshape(labels, (len(x), 1)) == core.coordinate(x, 1)
    lacking = _hinge(margin - pw.sum(pw.where(is_label, x, 0), axis=1, keepdims=True) + x, False)
    losses = pw.mean(pw.where(is_label, 0, lacking if p == 1 else lacking * lacking), axis=1)
    if weight is not None:
        losses = losses * pw.sum(
            pw.where(is_label, with_shape(op, "the weight", weight, x.shape[1:], x), 0), 1
        )
    return reduced(op, core.reshape(losses, labels.shape), reduction)


def multilabel_margin_loss(input: ArrayLike, target: ArrayLike, *, reduction: str = "mean") -> Array:
    """Asks that each label's score be higher by 1 than each other class's. A row's labels end at a -1."""
    op = "multilabel_margin_loss"
    given, x = _rows(op, input)
    labels = checked_indices(op, "the target", target, x.shape[1], x, -1)
    labels = core.reshape(with_shape(op, "the target", labels, given.shape or labels.shape, x), x.shape)
    listed = pw.cumsum(labels < 0, axis=1) == 0
    is_label = (labels[:, :, None] == core.coordinate(x, 1)) & listed[:, :, None]
    scores = pw.sum(pw.where(is_label, x[:, None], 0), axis=2, keepdims=True)
    counted = listed[:, :, None] & ~pw.any(is_label, axis=1, keepdims=True)
    losses = pw.sum(pw.where(counted, _hinge(1 - scores + x[:, None], False), 0), axis=(1, 2)) / x.shape[1]
    return reduced(op, core.reshape(losses, given.shape[:-1]), reduction)


def triplet_loss(margin: float, reduction: str, near: Array, far: Array, other: Array | None = None) -> Array:
    """The loss, from the distances."""
    if not margin > 0:
        raise ValueError(f"triplet_margin_loss: margin must be positive, not {margin}")
    far = far if other is None else pw.minimum(far, other)
    return reduced("triplet_margin_loss", _hinge(margin + near - far), reduction)


def triplet_pairs(anchor: ArrayLike, positive: ArrayLike, negative: ArrayLike, swap: bool) -> list[tuple]:
    return [(anchor, positive), (anchor, negative), (positive, negative)][: 3 if swap else 2]


def triplet_margin_with_distance_loss(
    anchor: ArrayLike,
    positive: ArrayLike,
    negative: ArrayLike,
    *,
    distance_function: Callable[[Array, Array], Array] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Array:
    """`triplet_margin_loss` by any distance."""
    a, b, c = _of_one_rank("triplet_margin_loss", anchor, positive, negative)
    distance = distance_function or pairwise_distance
    return triplet_loss(margin, reduction, *(distance(*pair) for pair in triplet_pairs(a, b, c, swap)))


def triplet_margin_loss(
    anchor: ArrayLike,
    positive: ArrayLike,
    negative: ArrayLike,
    margin: float = 1.0,
    p: float = 2.0,
    eps: float = 1e-6,
    swap: bool = False,
    *,
    reduction: str = "mean",
) -> Array:
    """Asks that `negative` be further by `margin` from `anchor` than `positive` is.

    With `swap`, it must be that much further from `positive` too.
    """
    a, b, c = _of_one_rank("triplet_margin_loss", anchor, positive, negative)
    distances = [pairwise_distance(x, y, p, eps) for x, y in triplet_pairs(a, b, c, swap)]
    return triplet_loss(margin, reduction, *distances)

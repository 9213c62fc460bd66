"""Loss functions. `reduction` is "mean", "sum" or "none"."""

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.core import with_gradient
from ..._arrays.shapes import broadcast_shape
from ._arguments import as_floats, checked_indices, require_choice, require_probability, widened, with_shape

__all__ = [
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "huber_loss",
    "kl_div",
    "l1_loss",
    "mse_loss",
    "nll_loss",
    "smooth_l1_loss",
]

REDUCTIONS = ("mean", "sum", "none")


def reduced(op: str, losses: Array, reduction: str, weights: Array | None = None) -> Array:
    """With `weights`, which the losses already include, the mean divides by their sum."""
    require_choice(op, "reduction", reduction, REDUCTIONS)
    if reduction == "none":
        return losses
    total = pw.sum(widened(losses))
    if reduction == "mean":
        total = total / (losses.size if weights is None else pw.sum(widened(weights)))
    return core.cast(total, losses.dtype)


def _pair(op: str, input: ArrayLike, target: ArrayLike) -> tuple[Array, Array]:
    """Equal shapes only: (N, 1) against (N,) would quietly compare every pair."""
    x = as_floats(op, input)
    return x, as_floats(op, with_shape(op, "the target", target, x.shape, x))


def _broadcasting(op: str, name: str, values: ArrayLike, x: Array) -> Array:
    values = as_array(op, values, x)
    if broadcast_shape(op, values.shape, x.shape) != x.shape:
        raise ValueError(f"{op}: {name} {values.shape} does not broadcast to the input {x.shape}")
    return values


def _weighted(op: str, losses: Array, weight: ArrayLike) -> Array:
    return losses if weight is None else losses * _broadcasting(op, "the weight", weight, losses)


def _shared_out(op: str, losses: Array, reduction: str, weight: ArrayLike) -> Array:
    weights = None if weight is None else with_shape(op, "the weight", weight, losses.shape, losses)
    return reduced(op, _weighted(op, losses, weights), reduction, weights)


def mse_loss(
    input: ArrayLike, target: ArrayLike, *, reduction: str = "mean", weight: ArrayLike = None
) -> Array:
    """The squared error. With a `weight` for each element, the mean is the weighted one."""
    x, y = _pair("mse_loss", input, target)
    return _shared_out("mse_loss", pw.square(x - y), reduction, weight)


def l1_loss(
    input: ArrayLike, target: ArrayLike, *, reduction: str = "mean", weight: ArrayLike = None
) -> Array:
    """The absolute error. With a `weight` for each element, the mean is the weighted one."""
    x, y = _pair("l1_loss", input, target)
    return _shared_out("l1_loss", pw.abs(x - y), reduction, weight)


def _huber(error: Array, delta: float) -> Array:
    size = pw.abs(error)
    return pw.where(size < delta, error * error * 0.5, (size - delta / 2) * delta)


def huber_loss(
    input: ArrayLike, target: ArrayLike, reduction: str = "mean", delta: float = 1.0, weight: ArrayLike = None
) -> Array:
    """Half the squared error up to `delta`, and a straight line beyond."""
    if not delta > 0:
        raise ValueError(f"huber_loss: delta must be positive, not {delta}")
    x, y = _pair("huber_loss", input, target)
    return reduced("huber_loss", _weighted("huber_loss", _huber(x - y, delta), weight), reduction)


def smooth_l1_loss(
    input: ArrayLike, target: ArrayLike, *, reduction: str = "mean", beta: float = 1.0
) -> Array:
    """`huber_loss` divided by its `delta`, here called `beta`."""
    if not beta >= 0:
        raise ValueError(f"smooth_l1_loss: beta cannot be {beta}")
    x, y = _pair("smooth_l1_loss", input, target)
    return reduced("smooth_l1_loss", _huber(x - y, beta) / beta if beta else pw.abs(x - y), reduction)


def binary_cross_entropy(
    input: ArrayLike, target: ArrayLike, weight: ArrayLike = None, *, reduction: str = "mean"
) -> Array:
    """Cross-entropy of probabilities. Logarithms stop at -100; an input outside 0 to 1 gives NaN."""
    op = "binary_cross_entropy"
    x, y = _pair(op, input, target)

    def logarithms(p: Array) -> tuple[Array, Array]:
        return pw.maximum(pw.log(p), -100), pw.maximum(pw.log1p(-p), -100)

    def rule(grad: Array, _: Array, p: Array, y: Array) -> tuple[Array, Array]:
        yes, no = logarithms(p)
        return grad * (p - y) / pw.maximum(widened(p * (1 - p)), 1e-12), grad * (no - yes)

    yes, no = logarithms(x)
    return reduced(op, _weighted(op, with_gradient((y - 1) * no - y * yes, (x, y), rule), weight), reduction)


def binary_cross_entropy_with_logits(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike = None,
    *,
    reduction: str = "mean",
    pos_weight: ArrayLike = None,
) -> Array:
    """`binary_cross_entropy` of `sigmoid(input)`, without overflow. `pos_weight` scales the positive term."""
    op = "binary_cross_entropy_with_logits"
    x, y = _pair(op, input, target)
    positive = y if pos_weight is None else y * _broadcasting(op, "pos_weight", pos_weight, x)
    losses = positive * pw.logaddexp(-x, 0) + (1 - y) * pw.logaddexp(x, 0)
    return reduced(op, _weighted(op, losses, weight), reduction)


def kl_div(
    input: ArrayLike, target: ArrayLike, *, reduction: str = "mean", log_target: bool = False
) -> Array:
    """The divergence of log-probabilities from `target`. The reduction "batchmean" is the textbook one."""
    require_choice("kl_div", "reduction", reduction, (*REDUCTIONS, "batchmean"))
    x, y = _pair("kl_div", input, target)
    losses = pw.exp(y) * (y - x) if log_target else y * (pw.log(pw.where(y == 0, 1, y)) - x)
    if reduction == "batchmean":
        return pw.sum(losses) / (x.shape[0] if x.ndim else 1)
    return reduced("kl_div", losses, reduction)


def _scores(op: str, input: ArrayLike) -> tuple[Array, int]:
    """The input, and its axis of classes."""
    x = as_floats(op, input)
    if x.ndim == 0:
        raise ValueError(f"{op}: the input must be (C,) or (N, C, ...), not a scalar")
    return x, min(x.ndim - 1, 1)


def _class_weights(op: str, weight: ArrayLike, x: Array, axis: int) -> Array | None:
    if weight is None:
        return None
    weights = with_shape(op, "the weight", weight, (x.shape[axis],), x)
    return core.reshape(weights, (weights.size, *[1] * (x.ndim - axis - 1)))


def _of_labels(
    op: str,
    log_p: Array,
    axis: int,
    target: ArrayLike,
    weights: Array | None,
    ignore_index: int,
    reduction: str,
    smoothing: float = 0.0,
) -> Array:
    classes, shape = log_p.shape[axis], log_p.shape[:axis] + log_p.shape[axis + 1 :]
    labels = checked_indices(op, "the target", target, classes, log_p, ignore_index)
    labels = with_shape(op, "the target", labels, shape, log_p)
    counted = labels != ignore_index
    # A comparison picks each label's score, because indexing would need a scatter in the gradient.
    is_label = pw.expand_dims(labels, axis=axis) == core.coordinate(log_p, axis)
    costs = -log_p if weights is None else -log_p * weights
    terms = pw.where(is_label, costs, 0)
    if smoothing:
        terms = terms * (1 - smoothing) + costs * (smoothing / classes)
    losses = pw.where(counted, pw.sum(terms, axis=axis), 0)
    shares = (
        counted if weights is None else pw.where(counted, pw.sum(pw.where(is_label, weights, 0), axis), 0)
    )
    return reduced(op, losses, reduction, shares)


def nll_loss(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Array:
    """Minus the log-probability of each label, from (N, C, ...) and integer labels (N, ...)."""
    x, axis = _scores("nll_loss", input)
    weights = _class_weights("nll_loss", weight, x, axis)
    return _of_labels("nll_loss", x, axis, target, weights, ignore_index, reduction)


def cross_entropy(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Array:
    """Cross-entropy of logits (N, C, ...) against integer labels (N, ...) or probabilities (N, C, ...)."""
    op = "cross_entropy"
    require_probability(op, "label_smoothing", label_smoothing)
    x, axis = _scores(op, input)
    log_p, weights = pw.log_softmax(x, axis), _class_weights(op, weight, x, axis)
    if (target.shape if isinstance(target, Array) else np.shape(target)) != x.shape:
        return _of_labels(op, log_p, axis, target, weights, ignore_index, reduction, label_smoothing)
    shares = as_array(op, target, x)
    if shares.dtype.kind != "f":
        raise TypeError(f"{op}: a target with the input's shape {x.shape} must hold float probabilities")
    if label_smoothing:
        shares = shares * (1 - label_smoothing) + label_smoothing / x.shape[axis]
    terms = -log_p * (shares if weights is None else shares * weights)
    return reduced(op, pw.sum(terms, axis=axis), reduction)

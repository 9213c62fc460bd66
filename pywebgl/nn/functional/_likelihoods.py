"""Negative log-likelihoods: of counts, of Gaussian values, and of sequences that are not aligned."""

import math

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ._arguments import as_floats, checked_indices, widened, with_shape
from ._losses import reduced
from ._positions import steps
from ._recurrent import each_step

__all__ = ["ctc_loss", "gaussian_nll_loss", "poisson_nll_loss"]

_NEVER = -1e30  # a logarithm of 0 whose gradients stay finite


def poisson_nll_loss(
    input: ArrayLike,
    target: ArrayLike,
    log_input: bool = True,
    full: bool = False,
    *,
    eps: float = 1e-8,
    reduction: str = "mean",
) -> Array:
    """For counts with the rate `input`, or its logarithm. `full` adds Stirling's term for the factorial."""
    op = "poisson_nll_loss"
    x = as_floats(op, input)
    y = as_floats(op, target, x)
    losses = pw.exp(x) - y * x if log_input else x - y * pw.log(x + eps)
    if full:
        count = pw.where(y > 1, y, 1)
        losses = losses + pw.where(y > 1, count * pw.log(count) - count + pw.log(2 * math.pi * count) / 2, 0)
    return reduced(op, losses, reduction)


def gaussian_nll_loss(
    input: ArrayLike,
    target: ArrayLike,
    var: ArrayLike,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Array:
    """For values with the mean `input` and the variance `var`, which may lack the last axis."""
    op = "gaussian_nll_loss"
    x = as_floats(op, input)
    variance = core.filled(var, x) if isinstance(var, (int, float)) else as_floats(op, var, x)
    if variance.shape != x.shape and variance.shape == x.shape[:-1]:
        variance = variance[..., None]
    if variance.ndim != x.ndim or any(a not in (1, b) for a, b in zip(variance.shape, x.shape, strict=True)):
        raise ValueError(f"{op}: var {variance.shape} does not suit the input {x.shape}")
    variance = core.checked(variance, pw.any(variance < 0), f"{op}: var is negative", ValueError)
    variance = core.with_gradient(pw.maximum(variance, eps), (variance,), lambda grad, *_: (grad,))
    losses = (pw.log(variance) + pw.square(x - as_floats(op, target, x)) / variance) / 2
    return reduced(op, losses + math.log(2 * math.pi) / 2 if full else losses, reduction)


def _lengths(name: str, lengths: ArrayLike, most: int, x: Array) -> Array:
    values = checked_indices("ctc_loss", name, lengths, most + 1, x)
    return with_shape("ctc_loss", name, pw.ravel(values), x.shape[1:2], x)[:, None]


def _spelling(targets: ArrayLike, target_lengths: ArrayLike, blank: int, x: Array) -> tuple[Array, Array]:
    """Each target's labels with a blank before and after each, and its length."""
    op = "ctc_loss"
    labels = as_array(op, targets, x)
    if labels.ndim not in (1, 2) or labels.shape[:-1] not in ((), x.shape[1:2]):
        raise ValueError(f"{op}: the targets {labels.shape} are neither (N, S) nor joined end to end")
    lengths = _lengths("target_lengths", target_lengths, labels.shape[-1], x)
    if labels.ndim == 2:
        longest, starts = labels.shape[1], steps(len(labels), -2, x) * labels.shape[1]
    else:
        longest, starts = int(pw.max(target_lengths)), pw.cumsum(lengths, axis=0) - lengths
        labels = core.checked(
            labels,
            pw.sum(lengths) != labels.size,
            f"{op}: target_lengths do not sum to the targets'",
            ValueError,
        )
    place = steps(2 * longest + 1, -1, x)
    found = core.gather(core.as_int32(labels), starts + place // 2) if labels.size else blank
    spelled = pw.where((place % 2 == 1) & (place < 2 * lengths), found, blank)
    return checked_indices(op, "the targets", spelled, x.shape[2], x), lengths


def ctc_loss(
    log_probs: ArrayLike,
    targets: ArrayLike,
    input_lengths: ArrayLike,
    target_lengths: ArrayLike,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Array:
    """Connectionist temporal classification, from (T, N, C). The mean first divides by the target lengths.

    As in PyTorch, the gradient takes `log_probs` to come from `log_softmax`.
    """
    op = "ctc_loss"
    given = as_floats(op, log_probs)
    if given.ndim not in (2, 3) or given.size == 0 or not 0 <= blank < given.shape[-1]:
        raise ValueError(f"{op}: log_probs {given.shape} is not (T, N, C) with the class {blank} for blank")
    x = widened(given if given.ndim == 3 else given[:, None])
    durations = _lengths("input_lengths", input_lengths, len(x), x)
    spelled, lengths = _spelling(targets, target_lengths, blank, x)
    place = core.coordinate(spelled, 1)

    def earlier(values: Array, by: int) -> Array:
        return core.window(values, (0, -by), values.shape)

    may_skip = (place >= 2) & (spelled != earlier(spelled, 2))
    emitted = pw.maximum(pw.take_along_axis(x, spelled[None], axis=2), _NEVER)
    active = steps(len(x), -3, x) < durations
    paths = pw.where(place == 0, core.filled(0, x, spelled.shape), _NEVER)
    for scores, going in zip(each_step(emitted), each_step(active), strict=True):
        moved = pw.logaddexp(
            pw.where(place >= 1, earlier(paths, 1), _NEVER), pw.where(may_skip, earlier(paths, 2), _NEVER)
        )
        paths = pw.where(going, pw.logaddexp(paths, moved) + scores, paths)
    losses = -pw.logsumexp(
        pw.where((place <= 2 * lengths) & (place >= 2 * lengths - 1), paths, _NEVER), axis=1
    )
    mass = pw.sum(pw.where(active, pw.exp(x), 0), axis=(0, 2))
    losses = core.with_gradient(losses, (losses, mass), lambda grad, *_: (grad, grad))
    losses = pw.where(losses > -_NEVER / 2, 0 if zero_infinity else math.inf, losses)
    if reduction == "mean":
        losses = losses / pw.maximum(lengths[:, 0], 1)
    return core.cast(reduced(op, core.reshape(losses, given.shape[1:-1]), reduction), given.dtype)

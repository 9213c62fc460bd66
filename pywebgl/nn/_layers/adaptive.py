"""Softmax over very many classes, in which the rare ones get fewer features."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from .base import Layer
from .containers import ModuleList, Sequential
from .linear import Linear

__all__ = ["AdaptiveLogSoftmaxWithLoss"]


class AdaptiveOutput(NamedTuple):
    output: Array
    loss: Array


def _joined(head: Array, tails: list[Array]) -> Array:
    head, common = F.log_softmax(head, -1), head.shape[-1] - len(tails)
    rare = [F.log_softmax(tail, -1) + head[..., at, None] for at, tail in enumerate(tails, common)]
    return pw.concat([head[..., :common], *rare], axis=-1)


def _scored(log_p: Array, target: ArrayLike) -> AdaptiveOutput:
    losses = F.nll_loss(log_p, target, ignore_index=-(2**31), reduction="none")
    return AdaptiveOutput(-losses, pw.mean(losses))


class AdaptiveLogSoftmaxWithLoss(Layer):
    """Classes are numbered from the commonest, and `cutoffs` part them into clusters.

    Every cluster is computed for every row, so that no shape depends on the labels.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
    ) -> None:
        self.cutoffs = [*cutoffs, n_classes]
        if len(self.cutoffs) < 2 or any(low >= high for low, high in pairwise([0, *self.cutoffs])):
            raise ValueError(
                f"AdaptiveLogSoftmaxWithLoss: cutoffs {cutoffs} must rise from 1 to {n_classes - 1}"
            )
        self.in_features, self.n_classes, self.div_value, self.head_bias = (
            in_features,
            n_classes,
            div_value,
            head_bias,
        )
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(self.cutoffs) - 1
        self.head_size, linear = self.shortlist_size + self.n_clusters, self._own(Linear)
        self.head = linear(in_features, self.head_size, head_bias)
        self.tail = self._own(ModuleList)()
        for depth, (low, high) in enumerate(pairwise(self.cutoffs), 1):
            width = int(in_features // div_value**depth)
            self.tail.append(
                self._own(Sequential)(linear(in_features, width, False), linear(width, high - low, False))
            )

    def reset_parameters(self) -> None:
        """Draw new weights and biases."""
        for layer in (self.head, *(layer for cluster in self.tail for layer in cluster)):
            layer.reset_parameters()

    def log_prob(self, input: ArrayLike) -> Array:
        """The log-probability of every class."""
        return self._on_arrays(_joined, self.head(input), [cluster(input) for cluster in self.tail])

    def predict(self, input: ArrayLike) -> Array:
        """The likeliest class."""
        return self._on_arrays(pw.argmax, self.log_prob(input), axis=-1)

    def forward(self, input_: ArrayLike, target_: ArrayLike) -> AdaptiveOutput:
        """Each label's log-probability, and minus their mean."""
        return self._on_arrays(_scored, self.log_prob(input_), target_)

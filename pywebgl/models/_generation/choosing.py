"""Choosing the next token on the GPU."""

import copy
import math
import random
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from .settings import Settings

Inputs = dict[str, Any]

_FEWEST_CANDIDATES = 64


class Chooser:
    """The rules of one answer. They reach `choose` as arrays, so other numbers need no new trace."""

    def __init__(self, settings: Settings, prompt: int) -> None:
        self._settings, self._least = settings, settings.least_new(prompt)
        self.never, self.never_first = list(settings.never), list(settings.never_first)
        self._masks: dict[tuple[bool, bool], Array] = {}
        self._random, self._rolls = random.Random(settings.seed), list[float]()

    def another(self) -> Self:
        """The same rules for a further answer, with the next random numbers."""
        other = copy.copy(self)
        other._rolls = []
        return other

    def start(self, tokens: Sequence[int], made: int) -> Inputs:
        """What `choose` carries from step to step, after `tokens`, the last `made` of which were chosen."""
        if self._settings.penalty == 1:
            return {}
        return {"seen": self._mask(tokens), "penalty": pw.asarray([self._settings.penalty], pw.float32)}

    def at(self, made: int) -> Inputs:
        """What else `choose` needs for the token after `made` others."""
        settings, inputs = self._settings, dict[str, Any]()
        if self.never or self.never_first or self._least > 0:
            first, early = key = made == 0, made < self._least
            if key not in self._masks:
                self._masks[key] = self._mask(self.never + self.never_first * first + settings.ends * early)
            inputs["banned"] = self._masks[key]
        if settings.samples:
            while len(self._rolls) <= made:
                self._rolls.append(self._random.getrandbits(24) / 2**24)
            numbers = settings.temperature, settings.top_k, settings.top_p, settings.min_p, self._rolls[made]
            inputs["sampling"] = pw.asarray(numbers, pw.float32)
            if settings.top_k < settings.vocabulary or settings.top_p < 1:
                rounded = max(1 << (settings.top_k - 1).bit_length(), _FEWEST_CANDIDATES)
                inputs["candidates"] = min(rounded, settings.vocabulary)
        return inputs

    def _mask(self, tokens: Sequence[int]) -> Array:
        mask = np.zeros(self._settings.vocabulary, bool)
        mask[list(tokens)] = True
        return pw.asarray(mask)

    @classmethod
    def choose(cls, logits: Array, carried: Inputs, inputs: Inputs) -> tuple[Array, Inputs]:
        """The token, with the shape (1,), and the carried arrays that it changes."""
        if "seen" in carried:
            lowered = pw.where(logits < 0, logits * carried["penalty"], logits / carried["penalty"])
            logits = pw.where(carried["seen"], lowered, logits)
        if "banned" in inputs:
            logits = pw.where(inputs["banned"], -math.inf, logits)
        logits = cls.restricted(logits, carried)
        if "sampling" in inputs:
            token = _sampled(logits, inputs["sampling"], inputs.get("candidates"))
        else:
            token = pw.argmax(logits, keepdims=True).astype(pw.int32)
        return token, {"seen": carried["seen"] | (ids_of(logits) == token)} if "seen" in carried else {}

    @classmethod
    def restricted(cls, logits: Array, carried: Inputs) -> Array:
        return logits


def ids_of(logits: Array) -> Array:
    return pw.arange(len(logits), dtype=pw.int32)


def _sampled(logits: Array, numbers: Array, candidates: int | None) -> Array:
    temperature, top_k, top_p, min_p, roll = numbers
    ids = ids_of(logits)
    if candidates:
        logits, ids = pw.topk(logits, candidates)
    weights = pw.exp((logits - (logits[0] if candidates else pw.max(logits))) / temperature)
    if candidates:
        rank = ids_of(logits)
        weights = pw.where(rank < top_k, weights, 0)
        sums = pw.cumsum(weights)
        weights = pw.where((sums - weights < top_p * sums[-1]) | (rank == 0), weights, 0)
    weights = pw.where(weights >= min_p, weights, 0)
    sums = pw.cumsum(weights)
    # The last token that starts at or before the roll. Rounding can never pick one without weight.
    possible = (weights > 0) & (pw.concat([pw.zeros(1), sums[:-1]]) <= roll * sums[-1])
    place = pw.max(pw.where(possible, ids_of(logits), 0), keepdims=True)
    return (
        pw.sum(pw.where(ids_of(logits) == place, ids, 0), keepdims=True).astype(pw.int32)
        if candidates
        else place
    )

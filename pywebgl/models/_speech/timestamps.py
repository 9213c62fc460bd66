"""Whisper's timestamps: the rules for choosing them, and the segments that they mark."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pywebgl as pw

from ..._arrays import Array
from .._generation.choosing import Chooser, Inputs, ids_of
from .._generation.settings import Settings

FRAMES_PER_STAMP = 2


class StampChooser(Chooser):
    """Text stands between two timestamps, which never go back. The tokens from `zero` on are timestamps."""

    def __init__(self, settings: Settings, prompt: int, zero: int, latest_first: int | None) -> None:
        super().__init__(settings, prompt)
        self._zero, self._text_end = zero, settings.ends[0]
        self.never.append(zero - 1)  # <|notimestamps|>
        self.never_first += range(zero)
        self.never_first += (
            [] if latest_first is None else range(zero + latest_first + 1, settings.vocabulary)
        )

    def start(self, tokens: Sequence[int], made: int) -> Inputs:
        assert not made  # a recording has the decoder to itself
        values = {
            "zero": self._zero,
            "text_end": self._text_end,
            "latest": self._zero - 1,
            "last": -1,
            "before": -1,
        }
        return super().start(tokens, made) | {name: pw.asarray([x], pw.int32) for name, x in values.items()}

    @classmethod
    def restricted(cls, logits: Array, carried: Inputs) -> Array:
        ids, zero = ids_of(logits), carried["zero"]
        after_stamp = carried["last"] >= zero
        closed = after_stamp & (carried["before"] >= 0) & (carried["before"] < zero)  # that one ended a text
        is_stamp = ids >= zero
        no_stamp = (after_stamp & ~closed) | (
            ids < pw.where(closed, carried["latest"], carried["latest"] + 1)
        )
        logits = pw.where(
            pw.where(is_stamp, no_stamp, closed & (ids < carried["text_end"])), -math.inf, logits
        )
        # A timestamp comes next if all of them together are likelier than any one other token.
        weights = pw.exp(logits - pw.max(logits))
        is_due = pw.sum(pw.where(is_stamp, weights, 0)) > pw.max(pw.where(is_stamp, 0, weights))
        return pw.where(is_due & ~is_stamp, -math.inf, logits)

    @classmethod
    def choose(cls, logits: Array, carried: Inputs, inputs: Inputs) -> tuple[Array, Inputs]:
        token, changed = super().choose(logits, carried, inputs)
        latest = pw.maximum(token, carried["latest"])
        return token, changed | {"before": carried["last"], "last": token, "latest": latest}


class Segment(NamedTuple):
    """Times are in frames from the window's start. A segment that was cut off has no end."""

    start: int
    end: int | None
    tokens: list[int]


def segments_of(tokens: list[int], zero: int) -> tuple[list[Segment], int | None]:
    """A window's segments, and the frame to go on from if its last words are to be heard again."""

    def frame(token: int) -> int:
        return (token - zero) * FRAMES_PER_STAMP

    cuts = [at for at in range(1, len(tokens)) if min(tokens[at - 1 : at + 1]) >= zero]
    is_finished = not cuts or tokens[-2] < zero <= tokens[-1]
    resume = None if is_finished else frame(tokens[cuts[-1] - 1])
    segments = []
    for first, end in zip([0, *cuts], [*cuts, len(tokens)] if is_finished else cuts, strict=False):
        part = tokens[first:end]
        if text := [token for token in part if token < zero]:
            segments.append(
                Segment(max(frame(part[0]), 0), frame(part[-1]) if part[-1] >= zero else None, text)
            )
    return segments, resume

"""Every method for a case: replayed, timed and checked."""

import itertools
import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pywebgl._backends.webgl.kernels.launch import Method

from ..results import mismatch
from .cases import Case
from .player import Context, Player
from .recording import Recording, record

_TOLERANCE = 1e-4
_SHORTEST_TIMING = 0.005  # so that waiting for a fast device is a small part of it


class Standing(NamedTuple):
    method: Method
    default: bool
    seconds: float
    fault: str | None


class _Replay:
    def __init__(self, context: Context, recording: Recording) -> None:
        self._context, self._recording = context, recording
        self.player = Player(context)
        for name, *arguments in recording.setup:
            getattr(self.player, name)(*arguments)
        # What gets checked must come from the timed commands, not from the setup.
        self.player.upload(recording.result.texture.name, np.empty(0))
        context.finish()
        self._runs = 1
        while self.seconds() * self._runs < _SHORTEST_TIMING:
            self._runs *= 4

    def seconds(self) -> float:
        start = time.perf_counter()
        for _ in range(self._runs):
            self.player.play(self._recording.call)
        self._context.finish()
        return (time.perf_counter() - start) / self._runs

    def answer(self) -> np.ndarray:
        result = self._recording.result
        return result.decode(self.player.read(result.texture.name, result.rows))


def _combined(methods: list[Method]) -> Iterable[Method]:
    return map(Method._make, itertools.product(*map(dict.fromkeys, zip(*methods, strict=True))))


def rank(context: Context, case: Case, rounds: int, combinations: bool = False) -> list[Standing]:
    """Fastest first, wrong ones last. Each method on offer is one change to the default."""
    description = context.describe()
    offered = record(case, description).offered
    methods = list(_combined(offered)) if combinations else offered
    replays = [_Replay(context, record(case, description, method)) for method in methods]
    times = np.min([[replay.seconds() for replay in replays] for _ in range(rounds)], 0)
    standings = []
    for method, replay, seconds in zip(methods, replays, times, strict=True):
        fault = mismatch([replay.answer().ravel()], [case.expected], _TOLERANCE)
        standings.append(Standing(method, method == offered[0], float(seconds), fault))
        replay.player.close()
    return sorted(standings, key=lambda standing: (standing.fault is not None, standing.seconds))

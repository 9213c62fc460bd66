"""Who runs when, and how often."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from unittest.mock import patch

from .contenders import PYWEBGL, Contender
from .job import Job
from .results import Result, fastest_rival
from .stage import Stage

_TURN_MS = 200
_SLOW_CALL_MS = 1500  # a call this long averages out the machine's noise by itself
_OUT_OF_REACH = 1.5  # a peer this much slower than the fastest cannot become the one to beat


def time_warm(
    stage: Stage, job: Job, contenders: Sequence[Contender], rounds: int, profiled: bool = False
) -> list[Result]:
    """Each contender by itself and then, for `rounds` rounds, all of them in turn."""
    with ExitStack() as stack:
        entrants = []
        for contender in contenders:
            entrant = stack.enter_context(stage.enter(contender, job))
            entrant.start()
            entrant.result.alone = entrant.turn(_TURN_MS if rounds else 0)
            entrant.check()
            entrants.append(entrant)

        leader = fastest_rival(entrant.result for entrant in entrants)
        reach = _OUT_OF_REACH * leader.time if leader and leader.time else float("inf")
        racing = [
            e for e in entrants if e.result.time and (e.result.time <= reach or not e.result.contender.rival)
        ]
        for index in range(rounds):
            for entrant in racing:
                if index == 0 or (entrant.result.time or 0) < _SLOW_CALL_MS:
                    entrant.result.interleaved += entrant.turn(_TURN_MS)
        for entrant in racing:
            entrant.check()
            if profiled and entrant.result.contender is PYWEBGL:
                entrant.profile()
    return [entrant.result for entrant in entrants]


def time_cold(
    new_stage: Callable[[], AbstractContextManager[Stage]], job: Job, contender: Contender
) -> Result:
    """The first answer in a browser that has compiled no shader."""
    no_disk_cache = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}
    with (
        patch.dict(os.environ, no_disk_cache),
        new_stage() as stage,
        stage.enter(contender, job) as entrant,
    ):
        entrant.start()
    result = entrant.result
    result.alone, result.counters = [result.first] if result.first else [], {}
    return result

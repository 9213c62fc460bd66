"""What a contender achieved, whether it was right, and who is the one to beat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from .contenders import BARE, PYWEBGL, Contender


class Kernel(NamedTuple):
    """One shader at one size, over all its launches in a call."""

    name: str
    launches: int
    seconds: float
    multiply_adds: int


@dataclass
class Result:
    contender: Contender
    status: Literal["ok", "wrong", "fails", "n/a"] = "ok"
    reason: str = ""
    first: float | None = None  # ms from weights in memory to the first answer
    alone: list[float] = field(default_factory=list)  # ms
    interleaved: list[float] = field(default_factory=list)
    counters: dict[str, float] = field(default_factory=dict)  # pywebgl's own, for a warm call
    kernels: list[Kernel] = field(default_factory=list)
    ceiling: float = 0  # the driver's multiply-adds a second, measured in turn with `kernels`

    @property
    def time(self) -> float | None:
        """The best time in ms, alone or interleaved. Only a right answer has one."""
        return min(self.alone + self.interleaved, default=None) if self.status == "ok" else None


def mismatch(outputs: Sequence[np.ndarray], expected: Sequence[np.ndarray], tolerance: float) -> str | None:
    """How flat `outputs` differ from `expected`, or None. Integers must be exact."""
    sizes, wanted = [array.size for array in outputs], [array.size for array in expected]
    if sizes != wanted:
        return f"gives {sizes} values, not {wanted}"
    for output, right in zip(outputs, expected, strict=True):
        allowed = tolerance * np.abs(right).max() if right.dtype.kind == "f" else 0
        error = np.abs(output - right.ravel()).max()
        if not error <= allowed:  # so that NaN is wrong too
            return f"is off by {error:.2g}, where {allowed:.2g} is allowed"
    return None


def fastest(results: Iterable[Result]) -> Result | None:
    """The quickest of the results that are right."""
    return min((r for r in results if r.time is not None), key=lambda r: r.time or 0, default=None)


def fastest_rival(results: Iterable[Result]) -> Result | None:
    """The quickest WebGL peer that is right."""
    return fastest(result for result in results if result.contender.rival)


def ours(results: Iterable[Result], contender: Contender = PYWEBGL) -> Result | None:
    """pywebgl's result, if it took part."""
    return next((result for result in results if result.contender is contender), None)


def ratio(top: Result | None, bottom: Result | None) -> float | None:
    """One time over another, if both exist."""
    return top.time / bottom.time if top and bottom and top.time and bottom.time else None


def burdened(results: Sequence[Result]) -> list[Contender]:
    """Those that take far longer over the identity than bare WebGL, even at their runtime's best setting."""
    runtimes = dict.fromkeys(result.contender.runtime for result in results)
    best = [fastest(r for r in results if r.contender.runtime == runtime) for runtime in runtimes]
    bare = ours(results, BARE)
    return [r.contender for r in best if r and (ratio(r, bare) or 0) > r.contender.most_over_bare]

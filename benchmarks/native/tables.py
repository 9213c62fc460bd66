"""Standings as Markdown."""

from collections.abc import Sequence

from ..report import table
from .ranking import MethodStanding, PlanStanding


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.4g}"


def _verdict(fault: str | None) -> str:
    return f"WRONG: {fault}" if fault else "right"


def of_plans(name: str, standings: Sequence[PlanStanding]) -> str:
    """A row for each plan."""
    header = [name, "In kernels, ms", "Whole call, ms", "First call, ms", "Draws", "Programs", "Result"]
    rows = [
        [
            s.plan,
            *map(_ms, (s.seconds, s.call_seconds, s.first_seconds)),
            str(sum(kernel.draws for kernel in s.kernels)),
            str(s.programs),
            _verdict(s.fault),
        ]
        for s in standings
    ]
    return table(header, rows)


def of_kernels(name: str, standing: PlanStanding) -> str:
    """A row for each shader at each size."""
    rows = [
        [
            f"{k.name} {'×'.join(map(str, k.shape))}",
            str(k.calls),
            str(k.draws),
            _ms(k.seconds),
            f"{k.seconds / standing.seconds:.1%}",
            f"{k.multiply_adds_per_second / 1e9:.2f}" if k.multiply_adds else "",
        ]
        for k in standing.kernels
    ]
    return table([f"{name}, {standing.plan}", "Launches", "Draws", "ms", "Share", "GMAC/s"], rows)


def of_methods(title: str, standings: Sequence[MethodStanding]) -> str:
    """A row for each method of one choice."""
    rows = [
        ["default" * s.default, *map(str, s.method), _ms(s.seconds), _verdict(s.fault)] for s in standings
    ]
    return table([title, *standings[0].method._fields, "ms", "Result"], rows)

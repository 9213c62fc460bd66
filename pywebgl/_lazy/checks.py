"""Faults that only the device can see, such as an index out of range.

Looking at once would stall the GPU, so a flag travels with every value that depends on the faulty one
and is read together with the first of them. Such a value is spoilt, and every read of it raises.
An array that was spared a faulty write is whole: it carries a notice, which raises once.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._ir.elementwise import SELECT
from .node import Node

_LATE = ". That was in an earlier call, which changed nothing. This read will work if you repeat it"


class Fault(NamedTuple):
    error: type[Exception]
    message: str


class _Report:
    """Whether an error has been raised. Checks that were condensed into one share their report."""

    __slots__ = ("joined", "made", "size")

    def __init__(self) -> None:
        self.joined: _Report | None = None
        self.made, self.size = False, 1

    def shared(self) -> _Report:
        return self if self.joined is None else self.joined.shared()

    @staticmethod
    def join(reports: Iterable[_Report]) -> _Report:
        """The smaller join the largest, which keeps `shared` shallow."""
        unmade = {report for report in map(_Report.shared, reports) if not report.made}
        largest = max(unmade, key=lambda report: report.size, default=_Report())
        for report in unmade - {largest}:
            report.joined = largest
            largest.size += report.size
        return largest


class Check:
    __slots__ = ("_notice", "_passed", "_report", "fault", "flag", "spoils")

    def __init__(self, flag: Node, fault: Fault, spoils: bool = True, report: _Report | None = None) -> None:
        self.flag = flag  # a rank-0 bool; true raises the fault
        self.fault = fault
        self.spoils = spoils  # else it is a notice
        self._report = report or _Report()
        self._passed = False
        self._notice: Check | None = None

    def is_open(self) -> bool:
        return not self._passed and (self.spoils or not self._report.shared().made)

    def notice(self) -> Check:
        """The check for an array that is spared a write when this one fails."""
        if self.spoils and self._notice is None:
            self._notice = Check(self.flag, self.fault, False, self._report)
        return self._notice or self

    def close(self) -> None:
        """The flag was read, and is false."""
        self._passed = True
        if self._notice is not None:
            self._notice.close()

    def error(self) -> Exception:
        """The flag was read, and is true."""
        self._report.shared().made = True
        return self.fault.error(self.fault.message + ("" if self.spoils else _LATE))


def merge(groups: Iterable[Sequence[Check]]) -> tuple[Check, ...]:
    """The checks still open in any group."""
    return tuple(filter(Check.is_open, {check: None for group in groups for check in group}))


def selected(flag: Node, if_set: Node, otherwise: Node) -> Node:
    """`where`, which no tape sees and no check follows."""
    depth = max(flag.depth, if_set.depth, otherwise.depth) + 1
    return Node(SELECT, (flag, if_set, otherwise), otherwise.shape, otherwise.dtype, otherwise.backend, depth)


def any_set(flags: Iterable[Node]) -> Node:
    return functools.reduce(lambda earlier, flag: selected(flag, flag, earlier), flags)


def condensed(checks: tuple[Check, ...], most: int) -> tuple[Check, ...]:
    """Past `most`, one check of each kind, so that a loop that never reads does not collect them for ever."""
    if len(checks) <= most:
        return checks
    kinds: dict[tuple[Fault, bool], list[Check]] = {}
    for check in checks:
        kinds.setdefault((check.fault, check.spoils), []).append(check)
    if len(checks) <= 2 * len(kinds):
        return checks
    return tuple(
        Check(any_set(check.flag for check in alike), *kind, _Report.join(check._report for check in alike))
        for kind, alike in kinds.items()
    )

"""Faults that only the device can see, such as an index out of range.

Looking at once would stall the GPU, so a flag travels with every value that depends on the faulty one
and is read together with the first of them.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._primitives import Elementwise
from .node import Node

_MOST_SEPARATE = 16
_EITHER = Elementwise("either", np.logical_or, {"b": "a | b"})


class Fault(NamedTuple):
    error: type[Exception]
    message: str


class Check:
    __slots__ = ("fault", "flag", "passed")

    def __init__(self, flag: Node, fault: Fault) -> None:
        self.flag = flag  # a rank-0 bool; true raises the fault
        self.fault = fault
        self.passed = False


def merge(groups: Iterable[tuple[Check, ...]]) -> tuple[Check, ...]:
    """The checks still open in any group."""
    return tuple({check: None for group in groups for check in group if not check.passed})


def is_crowded(checks: tuple[Check, ...]) -> bool:
    return len(checks) > _MOST_SEPARATE and len(checks) > 2 * len({check.fault for check in checks})


def condense(checks: tuple[Check, ...]) -> tuple[Check, ...]:
    """One check for each fault, so that a loop that never reads does not collect them without end."""
    flags: dict[Fault, Node] = {}
    for check in checks:
        flag, other = check.flag, flags.get(check.fault)
        if other is not None:
            depth = max(flag.depth, other.depth) + 1
            flag = Node(_EITHER, (other, flag), (), flag.dtype, flag.backend, depth)
        flags[check.fault] = flag
    return tuple(Check(flag, fault) for fault, flag in flags.items())

"""The version of PyTorch that this package follows."""

import operator
import re
from typing import Any


def _numbers(version: Any) -> tuple[int, ...]:
    text = ".".join(map(str, version)) if isinstance(version, tuple) else str(version)
    return (*map(int, re.findall(r"\d+", text.partition("+")[0])), 0, 0, 0)[:3]


def _comparison(compare: Any) -> Any:
    return lambda self, other: compare(_numbers(self), _numbers(other))


class Version(str):
    """It compares by its numbers, so that "2.13" comes after "2.2"."""

    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))

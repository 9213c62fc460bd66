"""How many references an object has, which tells whether a value may be overwritten or is worth keeping."""

import sys
from typing import Any


def outside_references(items: list[Any]) -> list[int]:
    """For each of some distinct objects, the references to it besides the one in `items`."""
    items.append(object())  # what counting itself adds depends on Python's version
    counts = list(map(sys.getrefcount, items))
    items.pop()
    own = counts.pop()
    return [count - own for count in counts]

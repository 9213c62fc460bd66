"""The description of a user's own kernel."""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


class CustomKernel(NamedTuple):
    """The primitive's inputs are the arrays, then the parameters as rank-0 arrays, then any filler."""

    body: str
    header: str
    coordinates: tuple[str, ...]
    inputs: tuple[str, ...]
    params: tuple[str, ...]
    boundary: str  # "edge", "wrap" or "constant"
    watched: bool = False  # the result has a last axis of 2: the element, and 1 if its loops were cut short


def without_comments(code: str) -> str:
    """Lines keep their numbers."""
    return _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), code)

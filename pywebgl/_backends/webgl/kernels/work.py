"""The limits on a draw's work and on a fragment's loops, and how both are counted."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from ...._ir import Elementwise
from ..storage import ceil_div
from ..symbols import formula
from . import library

# Mesa ends a fragment's loops, silently, after 65,535 rounds in all.
MOST_ROUNDS = 30_000

# In a launch's units of cost: how long a step of a loop takes that can only wait for its one fetch.
FETCH_WAIT = 256

_CHARACTERS_IN_A_COST = 8
_SCALAR_CHARACTERS_IN_A_UNIT_OF_CODE = 16  # 32-bit text is for four lanes, and so takes longer to compile
# So the most code that fusion allows, copied for eight targets, fits in the rounds that a kernel leaves.
_ROUNDS_IN_A_UNIT_OF_CODE = 2


@functools.lru_cache(1024)
def library_cost(glsl: str) -> int:
    """An estimate for the library functions that `glsl` calls, from the length of their text."""
    return len(library.needed_by(glsl, {})) // _CHARACTERS_IN_A_COST


@functools.lru_cache(1024)
def row_cost(row: Elementwise, kind: str) -> int:
    return library_cost(row.glsl_for(kind) or "")


def row_code(row: Elementwise, operands: tuple[np.dtype, ...], result: np.dtype) -> int:
    """How much of an expression's allowance of code a 64-bit row takes. That also bounds its rounds."""
    from .wide.rows import row_work

    work = row_work(row, operands, result)
    return max(work.written // _SCALAR_CHARACTERS_IN_A_UNIT_OF_CODE, work.rounds // _ROUNDS_IN_A_UNIT_OF_CODE)


def nested_rounds(counts: Sequence[int], innermost: int = 0) -> int:
    """The rounds of loops inside one another, outermost first, around work with `innermost` of its own.

    Mesa counts the round that leaves a loop too, and in it enters each inner loop once more. So a loop of
    one round is far from free.
    """
    total = innermost
    for depth, count in enumerate(reversed(counts)):
        total = count * (1 + total) + 1 + depth + innermost
    return total


@formula
def most_steps(rounds: int, innermost: int, *counts: int) -> int:
    """How many steps of those nested loops, however they are cut, are sure to take at most so many rounds."""
    if nested_rounds(counts, innermost) <= rounds:
        return math.prod(counts)
    return rounds // nested_rounds([1] * len(counts), innermost)


def rectangles(width: int, height: int, most: int) -> list[tuple[range, range]]:
    """The columns and rows of the draws that cover a layer, with at most so many fragments in each.

    They are about equal, so that none is left with few. Sides are even: fragments run in squares of four.
    """
    most = max(4, most)
    if width * height <= most:
        return [(range(width), range(height))]
    across = min(width, most // 2 & ~1)
    down = max(2, most // across & ~1)
    return [(columns, rows) for rows in _stretches(height, down) for columns in _stretches(width, across)]


def _stretches(length: int, longest: int) -> list[range]:
    pairs, count = ceil_div(length, 2), ceil_div(length, longest)
    edges = [min(length, 2 * (pairs * at // count)) for at in range(count + 1)]
    return [range(*ends) for ends in itertools.pairwise(edges)]

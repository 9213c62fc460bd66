"""A step length that meets the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6)."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .._arrays.array import Array

_ENOUGH_DESCENT, _FLAT_ENOUGH, _SHORTEST_MOVE = 1e-4, 0.9, 1e-9


class Point(NamedTuple):
    length: float
    loss: float
    slope: float
    grad: Array


def _cubic_minimum(a: Point, b: Point, low: float, high: float) -> float:
    """Where the cubic through both points is least, within the bounds; their middle if it has no minimum."""
    left, right = (a, b) if a.length <= b.length else (b, a)
    try:
        bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.length - b.length)
        root = math.sqrt(bend * bend - a.slope * b.slope)
        back = (right.slope + root - bend) / (right.slope - left.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        back = math.nan
    if math.isnan(back):
        return (low + high) / 2
    return min(max(right.length - (right.length - left.length) * back, low), high)


def strong_wolfe(
    probe: Callable[[float], Point], start: Point, length: float, reach: float, most: int
) -> Point:
    """`reach` is the direction's largest element. After the first call of `probe` come at most `most`."""

    def is_too_high(point: Point) -> bool:
        return point.loss > start.loss + _ENOUGH_DESCENT * point.length * start.slope

    def is_flat(point: Point) -> bool:
        return abs(point.slope) <= -_FLAT_ENOUGH * start.slope

    before, point, rounds = start, probe(length), 0
    while rounds < most:
        if is_too_high(point) or (rounds > 1 and point.loss >= before.loss):
            break
        if is_flat(point):
            return point
        if point.slope >= 0:
            break
        further = point.length + 0.01 * (point.length - before.length), 10 * point.length
        before, point = point, probe(_cubic_minimum(before, point, *further))
        rounds += 1
    else:
        before = start

    best, other = (before, point) if before.loss <= point.loss else (point, before)
    stalled = False
    for _ in range(rounds, most):
        low, high = sorted([best.length, other.length])
        if (high - low) * reach < _SHORTEST_MOVE:
            break
        length, margin = _cubic_minimum(best, other, low, high), 0.1 * (high - low)
        if min(high - length, length - low) >= margin:
            stalled = False
        elif stalled or not low < length < high:
            length, stalled = high - margin if high - length < length - low else low + margin, False
        else:
            stalled = True
        point = probe(length)
        if is_too_high(point) or point.loss >= best.loss:
            best, other = (best, point) if best.loss <= point.loss else (point, best)
        elif is_flat(point):
            return point
        else:
            best, other = point, best if point.slope * (other.length - best.length) >= 0 else other
    return best

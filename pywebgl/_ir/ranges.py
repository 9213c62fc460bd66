"""The least and the greatest value that an integer result can have, given those of its inputs.

A rule answers as if integers had no limit. Where its answer passes the type's, the result may have wrapped,
and could be anything. So could the result of a primitive that has no rule here.
"""

import math
import operator
from collections.abc import Callable, Sequence

from . import primitives as ir
from .dtypes import INTEGER_RANGES
from .elementwise import Elementwise
from .graph import Instruction

Range = tuple[int, int]
Rule = Callable[..., Range | None]

_MOST_BITS = 64


def _hull(*ranges: Range) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return min(lows), max(highs)


def _corners(function: Callable[[int, int], int], a: Range, others: Sequence[int]) -> Range:
    """For a function that is monotonic in each operand."""
    values = [function(x, y) for x in a for y in others]
    return min(values), max(values)


def _same(a: Range) -> Range:
    return a


def _magnitude(a: Range) -> Range:
    return max(a[0], -a[1], 0), max(-a[0], a[1])


def _sum(a: Range, b: Range) -> Range:
    return a[0] + b[0], a[1] + b[1]


def _product(a: Range, b: Range) -> Range:
    return _corners(operator.mul, a, b)


def _greater(a: Range, b: Range) -> Range:
    return max(a[0], b[0]), max(a[1], b[1])


def _lesser(a: Range, b: Range) -> Range:
    return min(a[0], b[0]), min(a[1], b[1])


def _quotient(a: Range, b: Range) -> Range:
    divisors = [y for y in (*b, -1, 0, 1) if b[0] <= y <= b[1]]
    return _corners(lambda x, y: x // y if y else 0, a, divisors)


def _remainder(a: Range, b: Range) -> Range:
    high = max(b[1] - 1, 0)
    return min(b[0] + 1, 0), min(high, a[1]) if a[0] >= 0 else high


def _truncated_remainder(a: Range, b: Range) -> Range:
    most = max(_magnitude(b)[1] - 1, 0)
    return max(min(a[0], 0), -most), min(max(a[1], 0), most)


def _power(a: Range, b: Range) -> Range | None:
    most = max(_magnitude(a)[1], 1)
    if most > 1 and b[1] > _MOST_BITS:
        return None
    top = most ** min(max(b[1], 0), _MOST_BITS)
    return 0 if a[0] >= 0 or (b[0] == b[1] and b[0] % 2 == 0) else -top, top


def _any_bits(a: Range, b: Range) -> Range:
    low, high = _hull(a, b)
    top = 1 << max(high, ~low).bit_length()
    return -top if low < 0 else 0, top - 1


def _common_bits(a: Range, b: Range) -> Range:
    masks = [high for low, high in (a, b) if low >= 0]
    return (0, min(masks)) if masks else _any_bits(a, b)


def _counts(b: Range) -> list[int]:
    return [min(max(count, 0), _MOST_BITS) for count in b]


def _shifted_left(a: Range, b: Range) -> Range:
    shifted = _corners(operator.lshift, a, _counts(b))
    return _hull(shifted, (0, 0)) if b[0] < 0 else shifted  # a negative count shifts every bit out


def _shifted_right(a: Range, b: Range) -> Range:
    return _corners(operator.rshift, a, _counts((0, _MOST_BITS) if b[0] < 0 else b))


def _sign(a: Range) -> Range:
    return min(max(a[0], -1), 1), min(max(a[1], -1), 1)


_ROWS: dict[str, Rule] = {
    **dict.fromkeys(("positive", "floor", "ceil", "trunc"), _same),
    **dict.fromkeys(("maximum", "fmax", "clip_below"), _greater),
    **dict.fromkeys(("minimum", "fmin", "clip_above"), _lesser),
    "abs": _magnitude,
    "add": _sum,
    "bitwise_and": _common_bits,
    "bitwise_invert": lambda a: (~a[1], ~a[0]),
    "bitwise_left_shift": _shifted_left,
    "bitwise_or": _any_bits,
    "bitwise_right_shift": _shifted_right,
    "bitwise_xor": _any_bits,
    "cube": lambda a: (a[0] ** 3, a[1] ** 3),
    "floor_divide": _quotient,
    "fmod": _truncated_remainder,
    "hardtanh": lambda a, low, high: _lesser(_greater(a, low), high),
    "multiply": _product,
    "negative": lambda a: (-a[1], -a[0]),
    "pow": _power,
    "random_below": lambda high, low, count: (0, count[1] - 1) if count[0] > 0 else None,
    "relu": lambda a: _greater(a, (0, 0)),
    "remainder": _remainder,
    "sign": _sign,
    "square": lambda a: _product(_magnitude(a), _magnitude(a)),
    "subtract": lambda a, b: (a[0] - b[1], a[1] - b[0]),
    "where": _hull,
}


def _combined(kind: str, counts: Range) -> Rule:
    """The rule for combining between so many elements."""
    if kind == "sum":
        return lambda a: _product(a, counts)
    return (lambda a: _power(a, counts)) if kind == "prod" else _same


def _scattered(kind: str, count: int) -> Rule:
    if kind == "sum":
        return lambda x, updates: _sum(x, _product(updates, (0, count)))
    if kind == "prod":
        return lambda x, updates: (factor := _power(updates, (0, count))) and _product(x, factor)
    return _hull


def rule_for(step: Instruction, steps: Sequence[Instruction]) -> tuple[Rule, Sequence[int]]:
    """The rule for an integer step that is no input or constant, and the steps whose ranges it takes."""
    op, inputs = step.op, step.inputs
    kind = type(op)
    if kind is ir.Iota:
        return lambda: (0, step.shape[op.axis] - 1), ()
    first = steps[inputs[0]]
    if kind is ir.Argsort:
        return lambda: (0, first.shape[-1] - 1), ()
    if kind is ir.Pool and op.kind == "argmax":
        return lambda: (-1, math.prod(first.shape[2:])), ()
    if kind is ir.Cast and first.dtype.kind == "b":
        return lambda: (0, 1), ()
    if kind is Elementwise and op.name in _ROWS:
        return _ROWS[op.name], inputs[op.name == "where" :]
    if kind in ir.MOVEMENTS or kind is ir.Gather or (kind is ir.Cast and first.dtype in INTEGER_RANGES):
        return _same, inputs[:1]
    if kind is ir.Update:
        return _hull, inputs[:2]
    if kind is ir.Reduce:
        count = math.prod([first.shape[axis] for axis in op.axes])
        return _combined(op.kind, (count, count)), inputs
    if kind is ir.Scan:
        return _combined(op.kind, (1, step.shape[op.axis])), inputs
    if kind is ir.Matmul:
        return lambda a, b: _product(_product(a, b), (first.shape[-1], first.shape[-1])), inputs
    if kind is ir.Scatter:
        return _scattered(op.kind, steps[inputs[1]].shape[0]), inputs[::2]
    return lambda: None, ()

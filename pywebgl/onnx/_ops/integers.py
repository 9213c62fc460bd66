"""Reductions of 32-bit integers whose result fits, though a sum on the way to it need not."""

from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array

Function = Callable[[Array], Array]
_SIGN = 2**31
_EXACT_ROOTS = 2**25


def floored_mean(
    total: Callable[[Function], Array], count: Array | int, most: int, signed: bool
) -> tuple[Array, Array]:
    """The mean rounded down, and the remainder, by long division of the sums of the operands' digits.

    `total(digit)` sums `digit` of each operand. No count is above `most`, so digits of a width that
    leaves room for it cannot overflow.
    """
    width = 31 - most.bit_length()
    if width < 1:
        raise ValueError(f"a mean of {most} integers is past the limit of {2**30 - 1}")
    quotient: Any = 0
    remainder: Any = 0
    for shift in reversed(range(0, 32, width)):

        def digit(x: Array, shift: int = shift) -> Array:
            return ((pw.astype(x, pw.uint32) ^ (_SIGN * signed)) >> shift) & (2**width - 1)

        partial = total(digit) + remainder * 2**width
        quotient, remainder = partial // count + quotient * 2**width, partial % count
    return pw.astype(quotient ^ _SIGN, pw.int32) if signed else quotient, remainder


def root_of_squares(x: Array, total: Function) -> Array:
    """The 2-norm, rounded down. Floats give an estimate, which the exact low bits of the sum correct."""
    estimate = pw.sqrt(total(pw.square(pw.astype(x, pw.float32))))
    root, squares = pw.astype(estimate, pw.int32), total(pw.square(pw.astype(x, pw.int32)))
    root = root + (squares - root * root) // (2 * root + 1)
    root = root + pw.astype(squares - root * root > 2 * root, pw.int32)
    root = root - pw.astype(squares - root * root < 0, pw.int32)
    return pw.where(estimate < _EXACT_ROOTS, pw.astype(root, x.dtype), pw.astype(estimate, x.dtype))

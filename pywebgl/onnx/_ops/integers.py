"""Reductions of integers whose result fits, though a sum on the way to it need not."""

from collections.abc import Callable

import numpy as np

import pywebgl as pw

from ..._arrays import Array

Function = Callable[[Array], Array]


def floored_mean(
    total: Callable[[Function], Array], count: Array | int, dtype: np.dtype
) -> tuple[Array, Array]:
    """The mean rounded down, and the remainder. `total(term)` sums `term` of each operand.

    A 64-bit operand is two digits of 32 bits, whose sums fit, and their long division is exact.
    """
    if dtype.itemsize < 8:
        return divmod(total(lambda x: pw.astype(x, pw.int64)), count)
    high, carry = divmod(total(lambda x: pw.astype(x >> 32, pw.int64)), count)
    low_sum = total(lambda x: pw.astype(x & 0xFFFFFFFF, pw.int64))
    (carried, spare), (low, rest) = divmod(carry << 32, count), divmod(low_sum, count)
    extra, remainder = divmod(spare + rest, count)
    return pw.astype((high << 32) + carried + low + extra, dtype), remainder


def root_of_squares(x: Array, total: Function) -> Array:
    """The 2-norm, rounded down. Floats give an estimate, which the exact low bits of the sum correct."""
    estimate = pw.sqrt(total(pw.square(pw.astype(x, pw.float64))))
    root, squares = pw.astype(estimate, pw.int64), total(pw.square(pw.astype(x, pw.int64)))
    excess = squares - root * root
    root = root + pw.astype(excess > 2 * root, pw.int64) - pw.astype(excess < 0, pw.int64)
    return pw.where(estimate < 2.0**48, pw.astype(root, x.dtype), pw.astype(estimate, x.dtype))

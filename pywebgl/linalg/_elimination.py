"""Gaussian elimination, Cholesky's method and substitution, a panel at a time. No stack here is empty."""

import math
from typing import NamedTuple

from .._arrays import core
from .._arrays.array import Array
from .._arrays.elementwise import conj, isfinite, log2, real, rint, sqrt, where
from .._arrays.reductions import all as all_of
from .._arrays.reductions import any as any_of
from .._arrays.reductions import argmax, reduce
from .._ir.dtypes import FLOAT32, INT32, UINT32
from ._loops import panels, repeat
from ._scaling import epsilon, exponent_of, peak, shifted, size_of, squared, times
from ._stacks import (
    adjoint,
    column,
    columns_of,
    diagonal_of,
    entries,
    lower,
    padded,
    reordered,
    row,
    rows_of,
    total,
    upper,
    with_diagonal,
    written,
    zeros,
)

# A pivot counts as zero if it is within this many epsilons of the terms that cancelled to make it.
_NOISE = 2
_PROBES = 3  # with one side of the caller's they fill a texel
_NOISE_OF_SUMS = 8
_ORDINARY_EXPONENT = 32
_FACTORS_IN_A_GROUP = 64


def _substitution_step(k: Array, x: Array, triangle: Array) -> tuple[Array]:
    known = row(x, k) / entries(triangle, (len(x), 1, x.shape[2]), k, k)
    rows = rows_of(x)
    return (where(rows > k, x - column(triangle, k) * known, where(rows == k, known, x)),)


def solve_lower(triangle: Array, x: Array) -> Array:
    """What lies above the diagonal is ignored."""
    for start, end in panels(x.shape[1]):
        sides = x[:, start:end]
        if start:
            sides = sides - triangle[:, start:end, :start] @ x[:, :start]
        (known,) = repeat(_substitution_step, range(end - start), [sides], triangle[:, start:end, start:end])
        x = written(x, known, start, 0)
    return x


def solve_upper(triangle: Array, x: Array) -> Array:
    return core.flip(solve_lower(core.flip(triangle, (1, 2)), core.flip(x, (1,))), (1,))


def _pivot_size(x: Array) -> Array:
    """LAPACK's measure, so that the factors are those of other libraries. Halves cannot overflow."""
    return abs(x.real) / 2 + abs(x.imag) / 2 if x.dtype.kind == "c" else abs(x)


def _elimination_step(k: Array, panel: Array, order: Array) -> tuple[Array, Array]:
    places = rows_of(order)
    best = core.cast(argmax(where(places >= k, _pivot_size(column(panel, k)), -1), 1, keepdims=True), INT32)
    sources = where(places == k, best, where(places == best, k, places))
    pivot = entries(panel, order.shape, best, k)
    multipliers = entries(panel, order.shape, sources, k) / where(pivot == 0, 1, pivot)
    chosen, rows, columns = row(panel, best), rows_of(panel), columns_of(panel)
    swapped = where(rows == k, chosen, where(rows == best, row(panel, k), panel))
    reduced = where(columns == k, multipliers, swapped - multipliers * chosen)
    return where((rows > k) & (columns >= k), reduced, swapped), reordered(order, sources)


def eliminate(a: Array) -> tuple[Array, Array]:
    """L below the diagonal and U on and above it, and the column of the rows of `a` that they multiply to."""
    count, height, width = a.shape
    order = unmoved = rows_of(a, (count, height, 1))
    for start, end in panels(min(height, width)):
        size = end - start
        panel = padded(a[:, start:, start:end], height, size)
        panel, moves = repeat(_elimination_step, range(size), [panel, unmoved])
        panel, moves = panel[:, : height - start], moves[:, : height - start]
        order = written(order, reordered(order, moves + start), start, 0)
        rest = reordered(a, moves + start)
        if end < width:
            right = padded(rest[:, :size, end:], size, width)
            right = solve_lower(with_diagonal(panel[:, :size], 1), right)[:, :, : width - end]
            remainder = rest[:, size:, end:] - panel[:, size:] @ right
            rest = written(written(rest, right, 0, end), remainder, size, end)
        a = written(a, written(rest, panel, 0, start), start, 0)
    return a, order


def _nearest_whole(logarithm: Array) -> Array:
    return where(isfinite(logarithm), rint(logarithm), 0)


class Factored(NamedTuple):
    """Square matrices, divided by powers of two for each row and each column, and then eliminated."""

    triangles: Array
    order: Array
    row_exponents: Array
    column_exponents: Array  # as a column

    @staticmethod
    def of(a: Array) -> "Factored":
        sizes = size_of(a)
        rows = exponent_of(peak(sizes, 2))
        columns = _nearest_whole(peak(log2(sizes) - rows, 1))  # as logarithms, which cannot underflow
        return Factored(*eliminate(shifted(a, -rows - columns)), rows, columns.mT)

    def solve(self, b: Array) -> tuple[Array, Array]:
        """The solutions, and for each matrix whether it is singular to the type's precision."""
        _, size, width = b.shape
        # A side of extreme size is scaled too, so that nothing overflows before the solution does.
        sides = _nearest_whole(peak(log2(size_of(b)) - self.row_exponents, 1))
        sides = where(abs(sides) > _ORDINARY_EXPONENT, sides, 0)
        x = padded(reordered(shifted(b, -self.row_exponents - sides), self.order), size, width + _PROBES)
        # Further sides that follow no pattern reveal a direction in which the matrix has no length.
        seeds = core.cast(rows_of(x) * _PROBES + (columns_of(x) - width) + 1, UINT32) * 0x9E3779B1
        probes = core.cast((seeds ^ (seeds >> 15)) * 0x85EBCA6B >> 8, FLOAT32) * 2.0**-23 - 1
        x = where(columns_of(x) < width, x, probes)
        unit_lower = with_diagonal(lower(self.triangles), 1)
        x = solve_upper(self.triangles, solve_lower(unit_lower, x))
        # If a probe is less than the rounding error of every sum that makes it, that direction is found.
        terms = squared(unit_lower) @ (squared(upper(self.triangles)) @ squared(x[:, :, width:]))
        is_lost = any_of(all_of(terms > (_NOISE_OF_SUMS * epsilon(x)) ** -2, 1), 1)
        return shifted(x[:, :, :width], sides - self.column_exponents), is_lost | self._has_empty_pivot()

    def _has_empty_pivot(self) -> Array:
        sizes = size_of(self.triangles)
        cancelled = total(lower(sizes * sizes.mT, strictly=True), 2)
        return any_of(
            (diagonal_of(sizes) <= _NOISE * epsilon(sizes) * cancelled) & isfinite(cancelled), (1, 2)
        )

    def determinant(self) -> tuple[Array, Array]:
        """A factor that is 0 or near 1, and the exponent of two that goes with it, as 1×1 matrices."""
        exponent, factors = total(self.row_exponents + self.column_exponents, 1), diagonal_of(self.triangles)
        while True:
            exponents = exponent_of(size_of(factors))
            exponent, factors = exponent + total(exponents, 1), shifted(factors, -exponents)
            if (size := factors.shape[1]) == 1:
                break
            group = min(size, _FACTORS_IN_A_GROUP)
            groups = math.ceil(size / group)
            factors = padded(factors, groups * group, 1)
            factors = core.reshape(where(rows_of(factors) < size, factors, 1), (len(factors), groups, group))
            factors = reduce("det", "prod", factors, 2, True)
        crossed = (self.order < self.order.mT) & (rows_of(self.triangles) > columns_of(self.triangles))
        is_odd = total(core.cast(crossed, INT32), (1, 2)) & 1 == 1
        return where(factors == 0, 0, where(is_odd, -factors, factors)), exponent


def _cholesky_step(k: Array, panel: Array) -> tuple[Array]:
    count, height, width = panel.shape
    line = times(column(panel, k), 1 / sqrt(real(entries(panel, (count, height, 1), k, k))))
    columns = columns_of(panel)
    return (where(columns > k, panel - line * conj(line[:, :width].mT), where(columns == k, line, panel)),)


def cholesky_factor(a: Array) -> tuple[Array, Array]:
    """From the lower triangle: the lower factor, and for each pivot whether it fails to be positive."""
    size = a.shape[1]
    factor = zeros(a, size, size)
    for start, end in panels(size):
        panel = a[:, start:, start:end]
        if start:
            panel = panel - factor[:, start:, :start] @ adjoint(factor[:, start:end, :start])
        (panel,) = repeat(_cholesky_step, range(end - start), [padded(panel, size, end - start)])
        factor = written(factor, lower(panel[:, : size - start]), start, start)
    roots = real(diagonal_of(factor))
    positive = roots > math.sqrt(_NOISE * epsilon(a)) * sqrt(real(diagonal_of(a)))
    return with_diagonal(factor, roots), ~positive

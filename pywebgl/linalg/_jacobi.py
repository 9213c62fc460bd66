"""Jacobi's rotations, for Hermitian eigenvalues and for singular values. No stack here is empty.

A step rotates every second pair of neighbouring rows at once, and makes the two change places. Pairs start
at even and at odd rows in turn, so in a sweep of n steps each row meets every other, and the order ends up
reversed. Only neighbours are ever read, which needs no gather.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.elementwise import conj, copysign, isfinite, maximum, real, sqrt, where
from .._arrays.reductions import any as any_of
from .._arrays.sorting import argsort
from .._ir.dtypes import INT32
from ._householder import reflected, triangulate
from ._loops import Step, have_values, repeat
from ._scaling import epsilon, exponent_of, peak, shifted, size_of, squared, times
from ._stacks import (
    adjoint,
    columns_of,
    diagonal_of,
    entries,
    identity,
    padded,
    refused,
    reordered,
    rows_of,
    total,
)

_MOST_SWEEPS = 60
_MOST_ROWS_UNREAD = 4  # up to here, spare sweeps cost less than waiting to ask whether they are needed
_MOST_ROWS_TRACED = 64  # a trace holds every step
_PEAK_EXPONENT = (
    20  # matrices are scaled to this, so that squares of what matters neither overflow nor vanish
)


def _negligible(x: Array) -> float:
    """What is well below the rounding of a scaled matrix's largest entry."""
    return 2.0**_PEAK_EXPONENT * epsilon(x) / 16


def _neighbours(x: Array, axis: int, distance: int) -> Array:
    """What lies `distance` further along. Past the ends it is unspecified."""
    return core.window(x, [distance if at == axis else 0 for at in range(3)], x.shape)


class _Rotations(NamedTuple):
    """A row takes its partner's place: it becomes `partner + (cosine - 1) * partner + sine * row`.

    Written so, the error of a small rotation is small too, and thousands of them keep a matrix orthogonal.
    """

    number: Array
    shrink: Array  # cosine - 1
    sine: Array

    @staticmethod
    def of(number: Array, diagonal: Array, coupling: Array, wanted: Array) -> "_Rotations":
        """From columns: the diagonal, and the entries to its right, which are to vanish where `wanted`."""
        gap = (_neighbours(diagonal, 1, 1) - diagonal) * 0.5
        strength = squared(coupling)
        ratio = 1 / (gap + copysign(sqrt(gap * gap + strength), gap))  # the tangent over the coupling
        cosine = 1 / sqrt(1 + strength * ratio * ratio)
        sine = where(wanted, times(coupling, ratio * cosine), 0)
        shrink = where(wanted, -squared(sine) / (1 + cosine), 0)
        leads = (rows_of(sine) + number) & 1 == 0
        return _Rotations(
            number,
            where(leads, shrink, _neighbours(shrink, 1, -1)),
            where(leads, conj(sine), -_neighbours(sine, 1, -1)),
        )

    def applied(self, x: Array, axis: int = 1) -> Array:
        """To the rows from the left, or their adjoint to the columns from the right."""
        shrink, sine = (self.shrink, self.sine) if axis == 1 else (self.shrink.mT, adjoint(self.sine))
        places = core.iota(x.shape, axis, x)
        leads = (places + self.number) & 1 == 0
        partner = where(leads, _neighbours(x, axis, 1), _neighbours(x, axis, -1))
        is_alone = places == where(leads, core.filled(x.shape[axis] - 1, places), 0)
        return where(is_alone, x, partner + (times(partner, shrink) + sine * x))


def _are_coupled(first: Array, second: Array, coupling: Array, tolerance: float) -> Array:
    """Whether an entry of a Hermitian matrix matters beside its two diagonal entries."""
    return size_of(coupling) > maximum(tolerance * maximum(abs(first), abs(second)), _negligible(first))


def _are_oblique(first: Array, second: Array, product: Array, tolerance: float) -> Array:
    """Whether two rows, with these squared lengths, are both of some length and not at right angles."""
    least = _negligible(first) ** 2
    return (size_of(product) > tolerance * sqrt(first) * sqrt(second)) & (first > least) & (second > least)


def _two_sided_step(number: Array, a: Array, turned: Array) -> tuple[Array, Array]:
    diagonal = real(diagonal_of(a))
    rows = rows_of(diagonal)
    coupling = (entries(a, rows.shape, rows, rows + 1) + conj(entries(a, rows.shape, rows + 1, rows))) * 0.5
    wanted = _are_coupled(diagonal, _neighbours(diagonal, 1, 1), coupling, epsilon(a) / 2)
    rotations = _Rotations.of(number, diagonal, coupling, wanted)
    return rotations.applied(rotations.applied(a), 2), rotations.applied(turned)


def _one_sided_step(number: Array, a: Array, turned: Array) -> tuple[Array, Array]:
    lengths, products = total(squared(a), 2), total(a * conj(_neighbours(a, 1, 1)), 2)
    wanted = _are_oblique(lengths, _neighbours(lengths, 1, 1), products, epsilon(a) / 2)
    rotations = _Rotations.of(number, lengths, products, wanted)
    return rotations.applied(a), rotations.applied(turned)


def _off_diagonal(a: Array, matters: Callable[..., Array], tolerance: float) -> Array:
    diagonal = real(diagonal_of(a))
    return matters(diagonal, diagonal.mT, a, tolerance * epsilon(a)) & (rows_of(a) > columns_of(a))


def _enough_sweeps(size: int, dtype: np.dtype) -> int:
    """For when convergence cannot be watched. Clusters and wide ranges of values take the most."""
    if size <= 2:
        return 3 * (size - 1)
    return math.ceil(math.log2(size) * (3 if np.finfo(dtype).bits == 32 else 4)) + 1


def _converged(
    op: str,
    step: Step,
    a: Array,
    with_vectors: bool,
    unfinished: Callable[[Array], Array],
    outcome: Callable[[Array], Array],
) -> list[Array]:
    """The `outcome` of the rotated matrices, and the rotations' product, which may have no columns."""
    size = a.shape[1]
    if size > _MOST_ROWS_TRACED and not have_values(a):
        raise RuntimeError(
            f"{op}: under pw.compile and pw.vmap, matrices may have at most {_MOST_ROWS_TRACED} values "
            f"to find, not {size}; call it outside, where it takes a whole stack"
        )
    watched = size > _MOST_ROWS_UNREAD and have_values(a)
    turned, sweeps = identity(a, size, size if with_vectors else 0), 0
    while sweeps < (_MOST_SWEEPS if watched else _enough_sweeps(size, a.dtype)):
        if watched and not any_of(unfinished(a)):
            break
        a, turned = repeat(step, range(sweeps * size, (sweeps + 1) * size), [a, turned])
        sweeps += 1
    failed = unfinished(a) | ~isfinite(a)
    message = f"{op}: the iteration did not converge, as happens if a matrix holds NaN or an infinity"
    # Equal values then keep their first order, so that the identity's vectors are the identity.
    return [refused(core.flip(x, [1] * (sweeps % 2)), failed, message) for x in (outcome(a), turned)]


def _scaled(a: Array) -> tuple[Array, Array]:
    exponent = exponent_of(peak(size_of(a), (1, 2))) - _PEAK_EXPONENT
    return shifted(a, -exponent), exponent


def _order_of(values: Array) -> Array:
    return core.cast(argsort(values, axis=1, stable=True), INT32)


def diagonalise(op: str, a: Array, with_vectors: bool) -> list[Array]:
    """The rising eigenvalues of Hermitian matrices, and if asked for their eigenvectors."""
    a, exponent = _scaled(a)
    values, turned = _converged(
        op,
        _two_sided_step,
        a,
        with_vectors,
        lambda a: _off_diagonal((a + adjoint(a)) * 0.5, _are_coupled, 2),
        lambda a: real(diagonal_of(a)),
    )
    order = _order_of(values)
    values = shifted(reordered(values, order), exponent)[:, :, 0]
    return [values, adjoint(reordered(turned, order))] if with_vectors else [values]


def decompose(op: str, a: Array, columns: int) -> list[Array]:
    """The singular values of matrices that are not wide. With `columns`, also so many of U, and V."""
    _, height, width = a.shape
    a, exponent = _scaled(a)
    # The rows of R are short however tall `a` is, and nearer to right angles than its columns.
    blocks, rows = triangulate(a)
    tolerance = 2 + math.sqrt(width)
    rows, turned = _converged(
        op,
        _one_sided_step,
        rows,
        columns > 0,
        lambda rows: _off_diagonal(rows @ adjoint(rows), _are_oblique, tolerance),
        lambda rows: rows,
    )
    exponents = exponent_of(peak(size_of(rows), 2))
    lengths = shifted(sqrt(total(squared(shifted(rows, -exponents)), 2)), exponents)
    order = _order_of(-lengths)
    values = shifted(reordered(lengths, order), exponent)[:, :, 0]
    if not columns:
        return [values]
    left = padded(adjoint(reordered(turned, order)), height, columns)
    left = where(columns_of(left) < width, left, identity(a, height, columns))
    # Reflections normalise the rows, and find directions for those that have no length.
    right_blocks, triangle = triangulate(adjoint(reordered(rows, order)))
    signs = copysign(1, real(diagonal_of(triangle)))
    return [values, reflected(blocks, left), reflected(right_blocks, times(identity(a, width), signs))]

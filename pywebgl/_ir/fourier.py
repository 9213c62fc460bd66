"""The stages of a fast Fourier transform, which the array layer and the kernel have to agree on."""

import math

import numpy as np

RADICES = (4, 2, 3, 5, 7)


def radices_of(length: int) -> tuple[int, ...] | None:
    """One for each stage, or None if the length has another prime factor."""
    found = []
    for radix in RADICES:
        while length % radix == 0:
            found.append(radix)
            length //= radix
    return tuple(found) if length == 1 else None


def unit_roots(steps: np.ndarray, whole: int) -> np.ndarray:
    """`exp(-2j * pi * steps / whole)` for integer steps, in float64. Quarter turns are exact."""
    quarters, rest = np.divmod(4 * steps + whole // 2, whole)
    roots: np.ndarray = np.exp(-0.5j * np.pi / whole * (rest - whole // 2))
    return roots * np.array([1, -1j, -1, 1j])[quarters % 4]


def twiddle_places(radices: tuple[int, ...]) -> list[int]:
    """Where each stage's factors start in the table, at a multiple of 4, and last the table's length."""
    places = [0]
    for stage, radix in enumerate(radices):
        places.append(places[-1] + -(-(radix - 1) * math.prod(radices[:stage]) // 4) * 4)
    return places


def twiddles(radices: tuple[int, ...]) -> np.ndarray:
    """A stage joins `radix` transforms of the length `done`, and turns term `k` of all but the first.

    Its factors are a matrix of `(radix - 1, done)`.
    """
    places = twiddle_places(radices)
    table = np.zeros(places[-1], np.complex128)
    for stage, radix in enumerate(radices):
        done = math.prod(radices[:stage])
        steps = np.arange(1, radix, dtype=np.int64)[:, None] * np.arange(done)
        table[places[stage] :][: steps.size] = unit_roots(steps.ravel(), radix * done)
    return table

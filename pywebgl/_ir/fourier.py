"""What the array layer and the kernel both know of a fast Fourier transform."""

import numpy as np

RADICES = (4, 2, 3, 5, 7)


def radices_of(length: int) -> tuple[int, ...] | None:
    """One for each stage, or None if the length has another prime factor."""
    found = []
    for radix in RADICES:
        while length % radix == 0:
            found.append(radix)
            length //= radix
    if even := [radix for radix in found if radix % 2 == 0]:
        # An even one comes last. Then a real signal's middle term is a plain difference, and exactly real.
        found.append(found.pop(len(even) - 1))
    return tuple(found) if length == 1 else None


def unit_roots(steps: np.ndarray, whole: int) -> np.ndarray:
    """`exp(-2j * pi * steps / whole)` for integer steps, in float64. Quarter turns are exact."""
    quarters, rest = np.divmod(4 * steps + whole // 2, whole)
    roots: np.ndarray = np.exp(-0.5j * np.pi / whole * (rest - whole // 2))
    return roots * np.array([1, -1j, -1, 1j])[quarters % 4]

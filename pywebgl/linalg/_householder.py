"""QR by Householder's reflections, with LAPACK's signs. No stack here is empty."""

from typing import NamedTuple

import numpy as np

from .._arrays.array import Array
from .._arrays.elementwise import conj, copysign, imag, real, sqrt, where
from ._loops import panels, repeat
from ._scaling import epsilon, exponent_of, is_complex, peak, shifted, size_of, squared
from ._stacks import (
    adjoint,
    column,
    columns_of,
    entries,
    lower,
    padded,
    rows_of,
    total,
    upper,
    with_diagonal,
    written,
    zeros,
)


class Reflections(NamedTuple):
    """The product of a panel's reflections is `I - vectors @ weights @ adjoint(vectors)`."""

    vectors: Array
    weights: Array

    def of(self, x: Array, inverse: bool = False) -> Array:
        weights = adjoint(self.weights) if inverse else self.weights
        return x - self.vectors @ (weights @ (adjoint(self.vectors) @ x))


def _reflection_step(k: Array, panel: Array, weights: Array) -> tuple[Array, Array]:
    line = column(panel, k)
    places = rows_of(line)
    head = entries(panel, (len(panel), 1, 1), k, k)
    tail = total(where(places > k, squared(line), 0), 1)
    unwanted = tail + squared(imag(head)) if is_complex(head) else tail
    # Squares below this have lost digits, and are far below the rounding of a column whose peak is 1.
    is_done = unwanted < float(np.finfo(tail.dtype).tiny) / epsilon(tail)
    image = where(is_done, head, -copysign(sqrt(tail + squared(head)), real(head)))
    weight = where(is_done, 0, (image - head) / image)
    vector = where(places > k, line * where(is_done, 0, 1 / (head - image)), places == k)
    # Left of column k these are products with the earlier vectors, which the weights need.
    products = total(conj(vector) * panel, 1)
    rows, columns = rows_of(panel), columns_of(panel)
    finished = where(rows == k, image, vector)
    changed = where(columns == k, finished, panel - vector * (conj(weight) * products))
    added = where(rows_of(weights) == k, weight, -weight * total(weights * conj(products), 2))
    return where((rows >= k) & (columns >= k), changed, panel), where(
        columns_of(weights) == k, added, weights
    )


def triangulate(a: Array) -> tuple[list[Reflections], Array]:
    """Q as reflections, and R without the rows that are all zero."""
    _, height, width = a.shape
    exponents = exponent_of(peak(size_of(a), 1))
    a, blocks = shifted(a, -exponents), []
    for start, end in panels(min(height, width)):
        size = end - start
        panel = padded(a[:, start:, start:end], height, size)
        panel, weights = repeat(_reflection_step, range(size), [panel, zeros(a, size, size)])
        panel = panel[:, : height - start]
        blocks.append(Reflections(with_diagonal(lower(panel), 1), weights))
        if end < width:
            a = written(a, blocks[-1].of(a[:, start:, end:], inverse=True), start, end)
        a = written(a, panel[:, :size], start, start)
    return blocks, shifted(upper(a[:, : min(height, width)]), exponents)


def reflected(blocks: list[Reflections], x: Array) -> Array:
    """`Q @ x`."""
    for block in reversed(blocks):
        start = x.shape[1] - block.vectors.shape[1]
        x = written(x, block.of(x[:, start:]), start, 0)
    return x

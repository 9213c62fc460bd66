"""Statistics of several variables together: covariance, and histograms with several axes."""

import functools
import operator
from typing import Any

import numpy as np

from .._ir.dtypes import BOOL, INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, as_arrays, converted, first_array
from .cumulative import diff
from .elementwise import maximum, minimum, sqrt, where
from .grids import ix_
from .indexing import index_array, scatter_rows
from .inspection import ndim
from .manipulation import concat
from .operands import inexact, require, vector
from .reductions import widened
from .shapes import as_shape
from .sorting import searchsorted
from .statistics import histogram
from .views import with_rank

__all__ = ["corrcoef", "cov", "digitize", "histogram2d", "histogram_bin_edges", "histogramdd"]


def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
    *,
    dtype: Any = None,
) -> Array:
    """The covariance matrix of the rows of `m` and `y`, or without `rowvar` of their columns."""
    like = first_array((m, y, fweights, aweights))
    tables = [widened(converted("cov", x, dtype, like)) for x in (m, y) if x is not None]
    if any(x.ndim > 2 for x in tables):
        raise ValueError("cov: the data has more than two axes")
    x = concat([x.T if x.ndim == 2 and not rowvar else with_rank(x, 2) for x in tables])
    lost = int(not bias) if ddof is None else ddof
    often, trust = (_weights(w, x) for w in (fweights, aweights))
    weights = often * trust
    total = weights.sum()
    centred = x - (x * weights).sum(1, keepdims=True) / total
    freedom = maximum(total - lost * ((weights * trust).sum() / total), 0)
    result = ((centred * weights) @ centred.T.conj() / freedom).squeeze()
    return converted("cov", result, dtype, None)


def _weights(given: ArrayLike, x: Array) -> Array:
    if given is None:
        return core.filled(1, x.real, x.shape[1:])
    weights = converted("cov", given, x.real.dtype, x)
    if weights.shape != x.shape[1:]:
        raise ValueError(f"cov: weights of shape {weights.shape} do not suit {x.shape[1]} observations")
    return require(weights, index_array("cov", given, x) >= 0, "cov: a weight is negative")


def corrcoef(x: ArrayLike, y: ArrayLike = None, rowvar: bool = True, *, dtype: Any = None) -> Array:
    """Pearson's correlation coefficients, for the arguments of `cov`."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    spread = sqrt(covariance.diagonal().real)
    result = covariance / spread[:, None] / spread
    return result if result.dtype.kind == "c" else result.clip(-1, 1)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The bin of each value, among edges that rise or fall. With `right`, a bin includes its upper edge."""
    values, edges = as_arrays("digitize", x, bins)
    side, known = "left" if right else "right", index_array("digitize", bins, values)
    if edges.size < 2 or edges.ndim != 1:
        return searchsorted(edges, values, side)
    monotonic = (known[1:] >= known[:-1]).all() | (known[1:] <= known[:-1]).all()
    falling = require(edges[0] > edges[-1], monotonic, "digitize: the edges must rise or fall")
    found = searchsorted(where(falling, edges[::-1], edges), values, side)
    return core.snapshot(where(falling, edges.size - found, found))


def histogram_bin_edges(
    a: ArrayLike, bins: ArrayLike = 10, range: Any = None, weights: ArrayLike = None
) -> Array:
    """The edges that `histogram` would use."""
    return histogram(a, bins, range)[1]


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, list[Array]]:
    """The count in each cell, and the edges along each axis. `sample` has a row for each point.

    A list or tuple instead holds a vector for each coordinate. `bins` and `range` may differ by axis.
    """
    op = "histogramdd"
    if not isinstance(sample, (list, tuple)) or ndim(sample[0]) == 0:
        sample = list(with_rank(as_array(op, sample).T, 2))
    lines = [vector(op, x, first_array((*sample, weights))) for x in sample]
    bins = list(bins) if np.iterable(bins) else [bins] * len(lines)
    limits = [None] * len(lines) if range is None else range
    if not len(bins) == len(limits) == len(lines) or len({x.size for x in lines}) > 1:
        raise ValueError(f"{op}: the coordinates, bins and ranges differ in number or length")
    edges = [histogram_bin_edges(*each) for each in zip(lines, bins, limits, strict=True)]
    shape = as_shape(op, [x.size - 1 for x in edges])
    cell, inside = core.constant(0, (), INT32, lines[0]), core.constant(True, (), BOOL, lines[0])
    for x, marks in zip(lines, edges, strict=True):
        cell = (
            cell * (marks.size - 1)
            + minimum(core.cast(searchsorted(marks, x, "right"), INT32), marks.size - 1)
            - 1
        )
        inside = inside & (x >= marks[0]) & (x <= marks[-1])
    amounts = core.filled(1, cell) if weights is None else widened(as_array(op, weights, cell))
    if amounts.shape != cell.shape:
        raise ValueError(f"{op}: weights of shape {amounts.shape} do not suit {cell.size} points")
    counts = scatter_rows(
        "sum", core.filled(0, amounts, shape), 0, len(shape), where(inside, cell, -1), amounts
    )
    counts = inexact(op, counts)
    if density:
        counts = functools.reduce(operator.truediv, ix_(*map(diff, edges)), counts / counts.sum())
    return counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array, Array]:
    """`histogramdd` of the points (x, y): the counts, with x along the first axis, and the edges."""
    shared = isinstance(bins, (int, np.integer)) or len(bins) != 2
    counts, (across, up) = histogramdd(
        as_arrays("histogram2d", x, y), [bins, bins] if shared else bins, range, density, weights
    )
    return counts, across, up

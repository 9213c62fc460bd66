"""The gamma, Poisson, binomial and hypergeometric samplers, from which most distributions are made.

The textbook tests of acceptance subtract large, nearly equal terms. They are rearranged here for float32.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from .._arrays import core
from .._arrays.array import Array
from .._arrays.elementwise import exp, floor, log, log1p, maximum, minimum, rint, sqrt, where
from .._arrays.manipulation import pad, stack
from .._arrays.reductions import softmax
from .._arrays.sorting import searchsorted
from .._ir.dtypes import FLOAT32, INT32, INT64, UINT32
from .draw import Draw


def gamma_parts(draw: Draw, shape: Array) -> tuple[Array, Array]:
    """A gamma variate as `body * exp(shrink)`, which a small shape cannot underflow (Marsaglia and Tsang)."""
    d = where(shape < 1, shape + 1, shape) - 1 / 3

    def propose(rounds: Draw) -> tuple[Array, Array]:
        t = rounds.gaussian() / sqrt(9 * d)
        series = t * t * t * t * (-1 / 4 + t * (1 / 5 + t * (-1 / 6 + t * (1 / 7 - t / 8))))
        rest = where(abs(t) < 0.1, series, log1p(t) - t * (1 - t * (1 / 2 - t / 3)))
        return t, (t > -1) & (-rounds.exponential() < 3 * d * rest)

    root = 1 + draw.first_accepted(8, propose, core.filled(0, d))  # 95% are accepted
    return d * root * root * root, where(shape < 1, -draw.exponential() / shape, 0)


def gamma(draw: Draw, shape: Array) -> Array:
    body, shrink = gamma_parts(draw, shape)
    return body * exp(shrink)


def log_gamma(draw: Draw, shape: Array) -> Array:
    body, shrink = gamma_parts(draw, shape)
    return log(body) + shrink


def _log_poisson(count: Array, excess: Array, mean: Array) -> Array:
    """The log of Poisson's mass, in Loader's saddle-point form. `excess` is `count - mean`."""
    v = excess / (count + mean)
    series = excess * v + 2 * count * v * v * v * (1 / 3 + v * v * (1 / 5 + v * v / 7))
    deviance = where(abs(v) < 0.1, series, count * log(count / mean) - excess)
    stirling = (1 / 12) / (count + (1 / 30) / (count + (53 / 210) / (count + (195 / 371) / (count + 1))))
    inside = -deviance - stirling - 0.5 * log(count * math.tau)
    return where(count > 0, inside, where(count == 0, -mean, -math.inf))


# Below this mean all but 10**-9 of the mass is on the first values, which are then searched.
_SMALL_MEAN, _FIRST_VALUES = 2, 16
_LONGEST_TABLE = 2**14
# The width of Stadlober's hat is linear in the spread.
_HAT = 2 * math.sqrt(2 / math.e), 3 - 2 * math.sqrt(3 / math.e)


def _counts(
    draw: Draw, mean: Array, variance: Array, cells: list[tuple[Any, int]], rounds: int, bound: float | None
) -> Array:
    """A count k whose mass is a product of Poisson masses, one for each cell's `total + sign * k`.

    It is found as an offset from the mean's floor, so that large counts keep their last digits. `bound` is
    one on the variance, if the host knows it and all elements share their parameters.
    """
    base = floor(mean)

    def log_mass(offset: Array) -> Array:
        excess = offset - (mean - base)
        terms = [
            _log_poisson(total + sign * base + sign * offset, sign * excess, total + sign * mean)
            for total, sign in cells
        ]
        return functools.reduce(operator.add, terms)

    if bound is not None and (reach := int(7 * math.sqrt(bound)) + 8) < _LONGEST_TABLE // 2:
        masses = log_mass(core.cast(core.iota((2 * reach,), 0, mean) - reach, FLOAT32))
        steps = weighted(draw, softmax(masses)) - reach
    else:
        peak = maximum(log_mass(core.filled(0, base)), log_mass(core.filled(1, base)))
        width = sqrt(variance + 0.5) * _HAT[0] + _HAT[1]

        def propose(rounds: Draw) -> tuple[Array, Array]:  # the ratio of uniforms
            u = rounds.inside()
            offset = floor(mean - base + 0.5 + width * (rounds.inside() - 0.5) / u)
            return offset, 2 * log(u) <= log_mass(offset) - peak

        values = core.cast(core.iota((_FIRST_VALUES, *[1] * len(draw.shape)), 0, mean), FLOAT32)
        running = core.scan("sum", exp(log_mass(values - base) - peak), 0)
        searched = (running <= draw.unit() * running[-1]).sum(0, FLOAT32) - base
        steps = where(
            mean < _SMALL_MEAN, searched, draw.first_accepted(rounds, propose, core.filled(0, base))
        )
    wide = INT32 if bound is not None and bound < 2**28 else INT64
    return core.cast(base, wide) + core.cast(core.cast(steps, INT32), wide)


def weighted(draw: Draw, p: Array) -> Array:
    """Indices, with the probabilities in the vector `p`. Integer sums are the same on every backend."""
    edges = core.scan("sum", core.cast(rint(p * 2.0**31), UINT32), 0)
    return searchsorted(edges, draw.stream.below(edges[-1], draw.shape), side="right")


def poisson(draw: Draw, mean: Array, bound: float | None = None) -> Array:
    return _counts(draw, mean, mean, [(0, 1)], 32, bound)  # over 50% are accepted


def binomial(draw: Draw, n: Array, p: Array, q: Array, bound: float | None = None) -> Array:
    """`n` holds integers, and `q` is `1 - p`."""
    trials, rare = core.cast(n, FLOAT32), minimum(p, q)
    k = _counts(draw, trials * rare, trials * rare * (1 - rare), [(0, 1), (trials, -1)], 36, bound)  # 44%
    return where(p > q, n - k, k)


def hypergeometric(draw: Draw, good: Array, bad: Array, sample: Array, bound: float | None = None) -> Array:
    """All three hold integers. The count is drawn for the smallest cell of their two by two table."""
    total = good + bad
    few, taken = minimum(good, bad), minimum(sample, total - sample)
    m, n, size, rest = (core.cast(x, FLOAT32) for x in (few, taken, maximum(total, 2), total - few - taken))
    mean = m / size * n
    variance = mean * (1 - m / size) * (size - n) / (size - 1)
    k = _counts(draw, mean, variance, [(0, 1), (m, -1), (n, -1), (rest, 1)], 48, bound)  # 36%
    k = where(good > bad, taken - k, k)
    return where(sample > taken, good - k, k)


def shared_out(
    draw: Draw, totals: Array, weights: Array, left_share: Callable[[Draw, Array, Array, Array], Array]
) -> Array:
    """`totals` divided among the last axis of `weights`, by halving that axis again and again.

    `left_share(draw, count, left, right)` draws how many of `count` go to the half of weight `left`.
    """
    size = weights.shape[-1]
    levels = max(size - 1, 0).bit_length()
    weights = pad(weights, {-1: (0, 2**levels - size)})
    counts = core.broadcast(totals, draw.shape)[..., None]
    for level in range(levels):
        halves = core.reshape(weights, (*weights.shape[:-1], 2**level, 2, 2 ** (levels - level - 1))).sum(-1)
        left = left_share(draw.with_shape(counts.shape), counts, halves[..., 0], halves[..., 1])
        counts = core.reshape(stack([left, counts - left], -1), (*draw.shape, 2 ** (level + 1)))
    return counts[..., :size]

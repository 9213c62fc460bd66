"""The distributions of counts."""

import math
from collections.abc import Callable
from typing import Any

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, converted, first_array
from .._arrays.elementwise import ceil, exp2, expm1, floor, log1p, maximum, minimum, where
from .._arrays.indexing import index_array
from .._arrays.manipulation import concat
from .._arrays.random_bits import Stream
from .._ir.dtypes import FLOAT32
from . import samplers
from .draw import POSITIVE, PROBABILITY, Draw, Rule, result_shape

# Counts are drawn in float32 as an offset from their mean, which serves up to here.
_LARGEST = 1e12
_COUNT: Rule = ("a whole number from 0 to 10**12", lambda x: (x >= 0) & (x <= _LARGEST) & (x % 1 == 0))
_MEAN: Rule = ("from 0 to 10**12", lambda x: (x >= 0) & (x <= _LARGEST))


def _bound(draw: Draw, variance: Callable[..., Any]) -> float | None:
    """A bound on the mean and the variance, if every parameter is one number on the host."""
    return None if any(isinstance(x, Array) or x.ndim for x in draw.given) else float(variance(*draw.given))


def _whole(draw: Draw, at: int) -> Array:
    return converted(draw.op, draw.given[at], int, draw.like)


def _binomial_share(draw: Draw, count: Array, left: Array, right: Array) -> Array:
    total = where(left + right > 0, left + right, 1)
    return samplers.binomial(draw, count, left / total, where(left > 0, right / total, 1))


def _hypergeometric_share(draw: Draw, count: Array, left: Array, right: Array) -> Array:
    return samplers.hypergeometric(draw, left, right, count)


class Discrete:
    _stream: Stream

    def poisson(self, lam: ArrayLike = 1.0, size: Any = None) -> Array:
        """Counts of events, with the mean `lam`."""
        draw = Draw("poisson", self._stream, size, lam=(lam, _MEAN))
        return draw.result(samplers.poisson(draw, draw.parameters[0], _bound(draw, float)), int)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Any = None) -> Array:
        """The successes in `n` trials that each succeed with probability `p`."""
        draw = Draw("binomial", self._stream, size, n=(n, _COUNT), p=(p, PROBABILITY))
        q = converted("binomial", 1 - draw.given[1], FLOAT32, draw.like)
        bound = _bound(draw, lambda n, p: n * min(p, 1 - p))
        return draw.result(samplers.binomial(draw, _whole(draw, 0), draw.parameters[1], q, bound), int)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Any = None) -> Array:
        """The failures before `n` successes."""
        draw = Draw("negative_binomial", self._stream, size, n=(n, POSITIVE), p=(p, PROBABILITY))
        n, p = draw.given
        draw.require((1 - p) * (n + 10 * n**0.5) <= _LARGEST * p, "p is too small for that n")
        odds = converted(draw.op, (1 - p) / p, FLOAT32, draw.like)
        return draw.result(samplers.poisson(draw, samplers.gamma(draw, draw.parameters[0]) * odds), int)

    def geometric(self, p: ArrayLike, size: Any = None) -> Array:
        """The trials up to and including the first success."""
        draw = Draw(
            "geometric", self._stream, size, p=(p, ("above 0 and at most 1", lambda p: (p > 0) & (p <= 1)))
        )
        return draw.result(maximum(ceil(draw.exponential() / -log1p(-draw.parameters[0])), 1), int)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Any = None
    ) -> Array:
        """The good items among `nsample` that are taken without replacement."""
        draw = Draw(
            "hypergeometric",
            self._stream,
            size,
            ngood=(ngood, _COUNT),
            nbad=(nbad, _COUNT),
            nsample=(nsample, _COUNT),
        )
        good, bad, sample = draw.given
        draw.require(sample - bad <= good, "nsample must be at most ngood + nbad")
        return draw.result(
            samplers.hypergeometric(
                draw, _whole(draw, 0), _whole(draw, 1), _whole(draw, 2), _bound(draw, min)
            ),
            int,
        )

    def logseries(self, p: ArrayLike, size: Any = None) -> Array:
        """Counts k from 1 up, with a mass in proportion to `p ** k / k`."""
        draw = Draw(
            "logseries", self._stream, size, p=(p, ("at least 0 and below 1", lambda p: (p >= 0) & (p < 1)))
        )
        # A geometric count, whose chance of stopping is (1 - p) to an evenly spread power.
        stopping = converted("logseries", 1 - draw.given[0], FLOAT32, draw.like) ** draw.inside()
        return draw.result(maximum(ceil(draw.exponential() / -log1p(-stopping)), 1), int)

    def zipf(self, a: ArrayLike, size: Any = None) -> Array:
        """Counts k from 1 up, with a mass in proportion to `k ** -a`. As in NumPy, they stop at 2**63."""
        draw = Draw("zipf", self._stream, size, a=(a, ("above 1", lambda a: a > 1)))
        excess = minimum(converted("zipf", draw.given[0] - 1, FLOAT32, draw.like), 100)
        beyond = exp2(-63 * excess)

        def propose(rounds: Draw) -> tuple[Array, Array]:  # Devroye's method
            k = floor((beyond + rounds.inside() * (1 - beyond)) ** (-1 / excess))
            return k, rounds.unit() * k * -expm1(-excess * log1p(1 / k)) <= -expm1(-excess * math.log(2))

        return draw.result(draw.first_accepted(20, propose, core.filled(1, excess)), int)  # 69% are accepted

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Any = None) -> Array:
        """How many of `n` trials end in each outcome. The last outcome takes the probability that is left."""
        draw = Draw("multinomial", self._stream, None, n=(n, _COUNT))
        p = index_array(draw.op, pvals, draw.like)
        if p.ndim == 0 or p.shape[-1] == 0:
            raise ValueError("multinomial: pvals needs at least one outcome")
        rest = 1 - p[..., :-1].sum(-1)
        draw.require(
            ((p >= 0) & (p <= 1)).all() & (rest > -1e-5).all(), "pvals must be probabilities that sum to 1"
        )
        draw.like = first_array((draw.like, p))
        # Rounding must not hand a share to a last outcome that has none.
        last = rest + (p[..., -1] - rest) * (abs(rest - p[..., -1]) < 1e-5)
        first, last = (converted(draw.op, x, FLOAT32, draw.like) for x in (p[..., :-1], last))
        draw.shape = result_shape(draw.op, size, draw.shape, p.shape[:-1])
        weights = concat([first, maximum(last, 0)[..., None]], -1)
        return draw.result(samplers.shared_out(draw, _whole(draw, 0), weights, _binomial_share), int)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Any = None, method: str = "marginals"
    ) -> Array:
        """How many items of each colour are among `nsample` that are taken without replacement."""
        draw = Draw(
            "multivariate_hypergeometric",
            self._stream,
            None,
            colors=(colors, _COUNT),
            nsample=(nsample, _COUNT),
        )
        if draw.given[0].ndim != 1 or draw.given[1].ndim:
            raise ValueError(f"{draw.op}: colors is a vector, and nsample is one number")
        draw.require(draw.given[1] <= draw.given[0].sum(), "nsample must be at most the sum of colors")
        draw.shape = result_shape(draw.op, size)
        return draw.result(
            samplers.shared_out(draw, _whole(draw, 1), _whole(draw, 0), _hypergeometric_share), int
        )

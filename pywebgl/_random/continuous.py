"""The distributions of floats."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, as_array, nested_array
from .._arrays.dtypes import as_dtype, is_scalar, result_type
from .._arrays.elementwise import atan, exp, expm1, hypot, log, log1p, rint, sqrt, square, tan, where
from .._arrays.indexing import index_array, store
from .._arrays.operands import inexact, one_of, writable
from .._arrays.random_bits import Stream
from .._arrays.reductions import softmax
from .._ir.dtypes import FLOAT32, FLOAT64
from . import samplers
from .draw import ANY, NOT_NEGATIVE, POSITIVE, Draw, result_shape


def float_type(op: str, dtype: Any) -> np.dtype:
    result = as_dtype(op, dtype)
    if result.kind != "f":
        raise TypeError(f"{op}: {result} is not a float type")
    return result


def _delivered(op: str, x: Array, out: Array | None) -> Array:
    return x if out is None else store(op, writable(op, out), x)


def _chisquare(draw: Draw, df: Array, nonc: Array | None = None) -> Array:
    if nonc is None:
        return 2 * samplers.gamma(draw, df / 2)
    return _chisquare(draw, df + 2 * core.cast(samplers.poisson(draw, nonc / 2), FLOAT32))


class Continuous:
    _stream: Stream

    def _standard(self, op: str, size: Any, out: Array | None, **named: Any) -> Draw:
        draw = Draw(op, self._stream, out.shape if size is None and out is not None else size, **named)
        if out is not None:
            draw.like = writable(op, out)
            if draw.shape != out.shape:
                raise ValueError(f"{op}: the size {draw.shape} is not that of out, {out.shape}")
        return draw

    def random(self, size: Any = None, dtype: Any = FLOAT32, out: Array | None = None) -> Array:
        """Floats spread evenly over [0, 1)."""
        draw = self._standard("random", size, out)
        dtype = float_type("random", dtype if out is None else out.dtype)
        return _delivered("random", draw.result(draw.unit(dtype)), out)

    def standard_normal(self, size: Any = None, dtype: Any = FLOAT32, out: Array | None = None) -> Array:
        """Gaussian floats of mean 0 and standard deviation 1."""
        draw = self._standard("standard_normal", size, out)
        dtype = float_type(draw.op, dtype if out is None else out.dtype)
        return _delivered(draw.op, draw.result(draw.gaussian(result_type(dtype, FLOAT32)), dtype), out)

    def standard_exponential(
        self, size: Any = None, dtype: Any = FLOAT32, *, out: Array | None = None
    ) -> Array:
        """Exponential floats of mean 1."""
        draw = self._standard("standard_exponential", size, out)
        dtype = float_type(draw.op, dtype)
        return _delivered(
            draw.op,
            draw.result(-log1p(-draw.unit(dtype)) if dtype == FLOAT64 else draw.exponential(), dtype),
            out,
        )

    def standard_gamma(
        self, shape: ArrayLike, size: Any = None, dtype: Any = FLOAT32, out: Array | None = None
    ) -> Array:
        """Gamma floats of mean `shape`."""
        draw = self._standard("standard_gamma", size, out, shape=(shape, NOT_NEGATIVE))
        return _delivered(
            draw.op, draw.result(samplers.gamma(draw, *draw.parameters), float_type(draw.op, dtype)), out
        )

    def _placed(
        self, op: str, loc: ArrayLike, scale: ArrayLike, size: Any, standard: Callable[[Draw], Array]
    ) -> Array:
        draw = Draw(op, self._stream, size, loc=(loc, ANY), scale=(scale, NOT_NEGATIVE))
        return draw.result(standard(draw) * draw.exact(1) + draw.exact(0))

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Any = None) -> Array:
        """Floats spread evenly from `low` to `high`."""
        draw = Draw("uniform", self._stream, size, low=(low, ANY), high=(high, ANY))
        low, high = (float(x) if is_scalar(x) else draw.exact(at) for at, x in enumerate((low, high)))
        return draw.result(draw.unit() * (high - low) + low)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """Gaussian floats of mean `loc` and standard deviation `scale`."""
        if not isinstance(scale, Array) and np.any(np.less(scale, 0)):
            raise ValueError("normal: the scale is negative")
        draw = Draw("normal", self._stream, size, loc=(loc, ANY), scale=(scale, ANY))
        return draw.result(draw.gaussian() * draw.exact(1) + draw.exact(0))

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """The double exponential distribution around `loc`."""
        return self._placed("laplace", loc, scale, size, lambda draw: draw.sign() * draw.exponential())

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """The logistic distribution around `loc`."""
        return self._placed(
            "logistic", loc, scale, size, lambda draw: draw.sign() * log(2 / draw.inside() - 1)
        )

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """Gumbel's distribution of maxima, with its mode at `loc`."""
        return self._placed("gumbel", loc, scale, size, lambda draw: -log(-log1p(-draw.inside())))

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Any = None) -> Array:
        """Floats whose logarithm is Gaussian, with that `mean` and standard deviation."""
        draw = Draw("lognormal", self._stream, size, mean=(mean, ANY), sigma=(sigma, NOT_NEGATIVE))
        return draw.result(exp(draw.gaussian() * draw.exact(1) + draw.exact(0)))

    def exponential(self, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """Exponential floats of mean `scale`."""
        return self._placed("exponential", 0.0, scale, size, Draw.exponential)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """The length of a pair of Gaussian floats of standard deviation `scale`."""
        return self._placed("rayleigh", 0.0, scale, size, lambda draw: sqrt(2 * draw.exponential()))

    def standard_cauchy(self, size: Any = None) -> Array:
        """The Cauchy distribution, with its quartiles at -1 and 1."""
        draw = Draw("standard_cauchy", self._stream, size)
        return draw.result(draw.sign() / tan(draw.inside() * (math.pi / 2)))

    def pareto(self, a: ArrayLike, size: Any = None) -> Array:
        """The Pareto II, or Lomax, distribution of shape `a`, which starts at 0."""
        draw = Draw("pareto", self._stream, size, a=(a, POSITIVE))
        return draw.result(expm1(draw.exponential() / draw.parameters[0]))

    def power(self, a: ArrayLike, size: Any = None) -> Array:
        """Floats from 0 to 1, with a density of `a * x ** (a - 1)`."""
        draw = Draw("power", self._stream, size, a=(a, POSITIVE))
        return draw.result(exp(-draw.exponential() / draw.parameters[0]))

    def weibull(self, a: ArrayLike, size: Any = None) -> Array:
        """Weibull's distribution of shape `a`."""
        draw = Draw("weibull", self._stream, size, a=(a, NOT_NEGATIVE))
        (a,) = draw.parameters
        return draw.result(where(a == 0, 0, draw.exponential() ** (1 / a)))

    def triangular(self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Any = None) -> Array:
        """Floats whose density rises from `left` to `mode`, and falls to `right`."""
        draw = Draw("triangular", self._stream, size, left=(left, ANY), mode=(mode, ANY), right=(right, ANY))
        left, mode, right = draw.given
        draw.require(
            (left <= mode) & (mode <= right) & (left < right), "left, mode and right must be in order"
        )
        (left, mode, right), u = map(draw.exact, range(3)), draw.unit()
        width = right - left
        rising, falling = (
            left + sqrt(u * width * (mode - left)),
            right - sqrt((1 - u) * width * (right - mode)),
        )
        return draw.result(where(u * width < mode - left, rising, falling))

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """Gamma floats of mean `shape * scale`."""
        draw = Draw("gamma", self._stream, size, shape=(shape, NOT_NEGATIVE), scale=(scale, NOT_NEGATIVE))
        return draw.result(samplers.gamma(draw, draw.parameters[0]) * draw.exact(1))

    def beta(self, a: ArrayLike, b: ArrayLike, size: Any = None) -> Array:
        """Beta floats from 0 to 1, of mean `a / (a + b)`."""
        draw = Draw("beta", self._stream, size, a=(a, POSITIVE), b=(b, POSITIVE))
        (x, shrink_x), (y, shrink_y) = (samplers.gamma_parts(draw, shape) for shape in draw.parameters)
        return draw.result(x / (x + y * exp(shrink_y - shrink_x)))

    def chisquare(self, df: ArrayLike, size: Any = None) -> Array:
        """The sum of `df` squared Gaussian floats."""
        draw = Draw("chisquare", self._stream, size, df=(df, POSITIVE))
        return draw.result(_chisquare(draw, *draw.parameters))

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Any = None) -> Array:
        """`chisquare`, of Gaussian floats whose squared means sum to `nonc`."""
        draw = Draw("noncentral_chisquare", self._stream, size, df=(df, POSITIVE), nonc=(nonc, NOT_NEGATIVE))
        return draw.result(_chisquare(draw, *draw.parameters))

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Any = None) -> Array:
        """Fisher's F: the ratio of two `chisquare` floats, each over its degrees of freedom."""
        draw = Draw("f", self._stream, size, dfnum=(dfnum, POSITIVE), dfden=(dfden, POSITIVE))
        above, below = (samplers.log_gamma(draw, df / 2) - log(df) for df in draw.parameters)
        return draw.result(exp(above - below))

    def noncentral_f(self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Any = None) -> Array:
        """`f`, with a `noncentral_chisquare` numerator."""
        draw = Draw(
            "noncentral_f",
            self._stream,
            size,
            dfnum=(dfnum, POSITIVE),
            dfden=(dfden, POSITIVE),
            nonc=(nonc, NOT_NEGATIVE),
        )
        above, below, nonc = draw.parameters
        return draw.result(_chisquare(draw, above, nonc) * below / (_chisquare(draw, below) * above))

    def standard_t(self, df: ArrayLike, size: Any = None) -> Array:
        """Student's t with `df` degrees of freedom."""
        draw = Draw("standard_t", self._stream, size, df=(df, POSITIVE))
        (df,) = draw.parameters
        return draw.result(draw.gaussian() * sqrt(df / _chisquare(draw, df)))

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Any = None) -> Array:
        """The inverse Gaussian distribution."""
        draw = Draw("wald", self._stream, size, mean=(mean, POSITIVE), scale=(scale, POSITIVE))
        mean, scale = draw.parameters
        y = square(draw.gaussian()) * mean / (2 * scale)
        ratio = 1 + y + sqrt(y) * sqrt(y + 2)  # the larger of two roots, whose product is 1
        return draw.result(mean * where(draw.unit() * (1 + ratio) < ratio, 1 / ratio, ratio))

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Any = None) -> Array:
        """Angles from -pi to pi, gathered around `mu` more tightly as `kappa` grows."""
        draw = Draw("vonmises", self._stream, size, mu=(mu, ANY), kappa=(kappa, NOT_NEGATIVE))
        mu, kappa = draw.parameters
        # Best and Fisher's wrapped Cauchy hat, in half angles so that no value of kappa cancels.
        root = hypot(1, 2 * kappa)
        least = (1 + 1 / (root + 2 * kappa)) / 2
        narrowing = sqrt(least / (least + 2 * kappa))

        def propose(rounds: Draw) -> tuple[Array, Array]:
            t = narrowing * tan(rounds.inside() * 1.5707963)
            c = least + 2 * kappa * t * t / (1 + t * t)
            return t, log(c) + 1 - c >= -rounds.exponential()

        angle = mu + 2 * atan(draw.first_accepted(20, propose, core.filled(0, kappa))) * draw.sign()  # 65%
        return draw.result(angle - rint(angle / math.tau) * math.tau)

    def dirichlet(self, alpha: ArrayLike, size: Any = None) -> Array:
        """Vectors of shares that sum to 1, whose means are in proportion to `alpha`."""
        draw = Draw("dirichlet", self._stream, None, alpha=(alpha, NOT_NEGATIVE))
        (alpha,) = draw.parameters
        if alpha.ndim != 1:
            raise ValueError(f"dirichlet: alpha is a vector, not of shape {alpha.shape}")
        draw.require((draw.given[0] > 0).any(), "some alpha must be positive")
        every = draw.with_shape((*result_shape("dirichlet", size), alpha.size))
        return draw.result(softmax(samplers.log_gamma(every, alpha)))

    def multivariate_normal(
        self, mean: ArrayLike, cov: ArrayLike, size: Any = None, check_valid: str = "warn", tol: float = 1e-8
    ) -> Array:
        """Gaussian vectors with that mean and covariance matrix, which may be singular.

        Differs: a matrix that is no covariance raises ValueError, unless `check_valid` is "ignore".
        """
        draw = Draw("multivariate_normal", self._stream, None)
        one_of(draw.op, "check_valid", check_valid, ("warn", "raise", "ignore"))
        mean = inexact(draw.op, mean, nested_array(cov))
        matrix = index_array(draw.op, cov, mean) * 1.0
        if mean.ndim != 1 or matrix.shape != mean.shape * 2:
            raise ValueError(
                f"{draw.op}: a mean of shape {mean.shape} does not suit a covariance of {matrix.shape}"
            )
        # Host data is factored on the host, like any other parameter that is worked out there.
        values, vectors = matrix.__array_namespace__().linalg.eigh(matrix)
        slack = max(tol, 1e-5) * abs(values).max() + tol
        if check_valid != "ignore":
            draw.require(
                (values >= -slack).all() & (abs(matrix - matrix.T) <= slack).all(),
                "cov must be symmetric and positive semidefinite",
            )
        # The symmetric root does not depend on the signs that the vectors happen to have.
        factor = as_array(draw.op, (vectors * abs(values) ** 0.5) @ vectors.T, mean)
        draw.like = mean
        return draw.result(
            draw.with_shape((*result_shape(draw.op, size), mean.size)).gaussian() @ factor.T + mean
        )

"""The gamma function's relatives. Their series cancel or overflow in float32, so they work in float64."""

import math

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.elementwise.special import _BERNOULLI
from ..._ir.dtypes import FLOAT64
from .arguments import floating
from .defining import define, offered

_TERMS = 16


def hurwitz_zeta(s: Array | float, q: Array) -> Array:
    """The sum of `(q + k) ** -s` for q > 0: its first terms, then Euler and Maclaurin's formula."""
    exponent = s[..., None] if isinstance(s, Array) else s
    total, far = ((q[..., None] + core.iota((_TERMS,), 0, q)) ** -exponent).sum(-1), q + _TERMS
    series, factor = far / (s - 1) + 0.5, s / far
    for k, bernoulli in enumerate(_BERNOULLI, 1):
        series = series + factor * (bernoulli / math.factorial(2 * k))
        factor = factor * ((s + 2 * k - 1) * (s + 2 * k)) / (far * far)
    return total + pw.where(far == math.inf, 0, series * far**-s)


def whole_zeta(s: Array | float, q: Array) -> Array:
    """`hurwitz_zeta` of any q, for a whole s. The terms left of zero are a difference of two more sums."""
    is_left = q < 0
    left, fraction = pw.where(is_left, q, -0.5), pw.where(is_left, q - pw.floor(q), q)
    right, near, far = hurwitz_zeta(s, pw.stack([fraction, 1 - (left - pw.floor(left)), 1 - left]))
    return right + pw.where(is_left, (1 - s % 2 * 2) * (near - far), 0)


def polygamma(n: int, input: Array) -> Array:
    if n < 0:
        raise RuntimeError(f"polygamma: the order must not be negative, but is {n}")
    x = floating(input)
    if n == 0:
        return pw.digamma(x)
    value = whole_zeta(n + 1.0, core.cast(core.detached(x), FLOAT64)) * (
        (-1.0) ** (n + 1) * math.factorial(n)
    )
    return core.with_gradient(core.cast(value, x.dtype), (x,), lambda g, y, x: (g * polygamma(n + 1, x),))


define("polygamma", polygamma, method=False)
define("polygamma", lambda input, n: polygamma(n, input), function=False, inplace=True)


@offered(inplace=True)
def mvlgamma(input: Array, p: int) -> Array:
    if p < 1:
        raise RuntimeError(f"mvlgamma: p must be at least 1, not {p}")
    x = floating(input)
    return pw.lgamma(x[..., None] - core.cast(core.iota((p,), 0, x), x.dtype) / 2).sum(-1) + p * (
        p - 1
    ) / 4 * math.log(math.pi)

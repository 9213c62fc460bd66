"""`torch.special`."""

import math
from collections.abc import Callable
from typing import Any

import pywebgl as pw

from .._arrays import Array, core
from .._arrays.elementwise.special import _i1
from .._ir.dtypes import FLOAT64
from ._core.operator import promoted
from ._core.tensor import FUNCTIONS
from ._ops import arithmetic, gamma, pointwise, reductions  # noqa: F401
from ._ops.arguments import Operand, floating, real_only
from ._ops.defining import member

_SAME = "digamma erf erfc erfinv exp2 expm1 i0 log1p log_softmax logit logsumexp polygamma round sinc "
_SAME += "softmax xlogy"
_RENAMED = {"expit": "sigmoid", "gammaln": "lgamma", "multigammaln": "mvlgamma", "psi": "digamma"}
globals().update({name: FUNCTIONS[_RENAMED.get(name, name)] for name in (*_SAME.split(), *_RENAMED)})

_ROOT_HALF, _ROOT_PI = math.sqrt(0.5), math.sqrt(math.pi)


def _single(name: str, formula: Callable[[Array], Array], in_double: bool = False) -> Callable[..., Any]:
    def function(input: Array) -> Array:
        x = floating(real_only(name, input))
        return core.cast(
            formula(core.cast(x, FLOAT64 if in_double else pw.result_type(x, pw.float32))), x.dtype
        )

    return member(name, function)


def _erfcx(x: Array) -> Array:
    """Beyond the point where erfc nears the end of the type's range, the asymptotic series takes over."""
    edge = 25 if x.dtype == FLOAT64 else 5
    near, far = pw.where(x > edge, edge, x), pw.where(x > edge, x, edge)
    series: Any = 1
    for k in range(8, 0, -1):
        series = 1 - series * (k - 0.5) / (far * far)
    return pw.where(x > edge, series / (far * _ROOT_PI), pw.exp(near * near) * pw.erfc(near))


def _ndtr(x: Array) -> Array:
    return pw.erfc(x * -_ROOT_HALF) / 2


def _log_ndtr(x: Array) -> Array:
    low, high = pw.where(x < -1, x, -1), pw.where(x < -1, -1, x)
    return pw.where(x < -1, pw.log(_erfcx(low * -_ROOT_HALF) / 2) - low * low / 2, pw.log1p(-_ndtr(-high)))


def _ndtri(p: Array) -> Array:
    """`2 * p - 1` loses the tail's digits, so there Newton's steps on `log_ndtr` find them."""
    share = core.detached(p)
    tail = pw.minimum(share, 1 - share)
    target = pw.log(tail)
    x = -pw.sqrt(-2 * target - pw.log(-4 * math.pi * target))
    for _ in range(4 if p.dtype == FLOAT64 else 2):
        ratio = _erfcx(x * -_ROOT_HALF)
        x = x - (pw.log(ratio / 2) - x * x / 2 - target) * ratio * (_ROOT_PI * _ROOT_HALF)
    x = pw.where(
        (tail > 0) & (tail < 0.05), pw.where(share < 0.5, x, -x), pw.erfinv(2 * share - 1) / _ROOT_HALF
    )
    return core.with_gradient(x, (p,), lambda g, x, p: (g * pw.exp(x * x / 2) * math.sqrt(math.tau),))


def _scaled_bessel(order: int) -> Callable[[Array], Array]:
    def scaled(x: Array) -> Array:
        is_far = abs(x) > 500  # where the function itself nears overflow
        near, far = pw.where(is_far, 1, x), pw.where(is_far, abs(x), 500)
        series: Any = 1
        for k in range(6, 0, -1):
            series = 1 + series * ((2 * k - 1) ** 2 - 4 * order) / (8 * k * far)
        limit = series / pw.sqrt(math.tau * far) * (pw.sign(x) if order else 1)
        return pw.where(is_far, limit, (_i1 if order else pw.i0)(near) * pw.exp(-abs(near)))

    return scaled


def _zeta(input: Operand, other: Operand) -> Array:
    given = promoted(input, other, floating=True)
    s, q = pw.broadcast_arrays(*[core.cast(x, FLOAT64) for x in given])
    value = pw.where((q < 0) & (s % 1 != 0), math.nan, gamma.whole_zeta(s, q))
    value = pw.where((q <= 0) & (q % 1 == 0), math.inf, value)
    return core.cast(pw.where(s < 1, math.nan, pw.where(s == 1, math.inf, value)), given[0].dtype)


erfcx = _single("erfcx", _erfcx)
ndtr = _single("ndtr", _ndtr)
log_ndtr = _single("log_ndtr", _log_ndtr)
ndtri = _single("ndtri", _ndtri)
entr = _single("entr", lambda x: pw.where(x < 0, -math.inf, 0.0) - pw.where(x <= 0, 0, x * pw.log(x)))
i0e = _single("i0e", _scaled_bessel(0), in_double=True)
i1e = _single("i1e", _scaled_bessel(1), in_double=True)
i1 = _single("i1", _i1)
modified_bessel_i0 = _single("modified_bessel_i0", pw.i0)
modified_bessel_i1 = _single("modified_bessel_i1", _i1)
spherical_bessel_j0 = _single(
    "spherical_bessel_j0", lambda x: pw.where(x == 0, 1, pw.where(pw.isinf(x), 0, pw.sin(x) / x))
)
xlog1py = member("xlog1py", lambda input, other: arithmetic.times_logarithm(input, other, pw.log1p, 0))
zeta = member("zeta", _zeta)

Recurrence = Callable[[Array, int, Array, Array], Array]


def _polynomial(
    name: str, first: Callable[[Array], Array], following: Recurrence, shifted: bool = False
) -> None:
    """`following(x, k, last, before)` is the polynomial of degree k + 1. The highest degree is read."""

    def polynomial(x: Operand, n: Operand) -> Array:
        x, degree = promoted(x, n, floating=True)
        x, degree = 2 * x - 1 if shifted else x, pw.trunc(degree)
        before, last = core.filled(1, x), first(x)
        result = pw.where(degree == 0, before, 0)
        for k in range(1, int(degree.max()) + 1 if degree.size else 0):
            result, before, last = pw.where(degree == k, last, result), last, following(x, k, last, before)
        return result

    globals()[name] = member(name, polynomial, differentiable=False)


def _chebyshev(x: Array, k: int, last: Array, before: Array) -> Array:
    return 2 * x * last - before


for _kind, _first in {
    "t": lambda x: x,
    "u": lambda x: 2 * x,
    "v": lambda x: 2 * x - 1,
    "w": lambda x: 2 * x + 1,
}.items():
    _polynomial(f"chebyshev_polynomial_{_kind}", _first, _chebyshev)
    _polynomial(f"shifted_chebyshev_polynomial_{_kind}", _first, _chebyshev, shifted=True)
_polynomial("hermite_polynomial_h", lambda x: 2 * x, lambda x, k, p, q: 2 * x * p - 2 * k * q)
_polynomial("hermite_polynomial_he", lambda x: x, lambda x, k, p, q: x * p - k * q)
_polynomial(
    "laguerre_polynomial_l", lambda x: 1 - x, lambda x, k, p, q: ((2 * k + 1 - x) * p - k * q) / (k + 1)
)
_polynomial("legendre_polynomial_p", lambda x: x, lambda x, k, p, q: ((2 * k + 1) * x * p - k * q) / (k + 1))

__all__ = [name for name, item in globals().items() if hasattr(item, "in_place")]

"""Gamma samples that have a gradient by their concentration. Logarithms keep tiny ones apart."""

from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._random import samplers, shared_stream
from ..._random.draw import ANY, Draw
from .._core.calls import run
from .utils import float_type

_FIRST, _SPACING, _POINTS = -14.0, 0.25, 74  # of the trapezoid rule, in the logarithm of s


def _slope(alpha: Array, log_x: Array) -> Array:
    """How log x moves with alpha while its quantile stays (Figurnov and others, 2018).

    With t = x exp(s), that is the integral of (log t - digamma(alpha)) exp(alpha s - x expm1(s)) from s = 0
    outwards, to either side. The side is taken on which the density falls away.
    """
    excess, alpha, log_x = log_x - pw.digamma(alpha), alpha[..., None], log_x[..., None]
    x = pw.exp(log_x)
    upwards = x > pw.maximum(alpha, 0.05)
    fall = pw.where(
        upwards, x - alpha + pw.sqrt(x), pw.maximum(alpha - x, 0) + pw.minimum(alpha, pw.sqrt(alpha))
    )
    s = pw.exp(core.cast(core.iota((_POINTS,), 0, x), x.dtype) * _SPACING + _FIRST) / fall
    s = pw.where(upwards, pw.minimum(s, 60), -s)
    weights = pw.exp(alpha * s - x * pw.expm1(s)) * s * _SPACING
    return excess * weights.sum(-1) + (s * weights).sum(-1)  # type: ignore[no-any-return]


def _sampled(alpha: Array) -> Array:
    draw = Draw("Gamma", shared_stream, alpha.shape, concentration=(core.detached(alpha), ANY))
    alpha = alpha.astype(pw.result_type(alpha, pw.float32))
    log_x = core.cast(samplers.log_gamma(draw, *draw.parameters), alpha.dtype)
    return core.with_gradient(log_x, [alpha], lambda grad, log_x, alpha: [grad * _slope(alpha, log_x)])


def log_gamma_sample(concentration: Any) -> Any:
    return run("standard_gamma", _sampled, (concentration,)).to(float_type(concentration))

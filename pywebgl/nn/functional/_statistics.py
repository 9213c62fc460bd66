"""The formulas that normalisations share. They widen float16, and take variances from centred values."""

import math
from typing import NamedTuple

import pywebgl as pw

from ..._arrays import Array, core, windows
from ..._arrays.core import with_gradient
from ._arguments import widened

Axes = tuple[int, ...]


class Standardized(NamedTuple):
    values: Array
    mean: Array
    variance: Array
    scale: Array  # what the centred values were multiplied by


def moments(x: Array, axes: Axes) -> tuple[Array, Array]:
    mean = pw.mean(x, axis=axes, keepdims=True)
    return mean, pw.mean(pw.square(x - mean), axis=axes, keepdims=True)


def standardized(x: Array, axes: Axes, eps: float) -> Standardized:
    """`x` with mean 0 and variance 1 over `axes`, and the statistics that it had."""
    x = widened(x)
    mean, variance = moments(x, axes)
    scale = 1 / pw.sqrt(variance + eps)

    # Two sums over the array, where the chain rule takes three. Gradients of gradients reach x through
    # `scale` too, which is why it is an input.
    def rule(grad: Array, y: Array, x: Array, scale: Array) -> tuple[Array, None]:
        drift = pw.mean(grad, axis=axes, keepdims=True)
        stretch = pw.mean(grad * y, axis=axes, keepdims=True)
        return (grad - drift - y * stretch) * scale, None

    return Standardized(with_gradient((x - mean) * scale, (x, scale), rule), mean, variance, scale)


def by_statistics(
    x: Array, mean: Array, variance: Array, weight: Array | None, bias: Array | None, eps: float
) -> Array:
    """The scale and shift do not depend on `x`, so `compile` computes them once. They take one draw."""
    both = core.broadcast(variance, (2, *variance.shape))
    scale = 1 / pw.sqrt(both + eps)
    scale = scale if weight is None else scale * weight
    is_shift = core.iota(both.shape, 0, both) > 0
    both = scale * pw.where(is_shift, -core.broadcast(mean, both.shape), 1)
    both = both if bias is None else both + pw.where(is_shift, bias, 0)
    return x * both[0] + both[1]


def inverse_rms(x: Array, axes: Axes, eps: float) -> Array:
    return 1 / pw.sqrt(pw.mean(pw.square(widened(x)), axis=axes, keepdims=True) + eps)


def p_norm(x: Array, p: float, axes: Axes) -> Array:
    """The norm for a finite, positive `p`. Its gradient at 0 is 0."""
    sizes = pw.abs(widened(x))
    total = pw.sum(sizes if p == 1 else sizes * sizes if p == 2 else sizes**p, axis=axes, keepdims=True)
    if p == 1:
        return total
    safe = pw.where(total == 0, 1, total)  # a root's slope is infinite at 0
    return pw.where(total == 0, 0, pw.sqrt(safe) if p == 2 else safe ** (1 / p))


def any_norm(x: Array, p: float, axes: Axes) -> Array:
    """`p_norm`, for 0, negative and infinite `p` too."""
    if 0 < p < pw.inf:
        return p_norm(x, p, axes)
    return pw.linalg.vector_norm(widened(x), ord=p, axis=axes, keepdims=True)


def by_neighbours(x: Array, size: int, before: int, alpha: float, beta: float, k: float) -> Array:
    """Local response normalisation, by a window of channels that starts `before` each one."""
    if x.size == 0:
        return core.snapshot(x)
    pair = min(before, x.shape[1]), min(size - 1 - before, x.shape[1])
    squares = core.reshape(pw.square(widened(x)), (x.shape[0], 1, x.shape[1], math.prod(x.shape[2:])))
    power = windows.sum_pool("local_response_norm", squares, (sum(pair) + 1, 1), 1, (pair, 0))
    return core.cast(x / pw.pow(k + alpha / size * core.reshape(power, x.shape), beta), x.dtype)

"""The gradients of convolution and pooling. Each is a gather again, so none needs blending."""

import math

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convolution import transposed_filters
from .._arrays.elementwise import where
from .._arrays.placement import place
from .._primitives import Shape, Window
from .._primitives.dtypes import INT32
from .step import Gradients, Rule, Step


def _mirrored(window: Window) -> Window:
    """The window that leads from the outputs back to the inputs, with its taps in reverse."""
    reaches = [(size - 1) * dilation for size, dilation in zip(window.size, window.dilation, strict=True)]
    padding = tuple([reach - before for reach, before in zip(reaches, window.padding, strict=True)])
    return Window(window.size, window.spread, padding, window.dilation, window.stride)


def _by_input(grad: Array, weight: Array, window: Window, groups: int, shape: Shape) -> Array:
    inputs = (grad, transposed_filters(weight, groups))
    return core.apply("conv", inputs, (_mirrored(window), groups), shape, grad.dtype)


def _by_weight(x: Array, grad: Array, window: Window, groups: int) -> Array:
    if max(window.spread) > 1:  # the primitive takes no spread
        if max(window.stride) == 1:
            return transposed_filters(_by_weight(grad, x, _mirrored(window), groups), groups)
        steps = (1, 1, *window.spread)
        spaced = tuple([size * step for size, step in zip(x.shape, steps, strict=True)])
        x = place(x, (0,) * x.ndim, steps, core.filled(0, x, spaced))
        window = window._replace(spread=(1,) * len(window.size))
    shape = (grad.shape[1], x.shape[1] // groups, *window.size)
    return core.apply("conv_weight_grad", (x, grad), (window, groups), shape, grad.dtype)


def _conv(grad: Array, step: Step) -> Gradients:
    (x, weight), (window, groups) = step.inputs, step.params
    return (
        _by_input(grad, weight, window, groups, x.shape) if step.wanted[0] else None,
        _by_weight(x, grad, window, groups) if step.wanted[1] else None,
    )


def _conv_weight_grad(weight: Array, step: Step) -> Gradients:
    (x, grad), (window, groups) = step.inputs, step.params
    return (
        _by_input(grad, weight, window, groups, x.shape) if step.wanted[0] else None,
        core.apply("conv", (x, weight), step.params, grad.shape, grad.dtype) if step.wanted[1] else None,
    )


def _pool(grad: Array, step: Step) -> Gradients:
    (x,), (kind, window) = step.inputs, step.params
    positions = [core.apply("pool", (x,), ("argmax", window), grad.shape, INT32)] if kind == "max" else []
    return (core.apply("unpool", (grad, *positions), (window,), x.shape, grad.dtype),)


def _unpool(grad: Array, step: Step) -> Gradients:
    pooled, *positions = step.inputs
    if not positions:
        return (core.apply("pool", (grad,), ("sum", step.params[0]), pooled.shape, grad.dtype),)
    planes = core.coordinate(pooled, 0) * pooled.shape[1] + core.coordinate(pooled, 1)
    picked = core.gather(grad, planes * math.prod(grad.shape[2:]) + positions[0])
    return where(positions[0] >= 0, picked, 0), None


RULES: dict[str, Rule] = {
    "conv": _conv,
    "conv_weight_grad": _conv_weight_grad,
    "pool": _pool,
    "unpool": _unpool,
}

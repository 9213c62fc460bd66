"""The gradients of convolution and pooling. Each is a gather again, so none needs blending."""

import math

from .._arrays import core
from .._arrays.array import Array
from .._arrays.elementwise import where
from .._arrays.placement import place
from .._arrays.windows import transposed_filters
from .._primitives import Shape, Window
from .._primitives import primitives as ir
from .step import Gradients, Rule, Step


def _mirrored(window: Window) -> Window:
    """The window that leads from the outputs back to the inputs, with its taps in reverse."""
    reaches = [(size - 1) * dilation for size, dilation in zip(window.size, window.dilation, strict=True)]
    padding = tuple([reach - before for reach, before in zip(reaches, window.padding, strict=True)])
    return Window(window.size, window.spread, padding, window.dilation, window.stride)


def _by_input(grad: Array, weight: Array, window: Window, groups: int, shape: Shape) -> Array:
    return core.apply(ir.Conv(_mirrored(window), groups, shape[2:]), grad, transposed_filters(weight, groups))


def _by_weight(x: Array, grad: Array, window: Window, groups: int) -> Array:
    if max(window.spread) > 1:  # the primitive takes no spread
        if max(window.stride) == 1:
            return transposed_filters(_by_weight(grad, x, _mirrored(window), groups), groups)
        steps = (1, 1, *window.spread)
        spaced = tuple([size * step for size, step in zip(x.shape, steps, strict=True)])
        x = place(x, (0,) * x.ndim, steps, core.filled(0, x, spaced))
        window = window._replace(spread=(1,) * len(window.size))
    return core.apply(ir.ConvWeightGrad(window, groups), x, grad)


def _conv(grad: Array, step: Step) -> Gradients:
    (x, weight), window, groups = step.inputs, step.op.window, step.op.groups
    return (
        _by_input(grad, weight, window, groups, x.shape) if step.wanted[0] else None,
        _by_weight(x, grad, window, groups) if step.wanted[1] else None,
    )


def _conv_weight_grad(weight: Array, step: Step) -> Gradients:
    (x, grad), window, groups = step.inputs, step.op.window, step.op.groups
    return (
        _by_input(grad, weight, window, groups, x.shape) if step.wanted[0] else None,
        core.apply(ir.Conv(window, groups, grad.shape[2:]), x, weight) if step.wanted[1] else None,
    )


def _pool(grad: Array, step: Step) -> Gradients:
    (x,), pool = step.inputs, step.op
    positions = [core.apply(pool._replace(kind="argmax"), x)] if pool.kind == "max" else []
    return (core.apply(ir.Unpool(pool.window, x.shape[2:]), grad, *positions),)


def _unpool(grad: Array, step: Step) -> Gradients:
    pooled, *positions = step.inputs
    if not positions:
        return (core.apply(ir.Pool("sum", step.op.window, pooled.shape[2:]), grad),)
    planes = core.coordinate(pooled, 0) * pooled.shape[1] + core.coordinate(pooled, 1)
    picked = core.gather(grad, planes * math.prod(grad.shape[2:]) + positions[0])
    return where(positions[0] >= 0, picked, 0), None


RULES: dict[type, Rule] = {
    ir.Conv: _conv,
    ir.ConvWeightGrad: _conv_weight_grad,
    ir.Pool: _pool,
    ir.Unpool: _unpool,
}

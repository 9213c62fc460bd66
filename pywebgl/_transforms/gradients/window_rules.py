"""The gradients of convolution and pooling. Each is a gather again, so none needs blending."""

import math

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.elementwise import where
from ..._arrays.placement import place
from ..._arrays.windows import transposed_filters
from ..._ir import Shape, Window
from ..._ir import primitives as ir
from .application import Application, Gradients, Rule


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


def _conv(grad: Array, forward: Application) -> Gradients:
    (x, weight), window, groups = forward.inputs, forward.op.window, forward.op.groups
    return (
        _by_input(grad, weight, window, groups, x.shape) if forward.wanted[0] else None,
        _by_weight(x, grad, window, groups) if forward.wanted[1] else None,
    )


def _conv_weight_grad(weight: Array, forward: Application) -> Gradients:
    (x, grad), window, groups = forward.inputs, forward.op.window, forward.op.groups
    return (
        _by_input(grad, weight, window, groups, x.shape) if forward.wanted[0] else None,
        core.apply(ir.Conv(window, groups, grad.shape[2:]), x, weight) if forward.wanted[1] else None,
    )


def _pool(grad: Array, forward: Application) -> Gradients:
    (x,), pool = forward.inputs, forward.op
    positions = [core.apply(pool._replace(kind="argmax"), x)] if pool.kind == "max" else []
    return (core.apply(ir.Unpool(pool.window, x.shape[2:]), grad, *positions),)


def _unpool(grad: Array, forward: Application) -> Gradients:
    pooled, *positions = forward.inputs
    if not positions:
        return (core.apply(ir.Pool("sum", forward.op.window, pooled.shape[2:]), grad),)
    planes = core.coordinate(pooled, 0) * pooled.shape[1] + core.coordinate(pooled, 1)
    picked = core.gather(grad, planes * math.prod(grad.shape[2:]) + positions[0])
    return where(positions[0] >= 0, picked, 0), None


RULES: dict[type, Rule] = {
    ir.Conv: _conv,
    ir.ConvWeightGrad: _conv_weight_grad,
    ir.Pool: _pool,
    ir.Unpool: _unpool,
}

"""The gradient of each primitive that has no window, except for slices, which `Accumulator` puts in place.

A result may keep the axes that broadcasting added, and another float type.
"""

import math

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.elementwise import maximum, minimum, where
from ..._arrays.placement import place
from ..._arrays.reductions import reduce
from ..._arrays.shapes import reduced_shape, with_size
from ..._ir import primitives as ir
from ..._ir.dtypes import INT32
from ..._ir.shapes import inverse_order
from . import decoding_rules
from .application import Application, Gradients, Rule


def _map(grad: Array, forward: Application) -> Gradients:
    row = forward.op
    if row.gradient is None:
        raise TypeError(f"grad: {row.name} has no gradient; put pw.stop_gradient around it")
    gradients: Gradients = row.gradient(grad, forward.result, *forward.inputs)
    return gradients


def _kernel(grad: Array, forward: Application) -> Gradients:
    raise TypeError("grad: a kernel has no gradient; give it `gradient=`, or put pw.stop_gradient around it")


def _gather(grad: Array, forward: Application) -> Gradients:
    x, index = forward.inputs
    rows = core.reshape(minimum(maximum(index, 0), x.size - 1), (index.size,))
    total = core.scatter("sum", core.filled(0, grad, (x.size, 1)), rows, core.reshape(grad, (index.size, 1)))
    return core.reshape(total, x.shape), None


def _update(grad: Array, forward: Application) -> Gradients:
    _, part, *offset = forward.inputs
    by_base = core.apply(forward.op, grad, core.filled(0, grad, part.shape), *offset)
    if not offset:
        return by_base, core.window(grad, forward.op.starts, part.shape)
    starts, axis = list(forward.op.starts), forward.op.axis
    starts[axis] = first = offset[0] + starts[axis]
    flat = core.constant(0, (), INT32, grad)
    for at, (start, size) in enumerate(zip(starts, grad.shape, strict=True)):
        flat = flat * size + core.coordinate(part, at) + start
    landed = (first >= 0) & (first <= grad.shape[axis] - part.shape[axis])
    return by_base, where(landed, core.gather(grad, flat), 0), None


def _reduce(grad: Array, forward: Application) -> Gradients:
    (x,), kind, axes = forward.inputs, forward.op.kind, forward.op.axes
    kept = reduced_shape(x.shape, axes, keepdims=True)
    grad = core.reshape(grad, kept)
    if kind == "sum":
        return (core.broadcast(grad, x.shape),)
    if kind == "prod":
        return (grad * _product_of_others(x, axes),)
    chosen = core.cast(x == core.reshape(forward.result, kept), x.dtype)  # ties share it, as in torch.amax
    return (chosen * (grad / reduce("grad", "sum", chosen, axes, keepdims=True)),)


def _product_of_others(x: Array, axes: tuple[int, ...]) -> Array:
    """From running products and not by division, so that it holds where there are zeros."""
    order = (*[axis for axis in range(x.ndim) if axis not in axes], *axes)
    moved = core.transpose(x, order)
    length = math.prod([x.shape[axis] for axis in axes])
    rows = core.reshape(moved, (x.size // length, length))
    before = _shifted(core.scan("prod", rows, 1), 1, 1, fill=1)
    after = core.flip(_shifted(core.scan("prod", core.flip(rows, [1]), 1), 1, 1, fill=1), [1])
    return core.transpose(core.reshape(before * after, moved.shape), inverse_order(order))


def _scan(grad: Array, forward: Application) -> Gradients:
    (x,), kind, axis = forward.inputs, forward.op.kind, forward.op.axis
    if kind == "sum":
        return (core.flip(core.scan("sum", core.flip(grad, [axis]), axis), [axis]),)
    # tail[i] = grad[i] + x[i + 1] * tail[i + 1], solved by doubling; again nothing is divided by x.
    tail, factor, distance = grad, _shifted(x, axis, -1, fill=0), 1
    while distance < x.shape[axis]:
        tail = tail + factor * _shifted(tail, axis, -distance, fill=0)
        factor = factor * _shifted(factor, axis, -distance, fill=0)
        distance *= 2
    return (_shifted(forward.result, axis, 1, fill=1) * tail,)


def _shifted(x: Array, axis: int, distance: int, fill: int) -> Array:
    return place(x, with_size((0,) * x.ndim, axis, distance), (1,) * x.ndim, core.filled(fill, x))


def _matmul(grad: Array, forward: Application) -> Gradients:
    a, b = forward.inputs
    by_a = _product(grad, _swapped(b)) if forward.wanted[0] else None
    if not forward.wanted[1]:
        return by_a, None
    if b.ndim > 2 and math.prod(b.shape[:-2]) == 1:  # one long sum, and no product for each of the batch
        a, grad = (core.reshape(x, (x.size // x.shape[-1], x.shape[-1])) for x in (a, grad))
    if _is_transposed(b):  # as in a linear layer, whose weights so keep their layout
        return by_a, _swapped(_product(_swapped(grad), a))
    return by_a, _product(_swapped(a), grad)


def _is_transposed(x: Array) -> bool:
    node = x._node
    if type(node.op) is ir.Reshape and node.inputs:
        (node,) = node.inputs
    return type(node.op) is ir.Transpose and len(node.shape) == 2


def _swapped(x: Array) -> Array:
    return core.transpose(x, (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2))


def _product(a: Array, b: Array) -> Array:
    return core.apply(ir.Matmul(), a, b)


def _scatter(grad: Array, forward: Application) -> Gradients:
    (x, index, updates), kind = forward.inputs, forward.op.kind
    rows = core.reshape(index, (index.size, 1))
    inside = (rows >= 0) & (rows < x.shape[0])

    def rows_of(y: Array) -> Array:
        return core.gather(y, rows * y.shape[1] + core.coordinate(y, 1))

    def total(of_x: Array, of_updates: Array) -> Array:
        return core.scatter("sum", core.cast(of_x, x.dtype), index, core.cast(of_updates, x.dtype))

    if kind == "sum":
        by_x, by_updates = grad, rows_of(grad)
    elif kind == "set":
        numbers = core.iota(rows.shape, 0, x)
        winners = core.scatter("set", core.constant(-1, (x.shape[0], 1), INT32, x), index, numbers)
        by_x, by_updates = where(winners < 0, grad, 0), where(rows_of(winners) == numbers, rows_of(grad), 0)
    elif kind == "prod":
        # A factor's gradient is the product of the others: of the non-zero ones, if no other is zero.
        safe_x, safe_updates = where(x == 0, 1, x), where(updates == 0, 1, updates)
        share, zeros = grad * core.scatter("prod", safe_x, index, safe_updates), total(x == 0, updates == 0)
        by_x = where(zeros == (x == 0), share / safe_x, 0)
        by_updates = where(rows_of(zeros) == (updates == 0), rows_of(share) / safe_updates, 0)
    else:
        x_won, update_won = x == forward.result, updates == rows_of(forward.result)
        share = grad / total(x_won, update_won)
        by_x, by_updates = where(x_won, share, 0), where(update_won, rows_of(share), 0)
    return by_x, None, where(inside, by_updates, 0)


def _fourier(grad: Array, forward: Application) -> Gradients:
    """The conjugate transform, which is the same one with the two parts exchanged before and after."""
    swapped = core.apply(forward.op, grad[1], grad[0], forward.inputs[2])
    return swapped[1], swapped[0], None


RULES: dict[type, Rule] = {
    ir.Reshape: lambda grad, forward: (core.reshape(grad, forward.inputs[0].shape),),
    ir.Transpose: lambda grad, forward: (core.transpose(grad, inverse_order(forward.op.order)),),
    ir.Broadcast: lambda grad, forward: (grad,),
    ir.Cast: lambda grad, forward: (grad,),
    ir.Bitcast: lambda grad, forward: (grad,),  # between floats it changes nothing
    ir.Elementwise: _map,
    ir.Gather: _gather,
    ir.Update: _update,
    ir.Reduce: _reduce,
    ir.Matmul: _matmul,
    ir.Scan: _scan,
    ir.Scatter: _scatter,
    ir.Fourier: _fourier,
    ir.UserKernel: _kernel,
    **decoding_rules.RULES,
}

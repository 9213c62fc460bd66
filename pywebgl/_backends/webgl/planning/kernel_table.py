"""The kernel of each primitive that is no part of an expression.

Only those in `fusion.TAKE_TAILS` are given a tail that does anything. A page compiles each module that it
imports, so a kernel is imported when it is first needed.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from ...._ir import Instruction
from ...._ir import primitives as ir
from ..kernels.access import Access, Value
from ..kernels.expression import Expression, Scalar
from ..kernels.launch import Launches
from .attention import SoftmaxMatmul
from .fusion import is_uniform
from .norms import NormedProduct


class Sources(Protocol):
    """Where a kernel finds its inputs, by their places in the graph."""

    launches: Launches

    @property
    def steps(self) -> Sequence[Instruction]: ...

    def view(self, at: int) -> Access: ...

    def head(self, at: int) -> Expression: ...

    def expression(self, root: int, core: int | None = None) -> Expression: ...


def _views(sources: Sources, step: Instruction) -> list[Access]:
    return [sources.view(at) for at in step.inputs]


def _reduce(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.reduce import reduce

    (x,) = step.inputs
    head, shape, axes = sources.head(x), sources.steps[x].shape, step.op.axes
    if step.shape == shape and shape and axes == (len(shape) - 1,) and shape[-1] > 1:  # see `repeating`
        square = (shape[-1], shape[-1])
        head, shape, axes = head.viewed(lambda row: row.split(square[1:]).broadcast(square)), square, (1,)
    return reduce(sources.launches, step.op.kind, head, shape, axes, tail)


def _update(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.update import Offset, update

    base, part, *moved = step.inputs
    offset = Offset(step.op.axis, sources.view(*moved)) if moved else None
    shape = sources.steps[part].shape
    return update(sources.launches, sources.view(base), sources.head(part), shape, step.op.starts, offset)


def _matmul(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.matmul import matmul

    a, b = _views(sources, step)
    if step.shape[-1] == 1:
        from ..kernels.tall import is_tall, tall_product

        if is_tall(a):
            return tall_product(sources.launches, a, b, step.shape, tail)
    return matmul(sources.launches, a, b, step.shape, tail)


def _softmax_matmul(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.softmax_matmul import softmax_matmul

    scores, values = _views(sources, step)
    return softmax_matmul(sources.launches, scores, values, step.op.empty_rows_are_zero, step.shape, tail)


def _packed_matmul(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.packed import packed_matmul

    x, *parts = _views(sources, step)
    return packed_matmul(sources.launches, step.op, x, parts, step.shape, tail)


def _normed_product(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.packed import normed_product
    from ..kernels.packed_vector import Norm

    x, gain, *parts = _views(sources, step)
    norm = Norm(gain, sources.expression(step.op.factor, step.op.squares))
    return normed_product(sources.launches, step.op.product, x, norm, parts, tail)


def _packed_rows(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.packed import packed_rows

    index, *parts = _views(sources, step)
    return packed_rows(sources.launches, step.op, index, parts, step.shape, tail)


def _attend(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.attend import attend

    return attend(sources.launches, step.op, _views(sources, step), step.shape)


def _conv(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.convolution import conv

    x, weight = _views(sources, step)
    return conv(sources.launches, x, weight, step.op.window, step.op.groups, step.shape, tail)


def _conv_weight_grad(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.conv_weight_grad import conv_weight_grad

    x, grad = _views(sources, step)
    return conv_weight_grad(sources.launches, x, grad, step.op.window, step.op.groups, step.shape, tail)


def _pool(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.pool import pool

    return pool(sources.launches, step.op.kind, sources.view(*step.inputs), step.op.window, step.shape, tail)


def _unpool(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.unpool import unpool

    return unpool(sources.launches, _views(sources, step), step.op.window, step.shape, tail)


def _scan(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.scan import scan

    return scan(sources.launches, step.op.kind, sources.view(*step.inputs), step.op.axis)


def _argsort(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.sort import argsort

    return argsort(sources.launches, sources.view(*step.inputs), step.op.descending, step.shape)


def _scatter(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.scatter import scatter

    return scatter(sources.launches, step.op.kind, *_views(sources, step))


def _fourier(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.fourier import fourier

    return fourier(sources.launches, step.op.radices, *_views(sources, step))


def _user_kernel(sources: Sources, step: Instruction, tail: Expression) -> Value:
    from ..kernels.custom import custom

    kernel = step.op.kernel
    inputs = [sources.view(at) for at in step.inputs[: len(kernel.inputs)]]
    params: list[tuple[Access | Scalar, np.dtype]] = []
    for position in range(len(inputs), len(inputs) + len(kernel.params)):
        at = step.inputs[position]
        source = sources.steps[at]
        is_constant = is_uniform(step, position, source)
        params.append((Scalar(source.op.slot) if is_constant else sources.view(at), source.dtype))
    return custom(sources.launches, kernel, inputs, params, step.shape, step.dtype)


KERNELS: dict[type, Callable[[Sources, Instruction, Expression], Value]] = {
    ir.Reduce: _reduce,
    ir.Update: _update,
    ir.Matmul: _matmul,
    ir.PackedMatmul: _packed_matmul,
    ir.PackedRows: _packed_rows,
    ir.Attend: _attend,
    ir.Conv: _conv,
    ir.ConvWeightGrad: _conv_weight_grad,
    ir.Pool: _pool,
    ir.Unpool: _unpool,
    ir.Scan: _scan,
    ir.Argsort: _argsort,
    ir.Scatter: _scatter,
    ir.Fourier: _fourier,
    ir.UserKernel: _user_kernel,
}
# With the steps that planning itself makes of several primitives.
ALL_KERNELS = KERNELS | {SoftmaxMatmul: _softmax_matmul, NormedProduct: _normed_product}

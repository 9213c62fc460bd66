"""What a gradient rule is given, and the small moves that rules share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._arrays import core
from .._arrays.array import Array
from .._arrays.reductions import reduce
from .._arrays.shapes import with_size
from .._primitives import Shape


class Step(NamedTuple):
    """One primitive of the forward pass."""

    result: Array
    inputs: list[Array]
    params: tuple[Any, ...]
    wanted: list[bool]  # for each input; a rule may answer None for the others


Gradients = Sequence[Array | None]
Rule = Callable[[Array, Step], Gradients]


def filled(value: int, like: Array, shape: Shape | None = None) -> Array:
    scalar = float(value) if like.dtype.kind == "f" else value
    return core.constant(scalar, like.shape if shape is None else shape, like.dtype, like)


def unbroadcast(grad: Array, shape: Shape) -> Array:
    """`grad` summed over the axes along which an array of `shape` was repeated."""
    if grad.shape == shape:
        return grad
    extra = grad.ndim - len(shape)
    axes = [at for at, size in enumerate(grad.shape) if at < extra or shape[at - extra] == 1 != size]
    if axes:
        grad = reduce("grad", "sum", grad, axes, keepdims=True)
    return core.broadcast(core.reshape(grad, grad.shape[max(extra, 0) :]), shape)


def flipped(x: Array, axes: Sequence[int]) -> Array:
    starts, steps = (0,) * x.ndim, (1,) * x.ndim
    for axis in axes:
        if x.shape[axis] > 1:
            starts, steps = with_size(starts, axis, x.shape[axis] - 1), with_size(steps, axis, -1)
    return core.window(x, starts, x.shape, steps) if -1 in steps else x

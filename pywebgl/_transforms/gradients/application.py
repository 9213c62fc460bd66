"""What a gradient rule is given, and the small moves that rules share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.reductions import reduce
from ..._ir import Shape


class Application(NamedTuple):
    """One primitive of the forward pass."""

    result: Array
    inputs: list[Array]
    op: Any  # the primitive, of the class that the rule is for
    wanted: list[bool]  # for each input; a rule may answer None for the others


Gradients = Sequence[Array | None]
Rule = Callable[[Array, Application], Gradients]


def unbroadcast(grad: Array, shape: Shape) -> Array:
    """`grad` summed over the axes along which an array of `shape` was repeated."""
    if grad.shape == shape:
        return grad
    extra = grad.ndim - len(shape)
    axes = [at for at, size in enumerate(grad.shape) if at < extra or shape[at - extra] == 1 != size]
    if axes:
        grad = reduce("grad", "sum", grad, axes, keepdims=True)
    return core.broadcast(core.reshape(grad, grad.shape[max(extra, 0) :]), shape)

"""Gradients of tensors."""

from typing import Any

from .._core.engine import differentiate
from .._core.grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from .._core.history import as_tensors
from .._core.tensor import Tensor

__all__ = ["backward", "enable_grad", "grad", "inference_mode", "no_grad", "set_grad_enabled"]


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    """Add the gradients of these tensors to the `.grad` of the leaves, or of `inputs`."""
    outputs = as_tensors(tensors)
    grads = [None] * len(outputs) if grad_tensors is None else as_tensors(grad_tensors)
    goals = None if inputs is None else as_tensors(inputs)
    differentiate(outputs, grads, goals, retain_graph, create_graph, accumulate=True)


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Tensor | None, ...]:
    """The gradients of `outputs` by `inputs`. No `.grad` changes."""
    outputs, inputs = as_tensors(outputs), as_tensors(inputs)
    grads = [None] * len(outputs) if grad_outputs is None else as_tensors(grad_outputs)
    found = differentiate(outputs, grads, inputs, retain_graph, create_graph, accumulate=False)
    if materialize_grads:
        return tuple([x.new_zeros(x.shape) if g is None else g for x, g in zip(inputs, found, strict=True)])
    if not allow_unused and any(g is None for g in found):
        raise RuntimeError(
            "One of the differentiated Tensors appears to not have been used in the graph. Set "
            "allow_unused=True if this is the desired behavior."
        )
    return tuple(found)

"""Gradients of tensors."""

from importlib import import_module
from typing import Any

from .._core.engine import differentiate
from .._core.grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from .._core.history import as_tensors
from .._core.tensor import Tensor
from .function import Function

__all__ = [
    "Function",
    "Variable",
    "backward",
    "enable_grad",
    "grad",
    "inference_mode",
    "no_grad",
    "set_grad_enabled",
]


def __getattr__(name: str) -> Any:
    if name == "functional":
        return import_module(".functional", __name__)
    if name in ("gradcheck", "GradcheckError"):
        return getattr(import_module(".checking", __name__), name)
    raise AttributeError(f"module 'torch.autograd' has no attribute {name!r} in pywebgl.torch")


class _VariableType(type):
    def __instancecheck__(cls, x: Any) -> bool:
        return isinstance(x, Tensor)


class Variable(metaclass=_VariableType):
    """The old way to make a leaf."""

    def __new__(cls, data: Tensor, requires_grad: bool = False) -> Any:
        return data.detach().requires_grad_(requires_grad)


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
    if is_grads_batched:
        from ..func import vmap

        def of_one(*seeds: Tensor) -> Any:
            return grad(
                outputs, inputs, seeds, True, create_graph, True, allow_unused, False, materialize_grads
            )

        with set_grad_enabled(create_graph):
            return vmap(of_one)(*grads)  # type: ignore[no-any-return]
    found = differentiate(outputs, grads, inputs, retain_graph, create_graph, accumulate=False)
    if materialize_grads:
        return tuple(
            [
                x.new_zeros(x.shape).requires_grad_(create_graph) if g is None else g
                for x, g in zip(inputs, found, strict=True)
            ]
        )
    if not allow_unused and any(g is None for g in found):
        raise RuntimeError(
            "One of the differentiated Tensors appears to not have been used in the graph. Set "
            "allow_unused=True if this is the desired behavior."
        )
    return tuple(found)

"""Derivatives of functions whose inputs and outputs are tensors or tuples of them."""

from collections.abc import Callable
from typing import Any

from .. import func as transforms
from .._core.grad_mode import set_grad_enabled

Function = Callable[..., Any]


def _as_tuple(given: Any) -> tuple[Any, ...]:
    return given if isinstance(given, tuple) else (given,)


def _argnums(inputs: Any) -> Any:
    return tuple(range(len(inputs))) if isinstance(inputs, tuple) else 0


def _scope(create_graph: bool, strict: bool) -> Any:
    if strict:
        raise NotImplementedError("autograd.functional: strict=True is not supported")
    return set_grad_enabled(create_graph)


def _ones_for(values: Any, v: Any) -> Any:
    if v is not None:
        return v
    if isinstance(values, tuple) or values.numel() != 1:
        raise RuntimeError("The vector v can only be None if it stands for a Tensor with a single element.")
    return values.new_ones(values.shape)


def _scalar(func: Function) -> Function:
    return lambda *inputs: func(*inputs).reshape(())


def vjp(func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> Any:
    """The output, and the product of `v` with the Jacobian."""
    with _scope(create_graph, strict):
        output, pull = transforms.vjp(func, *_as_tuple(inputs))
        found = pull(_ones_for(output, v))
    return output, found if isinstance(inputs, tuple) else found[0]


def jvp(func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> Any:
    """The output, and the product of the Jacobian with `v`."""
    with _scope(create_graph, strict):
        return transforms.jvp(func, _as_tuple(inputs), _as_tuple(_ones_for(inputs, v)))


def jacobian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """The derivative of each output by each input."""
    transform: Any = {"reverse-mode": transforms.jacrev, "forward-mode": transforms.jacfwd}[strategy]
    with _scope(create_graph, strict):
        return transform(func, _argnums(inputs))(*_as_tuple(inputs))


def hessian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The second derivatives of a function that gives one number."""
    gradient = transforms.grad(_scalar(func), _argnums(inputs))
    return jacobian(gradient, inputs, create_graph, strict, vectorize, outer_jacobian_strategy)


def vhp(func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> Any:
    """The output, and the product of `v` with the Hessian."""
    found = vjp(transforms.grad(_scalar(func), _argnums(inputs)), inputs, v, create_graph, strict)[1]
    with _scope(create_graph, strict):
        return func(*_as_tuple(inputs)), found


hvp = vhp  # a Hessian is symmetric

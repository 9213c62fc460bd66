"""`vjp`, `jvp`, `jacobian` and `hessian`."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from .._arrays import core
from .._arrays.array import Array
from .._ir.primitives import UserKernel
from .._lazy.node import Node
from .._lazy.transaction import atomically
from .batching import vmap
from .gradients.linear_map import LinearMap
from .gradients.recording import Recording, check_function

__all__ = ["hessian", "jacobian", "jvp", "vjp"]


def _at(op: str, function: Callable[..., Any], primals: Sequence[Any], has_aux: bool) -> Recording:
    check_function(op, function)
    return atomically(Recording, op, function, primals, {}, range(len(primals)), has_aux)


def vjp(function: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`(function(*primals), pullback)`, and with `has_aux` also the aux.

    `pullback` takes a cotangent, with the structure and shapes of the value. It gives a tuple with one
    gradient for each primal, as `grad` would of the sum of `value * cotangent`. It can be called many times.
    """
    call = _at("vjp", function, primals, has_aux)
    derivative = LinearMap("vjp", call)

    def pullback(cotangent: Any) -> Any:
        return call.arrange(derivative.pull(derivative.cotangents(cotangent)))

    return (call.value, pullback, call.returned[1]) if has_aux else (call.value, pullback)


def jvp(
    function: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """`function(*primals)`, its derivative in the direction `tangents`, and with `has_aux` also the aux.

    Both are tuples, of one structure. The tangent of a module is a dict keyed like `named_parameters()`.
    """
    if not isinstance(primals, (tuple, list)) or not isinstance(tangents, (tuple, list)):
        raise TypeError("jvp: primals and tangents are tuples, with one item for each argument")
    call = _at("jvp", function, primals, has_aux)
    derivative = LinearMap("jvp", call)
    change = derivative.like_value(derivative.push(derivative.tangents(tangents)))
    return (call.value, change, call.returned[1]) if has_aux else (call.value, change)


def jacobian(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the derivative of each element of `function`'s value by each of an argument's.

    Its shape is the value's, followed by the argument's. Where they are trees, each leaf of the value has a
    tree like `grad`'s. With `has_aux`, `function` returns `(value, aux)` and the new one `(jacobian, aux)`.
    """
    check_function("jacobian", function)

    @functools.wraps(function, updated=())
    def jacobian_of(*args: Any, **kwargs: Any) -> Any:
        call = atomically(Recording, "jacobian", function, args, kwargs, argnums, has_aux)
        derivative = LinearMap("jacobian", call)
        result = derivative.like_value([call.arrange(row) for row in _blocks(call, derivative)])
        return (result, call.returned[1]) if has_aux else result

    return jacobian_of


def hessian(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the second derivatives of `function`: the `jacobian` of its `jacobian`."""
    check_function("hessian", function)
    return jacobian(jacobian(function, argnums, has_aux), argnums, has_aux)


def _blocks(call: Recording, derivative: LinearMap) -> list[list[Array]]:
    """The derivative of each output by each input, from whichever side has fewer elements."""
    inputs, outputs = derivative.inputs, derivative.outputs
    for node in [*inputs, *outputs]:
        if node.dtype.kind != "f":
            raise TypeError(
                f"jacobian: it is for real floats, and an argument or the value holds {node.dtype}"
            )
    # Going forward differentiates a kernel's gradient, which may have none itself.
    if _size(outputs) <= _size(inputs) or any(type(node.op) is UserKernel for node, _ in call.tape):
        rows = [_on_the_basis(derivative.pull, outputs, at, 0) for at in range(len(outputs))]
    else:
        columns = [_on_the_basis(derivative.push, inputs, at, -1) for at in range(len(inputs))]
        rows = [list(row) for row in zip(*columns, strict=True)] if inputs else [[] for _ in outputs]
    return [
        [
            core.cast(core.reshape(block, y.shape + x.shape), x.dtype)
            for block, x in zip(row, inputs, strict=True)
        ]
        for row, y in zip(rows, outputs, strict=True)
    ]


def _size(nodes: list[Node]) -> int:
    return sum(math.prod(node.shape) for node in nodes)


def _on_the_basis(
    apply: Callable[[list[Array | None]], list[Array]], nodes: list[Node], at: int, axis: int
) -> list[Array]:
    """The results for each unit vector in the place of one of the nodes, along `axis`."""
    like = Array(nodes[at])
    places = core.reshape(core.iota((like.size,), 0, like), like.shape)

    def for_one(place: Array) -> list[Array]:
        unit = core.cast(places == place, like.dtype)
        return apply([unit if other == at else None for other in range(len(nodes))])

    results: list[Array] = vmap(for_one, out_axes=axis)(core.iota((like.size,), 0, like))
    return results

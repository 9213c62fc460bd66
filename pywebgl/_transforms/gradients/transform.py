"""`grad` and `value_and_grad`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..._arrays import core
from ..._arrays.array import Array
from ..._lazy import backlog, state
from ..._lazy.node import TRACED, bytes_of
from ..._lazy.transaction import atomically
from .backward import backward
from .recording import Recording, check_function


def _value_of(op: str, value: Any, has_aux: bool) -> Array:
    if not isinstance(value, Array):
        hint = "; to return more, pass has_aux=True" if isinstance(value, tuple) and not has_aux else ""
        raise TypeError(f"{op}: the function returned a {type(value).__name__}, not a pywebgl array{hint}")
    if value.size != 1 or value.dtype.kind != "f":
        raise TypeError(f"{op}: the function must return one float, not {value.dtype} of shape {value.shape}")
    return value


def _differentiate(
    op: str, function: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[..., tuple[Any, Any]]:
    check_function(op, function)

    def run(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        call = Recording(op, function, args, kwargs, argnums, has_aux)
        value = _value_of(op, call.value, has_aux)
        result = value._node
        outermost = not state.tapes and result.depth < TRACED
        may_not_fit = outermost and any(bytes_of(node) >= backlog.slack for node, _ in call.tape)
        found = backward(call.tape, [(result, core.filled(1, value))], call.variables.nodes)
        if may_not_fit:  # so that it fails here, and not after `w -= rate * gradient` has given up the old w
            core.compute([value, *found])
        return call.returned, call.arrange(found)

    return functools.partial(atomically, run)


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Like `grad`, but the new function returns `(value, gradients)`, or `((value, aux), gradients)`."""
    run = _differentiate("value_and_grad", function, argnums, has_aux)

    @functools.wraps(function, updated=())
    def value_and_gradients_of(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        return run(*args, **kwargs)

    return value_and_gradients_of


def grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the gradients of `function`, which returns one float.

    They are taken by the positional arguments that `argnums` names, and have their structure: arrays in
    tuples, lists and dicts. For a module it is a dict keyed like `named_parameters()`, without the frozen
    ones. With `has_aux`, `function` returns `(value, aux)` and the new one `(gradients, aux)`.
    """
    run = _differentiate("grad", function, argnums, has_aux)

    @functools.wraps(function, updated=())
    def gradients_of(*args: Any, **kwargs: Any) -> Any:
        returned, gradients = run(*args, **kwargs)
        return (gradients, returned[1]) if has_aux else gradients

    return gradients_of

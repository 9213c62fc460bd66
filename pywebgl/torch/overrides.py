"""For functions that let a subclass of `Tensor` take over."""

from collections.abc import Iterable
from typing import Any

from ._core import mode
from ._core.overriding import dispatch, overriders


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    return mode.overriding and any(True for _ in overriders(relevant_args))


def has_torch_function_variadic(*args: Any) -> bool:
    return has_torch_function(args)


has_torch_function_unary = has_torch_function_variadic


def handle_torch_function(public_api: Any, relevant_args: Iterable[Any], *args: Any, **kwargs: Any) -> Any:
    return dispatch(public_api, overriders(relevant_args), args, kwargs)


def is_tensor_like(inp: Any) -> bool:
    return hasattr(type(inp), "__torch_function__")

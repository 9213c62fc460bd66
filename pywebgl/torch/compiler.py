"""`torch.compile`, and what a program tells it."""

import functools
from typing import Any

from .._lazy import state
from ._core.compiling import CompiledFunction
from ._core.mode import not_replayable


def is_compiling() -> bool:
    return state.trace is not None


def disable(fn: Any = None, recursive: bool = True) -> Any:
    """A function that calls `fn` is not compiled."""
    if fn is None:
        return disable

    @functools.wraps(fn)
    def call(*args: Any, **kwargs: Any) -> Any:
        not_replayable("calls a function for which compiling is disabled")
        return fn(*args, **kwargs)

    return call


def compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: Any = None,
    mode: str | None = None,
    options: Any = None,
    disable: bool = False,
) -> Any:
    """Make a function or a module fast. It may hold a whole step, with `backward` and `optimizer.step`."""
    if model is None:
        return functools.partial(compile, fullgraph=fullgraph, disable=disable)
    if disable:
        return model
    if hasattr(type(model), "named_parameters"):
        from ._compiled_module import OptimizedModule

        return OptimizedModule(model, CompiledFunction(type(model).__call__, fullgraph))
    return CompiledFunction(model, fullgraph)

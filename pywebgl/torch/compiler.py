"""What a program tells `torch.compile`."""

import functools
from typing import Any

from .._lazy import state
from ._core import mode
from ._core.compiling import compile as compile


def is_compiling() -> bool:
    return state.trace is not None


def disable(fn: Any = None, recursive: bool = True) -> Any:
    """A function that calls `fn` is not compiled."""
    if fn is None:
        return disable

    @functools.wraps(fn)
    def call(*args: Any, **kwargs: Any) -> Any:
        mode.not_replayable("calls a function for which compiling is disabled")
        return fn(*args, **kwargs)

    return call

"""Turning the recording of history on and off."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from . import mode


class _GradMode:
    """A context manager that is also a decorator, with or without parentheses."""

    _wanted: tuple[bool | None, bool | None]  # `grad_enabled` and `inference`; None leaves one alone

    def __new__(cls, mode: Any = None) -> Any:
        return cls()(mode) if callable(mode) else super().__new__(cls)

    def __enter__(self) -> None:
        vars(self).setdefault("_before", []).append((mode.grad_enabled, mode.inference))
        enabled, inference = self._wanted
        mode.inference = mode.inference if inference is None else inference
        mode.grad_enabled = bool(enabled) and not mode.inference

    def __exit__(self, *error: object) -> None:
        mode.grad_enabled, mode.inference = vars(self)["_before"].pop()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        scope = _GradMode()
        scope._wanted = self._wanted

        def call(*args: Any, **kwargs: Any) -> Any:
            with scope:
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Any:
            generator = function(*args, **kwargs)
            resume, value = generator.send, None
            while True:
                try:
                    with scope:
                        item = resume(value)
                except StopIteration as end:
                    return end.value
                try:
                    resume, value = generator.send, (yield item)
                except BaseException as error:
                    resume, value = generator.throw, error

        return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else call)


class no_grad(_GradMode):
    """Results get no history inside this."""

    _wanted = False, None


class enable_grad(_GradMode):
    """Results get their history inside this, even within `no_grad`."""

    _wanted = True, None


class inference_mode(_GradMode):
    """Like `no_grad`."""

    def __init__(self, mode: bool = True) -> None:
        self._wanted = not mode, bool(mode)


class set_grad_enabled(_GradMode):
    """Turn history on or off: from now on, or as a context manager until its end."""

    def __init__(self, mode: bool) -> None:
        self._wanted = bool(mode), None
        super().__enter__()

    def __enter__(self) -> None:
        if not vars(self)["_before"]:
            super().__enter__()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.__exit__()
        return super().__call__(function)


def is_grad_enabled() -> bool:
    """Whether results get a history."""
    return mode.grad_enabled


def is_inference_mode_enabled() -> bool:
    """Whether `inference_mode` is in force."""
    return mode.inference

"""`__torch_function__`, by which a subclass of `Tensor` keeps its type or changes what operators do."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import mode
from .tensor import Tensor, members


def overriders(items: Iterable[Any]) -> Iterator[Any]:
    for x in items:
        if isinstance(x, (list, tuple)):
            yield from overriders(x)
        elif type(x) is not Tensor and getattr(type(x), "__torch_function__", None) is not None:
            yield x


def dispatch(function: Any, found: Iterable[Any], args: Any, kwargs: Any) -> Any:
    """Ask each type in turn, subclasses first."""
    by_type = {type(x): x for x in found}
    order = sorted(by_type, key=lambda kind: -sum(issubclass(kind, other) for other in by_type))
    for kind in order:
        result = by_type[kind].__torch_function__(function, tuple(order), args, kwargs)
        if result is not NotImplemented:
            return result
    raise TypeError(f"no implementation found for {function.__name__!r} on the types {order}")


def overridable(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def public(*args: Any, **kwargs: Any) -> Any:
        if mode.overriding and (found := list(overriders((*args, *kwargs.values())))):
            return dispatch(public, found, args, kwargs)
        return function(*args, **kwargs)

    public.__name__ = public.__qualname__ = name
    return public


def _as_type(result: Any, cls: type, given: tuple[Any, ...]) -> Any:
    if type(result) is Tensor and not any(result is x for x in given):
        result.__class__ = cls
    elif isinstance(result, (tuple, list)):
        for item in result:
            _as_type(item, cls, given)
    return result


@members
class _Members:
    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not all(issubclass(cls, kind) for kind in types):
            return NotImplemented
        overriding, mode.overriding = mode.overriding, False
        try:
            return _as_type(func(*args, **(kwargs or {})), cls, tuple(args))
        finally:
            mode.overriding |= overriding

"""Offering a function of arrays as an operator, while other operators can still call it with arrays."""

from collections.abc import Callable
from typing import Any, TypeVar

from .._core.operator import operator

Formula = TypeVar("Formula", bound=Callable[..., Any])


def define(names: str, formula: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`operator`, for a row of a table. The result is the function of tensors."""
    if "<" in formula.__qualname__:  # Python's errors about arguments use this name
        formula.__name__ = formula.__qualname__ = names.split()[0]
    return operator(names, **options)(formula)


def offered(aliases: str = "", **options: Any) -> Callable[[Formula], Formula]:
    """`operator`, but the decorated name stays the function of arrays."""

    def decorate(formula: Formula) -> Formula:
        define(f"{formula.__name__} {aliases}", formula, **options)
        return formula

    return decorate


def member(name: str, formula: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`define`, for a function of a module such as `torch.linalg`."""
    return define(name, formula, function=False, method=False, **options)

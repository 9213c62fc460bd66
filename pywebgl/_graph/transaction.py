"""Calls that either make all their writes, or none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from . import state
from .checks import merge
from .evaluate import evaluate
from .handle import Handle
from .node import Node
from .withholding import withheld

P = ParamSpec("P")
R = TypeVar("R")


def atomically(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Call the function. If it fails, the arrays from before the call keep the values that they had.

    It may raise, its work may not fit in memory, or a check may fail on the GPU. So that the second shows
    here, a call that writes has its work queued before it returns. A call inside another is part of it.
    """
    if state.overwritten is not None or state.trace is not None:
        return function(*args, **kwargs)
    overwritten: state.Overwritten = {}
    try:
        state.overwritten = overwritten
        result = function(*args, **kwargs)
        state.overwritten = None
        if overwritten:
            _commit(overwritten, list(_nodes_in(result)))
    except BaseException:
        for handle, old in overwritten.values():
            handle._value = old
        raise
    finally:
        state.overwritten = None
        overwritten.clear()  # the handles made during the call refer to it
    return result


def _commit(overwritten: state.Overwritten, results: list[Node]) -> None:
    changed = [(handle, old) for handle, old in overwritten.values() if handle._value is not old]
    for backend in {old.backend for _, old in changed}:
        handles = [handle for handle, old in changed if old.backend is backend]
        writes = [(old, handle._value) for handle, old in changed if old.backend is backend]
        returned = [node for node in results if node.backend is backend]
        checks = merge({node.checks: None for node in [*(new for _, new in writes), *returned]})
        values = withheld(writes, checks)
        del writes  # evaluation keeps whatever is still referred to
        for handle, value in zip(handles, values, strict=True):
            handle._value = value
        if pending := [node for node in values if node.inputs]:
            evaluate([*pending, *(node for node in returned if node.inputs), *(c.flag for c in checks)])


def _nodes_in(tree: Any) -> Iterator[Node]:
    if isinstance(tree, Handle):
        yield tree._node
    elif isinstance(tree, (tuple, list, dict)):
        for item in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes_in(item)

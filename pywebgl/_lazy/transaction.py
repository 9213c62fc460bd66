"""Calls that either make all their writes, or none."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from .._ir import Backend
from .._ir.primitives import MOVEMENTS, Update
from . import state
from .checks import merge
from .evaluate import evaluate
from .handle import Handle
from .node import Node
from .withholding import withheld

P = ParamSpec("P")
R = TypeVar("R")

_PASS_THE_BASE = MOVEMENTS | {Update}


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
    backends = {handle._value.backend for handle, _ in overwritten.values()}
    work = [_withhold(overwritten, results, backend) for backend in backends]
    # An update is drawn in place only if nothing else holds its base, which it keeps alive while pending.
    updated = {
        key: (handle, weakref.ref(old))
        for key, (handle, old) in overwritten.items()
        if len(work) == 1 and _is_update_of(handle._value, old)
    }
    try:
        for key in updated:
            del overwritten[key]
        for nodes in work:
            evaluate(nodes)
    except BaseException:
        for key, (handle, reference) in updated.items():
            overwritten[key] = handle, reference() or handle._value
        raise


def _withhold(overwritten: state.Overwritten, results: list[Node], backend: Backend) -> list[Node]:
    """Make the writes on one backend depend on all the call's checks. Returns what is then to be computed."""
    changed = [(x, old) for x, old in overwritten.values() if x._value is not old and old.backend is backend]
    writes = [(old, handle._value) for handle, old in changed]
    returned = [node for node in results if node.backend is backend]
    checks = merge({node.checks: None for node in [*(new for _, new in writes), *returned]})
    values = withheld(writes, checks)
    for (handle, _), value in zip(changed, values, strict=True):
        handle._value = value
    if not any(node.inputs for node in values):
        return []
    return [node for node in [*values, *returned, *(check.flag for check in checks)] if node.inputs]


def _is_update_of(node: Node, base: Node) -> bool:
    while node is not base and node.inputs and type(node.op) in _PASS_THE_BASE:
        node = node.inputs[0]
    return node is base


def _nodes_in(tree: Any) -> Iterator[Node]:
    if isinstance(tree, Handle):
        yield tree._node
    elif isinstance(tree, (tuple, list, dict)):
        for item in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes_in(item)

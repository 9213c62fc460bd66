"""Which values a failing GPU has destroyed, and under what names their user knows them."""

import contextlib
import gc
import inspect
import types
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .capture import pending_order
from .handle import Handle
from .node import Node

_MOST_OBJECTS = 100_000  # looked at for one variable
_CODE = (type, types.ModuleType, types.FunctionType, types.FrameType)


def is_lost(node: Node) -> bool:
    """Whether the value, or one that it is still to be computed from, is known to be gone."""
    return not node.backend.holds([step.data for step in pending_order([node]) if step.data is not None])


def holders(handles: Sequence[Handle], function: Any, arguments: Mapping[str, Any]) -> list[str]:
    """The names of the function's arguments and outer variables that lead to any of the handles."""
    wanted = set(map(id, handles))
    variables = [*arguments.items(), *_outer_variables(function, type(function).__name__, set())]
    return list(dict.fromkeys(name for name, value in variables if _leads_to(value, wanted)))


def _outer_variables(value: Any, name: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, types.MethodType):
        yield type(value.__self__).__name__, value.__self__
        value = value.__func__
    value = inspect.unwrap(value) if callable(value) else value
    if not isinstance(value, types.FunctionType):
        yield name, value
    elif id(value) not in seen:
        seen.add(id(value))
        scope = value.__globals__
        found = {name: scope[name] for name in _names(value.__code__) if name in scope}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # not assigned yet
                found[name] = cell.cell_contents
        for name, item in found.items():
            if (
                not isinstance(item, types.FunctionType)
                or item.__globals__ is scope
                or hasattr(item, "__wrapped__")
            ):
                yield from _outer_variables(item, name, seen)


def _names(code: types.CodeType) -> list[str]:
    inner = [name for item in code.co_consts if isinstance(item, types.CodeType) for name in _names(item)]
    return [*code.co_names, *inner]


def _leads_to(value: Any, wanted: set[int]) -> bool:
    seen: set[int] = set()
    waiting = [value]
    while waiting and len(seen) < _MOST_OBJECTS:
        item = waiting.pop()
        if issubclass(type(item), Handle):
            if id(item) in wanted or id(item._root) in wanted:
                return True
        elif id(item) not in seen and not issubclass(type(item), _CODE):
            seen.add(id(item))
            waiting += gc.get_referents(item)
    return False

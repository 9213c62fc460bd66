"""Modules that only hold other modules or parameters."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, MutableSequence
from typing import Any, Self

from .._module import Module

__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]


class _Container(Module):
    _kind = "_modules"

    def _held(self) -> dict[str, Any]:
        return self._members(self._kind)

    def _hold(self, name: str, item: Any) -> None:
        if self._kind == "_modules":
            self.add_module(name, item)
        else:
            self.register_parameter(
                name, item if isinstance(item, self._parameter_type) else self._parameter_type(item)
            )

    def __len__(self) -> int:
        return len(self._held())


class _List(_Container, MutableSequence[Any]):
    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._held().values()))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._part(dict(list(self._held().items())[index]))
        return self._held()[self._name(index)]

    def __setitem__(self, index: Any, item: Any) -> None:
        self._hold(self._name(index), item)

    def __delitem__(self, index: Any) -> None:
        items = list(self)
        del items[index]
        self._renumber(items)

    def insert(self, index: int, item: Any) -> None:
        """Put `item` before position `index`, and number the items afresh."""
        self._hold(spare := self._spare_name(), item)
        items = list(self)[:-1]
        items.insert(index, self._held()[spare])
        self._renumber(items)

    def append(self, item: Any) -> Self:  # type: ignore[override]
        """Add `item` at the end, and return the container."""
        self._hold(self._spare_name(), item)
        return self

    def extend(self, items: Iterable[Any]) -> Self:  # type: ignore[override]
        """Add `items` at the end, and return the container."""
        for item in list(items):
            self.append(item)
        return self

    def _part(self, items: dict[str, Any]) -> _List:
        raise NotImplementedError

    def _name(self, index: int) -> str:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"{type(self).__name__}: {index} is out of range for {len(self)} items")
        return list(self._held())[index]

    def _spare_name(self) -> str:
        number = len(self)
        while str(number) in self._held():
            number += 1
        return str(number)

    def _renumber(self, items: list[Any]) -> None:
        for name in list(self._held()):
            delattr(self, name)
        self.extend(items)


class Sequential(_List):
    """Calls its modules in turn. They are named by position, or by the keys of one dict."""

    def __init__(self, *modules: Module | Mapping[str, Module]) -> None:
        if len(modules) == 1 and isinstance(modules[0], Mapping) and not isinstance(modules[0], Module):
            for name, module in modules[0].items():
                self.add_module(name, module)
        else:
            self.extend(modules)

    def _part(self, items: dict[str, Any]) -> _List:
        return self._own(Sequential)(items)

    def __add__(self, other: Sequential) -> Sequential:
        return self._own(Sequential)(*self, *other)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class ModuleList(_List):
    """A list whose modules count as children."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        self.extend(modules or ())

    def _part(self, items: dict[str, Any]) -> _List:
        return self._own(ModuleList)(items.values())

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return self._own(ModuleList)([*self, *other])


class ParameterList(_List):
    """A list whose arrays count as parameters."""

    _kind = "_parameters"

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        self.extend(() if values is None else values)

    def _part(self, items: dict[str, Any]) -> _List:
        return self._own(ParameterList)(items.values())


class _Dict(_Container, MutableMapping[str, Any]):
    __eq__, __hash__ = object.__eq__, object.__hash__  # a module is itself, whatever it holds

    def __iter__(self) -> Iterator[str]:
        return iter(self._held())

    def __getitem__(self, key: str) -> Any:
        return self._held()[key]

    def __setitem__(self, key: str, item: Any) -> None:
        self._hold(key, item)

    def __delitem__(self, key: str) -> None:
        if key not in self._held():
            raise KeyError(key)
        delattr(self, key)


class ModuleDict(_Dict):
    """A dict whose modules count as children."""

    def __init__(self, modules: Mapping[str, Module] | Iterable[tuple[str, Module]] | None = None) -> None:
        self.update(modules or ())


class ParameterDict(_Dict):
    """A dict whose arrays count as parameters."""

    _kind = "_parameters"

    def __init__(self, parameters: Mapping[str, Any] | Iterable[tuple[str, Any]] | None = None) -> None:
        self.update(parameters or ())

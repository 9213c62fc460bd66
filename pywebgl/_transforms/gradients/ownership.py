"""How an optimiser learns which parameter a gradient's name stands for."""

import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeVar

from ..._arrays.array import Array


class _Listed(Protocol):
    _listed_by: list[weakref.ref[Any]]


P = TypeVar("P", bound=_Listed)


class ModuleGradients(dict[str, Array]):
    """Gradients by name, which remember their parameters."""

    def __init__(self, gradients: dict[str, Array], parameters: dict[str, Array]) -> None:
        super().__init__(gradients)
        self._parameters = parameters

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a deep copy must not claim copies of the parameters


def listed_by(module: Any, named: Iterator[tuple[str, P]]) -> Iterator[tuple[str, P]]:
    """A module's named parameters. Each learns of the module, so that a plain dict of names can be read."""
    reference = weakref.ref(module)
    for name, parameter in named:
        if all(known is not reference for known in parameter._listed_by):
            parameter._listed_by = [
                *(known for known in parameter._listed_by if known() is not None),
                reference,
            ]
        yield name, parameter


def modules_of(parameters: Iterable[Array]) -> list[Any]:
    """The modules that have given out any of the parameters under a name."""
    found = [reference() for x in parameters for reference in getattr(x, "_listed_by", ())]
    return list({id(module): module for module in found if module is not None}.values())

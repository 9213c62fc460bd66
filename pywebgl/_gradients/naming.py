"""How an optimiser learns which parameter a gradient's name stands for."""

import weakref
from typing import Any

from .._arrays.array import Array


class ModuleGradients(dict[str, Array]):
    """Gradients by name, which remember their parameters."""

    def __init__(self, gradients: dict[str, Array], parameters: dict[str, Array]) -> None:
        super().__init__(gradients)
        self._parameters = parameters

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a deep copy must not claim copies of the parameters


# For a plain dict, the names are looked up in the modules that were differentiated or gave out parameters.
known_modules: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def remember(module: Any) -> None:
    if hasattr(module, "__weakref__"):
        known_modules[id(module)] = module
